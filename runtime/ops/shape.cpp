#include "ingot/shape.hpp"

#include <algorithm>
#include <ostream>

#include "runtime/ops/arguments.hpp"

namespace ingot {
namespace {

[[noreturn]] void reject_rank(dim_t rank) {
  ops::reject("shape", "expected at most {} axes, got rank {}", max_rank, rank);
}

}  // namespace

Shape::Shape(std::span<const dim_t> extents) : rank_(std::ssize(extents)) {
  if (rank_ > max_rank) reject_rank(rank_);
  std::ranges::copy(extents, extents_.begin());
}

Shape::Shape(std::initializer_list<detail::Extent> extents) : rank_(std::ssize(extents)) {
  if (rank_ > max_rank) reject_rank(rank_);
  std::ranges::transform(extents, extents_.begin(), &detail::Extent::value);
}

void Shape::push_back(dim_t extent) {
  if (rank_ == max_rank) reject_rank(rank_ + 1);
  (*this)[rank_++] = extent;
}

bool Shape::operator==(const Shape& other) const {
  if (rank_ != other.rank_) return false;
  return std::ranges::mismatch(*this, other).in1 == end();
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  return out << ops::to_text(shape);
}

}  // namespace ingot
