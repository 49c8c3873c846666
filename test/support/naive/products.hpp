// The naive evaluator's products and windows, in the order that docs/numerics.md states.
#pragma once

#include <optional>
#include <string_view>

#include "ingot/windows.hpp"
#include "test/support/host.hpp"

namespace ingot::test::naive {

Host matmul(const Host& a, const Host& b, std::optional<DType> dtype = {});

/// Only for two operands, letters and an explicit result, as in "ij,jk->ik".
Host einsum(std::string_view subscripts, const Host& a, const Host& b,
            std::optional<DType> dtype = {});

/// These take a mode by its name, and axes counted from the front.
Host sliding_window(const Host& a, dim_t size, dim_t axis);
Host convolve(const Host& a, const Host& taps, std::string_view mode, dim_t axis);
Host correlate(const Host& a, const Host& taps, std::string_view mode, dim_t axis);

Host conv2d(const Host& images, const Host& weights, const Conv2dOptions& options);

}  // namespace ingot::test::naive
