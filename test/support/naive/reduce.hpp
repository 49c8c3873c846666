// The naive evaluator's reductions and scans, in the orders that docs/numerics.md states.
#pragma once

#include <span>
#include <string_view>

#include "ingot/reduce.hpp"
#include "ingot/scan.hpp"
#include "test/support/host.hpp"

namespace ingot::test::naive {

/// A matrix with one row per result, which holds that result's elements in row-major order.
Host as_rows(const Host& a, const Axes& axes);
Shape reduced_shape(const Shape& shape, const Axes& axes, bool keepdims);

/// One of Ingot's reductions beside its model, which reduces each row of a matrix.
struct Reduction {
  std::string_view name;
  Array (*function)(const Array&, const ReduceOptions&);
  Host (*model)(const Host& rows);
  bool needs_elements = false;

  Host operator()(const Host& a, const Axes& axes = {}, bool keepdims = false) const;
  /// The same over the elements where `mask`, which broadcasts to `a`, is true.
  Host under(const Host& mask, const Host& a, const Axes& axes = {}, bool keepdims = false) const;
};

/// The same for a scan.
struct Scan {
  std::string_view name;
  Array (*function)(const Array&, const ScanOptions&);
  Host (*model)(const Host& rows);

  Host operator()(const Host& a, dim_t axis) const;
};

/// Every reduction and scan. Means, variances, norms and floating products have no model of their
/// own: they stand for Ingot's result on stored rows, which shows only that layout and fusion make
/// no difference. Their values are checked against MPFR elsewhere.
std::span<const Reduction> reductions();
std::span<const Scan> scans();
const Reduction& reduction(std::string_view name);
const Scan& scan(std::string_view name);

}  // namespace ingot::test::naive
