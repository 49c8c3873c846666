// Arrays that are computed from their positions, and take no memory until they are evaluated.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ingot/array.hpp"

namespace ingot {

/// Every element 0, 1 or `value`.
[[nodiscard]] INGOT_API Array zeros(const Shape& shape, DType dtype = f32);
[[nodiscard]] INGOT_API Array ones(const Shape& shape, DType dtype = f32);
[[nodiscard]] INGOT_API Array full(const Shape& shape, Scalar value, DType dtype = f32);
/// A complex value brings its own type.
template <detail::ComplexNumber T>
[[nodiscard]] Array full(const Shape& shape, T value) {
  return full(shape, value, dtype_of<T>);
}

/// The same with the shape and device of `a`, and by default its type.
[[nodiscard]] INGOT_API Array zeros_like(const Array& a, std::optional<DType> dtype = {});
[[nodiscard]] INGOT_API Array ones_like(const Array& a, std::optional<DType> dtype = {});
[[nodiscard]] INGOT_API Array full_like(const Array& a, Scalar value,
                                        std::optional<DType> dtype = {});

/// start, start + step, ... before `stop`. By default i64 if all three are integers, else f32.
[[nodiscard]] INGOT_API Array arange(Scalar stop, std::optional<DType> dtype = {});
[[nodiscard]] INGOT_API Array arange(Scalar start, Scalar stop, std::optional<DType> dtype = {});
[[nodiscard]] INGOT_API Array arange(Scalar start, Scalar stop, Scalar step,
                                     std::optional<DType> dtype = {});

/// `count` evenly spaced values from `start` to `stop`, which is left out unless `endpoint`.
[[nodiscard]] INGOT_API Array linspace(Scalar start, Scalar stop, dim_t count, DType dtype = f32,
                                       bool endpoint = true);

/// Ones on the diagonal `k` places above the main one, and zeros elsewhere.
[[nodiscard]] INGOT_API Array eye(dim_t n, DType dtype = f32);
[[nodiscard]] INGOT_API Array eye(dim_t rows, dim_t columns, DType dtype = f32);
[[nodiscard]] INGOT_API Array eye(dim_t rows, dim_t columns, dim_t k, DType dtype = f32);

/// Each vector broadcast over the grid they span. With "xy" the first two axes swap; "ij" keeps
/// them.
[[nodiscard]] INGOT_API std::vector<Array> meshgrid(const std::vector<Array>& vectors,
                                                    std::string_view indexing = "xy");

}  // namespace ingot
