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

std::string Signature::offset(std::size_t operand) { return fmt::format("offset{}", operand); }
std::string Signature::scalar(std::size_t number) { return fmt::format("scalar{}", number); }

std::string Signature::term(char letter, std::size_t axis, std::size_t operand, dim_t stride) {
  if (stride == 0) return "";
  const std::string coordinate = fmt::format(" + {}{}", letter, axis);
  return is_argument(stride) ? coordinate + " * " + stride_name(letter, axis, operand) : coordinate;
}

}  // namespace ingot::opencl
