// Reading a .npy file into memory.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "ingot/error.hpp"
#include "ingot/npy.hpp"
#include "ingot/views.hpp"
#include "jit/support/integers.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/io/npy_header.hpp"

namespace ingot {
namespace {

// Small enough to be still in cache when its bytes are put in order.
constexpr dim_t chunk_bytes = 256 << 10;

template <class Word, class Change>
void change_each(std::span<std::byte> bytes, Change change) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word;
    std::memcpy(&word, &bytes[at], sizeof word);
    word = change(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

// To this machine's byte order, and booleans to 0 or 1: NumPy takes any other byte as true.
void normalise(std::span<std::byte> bytes, const io::NpyHeader& header) {
  const dim_t swapped_size = header.swapped ? size_of(header.dtype) : 0;
  if (header.dtype == boolean) {
    change_each<std::uint8_t>(bytes, [](std::uint8_t byte) { return byte != 0; });
  } else if (swapped_size == 2) {
    change_each<std::uint16_t>(bytes, [](std::uint16_t word) { return __builtin_bswap16(word); });
  } else if (swapped_size == 4) {
    change_each<std::uint32_t>(bytes, [](std::uint32_t word) { return __builtin_bswap32(word); });
  } else if (swapped_size == 8) {
    change_each<std::uint64_t>(bytes, [](std::uint64_t word) { return __builtin_bswap64(word); });
  }
}

[[noreturn]] void refuse_short_data(dim_t needed, dim_t present) {
  throw io::FileProblem(fmt::format(
      "it is cut short: its header promises {} bytes of data, and {} follow", needed, present));
}

std::shared_ptr<jit::Memory> read_elements(io::InputFile& file, const io::NpyHeader& header) {
  const dim_t bytes = graph::volume(header.shape) * size_of(header.dtype);
  // Before allocating, so that a damaged shape is not reported as a lack of memory.
  if (const dim_t present = file.remaining().value_or(bytes); present < bytes) {
    refuse_short_data(bytes, present);
  }
  auto memory = backend_of(Device::cpu()).allocate(bytes);
  for (dim_t done = 0; done < bytes; done += chunk_bytes) {
    const std::span chunk(memory->host() + done, as_size(std::min(chunk_bytes, bytes - done)));
    if (const dim_t count = file.read(chunk); count < std::ssize(chunk)) {
      refuse_short_data(bytes, done + count);
    }
    normalise(chunk, header);
  }
  return memory;
}

Shape reversed(const Shape& shape) {
  Shape result;
  for (dim_t axis = shape.size() - 1; axis >= 0; --axis) result.push_back(shape[axis]);
  return result;
}

}  // namespace

Array load_npy(const std::filesystem::path& path) {
  const auto message = [&](const std::exception& cause) {
    return fmt::format("load_npy: '{}': {}", path.string(), cause.what());
  };
  const Device device = default_device();
  try {
    io::InputFile file(path);
    const io::NpyHeader header = io::read_npy_header(file);
    const Shape shape = header.fortran_order ? reversed(header.shape) : header.shape;
    const Array stored =
        graph::stored(read_elements(file, header), shape, header.dtype, Device::cpu()).to(device);
    return header.fortran_order ? transpose(stored) : stored;
  } catch (const io::FileProblem& problem) {
    throw IoError(message(problem));
  } catch (const ResourceError& shortage) {
    throw ResourceError(message(shortage));
  }
}

}  // namespace ingot
