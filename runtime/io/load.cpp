// Arrays from files: read now, or opened to be read when they are evaluated.
#include <fmt/core.h>

#include <algorithm>

#include "ingot/npy.hpp"
#include "jit/support/integers.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/bytes.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/io/elements.hpp"
#include "runtime/io/opened.hpp"

namespace ingot {
namespace {

using io::NpyHeader;
using io::refuse_short_data;

// Small enough to be still in cache when its bytes are put in order.
constexpr dim_t chunk_bytes = 256 << 10;

std::shared_ptr<jit::Memory> read_elements(io::InputFile& file, const NpyHeader& header) {
  const dim_t bytes = data_bytes(header);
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

}  // namespace

Array load_npy(const std::filesystem::path& path) {
  const Device device = default_device();
  return io::naming_file("load_npy", path, [&](const std::string& label) {
    io::InputFile file(path);
    const NpyHeader header = io::read_npy_header(file);
    // A device that cannot be opened is no shortage.
    backend_of(device);
    try {
      const Array stored = graph::stored(read_elements(file, header), stored_shape(header),
                                         header.dtype, Device::cpu());
      return in_order(stored.to(device), header);
    } catch (const ResourceError& shortage) {
      throw ResourceError(
          fmt::format("{}: {}. open_npy reads a file of any size", label, shortage.what()));
    }
  });
}

Array open_npy(const std::filesystem::path& path) {
  return io::naming_file("open_npy", path, [&](const std::string& label) {
    const auto file = io::open_seekable(path);
    const NpyHeader header = io::read_npy_header(*file);
    if (const dim_t present = file->remaining().value_or(0); present < data_bytes(header))
      refuse_short_data(data_bytes(header), present);
    return opened(io::file_source(file, file->position(), header, label), header);
  });
}

Array open_raw(const std::filesystem::path& path, DType dtype, const Shape& shape, dim_t offset) {
  const dim_t bytes = graph::checked_bytes("open_raw", shape, dtype);
  if (offset < 0) reject("open_raw", "expected an offset of 0 or more bytes, got {}", offset);
  return io::naming_file("open_raw", path, [&](const std::string& label) {
    const auto file = io::open_seekable(path);
    if (const dim_t size = file->remaining().value_or(0); size - offset < bytes) {
      throw io::FileProblem(
          fmt::format("it is too short: {} of shape {} takes {} bytes from byte {}, and it has {}",
                      dtype, shape, bytes, offset, size));
    }
    const NpyHeader header{dtype, shape};
    return opened(io::file_source(file, offset, header, label), header);
  });
}

}  // namespace ingot
