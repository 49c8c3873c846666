// The elements of a file, as a source for evaluations.
#pragma once

#include <memory>

#include "runtime/io/npy_header.hpp"
#include "runtime/storage/buffer.hpp"

namespace ingot::io {

/// To this machine's byte order, and booleans to 0 or 1: NumPy takes any other byte as true.
void normalise(std::span<std::byte> bytes, const NpyHeader& header);

/// The elements that `header` describes, from byte `start` of the file. A failed read throws
/// IoError, which begins with `label`.
std::shared_ptr<storage::Source> file_source(std::shared_ptr<const InputFile> file, dim_t start,
                                             const NpyHeader& header, std::string label);

}  // namespace ingot::io
