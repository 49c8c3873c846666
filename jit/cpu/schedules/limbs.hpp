// Adds single numbers to long accumulators, where vector code could not sum them exactly.
#pragma once

#include <span>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::cpu {

/// The accumulators, laid out as long_accumulator.hpp says, of a few sums of one type.
class Limbs {
 public:
  Limbs(DType dtype, dim_t sums);

  /// `x` is a term or an exact sum of terms.
  void add(dim_t sum, double x);

  /// Adds up to `most_tallied` terms to sum 0, cheaply, through a total for each sign and exponent.
  static constexpr dim_t most_tallied = dim_t{1} << 18;
  void tally(std::span<const float> terms);
  void tally(std::span<const double> terms);
  /// How many terms between two calls of `move_to` make it worth clearing those totals.
  dim_t fewest_to_tally() const;

  /// Adds a sum to the accumulator `slot` of `bins`, which other threads share, and clears it.
  void move_to(dim_t sum, dim_t* bins, dim_t slot);

 private:
  void empty_tally(std::size_t head);
  void empty_tallies();
  void add_scaled(dim_t sum, bool negative, std::uint64_t magnitude, int exponent);

  bool is_double_;
  dim_t length_;
  int unit_exponent_;
  std::vector<dim_t> limbs_;
  std::vector<std::uint64_t> tallies_;  // none until they are needed
  dim_t tallied_ = 0;
};

}  // namespace ingot::cpu
