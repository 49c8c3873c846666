// Sliding windows, and convolutions as products that step through one array along two axes.
#include "ingot/windows.hpp"

#include <algorithm>

#include "ingot/assemble.hpp"
#include "ingot/complex.hpp"
#include "ingot/views.hpp"
#include "jit/support/integers.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/contraction.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot::functions {
namespace {

// `pad`, with its limit on size reported under the operation's name.
Array with_zeros(std::string_view operation, const Array& a,
                 const std::vector<PadWidths::Sides>& sides) {
  Shape shape = a.shape();
  for (dim_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] += sides[as_size(axis)].first + sides[as_size(axis)].second;
  graph::checked_volume(operation, shape);
  return pad(a, sides);
}

Array slide_taps(std::string_view operation, const Array& a, const Array& taps,
                 const ConvolveOptions& options, bool reverses) {
  const dim_t axis = ops::checked_axis(operation, options.axis, a.ndim());
  if (taps.ndim() != 1) {
    reject(operation, "expected a vector of taps, got shapes {} and {}; conv2d takes images",
           a.shape(), taps.shape());
  }
  if (taps.size() == 0 || a.dim(axis) == 0) {
    reject(operation, "expected lines and taps that are not empty, got shapes {} and {}", a.shape(),
           taps.shape());
  }
  const dim_t n = a.dim(axis), m = taps.size(), shorter = std::min(n, m);
  std::string_view mode = options.mode;
  if (mode.empty()) mode = reverses ? "full" : "valid";
  // The results that the mode leaves out of "full", in all and at the start.
  dim_t dropped = 0, skipped = 0;
  if (mode == "valid") {
    skipped = shorter - 1;
    dropped = 2 * skipped;
  } else if (mode == "same") {
    dropped = shorter - 1;
    // NumPy correlates longer taps the other way round, which moves the middle of an even count.
    skipped = !reverses && m > n ? shorter / 2 : dropped / 2;
  } else if (mode != "full") {
    reject(operation, "expected one of the modes full, same, valid, got \"{}\"", mode);
  }

  // The shorter operand slides along the longer. Otherwise most terms would be padding.
  const Array flipped = flip(taps);
  const Array longer = m <= n ? a : (reverses ? taps : flipped);
  const Array slider = m > n ? flip(a, axis) : (reverses ? flipped : taps);
  const auto along = [&](const Array& x) { return x.ndim() == 1 ? 0 : axis; };
  std::vector<PadWidths::Sides> sides(as_size(longer.ndim()));
  sides[as_size(along(longer))] = {shorter - 1 - skipped, shorter - 1 - (dropped - skipped)};
  const Array padded = with_zeros(operation, longer, sides);
  const Shape left = ops::steps_of(padded), right = ops::steps_of(slider);
  ops::ProductAxes axes{{}, {{shorter, left[along(padded)], right[along(slider)]}}};
  for (dim_t i = 0; i < a.ndim(); ++i) {
    axes.kept.push_back(
        i == axis ? ops::ProductAxis{n + m - 1 - dropped, left[along(padded)], 0}
                  : ops::ProductAxis{a.dim(i), m > n ? 0 : left[i], m > n ? right[i] : 0});
  }
  return ops::contract(operation, padded, slider, axes);
}

void require_at_least(std::string_view option, PerImageAxis given, dim_t least) {
  if (std::min(given.y, given.x) < least || std::max(given.y, given.x) > graph::max_elements) {
    reject("conv2d", "expected a {} from {} to 2^59, got ({}, {})", option, least, given.y,
           given.x);
  }
}

}  // namespace

Array sliding_window(const Array& a, dim_t size, dim_t axis) {
  axis = ops::checked_axis("sliding_window", axis, a.ndim());
  if (a.ndim() == max_rank)
    reject("sliding_window", "expected fewer than {} axes, got shape {}", max_rank, a.shape());
  if (size < 0 || size > a.dim(axis)) {
    reject("sliding_window", "expected a size from 0 to {} on axis {} of shape {}, got {}",
           a.dim(axis), axis, a.shape(), size);
  }
  graph::Strided view = graph::Strided::whole(a.shape());
  view.shape[axis] -= size - 1;
  view.add_axis(size, view.strides[axis]);
  graph::checked_volume("sliding_window", view.shape);
  return nodes::view(a, view);
}

Array convolve(const Array& a, const Array& taps, const ConvolveOptions& options) {
  return slide_taps("convolve", a, taps, options, true);
}

Array correlate(const Array& a, const Array& taps, const ConvolveOptions& options) {
  return slide_taps("correlate", a, conj(taps), options, false);
}

Array conv2d(const Array& images, const Array& weights, const Conv2dOptions& options) {
  if (images.ndim() != 4 || weights.ndim() != 4 || images.dim(3) != weights.dim(2)) {
    reject("conv2d",
           "expected images (batch, y, x, in) and weights (y, x, in, out), got shapes {} and {}",
           images.shape(), weights.shape());
  }
  require_at_least("stride", options.stride, 1);
  require_at_least("padding", options.padding, 0);
  require_at_least("dilation", options.dilation, 1);
  const auto [down, across] = options.padding;
  const Array padded =
      with_zeros("conv2d", images, {{0, 0}, {down, down}, {across, across}, {0, 0}});
  const Shape left = ops::steps_of(padded), right = ops::steps_of(weights);

  ops::ProductAxes axes{{{images.dim(0), left[0], 0}}, {}};
  const auto slide_along = [&](dim_t axis, dim_t stride, dim_t dilation) {
    const dim_t extent = padded.dim(axis), taps = weights.dim(axis - 1);
    if (taps == 0 || extent == 0 || taps - 1 > (extent - 1) / dilation) {
      reject("conv2d",
             "expected a window that is not empty and fits the padded images {}, got weights {} "
             "with dilation ({}, {})",
             padded.shape(), weights.shape(), options.dilation.y, options.dilation.x);
    }
    // A step that is never taken may be long enough to overflow.
    const auto step = [&](dim_t length) { return length < extent ? length * left[axis] : 0; };
    axes.kept.push_back({(extent - 1 - (taps - 1) * dilation) / stride + 1, step(stride), 0});
    axes.summed.push_back({taps, step(dilation), right[axis - 1]});
  };
  slide_along(1, options.stride.y, options.dilation.y);
  slide_along(2, options.stride.x, options.dilation.x);
  axes.kept.push_back({weights.dim(3), 0, right[3]});
  axes.summed.push_back({weights.dim(2), left[3], right[2]});
  return ops::contract("conv2d", padded, weights, axes);
}

}  // namespace ingot::functions
