#include "runtime/io/opened.hpp"

#include "ingot/views.hpp"
#include "runtime/evaluator/reclaim.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/plan/options.hpp"

namespace ingot::io {

// Large arrays are loaded only when the next file could not be opened.
void spare_descriptors(double used) {
  if (used > 0.75) evaluator::release_files(used < 1 ? plan::small_bytes : graph::max_elements);
}

std::shared_ptr<InputFile> open_seekable(const std::filesystem::path& path) {
  // Asked first, since opening a pipe would wait for its writer.
  std::error_code ignored;
  if (is_other(status(path, ignored)))
    throw FileProblem("it is a pipe or a device, which cannot be read in any order");
  auto file = std::make_shared<InputFile>(path);
  spare_descriptors(file->share_of_descriptors());
  return file;
}

Shape stored_shape(const NpyHeader& header) {
  if (!header.fortran_order) return header.shape;
  Shape reversed;
  for (dim_t axis = header.shape.size(); axis-- > 0;) reversed.push_back(header.shape[axis]);
  return reversed;
}

Array in_order(const Array& stored, const NpyHeader& header) {
  return header.fortran_order ? transpose(stored) : stored;
}

Array opened(storage::Buffer source, const NpyHeader& header) {
  const Array stored =
      graph::external(std::move(source), stored_shape(header), header.dtype, default_device());
  if (stored.size() != 0) evaluator::track(graph::node_of(stored));
  return in_order(stored, header);
}

}  // namespace ingot::io
