#include "jit/kernel/fourier/roots.hpp"

#include <bit>

namespace ingot::jit::fourier {
namespace {

// The number high + low.
struct Wide {
  double high = 0;
  double low = 0;
};

Wide exact_sum(double a, double b) {
  const double sum = a + b, from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

// Dekker's product, since the host may have no fused multiply-add.
Wide exact_product(double a, double b) {
  const auto halves = [](double x) {
    const double scaled = x * 0x1.0000002p27, high = scaled - (scaled - x);
    return Wide{high, x - high};
  };
  const auto [a1, a0] = halves(a);
  const auto [b1, b0] = halves(b);
  const double product = a * b;
  return {product, ((a1 * b1 - product) + a1 * b0 + a0 * b1) + a0 * b0};
}

Wide operator-(Wide a) { return {-a.high, -a.low}; }

Wide operator+(Wide a, Wide b) {
  const Wide sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

Wide operator*(Wide a, Wide b) {
  const Wide product = exact_product(a.high, b.high);
  return exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

Wide operator/(Wide a, double b) {
  const double quotient = a.high / b;
  return exact_sum(quotient, (a + -exact_product(quotient, b)).high / b);
}

struct Turn {
  Wide cos{1};
  Wide sin;
};

Turn operator*(const Turn& a, const Turn& b) {
  return {a.cos * b.cos + -(a.sin * b.sin), a.sin * b.cos + a.cos * b.sin};
}

// By an eighth of a turn over `order`, from the Taylor series.
Turn least_turn(dim_t order) {
  constexpr Wide eighth{0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
  const Wide angle = eighth / static_cast<double>(order);
  Turn turn;
  Wide term = angle;
  for (int power = 1; term.high > 0x1p-110; term = term * angle / ++power) {
    Wide& part = power % 2 == 0 ? turn.cos : turn.sin;
    part = part + (power % 4 < 2 ? term : -term);
  }
  return turn;
}

// A fine turn is so small that its rounding errors vanish beside the coarse one.
int fine_bits_for(dim_t order) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(order)));
  return std::clamp(bits - 7, 0, bits / 2);
}

}  // namespace

Roots::Roots(dim_t order) : order_(order), fine_bits_(fine_bits_for(order)) {
  const Turn least = least_turn(order);
  Turn step;
  for (dim_t i = 0; i < dim_t{1} << fine_bits_; ++i, step = step * least)
    fine_.push_back({(step.cos + Wide{-1}).high, step.sin.high});
  Turn turn;
  for (dim_t i = 0; i <= order >> fine_bits_; ++i, turn = turn * step)
    coarse_.push_back({{turn.cos.high, turn.sin.high}, {turn.cos.low, turn.sin.low}});
}

Chirp::Chirp(const Plan& plan)
    : core_(plan.core),
      inputs_(plan.inputs),
      outputs_(plan.outputs),
      length_(plan.dft.length),
      divisor_(static_cast<double>(length_)),
      roots_(2 * core_) {}

dim_t Chirp::square_of(dim_t j) const {
  __extension__ using Square = __int128;
  return static_cast<dim_t>(Square{j} * j % (2 * Square{core_}));
}

Root Chirp::operator()(dim_t j) const { return roots_(square_of(j)); }

Root Chirp::tap(dim_t j) const {
  if (j < outputs_) return as_tap((*this)(j));
  return length_ - j < inputs_ ? as_tap((*this)(length_ - j)) : Root{0, 0};
}

}  // namespace ingot::jit::fourier
