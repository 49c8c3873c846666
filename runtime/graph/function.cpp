#include "runtime/graph/function.hpp"

#include <algorithm>
#include <utility>

#include "runtime/graph/encoding.hpp"

namespace ingot::graph {

Function::Function(Encoding encoding) : encoding_(encoding.begin(), encoding.end()) {
  const auto take = [&](std::size_t count) {
    return std::exchange(encoding, encoding.subspan(count)).first(count);
  };
  const auto take_shape = [&](Shape& shape, std::size_t rank) {
    for (const dim_t extent : take(rank)) shape.push_back(extent);
  };
  values_.reserve(encoding.size() / (recipe_words + 2));
  while (!encoding.empty()) {
    Value& value = values_.emplace_back();
    std::array<dim_t, recipe_words> recipe{};
    std::ranges::copy(take(recipe_words), recipe.begin());
    value.recipe = std::bit_cast<Recipe>(recipe);
    const auto count = [word = take(1)[0]](Count which) { return count_in(word, which); };
    value.dtype = static_cast<DType>(count(Count::dtype));
    value.usage = std::bit_cast<Usage>(count(Count::usage));
    take_shape(value.shape, count(Count::rank));
    value.size = volume(value.shape);
    const Encoding operands = take(count(Count::operands));
    value.operands.assign(operands.begin(), operands.end());
    if (count(Count::has_body) != 0)
      value.body = std::make_shared<Function>(take(as_size(take(1)[0])));
    if (count(Count::has_view) == 0) continue;
    take_shape(value.view.shape, count(Count::view_rank));
    take_shape(value.view.strides, count(Count::view_rank));
    value.view.offset = take(1)[0];
  }
}

std::vector<dim_t> Function::encoded_with(std::span<const Usage> usages) const {
  std::vector<dim_t> words;
  for (std::size_t id = 0; id < size(); ++id) {
    const Value& value = values_[id];
    const ValueRef ref{value.recipe,          value.dtype, value.shape,
                       value.operands.size(), &value.view, value.body.get()};
    const std::size_t start = words.size();
    words.resize(start + encoded_size(ref));
    encode(ref, usages[id], [&](std::size_t i) { return value.operands[i]; }, &words[start]);
  }
  return words;
}

}  // namespace ingot::graph
