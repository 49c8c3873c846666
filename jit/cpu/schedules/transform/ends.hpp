// The routines around the passes: the kernel's body before them, its finish after them, and what
// real lines and convolutions need between. Each takes some positions of some lines in planes.
#pragma once

#include "jit/cpu/cursor.hpp"
#include "jit/cpu/schedules/transform/lines.hpp"

namespace ingot::cpu::transforms {

/// Positions [first, stop) of so many lines.
struct Patch {
  dim_t first;
  dim_t stop;
  dim_t lines;
};

/// The operands that one end of the kernel touches, with their strides.
struct Operands {
  std::size_t first;
  std::size_t stop;
  jit::Axis lines;
  jit::Axis positions;
};

/// One of these routines, whose lanes are either lines or positions.
class Piece {
 public:
  const Routine& routine() const { return *sweep_->routine; }
  bool is_across() const { return is_across_; }

 protected:
  Piece(ir::Type type, bool is_across) : unit_(unit_of(type)), is_across_(is_across) {}

  Strides strides(dim_t step, dim_t pitch) const;
  /// Binds both planes from that position on, forwards or with -1 backwards.
  void bind(Invocation& call, const Lines& lines, dim_t position, dim_t direction = 1) const;
  void bind(Invocation& call, const Operands& operands, const Cursor& origin, dim_t position,
            dim_t per_position) const;
  void run(Invocation& call, const Patch& patch) const;

  const Sweep* sweep_ = nullptr;

 private:
  dim_t unit_;
  bool is_across_;
};

class Reader : public Piece {
 public:
  enum class Takes : std::uint8_t { one, doubled, two_reals };

  Reader(const jit::Kernel& kernel, ir::Type type, const Operands& inputs, Takes takes,
         bool is_across);
  void run(const RunArguments& run, const Cursor& origin, const Lines& to,
           const Patch& patch) const;

 private:
  Operands inputs_;
  dim_t per_position_;
};

class Writer : public Piece {
 public:
  /// The last two untangle the lower and the upper half of a real line's results.
  enum class Gives : std::uint8_t { one, two_reals, lower, upper };

  Writer(const jit::Kernel& kernel, const fourier::Plan& plan, ir::Type type,
         const Operands& operands, Gives gives, bool is_across, bool streams);
  void run(const RunArguments& run, const Cursor& origin, const Lines& from, const Lines& twiddles,
           const Patch& patch) const;

 private:
  Operands operands_;
  Gives gives_;
  dim_t core_;
  std::uint64_t scale_;
};

/// Untangles positions k and `half` - k in place, for `to_real`.
class Untangler : public Piece {
 public:
  Untangler(const jit::Kernel& kernel, ir::Type type, bool is_across);
  void run(const RunArguments& run, const Lines& lines, dim_t half, const Lines& twiddles,
           const Patch& patch) const;
};

/// Multiplies each position by its factor, in place.
class Multiplier : public Piece {
 public:
  Multiplier(const jit::Kernel& kernel, ir::Type type, bool is_across);
  void run(const RunArguments& run, const Lines& lines, const Lines& factors,
           const Patch& patch) const;
};

/// The bits of a real of that type.
std::uint64_t word_of(double real, ir::Type type);

}  // namespace ingot::cpu::transforms
