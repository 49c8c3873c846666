// The words of an Encoding. Every evaluation writes them, so this is all inline.
//
// The first word is the length of the structure, which it is part of. There a value is its recipe,
// a word of counts and its operands; then its body's serial number, if it has one. The
// numbers follow: each value's shape, and its view's shape, strides and offset.
#pragma once

#include <bit>
#include <cstring>

#include "jit/support/integers.hpp"
#include "runtime/graph/body.hpp"

namespace ingot::graph {

inline constexpr std::size_t recipe_words = sizeof(Recipe) / sizeof(dim_t);

/// The bytes of the word of counts, from the lowest. The operands take the last three.
enum class Count : std::uint8_t { dtype, usage, rank, view_rank, has, operands };
enum class Has : std::uint8_t { view = 1, body = 2 };

inline std::uint8_t count_in(dim_t word, Count which) {
  return static_cast<std::uint8_t>(word >> 8 * static_cast<int>(which));
}

inline bool has_in(dim_t word, Has part) {
  return (count_in(word, Count::has) & static_cast<std::uint8_t>(part)) != 0;
}
inline std::size_t operands_in(dim_t word) {
  return as_size(word >> 8 * static_cast<int>(Count::operands));
}

/// A value as `encode` takes it, which copies nothing.
struct ValueRef {
  const Recipe& recipe;
  DType dtype;
  const Shape& shape;
  std::size_t operands;
  const Strided* view;
  const Body* body;
};

struct EncodedSize {
  std::size_t structure = 1;
  std::size_t numbers = 0;

  void add(const ValueRef& value) {
    structure += recipe_words + 1 + value.operands + (value.body != nullptr ? 1 : 0);
    numbers += as_size(value.shape.size()) +
               (value.view != nullptr ? as_size(2 * value.view->shape.size() + 1) : 0);
  }
  std::size_t words() const { return structure + numbers; }
};

/// Where the next value's words go.
struct Encoder {
  Encoder(dim_t* words, EncodedSize size) : structure(words + 1), numbers(words + size.structure) {
    words[0] = static_cast<dim_t>(size.structure);
  }

  dim_t* structure;
  dim_t* numbers;
};

/// Writes one value's words. `operand(i)` gives an operand's number.
template <class OperandOf>
void encode(const ValueRef& value, Usage usage, OperandOf operand, Encoder& encoder) {
  auto [next, numbers] = encoder;
  const auto put = [](const auto& words, dim_t*& to) {
    for (const dim_t word : words) *to++ = word;
  };
  const auto at = [](Count which, auto count) {
    return static_cast<dim_t>(count) << 8 * static_cast<int>(which);
  };
  const Strided* const view = value.view;
  std::memcpy(next, &value.recipe, sizeof(Recipe));
  next += recipe_words;
  *next++ =
      at(Count::dtype, value.dtype) | at(Count::usage, std::bit_cast<std::uint8_t>(usage)) |
      at(Count::rank, value.shape.size()) | at(Count::operands, value.operands) |
      (view != nullptr ? at(Count::view_rank, view->shape.size()) | at(Count::has, Has::view) : 0) |
      (value.body != nullptr ? at(Count::has, Has::body) : 0);
  put(value.shape, numbers);
  for (std::size_t i = 0; i < value.operands; ++i) *next++ = static_cast<dim_t>(operand(i));
  if (value.body != nullptr) *next++ = static_cast<dim_t>(value.body->serial);
  if (view != nullptr) {
    put(view->shape, numbers);
    put(view->strides, numbers);
    *numbers++ = view->offset;
  }
  encoder.structure = next;
  encoder.numbers = numbers;
}

}  // namespace ingot::graph
