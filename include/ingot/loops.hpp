// Loops whose body Ingot runs: recurrences along an axis, and iteration until a condition fails.
// Each gives the bits of the plain loop that it stands for.
//
// A *state* is an Array, or a std::tuple, std::pair, std::array or std::vector of states. The
// functions that you pass are *traced*: called a few times, on arrays that have no elements yet.
#pragma once

#include <functional>

#include "ingot/state.hpp"

namespace ingot {
// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// The options of `scan`.
struct LoopOptions {
  /// The axis of `xs` that is walked, and that of the result on which the outputs are stacked.
  dim_t axis = 0;
  /// Whether the last slice comes first. The outputs keep the order of `xs`.
  bool reverse = false;
};

}  // namespace functions

namespace detail {

using ScanStep = std::function<std::pair<Leaves, Leaves>(Leaves carry, Leaves x)>;

template <class Step, class Carry, class X>
concept IsScanStep = std::tuple_size<Plain<std::invoke_result_t<Step&, Carry, X>>>::value == 2;

INGOT_API std::pair<Leaves, Leaves> scan_leaves(const ScanStep& step, Leaves init, Leaves xs,
                                                const functions::LoopOptions& options);
INGOT_API Leaves while_leaves(const std::function<Array(Leaves)>& condition,
                              const std::function<Leaves(Leaves)>& step, Leaves init,
                              dim_t max_steps);

}  // namespace detail

namespace functions {

/// For each slice `x` of `xs` along the axis, `(carry, y) = step(carry, x)`, starting from `init`,
/// which broadcasts to the shape that `step` returns. Gives the last carry and the stacked `y`.
template <class Step, detail::State Init, detail::State Xs>
[[nodiscard]] auto scan(Step&& step, Init&& init, Xs&& xs, const LoopOptions& options = {}) {
  using Carry = detail::Plain<Init>;
  using X = detail::Plain<Xs>;
  if constexpr (!detail::IsScanStep<Step, Carry, X>) {
    static_assert(detail::IsScanStep<Step, Carry, X>,
                  "the step takes (carry, x), each one state by value or const reference, and must "
                  "return std::pair{carry, y}; for no output, y is std::tuple{}");
    return std::pair<Carry, X>();
  } else {
    using Y = std::tuple_element_t<1, detail::Plain<std::invoke_result_t<Step&, Carry, X>>>;
    auto [carry, ys] = detail::scan_leaves(
        [&](detail::Leaves before, detail::Leaves x) {
          auto result = std::invoke(step, detail::state_of<Carry>(std::move(before)),
                                    detail::state_of<X>(std::move(x)));
          return std::pair{detail::leaves_of(std::get<0>(result)),
                           detail::leaves_of(std::get<1>(result))};
        },
        detail::leaves_of(std::forward<Init>(init)), detail::leaves_of(std::forward<Xs>(xs)),
        options);
    return std::pair{detail::state_of<Carry>(std::move(carry)), detail::state_of<Y>(std::move(ys))};
  }
}

/// `s = where(condition(s), step(s), s)`, from `init`, until the condition is false everywhere or
/// `max_steps` have run. So each element stops by itself, and a condition without axes stops all.
template <class Condition, class Step, detail::State Init>
[[nodiscard]] detail::Plain<Init> while_loop(Condition&& condition, Step&& step, Init&& init,
                                             dim_t max_steps) {
  using S = detail::Plain<Init>;
  return detail::state_of<S>(detail::while_leaves(
      [&](detail::Leaves s) -> Array {
        return std::invoke(condition, detail::state_of<S>(std::move(s)));
      },
      [&](detail::Leaves s) {
        return detail::leaves_of(std::invoke(step, detail::state_of<S>(std::move(s))));
      },
      detail::leaves_of(std::forward<Init>(init)), max_steps));
}

/// Common mistakes. The compiler shows the line, and so its advice.
template <class Step, class Init, class Xs>
  requires std::is_arithmetic_v<Init>
void scan(Step, Init, Xs, LoopOptions = {}) = delete;  // start from ig::full({}, x, dtype)
template <class Step, detail::State Init>
void scan(Step, Init, dim_t, LoopOptions = {}) = delete;  // for n steps, walk ig::arange(n)
template <class Test, class Step, class Init>
  requires std::is_arithmetic_v<Init>
void while_loop(Test, Step, Init, dim_t) = delete;  // start from ig::full({}, x, dtype)

}  // namespace functions

using namespace functions;

}  // namespace ingot
