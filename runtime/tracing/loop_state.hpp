// What a loop carries from step to step. Its shapes grow until the step keeps them.
#pragma once

#include "ingot/state.hpp"
#include "runtime/tracing/traced_loop.hpp"

namespace ingot::tracing {

using detail::Leaves;

void require_device(std::string_view operation, std::span<const Array> arrays, Device device);
/// Throws if a loop cannot have so many results.
void require_few(std::string_view operation, std::size_t results);

class LoopState {
 public:
  /// Errors name the operation, and call the state by the noun.
  LoopState(std::string_view operation, std::string_view noun, Leaves init);

  std::size_t size() const { return shapes_.size(); }
  std::span<const Array> given() const { return init_.arrays; }

  /// Makes new ones, of the present shapes.
  const Leaves& placeholders(const graph::Trace& trace);
  const Leaves& now() const { return now_; }

  /// Grows each shape to that of the next state, and to `least`. Gives whether none had to.
  bool settles(const Leaves& next, const Shape& least = {});

  /// The initial state, broadcast to the present shapes.
  Leaves initial() const;
  void add_to(TracedLoop& loop, const Leaves& next);
  /// The state that has these carries, and otherwise the members of `rest`.
  Leaves with(std::span<const Array> carries, Leaves rest) const;

 private:
  std::string name_of(std::size_t member) const;
  void require_like(const Leaves& next) const;
  [[noreturn]] void refuse_shape(std::size_t i, const Leaves& next) const;

  std::string_view operation_;
  std::string_view noun_;
  Leaves init_;
  std::vector<Shape> shapes_;
  std::size_t rounds_ = 0;
  Leaves now_;
  // The members that change.
  std::vector<std::size_t> carried_;
};

/// The results of a while_loop whose step is not element-wise. `test` gives the condition of a
/// state, and `holds` is that of the placeholders.
Leaves replayed_while(TracedLoop& loop, const LoopState& state, const Array& holds,
                      const std::function<Array(Leaves)>& test);

}  // namespace ingot::tracing
