#include "test/support/naive/complex.hpp"

#include <cmath>
#include <tuple>

#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {
namespace {

Host times(const Host& a, const Host& b) {
  const Host ar = real_parts(a), ai = imag_parts(a), br = real_parts(b), bi = imag_parts(b);
  return from_parts(apply("subtract", apply("multiply", ar, br), apply("multiply", ai, bi)),
                    apply("add", apply("multiply", ar, bi), apply("multiply", ai, br)));
}

}  // namespace

Host complex(const Host& re, const Host& im) {
  const DType promoted = naive::result_type(re.dtype, im.dtype);
  const DType type = is_floating(promoted) && promoted != f64 ? f32 : f64;
  const Shape shape = broadcast_shapes(re.shape, im.shape);
  return from_parts(broadcast_to(astype(re, type), shape), broadcast_to(astype(im, type), shape));
}

Host conj(const Host& a) {
  return is_complex(a.dtype) ? from_parts(real_parts(a), apply("negative", imag_parts(a))) : a;
}

std::optional<Host> of_complex(std::string_view name, Array (*function)(const Array&),
                               const Host& a) {
  const auto real = [&](const Host& x) { return apply(name, x); };
  if (name == "negative" || name == "positive" || name == "round") return by_parts(real, a);
  if (name == "square") return times(a, a);
  if (name == "logical_not") return real(astype(a, boolean));
  if (name.starts_with("is")) {
    return apply(name == "isfinite" ? "logical_and" : "logical_or", real(real_parts(a)),
                 real(imag_parts(a)));
  }
  if (name == "abs" || name == "sign" || name == "reciprocal" || name == "sqrt")
    return to_host(function(to_array(a)));
  return {};
}

std::optional<Host> of_complex(std::string_view name,
                               Array (*function)(const Operand&, const Operand&), const Host& a,
                               const Host& b) {
  const auto real = [&](const Host& p, const Host& q) { return apply(name, p, q); };
  if (name.starts_with("logical")) return real(astype(a, boolean), astype(b, boolean));
  const auto [x, y] = comparable(a, b);
  if (name == "add" || name == "subtract") return by_parts(real, x, y);
  if (name == "multiply") return times(x, y);
  if (name == "divide") {
    // A real divisor divides each part.
    return to_host(function(to_array(x), to_array(is_complex(b.dtype) ? y : real_parts(y))));
  }
  if (name != "equal" && name != "not_equal") return {};
  return apply(name == "equal" ? "logical_and" : "logical_or", real(real_parts(x), real_parts(y)),
               real(imag_parts(x), imag_parts(y)));
}

Number number_at(const Host& a, dim_t i) {
  return {a.value(i),
          is_complex(a.dtype) ? decode(a.dtype, a.imag[static_cast<std::size_t>(i)]) : 0};
}

bool has_nan(Number z) { return std::isnan(z.real()) || std::isnan(z.imag()); }

bool sorts_before(Number a, Number b, bool descending) {
  const auto key = [&](Number z) {
    const auto signed_part = [&](long double x) { return std::isnan(x) ? 0 : descending ? -x : x; };
    return std::tuple(std::isnan(z.real()), std::isnan(z.imag()), signed_part(z.real()),
                      signed_part(z.imag()));
  };
  return key(a) < key(b);
}

}  // namespace ingot::test::naive
