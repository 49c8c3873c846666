// The start of a .npy file: a magic string, a version, a length and a Python dictionary.
#pragma once

#include <functional>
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

/// Fills the span with the next bytes and gives their number, which is less only at the end.
using ReadNext = std::function<dim_t(std::span<std::byte>)>;

/// Reads up to the first element. The shape it gives is valid. Throws FileProblem.
NpyHeader read_npy_header(const ReadNext& read);
NpyHeader read_npy_header(InputFile& file);

dim_t data_bytes(const NpyHeader& header);
/// Throws the FileProblem for a header that promises more than follows it.
[[noreturn]] void refuse_short_data(dim_t needed, dim_t present);

/// The bytes before the row-major elements, in this machine's byte order, of any type but bf16.
std::string npy_header_bytes(DType dtype, const Shape& shape);

}  // namespace ingot::io
