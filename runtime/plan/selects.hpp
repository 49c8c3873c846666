// Reads an assembly at scattered positions, where no boxes help: the kernel tests which part holds
// each position.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "runtime/plan/fusion.hpp"
#include "runtime/primitives/formula.hpp"

namespace ingot::plan {

/// A value that some parts of an assembly are, or are views of. One read serves them all.
struct PartSource {
  /// Where its elements lie in the assembly, and the walk through it over that region.
  struct Part {
    std::vector<Range> region;
    Affine walk;
  };

  std::size_t value;
  std::vector<Part> parts;
};

std::vector<PartSource> sources_of(const Function& function, const Fusion& fusion,
                                   std::size_t assembly);

/// Adds the terms of such reads to a formula.
class Selects {
 public:
  /// A term for each coordinate in an assembly of this shape.
  struct Point {
    Shape shape;
    std::vector<std::size_t> coordinates;
  };

  /// `add_scalar` gives the slot of a new scalar.
  Selects(primitives::Formula& formula, std::function<int(dim_t)> add_scalar)
      : formula_(formula), add_scalar_(std::move(add_scalar)) {}

  Point point_at(std::size_t position, const Shape& shape);
  /// Some position below `size`, which is the point's if one of the source's parts holds that.
  std::size_t position_in(const PartSource& source, dim_t size, const Point& point);
  /// `inside` if the part holds the point, and otherwise `outside`.
  std::size_t choose(const PartSource::Part& part, const Point& point, std::size_t inside,
                     std::size_t outside);

 private:
  std::size_t number(dim_t value);
  std::size_t apply(const graph::Operation& operation, std::vector<std::size_t> operands);
  std::size_t add(primitives::Term term);

  primitives::Formula& formula_;
  std::function<int(dim_t)> add_scalar_;
  std::map<dim_t, std::size_t> numbers_;
};

}  // namespace ingot::plan
