// What becomes of a strip's block totals: they merge in the fixed tree, and are finished.
#pragma once

#include "jit/cpu/cursor.hpp"
#include "jit/cpu/schedules/contract/blocking.hpp"

namespace ingot::cpu::contract {

/// An array for each field of some summaries, `pitch` bytes apart.
struct Summaries {
  std::byte* origin;
  dim_t pitch;

  Summaries operator+(dim_t bytes) const { return {origin + bytes, pitch}; }
};

class Conclusion {
 public:
  /// Both must outlive it.
  Conclusion(const jit::Kernel& kernel, const Blocking& blocking, dim_t results);

  dim_t fields() const { return std::ssize(kernel_.reducer.merge.results); }
  void prepare(Executor executor, dim_t results) const;

  /// These two are for sums of several blocks. `to` may be either operand.
  void summarise(const RunArguments& run, const std::byte* totals, Summaries to, dim_t count) const;
  void merge(const RunArguments& run, Summaries first, Summaries second, Summaries to,
             dim_t count) const;
  /// Writes the outputs from dense summaries or, for sums of one block, from their totals.
  void finish(const RunArguments& run, Summaries from, const Cursor& origin, const Box& box) const;

 private:
  // Whether a step along `outer` goes where `count` steps along `inner` do.
  bool continues(const jit::Axis& outer, dim_t count, const jit::Axis& inner) const;

  const jit::Kernel& kernel_;
  const Blocking& blocking_;
  // Of the epilogue's inputs and the outputs.
  std::size_t first_operand_;
  const Sweep* summarise_ = nullptr;
  const Sweep* merge_ = nullptr;
  const Sweep* finish_;
};

}  // namespace ingot::cpu::contract
