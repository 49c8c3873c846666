#include "ingot/shape.hpp"

#include <algorithm>
#include <ostream>

#include "runtime/graph/reject.hpp"

namespace ingot {

void Shape::reject_rank(dim_t rank) {
  reject("shape", "expected at most {} axes, got rank {}", max_rank, rank);
}

Shape::Shape(std::span<const dim_t> extents) : Shape() {
  if (std::ssize(extents) > max_rank) reject_rank(std::ssize(extents));
  for (const dim_t extent : extents) push_back(extent);
}

Shape::Shape(std::initializer_list<detail::Extent> extents) : Shape() {
  if (std::ssize(extents) > max_rank) reject_rank(std::ssize(extents));
  for (const detail::Extent extent : extents) push_back(extent.value);
}

void Shape::copy_rare_axes(const Shape& other) noexcept {
  std::copy(other.begin() + usual_rank, other.end(), extents_.begin() + usual_rank);
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_text(shape); }

}  // namespace ingot
