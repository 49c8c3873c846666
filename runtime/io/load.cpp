// Arrays from files: read now, or opened to be read when they are evaluated.
#include <fmt/core.h>

#include <algorithm>

#include "ingot/npy.hpp"
#include "ingot/views.hpp"
#include "jit/support/integers.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/evaluator/reclaim.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/io/elements.hpp"
#include "runtime/plan/options.hpp"

namespace ingot {
namespace {

using io::NpyHeader;

// Small enough to be still in cache when its bytes are put in order.
constexpr dim_t chunk_bytes = 256 << 10;

dim_t data_bytes(const NpyHeader& header) {
  return graph::volume(header.shape) * size_of(header.dtype);
}

[[noreturn]] void refuse_short_data(dim_t needed, dim_t present) {
  throw io::FileProblem(fmt::format(
      "it is cut short: its header promises {} bytes of data, and {} follow", needed, present));
}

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

// `make` takes the shape in which the elements are row-major.
template <class Make>
Array in_order(const NpyHeader& header, Make make) {
  if (!header.fortran_order) return make(header.shape);
  Shape reversed;
  for (dim_t axis = header.shape.size(); axis-- > 0;) reversed.push_back(header.shape[axis]);
  return transpose(make(reversed));
}

std::unique_ptr<io::InputFile> open_seekable(const std::filesystem::path& path) {
  // Asked first, since opening a pipe would wait for its writer.
  std::error_code ignored;
  if (is_other(status(path, ignored)))
    throw io::FileProblem("it is a pipe or a device, which cannot be read in any order");
  return std::make_unique<io::InputFile>(path);
}

Array opened(std::unique_ptr<io::InputFile> file, dim_t start, const NpyHeader& header,
             const std::string& label) {
  // Large arrays are loaded only when the next file could not be opened.
  if (const double used = file->share_of_descriptors(); used > 0.75)
    evaluator::release_files(used < 1 ? plan::small_bytes : graph::max_elements);
  const auto source = io::file_source(std::move(file), start, header, label);
  return in_order(header, [&](const Shape& shape) {
    Array file_array = graph::external(source, shape, header.dtype, default_device());
    if (file_array.size() != 0) evaluator::track(graph::node_of(file_array));
    return file_array;
  });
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
      return in_order(header, [&](const Shape& shape) {
        return graph::stored(read_elements(file, header), shape, header.dtype, Device::cpu())
            .to(device);
      });
    } catch (const ResourceError& shortage) {
      throw ResourceError(
          fmt::format("{}: {}. open_npy reads a file of any size", label, shortage.what()));
    }
  });
}

Array open_npy(const std::filesystem::path& path) {
  return io::naming_file("open_npy", path, [&](const std::string& label) {
    auto file = open_seekable(path);
    const NpyHeader header = io::read_npy_header(*file);
    if (const dim_t present = file->remaining().value_or(0); present < data_bytes(header))
      refuse_short_data(data_bytes(header), present);
    const dim_t start = file->position();
    return opened(std::move(file), start, header, label);
  });
}

Array open_raw(const std::filesystem::path& path, DType dtype, const Shape& shape, dim_t offset) {
  const dim_t bytes = graph::checked_volume("open_raw", shape) * size_of(dtype);
  if (offset < 0) reject("open_raw", "expected an offset of 0 or more bytes, got {}", offset);
  return io::naming_file("open_raw", path, [&](const std::string& label) {
    auto file = open_seekable(path);
    if (const dim_t size = file->remaining().value_or(0); size - offset < bytes) {
      throw io::FileProblem(
          fmt::format("it is too short: {} of shape {} takes {} bytes from byte {}, and it has {}",
                      dtype, shape, bytes, offset, size));
    }
    return opened(std::move(file), offset, {dtype, shape}, label);
  });
}

}  // namespace ingot
