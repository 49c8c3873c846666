#include "runtime/graph/function.hpp"

#include <algorithm>
#include <utility>

#include "runtime/graph/encoding.hpp"

namespace ingot::graph {

namespace {

// The numbers of values and of views.
std::pair<std::size_t, std::size_t> count_values(Encoding encoding) {
  std::size_t values = 0, views = 0;
  for (std::size_t at = 1; at < structure_in(encoding).size(); ++values) {
    const dim_t word = encoding[at + recipe_words];
    at += recipe_words + 1 + operands_in(word) + (has_in(word, Has::body) ? 1 : 0);
    views += has_in(word, Has::view) ? 1U : 0U;
  }
  return {values, views};
}

}  // namespace

bool is_table(const Value& value, std::size_t operand) {
  if (value.body != nullptr) return operand < value.body->whole_operands;
  return value.kind() == Kind::elementwise && value.operation().has_table &&
         operand + 1 == value.operands.size();
}

Function::Function(Encoding encoding) {
  const auto [values, views] = count_values(encoding);
  values_.reserve(values);
  // The first stands for no view.
  views_ = std::make_shared<std::vector<Strided>>(views + 1);
  std::size_t last_view = 0;
  std::span structure = structure_in(encoding).subspan(1);
  const auto take = [&](std::size_t count) {
    return std::exchange(structure, structure.subspan(count)).first(count);
  };
  const auto set_rank = [](Shape& shape, dim_t rank) {
    while (shape.size() < rank) shape.push_back(0);
  };
  while (!structure.empty()) {
    std::array<dim_t, recipe_words> recipe{};
    std::ranges::copy(take(recipe_words), recipe.begin());
    const dim_t word = take(1)[0];
    const auto count = [word](Count which) { return count_in(word, which); };
    Strided& view = (*views_)[has_in(word, Has::view) ? ++last_view : 0];
    Value& value = values_.emplace_back(view);
    value.recipe = std::bit_cast<Recipe>(recipe);
    value.dtype = static_cast<DType>(count(Count::dtype));
    value.usage = std::bit_cast<Usage>(count(Count::usage));
    set_rank(value.shape, count(Count::rank));
    const Encoding operands = take(operands_in(word));
    value.operands.assign(operands.begin(), operands.end());
    if (has_in(word, Has::body)) {
      take(1);
      value.body = static_cast<const Body*>(value.recipe.operation)->shared_from_this();
    }
    set_rank(view.shape, count(Count::view_rank));
    set_rank(view.strides, count(Count::view_rank));
  }
  set_numbers(numbers_in(encoding));
}

void Function::set_numbers(std::span<const dim_t> numbers) {
  const dim_t* next = numbers.data();
  const auto take = [&](Shape& shape) {
    for (dim_t axis = 0; axis < shape.size(); ++axis) shape[axis] = next[axis];
    next += shape.size();
  };
  Strided* view = views_->data();
  for (Value& value : values_) {
    take(value.shape);
    value.size = volume(value.shape);
    if (&value.view == views_->data()) continue;
    take((++view)->shape);
    take(view->strides);
    view->offset = *next++;
  }
}

std::vector<dim_t> Function::encoding() const {
  std::vector<Usage> usages;
  usages.reserve(size());
  for (const Value& value : values_) usages.push_back(value.usage);
  return encoded_with(usages);
}

std::vector<dim_t> Function::encoded_with(std::span<const Usage> usages) const {
  const auto ref_of = [&](std::size_t id) -> ValueRef {
    const Value& value = values_[id];
    const Strided* const view = view_numbers(id) > 0 ? &value.view : nullptr;
    return {value.recipe, value.dtype, value.shape, value.operands.size(), view, value.body.get()};
  };
  EncodedSize length;
  for (std::size_t id = 0; id < size(); ++id) length.add(ref_of(id));
  std::vector<dim_t> words(length.words());
  Encoder next(words.data(), length);
  for (std::size_t id = 0; id < size(); ++id)
    encode(ref_of(id), usages[id], [&](std::size_t i) { return values_[id].operands[i]; }, next);
  return words;
}

}  // namespace ingot::graph
