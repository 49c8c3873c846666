#include "runtime/graph/function.hpp"

#include <algorithm>
#include <utility>

#include "runtime/graph/encoding.hpp"

namespace ingot::graph {

namespace {

// The numbers of values and of views.
std::pair<std::size_t, std::size_t> count_values(Encoding encoding) {
  std::size_t values = 0, views = 0;
  for (std::size_t at = 0; at < encoding.size(); ++values) {
    const auto count = [word = encoding[at + recipe_words]](Count which) -> std::size_t {
      return count_in(word, which);
    };
    at += recipe_words + 1 + count(Count::rank) + count(Count::operands);
    if (count(Count::has_body) != 0) at += 1 + as_size(encoding[at]);
    at += count(Count::has_view) * (2 * count(Count::view_rank) + 1);
    views += count(Count::has_view);
  }
  return {values, views};
}

}  // namespace

Function::Function(Encoding encoding) {
  const auto [values, views] = count_values(encoding);
  values_.reserve(values);
  // The first stands for no view.
  views_ = std::make_shared<std::vector<Strided>>(views + 1);
  std::size_t last_view = 0;
  const auto take = [&](std::size_t count) {
    return std::exchange(encoding, encoding.subspan(count)).first(count);
  };
  const auto take_shape = [&](Shape& shape, std::size_t rank) {
    for (const dim_t extent : take(rank)) shape.push_back(extent);
  };
  while (!encoding.empty()) {
    std::array<dim_t, recipe_words> recipe{};
    std::ranges::copy(take(recipe_words), recipe.begin());
    const auto count = [word = take(1)[0]](Count which) { return count_in(word, which); };
    Strided& view = (*views_)[count(Count::has_view) != 0 ? ++last_view : 0];
    Value& value = values_.emplace_back(view);
    value.recipe = std::bit_cast<Recipe>(recipe);
    value.dtype = static_cast<DType>(count(Count::dtype));
    value.usage = std::bit_cast<Usage>(count(Count::usage));
    take_shape(value.shape, count(Count::rank));
    value.size = volume(value.shape);
    const Encoding operands = take(count(Count::operands));
    value.operands.assign(operands.begin(), operands.end());
    if (count(Count::has_body) != 0)
      value.body = std::make_shared<Function>(take(as_size(take(1)[0])));
    if (count(Count::has_view) == 0) continue;
    take_shape(view.shape, count(Count::view_rank));
    take_shape(view.strides, count(Count::view_rank));
    view.offset = take(1)[0];
  }
}

std::vector<dim_t> Function::encoding() const {
  std::vector<Usage> usages;
  usages.reserve(size());
  for (const Value& value : values_) usages.push_back(value.usage);
  return encoded_with(usages);
}

std::vector<dim_t> Function::encoded_with(std::span<const Usage> usages) const {
  std::vector<dim_t> words;
  for (std::size_t id = 0; id < size(); ++id) {
    const Value& value = values_[id];
    const Strided* const view = &value.view != views_->data() ? &value.view : nullptr;
    const ValueRef ref{value.recipe,          value.dtype, value.shape,
                       value.operands.size(), view,        value.body.get()};
    const std::size_t start = words.size();
    words.resize(start + encoded_size(ref));
    encode(ref, usages[id], [&](std::size_t i) { return value.operands[i]; }, &words[start]);
  }
  return words;
}

}  // namespace ingot::graph
