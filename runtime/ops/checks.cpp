#include "runtime/ops/checks.hpp"

#include "ingot/views.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot::ops {
namespace {

// The second operand only makes the kernel wait.
constexpr graph::Operation checked{.name = "checked",
                                   .emit = [](const graph::Emission& x) { return x[0]; },
                                   .cost = 0,
                                   .nan_bits = graph::NanBits::moves};

constinit thread_local std::uint64_t checks = 0;

}  // namespace

std::uint64_t checks_made() { return checks; }

Array checked_later(const Array& a, std::initializer_list<Array> numbers, std::string_view rule,
                    primitives::Judge judge) {
  ++checks;
  const Array outcome = primitives::check(rule, std::move(judge), numbers);
  return nodes::elementwise(checked, a.dtype(), {a, broadcast_to(outcome, a.shape())});
}

}  // namespace ingot::ops
