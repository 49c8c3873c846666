// The naive evaluator's joining, repeating and padding.
#pragma once

#include "ingot/assemble.hpp"
#include "test/support/host.hpp"

namespace ingot::test::naive {

Host concat(const std::vector<Host>& parts, dim_t axis);
/// With a count for each axis.
Host tile(const Host& a, const Shape& counts);
/// With a count for each place on the axis.
Host repeat(const Host& a, const Host& counts, dim_t axis);
Host roll(const Host& a, dim_t shift, dim_t axis);
/// `constant` is used only by the mode of that name.
Host pad(const Host& a, const std::vector<PadWidths::Sides>& widths, std::string_view mode,
         const Host& constant);

}  // namespace ingot::test::naive
