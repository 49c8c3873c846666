#include "test/fuzz/costs/statements.hpp"

#include "ingot/ingot.hpp"

namespace ingot::test::costs {
namespace {

constexpr Index mid{1, -1}, lo{0, -2}, hi{2, end};
constexpr std::size_t window_length = 3;

Array around(const Array& u) { return u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi); }

Array rolled(const Array& u) {
  return roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1);
}

Array drawn(const Array& like, dim_t seed) {
  return random::Generator(static_cast<std::uint64_t>(seed)).uniform(like.shape(), f64);
}

Array uploaded(const Array& like, dim_t step) {
  const double value = 1 / static_cast<double>(step + 2);
  return array(std::vector(static_cast<std::size_t>(like.size()), value), like.shape());
}

void swap_rows(Array& a, dim_t i, dim_t j) {
  const Array both = take(a, {j, i}, 0);
  a(i) = both(0);
  a(j) = both(1);
}

void slide(std::deque<Array>& window, const Array& newest) {
  window.push_back(newest);
  if (window.size() > window_length) window.pop_front();
}

}  // namespace

#define DO(...)                                             \
  Statement {                                               \
    #__VA_ARGS__, [](const Scope& scope) {                  \
      [[maybe_unused]] auto& [a, b, r, step, i, k] = scope; \
      __VA_ARGS__;                                          \
    }                                                       \
  }
#define RECORD(...) DO(r.records.push_back(__VA_ARGS__))
#define READ(...) DO(r.readings.push_back(Array(__VA_ARGS__).item<double>()))

// None lets its values grow without bound.
std::span<const Statement> statements() {
  static constexpr std::array all {
    DO(a = 0.5 * a + 0.25 * b + 0.1), DO(a = sin(a + b)), DO(a *= 0.99),
        DO(a = where(a > b, a - b, 0.5 * b + 0.2)), DO(a(a > 0.8) = 0.1), DO(a = a - mean(a)),
        DO(a = softmax(a + b, {.axis = 1})), DO(a = cumsum(b, {.axis = k % 2}) / a.dim(k % 2)),
        DO(a = flip(a, k % 2)), DO(a = b), DO(std::swap(a, b)), DO(a = 0.5 * (a + drawn(a, step))),
        DO(a = 0.5 * (a + uploaded(a, step))), DO(a = uploaded(a, step)), DO(eval(a)),

        DO(a(mid, mid) = 0.25 * around(b)), DO(a(mid, mid) += 0.1 * (around(a) - 4 * a(mid, mid))),
        DO(a = 0.2 * (b + rolled(a))), DO(a = 0.5 * (a + pad(a({0, -k}), {{k, 0}, {0, 0}}))),
        DO(a = 0.9 * concat({b({k, end}), a({0, k})}, 0)),
        DO(a({k, end}) = 0.5 * (a({k, end}) + a({0, -k}))), DO(a({}, 0) = a({}, 1)),

        DO(a(i) = 0.5 * (a(i) + b(i - 1))), DO(a({}, i) = 0.5 * (a({}, i - 1) + b({}, i + 1))),
        DO(a(i, {0, i}) = 0.5 * (a(i, {0, i}) + flip(a(i, {0, i})))),
        DO(a({i, end}, {i, end}) = 0.5 * tanh(a({i, end}, {i - 1, i}) * b({i - 1, i}, {i, end}))),
        DO(a(i, k) = tanh(dot(a(i, {0, i}), b(i - 1, {0, i})))), DO(swap_rows(a, i, k)),
        DO(put(a, {i, 2 * i + k}, b(k, {0, 2}))),

        RECORD(a(5, 5)), RECORD(a(i)), RECORD(a({}, i) * 2), RECORD(a({0, end, 16}, {0, end, 16})),
        RECORD(take(a, {i, k}, 0)), RECORD(sum(a)), RECORD(sqrt(mean(square(a - b)))),
        RECORD(mean(a, {.axis = k % 2})), RECORD(sum(exp(a), {.axis = 1})(i)),
        RECORD(count_nonzero(a > 0.5)), RECORD(concat({a, b}, 0)(i)), DO(slide(r.window, a)),
        DO(slide(r.window, a * b + 1)), DO(r.total += sum(a * b)),
        DO(r.history(step) = a(k, k) + max(b)), DO(r.average = 0.9 * r.average + a),

        READ(max(abs(a - b))), READ(a(i, k)), READ(sum(a, {.axis = 0})(i)), READ(r.total),
        DO(if (step % (3 * k) == 0) r.readings.push_back(norm(a).item<double>())),
  };
  return all;
}

}  // namespace ingot::test::costs
