// The start of a .npy file: a magic string, a version, a length and a Python dictionary.
#pragma once

#include <string>

#include "ingot/shape.hpp"
#include "runtime/io/file.hpp"

namespace ingot::io {

/// Longer headers are refused unread. This is all that version 1 can hold, and an array of numbers
/// needs a few hundred bytes.
inline constexpr dim_t max_header_bytes = 65535;

struct NpyHeader {
  DType dtype{};
  Shape shape;
  bool fortran_order = false;
  /// Whether the file's byte order is the opposite of this machine's.
  bool swapped = false;
};

/// Reads up to the first element. The shape it gives is valid. Throws FileProblem.
NpyHeader read_npy_header(InputFile& file);

/// The bytes before the row-major elements, in this machine's byte order, of any type but bf16.
std::string npy_header_bytes(DType dtype, const Shape& shape);

}  // namespace ingot::io
