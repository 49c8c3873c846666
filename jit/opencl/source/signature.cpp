#include "jit/opencl/source/signature.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

bool is_argument(dim_t stride) { return stride != 0 && stride != 1; }

std::string stride_name(char letter, std::size_t axis, std::size_t operand) {
  return fmt::format("{}{}_stride{}", letter, axis, operand);
}

}  // namespace

// Granlund and Montgomery: with l = ceil(log2(d)) and m = ceil(2^(63 + l) / d), which fits 64 bits,
// a / d is (a * m) >> (63 + l) for every a below 2^63.
dim_t reciprocal_of(dim_t divisor) {
  const __uint128_t power = __uint128_t{1} << (63 + std::bit_width(as_size(divisor - 1)));
  return static_cast<dim_t>((power - 1) / as_size(divisor) + 1);
}

dim_t ArgumentLayout::pointers() const {
  std::size_t count = 0;
  for (const ArraySlot& slot : slots) count += slot.pieces;
  return static_cast<dim_t>(count);
}

Signature::Signature(const jit::Kernel& kernel, const jit::Geometry& geometry,
                     ArgumentLayout layout, dim_t argument_bytes)
    : layout_(std::move(layout)) {
  add_axes('k', geometry.kept);
  add_axes('i', geometry.inner);
  for (std::size_t i = 0; i < layout_.slot_of.size(); ++i) words_.push_back(offset(i));
  for (std::size_t i = 0; i < as_size(kernel.scalars); ++i) words_.push_back(scalar(i));
  const dim_t room = argument_bytes / word_bytes - reserved_arguments - layout_.pointers();
  direct_words_ = std::min(words_.size(), as_size(room));
}

void Signature::add_axes(char letter, const jit::Axes& axes) {
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    words_.push_back(extent(letter, axis));
    geometry_words_.push_back(axes[axis].extent);
    if (axes.size() > 1) {
      words_.push_back(reciprocal(extent(letter, axis)));
      geometry_words_.push_back(reciprocal_of(axes[axis].extent));
    }
    for (std::size_t operand = 0; operand < axes[axis].strides.size(); ++operand) {
      if (!is_argument(axes[axis].strides[operand])) continue;
      words_.push_back(stride_name(letter, axis, operand));
      geometry_words_.push_back(axes[axis].strides[operand]);
    }
  }
}

std::string Signature::extent(char letter, std::size_t axis) {
  return fmt::format("{}{}_extent", letter, axis);
}

std::string Signature::reciprocal(std::string_view divisor) {
  return fmt::format("{}_reciprocal", divisor);
}

std::string Signature::offset(std::size_t operand) { return fmt::format("offset{}", operand); }
std::string Signature::scalar(std::size_t number) { return fmt::format("scalar{}", number); }

std::string Signature::term(char letter, std::size_t axis, std::size_t operand, dim_t stride) {
  if (stride == 0) return "";
  const std::string coordinate = fmt::format(" + {}{}", letter, axis);
  return is_argument(stride) ? coordinate + " * " + stride_name(letter, axis, operand) : coordinate;
}

std::string Signature::stride(char letter, std::size_t axis, std::size_t operand, dim_t stride) {
  return is_argument(stride) ? stride_name(letter, axis, operand) : std::to_string(stride);
}

}  // namespace ingot::opencl
