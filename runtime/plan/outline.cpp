#include "runtime/plan/outline.hpp"

#include <algorithm>
#include <map>

#include "runtime/regions/affine.hpp"

namespace ingot::plan {
namespace {

constexpr dim_t most_streamed_elements = dim_t{1} << 22;
// Smaller values are stored however short memory is.
constexpr dim_t least_straining_elements = 256;

struct ByExtents {
  bool operator()(const Shape* a, const Shape* b) const {
    return std::ranges::lexicographical_compare(*a, *b);
  }
};

struct ByMapping {
  bool operator()(const graph::Strided& a, const graph::Strided& b) const {
    if (a.offset != b.offset) return a.offset < b.offset;
    return a.shape != b.shape ? ByExtents()(&a.shape, &b.shape)
                              : ByExtents()(&a.strides, &b.strides);
  }
};

}  // namespace

// By elements, so that all that one kernel stores is treated alike.
SizeClass size_class(dim_t elements, const Options& options) {
  return {options.low_memory && elements > least_straining_elements &&
              is_large(elements * size_of(f64), options.capacity),
          elements > most_streamed_elements};
}

dim_t own_cost_of(const graph::Value& value) {
  if (value.kind() == graph::Kind::elementwise) return value.operation().cost;
  if (value.kind() == graph::Kind::gather)
    return cheap_to_repeat + (value.recipe.axes != 0 ? 2 : 0);
  return 0;
}

std::vector<Outline> outlines_of(const graph::Function& function, const Options& options) {
  std::map<const Shape*, std::size_t, ByExtents> shapes;
  std::map<graph::Strided, std::size_t, ByMapping> views;
  std::vector<Outline> outlines;
  outlines.reserve(function.size());
  for (const graph::Value& value : function) {
    const bool moves =
        value.kind() == graph::Kind::view &&
        !(value.view.is_sequential() && value.size == function[value.operands[0]].size);
    outlines.push_back(
        {size_class(value.size, options), !is_large(value.bytes(), options.capacity),
         shapes.try_emplace(&value.shape, shapes.size()).first->second,
         moves ? views.try_emplace(regions::simplified(value.view), views.size() + 1).first->second
               : 0});
  }
  return outlines;
}

}  // namespace ingot::plan
