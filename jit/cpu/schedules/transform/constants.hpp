// The tables of transforms, and the cache that keeps the latest.
#pragma once

#include "jit/cpu/schedules/transform/dft.hpp"

namespace ingot::cpu::transforms {

/// One factor for each position, in two planes.
class Factors {
 public:
  Factors() = default;
  Factors(ir::Type type, dim_t count)
      : plane_(padded(count, type)), unit_(unit_of(type)), table_(type, 2 * plane_) {}

  void set(dim_t position, fourier::Root factor) { table_.set(position, plane_, factor); }
  /// As any number of equal lines.
  Lines lines() const { return {table_.place(), table_.place() + plane_ * unit_, 1, 0}; }

 private:
  dim_t plane_ = 0;
  dim_t unit_ = 0;
  Table table_;
};

struct Constants {
  Dft::Tables dft;
  /// For untangling.
  Factors twiddles;
  /// For a convolution: the chirp, and the transform of the taps.
  Factors chirp;
  Factors filter;
};

/// All that constants depend on.
struct ConstantsKey {
  ir::Type type;
  dim_t length;
  dim_t core;
  dim_t inputs;
  dim_t outputs;
  std::size_t early;
  dim_t width;

  bool operator==(const ConstantsKey&) const = default;
};

/// Null unless they are kept.
std::shared_ptr<const Constants> find_constants(const ConstantsKey& key);
/// Keeps them if they take at most an eighth of the memory limit and 256 MiB, and forgets the least
/// recently used until all together do.
void keep_constants(const ConstantsKey& key, std::shared_ptr<const Constants> constants,
                    dim_t bytes);

}  // namespace ingot::cpu::transforms
