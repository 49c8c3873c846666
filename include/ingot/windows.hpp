// Sliding windows, and their products with taps. Those follow the order of a matrix product, and
// store no copy of the windows.
#pragma once

#include <optional>
#include <string>

#include "ingot/array.hpp"

namespace ingot {
// A namespace of their own keeps these from argument-dependent lookup.
namespace functions {

/// A view of every run of `size` neighbours along an axis. The new axis comes last.
[[nodiscard]] INGOT_API Array sliding_window(const Array& a, dim_t size, dim_t axis = -1);

/// The options of `convolve` and `correlate`.
struct ConvolveOptions {
  /// "full", "same" or "valid". Left empty, it is "full" for `convolve` and "valid" for
  /// `correlate`.
  std::string mode{};
  dim_t axis = -1;
};

/// The convolution of each line of `a`, continued with zeros, with the vector `taps`.
[[nodiscard]] INGOT_API Array convolve(const Array& a, const Array& taps,
                                       const ConvolveOptions& options = {});
/// The same without reversing the taps, of which it takes the conjugates.
[[nodiscard]] INGOT_API Array correlate(const Array& a, const Array& taps,
                                        const ConvolveOptions& options = {});

/// A number for each axis of an image, or one for both.
struct PerImageAxis {
  /// `2` means `{2, 2}`.
  constexpr PerImageAxis(dim_t both) : y(both), x(both) {}
  constexpr PerImageAxis(dim_t down, dim_t across) : y(down), x(across) {}

  /// Down the image, and across it.
  dim_t y;
  dim_t x;
};

/// The options of `conv2d`.
struct Conv2dOptions {
  /// The step from one window to the next.
  PerImageAxis stride = 1;
  /// The zeros on each side of the image.
  PerImageAxis padding = 0;
  /// The step from one tap to the next.
  PerImageAxis dilation = 1;
};

/// Images (batch, y, x, in) with weights (y, x, in, out), unflipped, give (batch, y, x, out).
[[nodiscard]] INGOT_API Array conv2d(const Array& images, const Array& weights,
                                     const Conv2dOptions& options = {});

}  // namespace functions

using namespace functions;

}  // namespace ingot
