// The naive evaluator's quantiles, from a stable sort of each line.
#pragma once

#include <optional>
#include <string>

#include "test/support/host.hpp"

namespace ingot::test::naive {

/// The arguments of a quantile besides its data.
struct Levels {
  /// Of any type and shape.
  Host q = host_of(f64, {}, {0.5});
  /// Whether `q` stands for a C++ number.
  bool is_number = true;
  std::string method = "linear";
  bool skips_nans = false;
  Axes axis{};
  bool keepdims = false;
  std::optional<Host> where{};
};

DType quantile_type(DType data, const Levels& levels);
Host quantile(const Host& a, const Levels& levels = {});
Host segment_median(const Host& a, const Host& ids, dim_t segments);

}  // namespace ingot::test::naive
