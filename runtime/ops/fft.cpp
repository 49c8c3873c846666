// Fourier transforms. The primitive takes one axis, and elements of its own type.
#include "ingot/fft.hpp"

#include "ingot/assemble.hpp"
#include "ingot/complex.hpp"
#include "ingot/create.hpp"
#include "ingot/elementwise.hpp"
#include "ingot/operators.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/primitives/transform.hpp"

namespace ingot::fft {
namespace {

using Kind = jit::Transform::Kind;
using Scale = jit::Transform::Scale;

// No memory holds such a line, and the bytes of its scratch can still be counted.
constexpr dim_t longest_line = dim_t{1} << 48;

struct Call {
  std::string_view name;
  Kind kind;
  Scale scale;
};

Call call_of(std::string_view name, Kind kind, bool is_inverse, const std::string& norm) {
  if (norm == "ortho") return {name, kind, Scale::by_root};
  if (norm != "backward" && norm != "forward")
    reject(name, R"(expected the norm "backward", "ortho" or "forward", got "{}")", norm);
  return {name, kind, (norm == "backward") == is_inverse ? Scale::by_length : Scale::none};
}

void check_length(std::string_view name, dim_t n) {
  if (n < 1) reject(name, "expected a length of at least 1, got {}", n);
}

// The length of the signal along an axis, which must be valid.
dim_t signal_length(const Call& call, const Array& a, dim_t axis, std::optional<dim_t> given) {
  const dim_t extent = a.dim(axis);
  const bool is_half = call.kind == Kind::to_real;
  if (!given && extent < (is_half ? 2 : 1)) {
    reject(call.name,
           "expected a length of at least 1, and axis {} of shape {} implies none; give it as `n` "
           "or in `s`",
           axis, a.shape());
  }
  const dim_t n = given ? *given : is_half ? 2 * (std::min(extent, INT64_MAX / 2) - 1) : extent;
  check_length(call.name, n);
  return n;
}

// `a` in the type that the primitive takes.
Array promoted(const Call& call, const Array& a) {
  if (is_complex(a.dtype())) {
    if (call.kind != Kind::from_real) return a;
    reject(call.name, "expected real elements, got {}; take `real` of them, or a complex transform",
           a.dtype());
  }
  const DType parts = is_floating(a.dtype()) && a.dtype() != f64 ? f32 : f64;
  return a.astype(call.kind == Kind::from_real ? parts : complex_type(parts));
}

// Cropped, or continued with zeros.
Array with_extent(const Array& a, dim_t axis, dim_t extent) {
  if (extent == a.dim(axis)) return a;
  if (extent < a.dim(axis)) {
    graph::Strided start = graph::Strided::whole(a.shape());
    start.shape[axis] = extent;
    return nodes::view(a, start);
  }
  std::vector<PadWidths::Sides> widths(as_size(a.ndim()));
  widths[as_size(axis)].second = extent - a.dim(axis);
  return pad(a, widths);
}

Array along(const Call& call, const Array& a, dim_t axis, dim_t n) {
  const dim_t extent = call.kind == Kind::to_real ? n / 2 + 1 : n;
  if (n > longest_line) reject(call.name, "expected a length of at most 2^48, got {}", n);
  Shape result = a.shape();
  result[axis] = call.kind == Kind::from_real ? n / 2 + 1 : n;
  graph::checked_volume(call.name, result);
  Array lines = promoted(call, a);
  if (a.dim(axis) > extent || !primitives::pads_itself(call.kind, a.dim(axis), n))
    lines = with_extent(lines, axis, extent);
  return nodes::added(primitives::transformed(lines, axis, n, call.kind, call.scale));
}

Array along_one(std::string_view name, Kind kind, bool is_inverse, const Array& a,
                const Options& options) {
  const Call call = call_of(name, kind, is_inverse, options.norm);
  const dim_t axis = ops::checked_axis(name, options.axis, a.ndim());
  return along(call, a, axis, signal_length(call, a, axis, options.n));
}

// An axis may be named twice, and is then transformed twice.
Shape listed_axes(std::string_view name, const Array& a, const Axes& axes, dim_t usual_count) {
  Shape listed;
  for (const dim_t axis : axes.list()) listed.push_back(ops::checked_axis(name, axis, a.ndim()));
  for (dim_t axis = -usual_count; axes.all() && axis < 0; ++axis)
    listed.push_back(ops::checked_axis(name, axis, a.ndim()));
  return listed;
}

Array along_several(std::string_view name, Kind kind, const Array& a, const AxesOptions& options) {
  const bool is_inverse = kind == Kind::inverse || kind == Kind::to_real;
  const Call last = call_of(name, kind, is_inverse, options.norm);
  const Call other{name, is_inverse ? Kind::inverse : Kind::forward, last.scale};
  const Shape& s = options.s;
  const Shape axes =
      listed_axes(name, a, options.axes, s.empty() ? a.ndim() : std::min(s.size(), a.ndim()));
  if (!s.empty() && s.size() != axes.size())
    reject(name, "expected a length for each of the axes {}, got {}", axes, s);
  if (axes.empty() && kind != other.kind)
    reject(name, "expected at least one axis, got none of shape {}", a.shape());
  Array result = promoted(last, a);
  for (dim_t step = 0; step < axes.size(); ++step) {
    const dim_t i = kind == Kind::to_real ? step : axes.size() - 1 - step;
    const Call& call = i == axes.size() - 1 ? last : other;
    std::optional<dim_t> given;
    if (!s.empty()) given = s[i] == -1 ? a.dim(axes[i]) : s[i];
    result = along(call, result, axes[i], signal_length(call, a, axes[i], given));
  }
  return result;
}

Array along_two(std::string_view name, Kind kind, const Array& a, AxesOptions options) {
  if (options.axes.all()) options.axes = {-2, -1};
  return along_several(name, kind, a, options);
}

// The frequencies of so many cycles in `n` samples.
Array frequencies(std::string_view name, const Array& cycles, dim_t n,
                  const FrequencyOptions& options) {
  const DefaultFloatMode mode;
  if (options.d == 0) reject(name, "expected a distance between samples other than 0");
  if (!is_floating(options.dtype))
    reject(name, "expected a real floating type, got {}", options.dtype);
  return (cycles.astype(f64) * (1 / (static_cast<double>(n) * options.d))).astype(options.dtype);
}

Array shifted(std::string_view name, const Array& a, const Axes& given, dim_t direction) {
  const Shape axes = listed_axes(name, a, given, a.ndim());
  if (axes.empty()) return a;
  Shape shifts;
  for (const dim_t axis : axes) shifts.push_back(direction * (a.dim(axis) / 2));
  return roll(a, shifts, std::vector(axes.begin(), axes.end()));
}

}  // namespace

Array fft(const Array& a, const Options& options) {
  return along_one("fft", Kind::forward, false, a, options);
}
Array ifft(const Array& a, const Options& options) {
  return along_one("ifft", Kind::inverse, true, a, options);
}
Array rfft(const Array& a, const Options& options) {
  return along_one("rfft", Kind::from_real, false, a, options);
}
Array irfft(const Array& a, const Options& options) {
  return along_one("irfft", Kind::to_real, true, a, options);
}
Array hfft(const Array& a, const Options& options) {
  return along_one("hfft", Kind::to_real, false, conj(a), options);
}
Array ihfft(const Array& a, const Options& options) {
  return conj(along_one("ihfft", Kind::from_real, true, a, options));
}

Array fftn(const Array& a, const AxesOptions& options) {
  return along_several("fftn", Kind::forward, a, options);
}
Array ifftn(const Array& a, const AxesOptions& options) {
  return along_several("ifftn", Kind::inverse, a, options);
}
Array rfftn(const Array& a, const AxesOptions& options) {
  return along_several("rfftn", Kind::from_real, a, options);
}
Array irfftn(const Array& a, const AxesOptions& options) {
  return along_several("irfftn", Kind::to_real, a, options);
}

Array fft2(const Array& a, const AxesOptions& options) {
  return along_two("fft2", Kind::forward, a, options);
}
Array ifft2(const Array& a, const AxesOptions& options) {
  return along_two("ifft2", Kind::inverse, a, options);
}
Array rfft2(const Array& a, const AxesOptions& options) {
  return along_two("rfft2", Kind::from_real, a, options);
}
Array irfft2(const Array& a, const AxesOptions& options) {
  return along_two("irfft2", Kind::to_real, a, options);
}

Array fftfreq(dim_t n, const FrequencyOptions& options) {
  check_length("fftfreq", n);
  const Array k = arange(n);
  return frequencies("fftfreq", where(k <= (n - 1) / 2, k, k - n), n, options);
}

Array rfftfreq(dim_t n, const FrequencyOptions& options) {
  check_length("rfftfreq", n);
  return frequencies("rfftfreq", arange(n / 2 + 1), n, options);
}

Array fftshift(const Array& a, const ShiftOptions& options) {
  return shifted("fftshift", a, options.axes, 1);
}

Array ifftshift(const Array& a, const ShiftOptions& options) {
  return shifted("ifftshift", a, options.axes, -1);
}

}  // namespace ingot::fft
