// The plain loops that `scan`, `while_loop` and `compile` stand for.
#pragma once

#include "ingot/loops.hpp"
#include "test/support/check.hpp"

namespace ingot::test {

using Arrays = std::vector<Array>;

/// A carry, and the outputs of one step or of all.
struct Scanned {
  Arrays carry;
  Arrays ys;

  Arrays all() const;
};

using ScanStep = std::function<Scanned(const Arrays& carry, const Arrays& x)>;
using Condition = std::function<Array(const Arrays&)>;
using Transform = std::function<Arrays(const Arrays&)>;

/// Ingot's three calls, or plain C++ loops over ordinary operations in their place.
class Loops {
 public:
  explicit Loops(bool is_plain) : is_plain_(is_plain) {}

  /// The plain one needs enough steps for the carry to reach its shape.
  Scanned scan(const ScanStep& step, const Arrays& init, const Arrays& xs,
               const LoopOptions& options = {}) const;
  Arrays while_loop(const Condition& condition, const Transform& step, const Arrays& init,
                    dim_t max_steps) const;
  Transform compile(const Transform& function) const;

 private:
  bool is_plain_;
};

using LoopProgram = std::function<Arrays(const Loops&)>;

/// The results of the program with plain loops, which run on the interpreter.
std::vector<Host> plain_results(const LoopProgram& program);

/// Each has the bits of its counterpart. They are evaluated together.
Verdict same_bits(const Arrays& got, const std::vector<Host>& expected);

/// With Ingot's calls, the program gives the bits that it gives with plain loops.
Verdict matches_plain_loops(const LoopProgram& program);

/// Whether their plan has a loop that is not one kernel.
bool is_replayed(const Arrays& results);

/// Stored data, uniform in [-1, 1).
Array noise(const Shape& shape, std::uint64_t seed, DType dtype = f32);

}  // namespace ingot::test
