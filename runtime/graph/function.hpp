// A program as an immutable value: what the planner takes. It holds no nodes and no data.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/graph/recipe.hpp"

namespace ingot::graph {

/// What the rest of the program does with a value.
struct Usage {
  bool is_result : 1;
  /// Something outside the function refers to it.
  bool escapes : 1;
  /// Earlier evaluations have spent on it what storing it costs, so one that computes all of it
  /// stores it. Once they have spent twice that, so does one that needs only a part.
  bool keep_if_whole : 1;
  bool keep : 1;
  /// A result that gets a buffer of its own even if it is a view, so as to let go of its base.
  bool detaches : 1;
  /// A parameter whose memory the function may overwrite.
  bool donated : 1;
  /// A parameter that is not on the device, and is read a tile at a time.
  bool external : 1;
  std::uint8_t unused : 1;
};

struct Value {
  explicit Value(const Strided& own_view) : view(own_view) {}

  /// Of a view, or the region of an assignment. It has no axes for other values.
  const Strided& view;
  Recipe recipe;
  DType dtype{};
  Usage usage{};
  Shape shape;
  dim_t size = 0;
  std::vector<std::size_t> operands;
  /// Of a loop. Each of its results is a value of its own.
  std::shared_ptr<const Body> body;

  Kind kind() const { return recipe.kind; }
  dim_t bytes() const { return size * size_of(dtype); }
  const Operation& operation() const { return *static_cast<const Operation*>(recipe.operation); }
};

/// Whether an operand is needed as a buffer, and not element by element, since any position may
/// read any of it.
bool is_table(const Value& value, std::size_t operand);

/// A function as words, which is cheap to write and to compare. Equal words mean equal functions.
using Encoding = std::span<const dim_t>;

/// Equal for functions that differ only in their *numbers*: extents, strides and offsets.
inline std::span<const dim_t> structure_in(Encoding encoding) {
  return encoding.first(static_cast<std::size_t>(encoding[0]));
}
inline std::span<const dim_t> numbers_in(Encoding encoding) {
  return encoding.subspan(static_cast<std::size_t>(encoding[0]));
}

/// Values in program order. The stored ones are its parameters, and come first. It is called with
/// a buffer for each of those, and a number for each constant and primitive.
class Function {
 public:
  /// The bodies that it names must be alive.
  explicit Function(Encoding encoding);

  const Value& operator[](std::size_t id) const { return values_[id]; }
  std::size_t size() const { return values_.size(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

  /// Takes those of a function of the same structure. Only for one that has no copies.
  void set_numbers(std::span<const dim_t> numbers);
  /// How many of them follow the value's extents.
  std::size_t view_numbers(std::size_t id) const {
    const Strided& view = values_[id].view;
    return &view != views_->data() ? static_cast<std::size_t>(2 * view.shape.size() + 1) : 0;
  }

  std::vector<dim_t> encoding() const;
  /// The encoding of the same computation, with its values used in these ways.
  std::vector<dim_t> encoded_with(std::span<const Usage> usages) const;

 private:
  // Apart, since they are large and most values have none. Copies share them.
  std::shared_ptr<std::vector<Strided>> views_;
  std::vector<Value> values_;
};

}  // namespace ingot::graph
