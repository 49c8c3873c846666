#include "runtime/ops/checks.hpp"

#include <vector>

#include "ingot/views.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot::ops {
namespace {

// The second operand only makes the kernel wait.
constexpr graph::Operation checked{.name = "checked",
                                   .emit = [](const graph::Emission& x) { return x[0]; },
                                   .cost = 0,
                                   .nan_bits = graph::NanBits::moves};

}  // namespace

Array checked_later(const Array& a, std::initializer_list<Array> numbers, std::string_view rule,
                    primitives::Judge judge) {
  std::vector<Array> wide;
  for (const Array& number : numbers) wide.push_back(number.astype(i64));
  const Array outcome = primitives::check(rule, std::move(judge), wide);
  return nodes::elementwise(checked, a.dtype(), {a, broadcast_to(outcome, a.shape())});
}

}  // namespace ingot::ops
