// Takes a group of lines from a kernel's inputs to its outputs, as fourier/plan.hpp says.
//
// Stored pairs are read by the first pass, and plain results written by the last. Anything else
// goes through a *buffer* of whole lines, in planes and in their natural order.
#pragma once

#include "jit/cpu/schedules/transform/constants.hpp"
#include "jit/cpu/schedules/transform/ends.hpp"

namespace ingot::cpu::transforms {

class Group {
 public:
  /// What a thread, or several together, work with.
  struct Room {
    const RunArguments& run;
    int workers;
    /// Of `room_bytes`.
    Place scratch;
  };

  /// The lines of a group lie along `lines`.
  Group(const jit::Kernel& kernel, const jit::Geometry& geometry, const jit::Axis& lines);

  const fourier::Plan& plan() const { return plan_; }
  dim_t most_lines() const { return layout_.lines; }
  dim_t room_bytes() const;
  dim_t worker_bytes() const { return dft_.worker_bytes(); }
  std::vector<const Routine*> routines() const;

  dim_t constant_bytes() const;
  /// From the cache, or else made now.
  std::shared_ptr<const Constants> constants(const Room& room) const;

  void run(const Room& room, const Constants& constants, const Cursor& origin, dim_t lines) const;

 private:
  class Run;

  std::optional<Form> direct_source() const;
  std::optional<Target> direct_target() const;
  bool streams() const;
  Fetch fetch() const;
  bool goes_across(const Operands& operands) const;
  void add_readers();
  void add_writers();
  dim_t buffer_bytes() const;
  Constants make_constants(const Room& room) const;

  const jit::Kernel& kernel_;
  fourier::Plan plan_;
  ir::Type type_;
  bool is_inverse_;
  /// The results of the whole launch.
  dim_t results_;
  Operands inputs_;
  Operands outputs_;
  Layout layout_;
  std::optional<Form> source_;
  std::optional<Target> target_;
  Fetch fetch_;
  Dft dft_;
  std::uint64_t scale_;
  /// A second reader doubles, or takes a last real alone. A second writer gives the upper half.
  std::vector<Reader> readers_;
  std::vector<Writer> writers_;
  std::optional<Untangler> untangler_;
  std::optional<Multiplier> multiplier_;
  /// The positions in the buffer, if there is one.
  dim_t buffered_ = 0;
  /// Whether an end has its lanes along the lines while the passes have theirs across them, and so
  /// has a buffer of its own.
  bool turns_ = false;
};

}  // namespace ingot::cpu::transforms
