// Discrete Fourier transforms of any length, in n log n time. The bits of a result depend on the
// length and elements of its line alone: not on the batch, the axis, the threads or the device.
//
// f64, c128, integers and booleans are transformed in double precision, and all else in single.
// One line, with its scratch, must fit in memory.
#pragma once

#include <optional>
#include <string>

#include "ingot/bare_axis.hpp"

namespace ingot::fft {

/// The options of a transform along one axis.
struct Options {
  /// The length of the signal, at least 1. The input is cropped or continued with zeros to suit.
  std::optional<dim_t> n{};
  dim_t axis = -1;
  /// Which direction divides by the length: "backward" or "forward". With "ortho" both divide by
  /// its root.
  std::string norm = "backward";
};

/// The sum over j of a[j] exp(-2πi jk / n) for each k, and its inverse.
[[nodiscard]] INGOT_API Array fft(const Array& a, const Options& options = {});
[[nodiscard]] INGOT_API Array ifft(const Array& a, const Options& options = {});

/// The first n / 2 + 1 elements of the `fft` of a real signal. The others are their conjugates.
[[nodiscard]] INGOT_API Array rfft(const Array& a, const Options& options = {});
/// The real signal whose `rfft` is `a`. From m elements it has 2 (m - 1), so an odd length needs
/// `n`. Imaginary parts that no real signal could give are ignored.
[[nodiscard]] INGOT_API Array irfft(const Array& a, const Options& options = {});

/// The real `fft` of a Hermitian signal, from its first half. Lengths are as for `irfft`.
[[nodiscard]] INGOT_API Array hfft(const Array& a, const Options& options = {});
/// The first n / 2 + 1 elements of the `ifft` of a real spectrum.
[[nodiscard]] INGOT_API Array ihfft(const Array& a, const Options& options = {});

/// The options of a transform along several axes.
struct AxesOptions {
  /// The length of the signal along each of `axes`, or -1 for the input's own.
  Shape s{};
  /// Left out, the last axes for which `s` has lengths, or without `s` all.
  Axes axes{};
  /// As for one axis.
  std::string norm = "backward";
};

/// `fft` or `ifft` along each of the axes, from the last that is listed to the first.
[[nodiscard]] INGOT_API Array fftn(const Array& a, const AxesOptions& options = {});
[[nodiscard]] INGOT_API Array ifftn(const Array& a, const AxesOptions& options = {});
/// `rfft` along the last of the axes, and then `fftn` along the others.
[[nodiscard]] INGOT_API Array rfftn(const Array& a, const AxesOptions& options = {});
/// `ifft` along the others, from the first that is listed, and then `irfft` along the last.
[[nodiscard]] INGOT_API Array irfftn(const Array& a, const AxesOptions& options = {});

/// The same four, by default along the last two axes.
[[nodiscard]] INGOT_API Array fft2(const Array& a, const AxesOptions& options = {});
[[nodiscard]] INGOT_API Array ifft2(const Array& a, const AxesOptions& options = {});
[[nodiscard]] INGOT_API Array rfft2(const Array& a, const AxesOptions& options = {});
[[nodiscard]] INGOT_API Array irfft2(const Array& a, const AxesOptions& options = {});

/// The options of `fftfreq` and `rfftfreq`.
struct FrequencyOptions {
  /// The distance between two samples.
  double d = 1;
  /// A real floating type.
  DType dtype = f64;
};

/// The frequency of each element of the `fft` of `n` samples, in cycles for each unit of `d`: zero,
/// the positive ones, and then the negative ones.
[[nodiscard]] INGOT_API Array fftfreq(dim_t n, const FrequencyOptions& options = {});
/// The same for `rfft`, which has no negative ones.
[[nodiscard]] INGOT_API Array rfftfreq(dim_t n, const FrequencyOptions& options = {});

/// `fftfreq(n, 0.1)` is `fftfreq(n, {.d = 0.1})`, and so for `rfftfreq`.
template <std::convertible_to<double> T>
[[nodiscard]] Array fftfreq(dim_t n, T d, DType dtype = f64) {
  return fftfreq(n, FrequencyOptions{.d = static_cast<double>(d), .dtype = dtype});
}
template <std::convertible_to<double> T>
[[nodiscard]] Array rfftfreq(dim_t n, T d, DType dtype = f64) {
  return rfftfreq(n, FrequencyOptions{.d = static_cast<double>(d), .dtype = dtype});
}

/// The options of `fftshift` and `ifftshift`.
struct ShiftOptions {
  /// One axis or a list. Left out, all.
  Axes axes{};
};

/// Rolls the zero frequency to the middle of each axis, and back.
[[nodiscard]] INGOT_API Array fftshift(const Array& a, const ShiftOptions& options = {});
[[nodiscard]] INGOT_API Array ifftshift(const Array& a, const ShiftOptions& options = {});

/// `fftshift(a, 0)` and `fftshift(a, {0, 1})` are `fftshift(a, {.axes = ...})`, and so back.
template <class = void>
[[nodiscard]] Array fftshift(const detail::AnyArray& a, const detail::BareAxes& axes) {
  return fftshift(a.value, ShiftOptions{.axes = axes.value});
}
template <class = void>
[[nodiscard]] Array ifftshift(const detail::AnyArray& a, const detail::BareAxes& axes) {
  return ifftshift(a.value, ShiftOptions{.axes = axes.value});
}

}  // namespace ingot::fft
