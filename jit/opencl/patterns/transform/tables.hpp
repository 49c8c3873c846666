// The constants of a transform, in one buffer that its kernels call `tables`.
#pragma once

#include "jit/kernel/fourier/plan.hpp"
#include "jit/opencl/patterns/transform/arithmetic.hpp"

namespace ingot::opencl::transforms {

using jit::fourier::Plan;

/// Says where each constant lies. Only `contents` and `taps` take time or memory.
class Tables {
 public:
  explicit Tables(const Plan& plan);

  /// In complex numbers.
  dim_t size() const { return size_; }
  std::vector<std::byte> contents(ir::Type parts) const;
  /// The line whose transform a plan that convolves multiplies by.
  std::vector<std::byte> taps(ir::Type parts) const;

  /// The constants of plan.hpp, as expressions. Neighbouring k are neighbours in the table.
  std::string twiddle(const Arithmetic& math, std::size_t pass, std::string_view p,
                      std::string_view k) const;
  /// That power of the root of one whose order is the pass's radix, a large prime.
  std::string root_of_radix(std::size_t pass, std::string_view power) const;
  std::string untangling_root(std::string_view k) const;
  std::string chirp(std::string_view j) const;

 private:
  // A row for each p of the twiddles for k below the split, and of those for its multiples.
  struct OfPass {
    dim_t fine;
    dim_t fine_width;
    dim_t coarse;
    dim_t coarse_width;
    dim_t roots;
  };

  const Plan& plan_;
  std::vector<OfPass> passes_;
  dim_t untangling_ = 0;
  dim_t chirp_ = 0;
  dim_t size_ = 0;
};

}  // namespace ingot::opencl::transforms
