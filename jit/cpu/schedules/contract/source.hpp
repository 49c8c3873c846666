// Where the microkernel finds a factor: in the kernel's operands, or packed in scratch memory.
#pragma once

#include "jit/cpu/mapper.hpp"
#include "jit/cpu/schedules/contract/blocking.hpp"

namespace ingot::cpu::contract {

/// The strides of one input, in elements of `unit` bytes.
struct Walk {
  Triple kept;
  dim_t step;
  dim_t unit;
};

/// Where each input is at some position.
using Places = SmallVector<Place, 4>;

/// Some of the terms of each sum.
struct Terms {
  dim_t first;
  dim_t count;
};

class Source {
 public:
  /// `blocking` must outlive it.
  Source(const Blocking& blocking, Side side);

  /// One for each of the factor's own inputs.
  std::span<const Walk> inputs() const { return inputs_; }
  /// One for each input that the microkernel reads. A packed complex factor is two, its parts, so
  /// that a vector of either takes one load.
  std::span<const Walk> walks() const { return walks_; }
  dim_t scratch_bytes() const { return plane_bytes_ * std::ssize(walks_); }
  void prepare(Executor executor, dim_t elements) const;

  /// Where one of its own inputs is at that term of that result, along the last inner axis.
  Place place(std::size_t input, const Cursor& origin, const Triple& result, dim_t term) const {
    const auto& [kept, step, unit] = inputs_[input];
    return origin[factor_.inputs[input]] + (result.dot(kept) + term * step) * unit;
  }

  /// Packs the factor if need be, and gives its inputs at the first term of the box's first result.
  Places load(const RunArguments& run, const Cursor& origin, const Box& box, Terms terms,
              std::byte* scratch) const;

 private:
  void lay_out(const Triple& most);
  void pack(const RunArguments& run, const Cursor& cursor, const Triple& count, Terms terms) const;

  const Blocking& blocking_;
  const jit::Factor& factor_;
  SmallVector<Walk, 4> inputs_;
  SmallVector<Walk, 4> walks_;
  // Of one packed part.
  dim_t plane_bytes_ = 0;
  // The packer's axes, each by its number among sheets, rows, lanes and then the inner axes.
  SmallVector<std::size_t, 6> order_;
  std::optional<Mapper> packer_;
};

}  // namespace ingot::cpu::contract
