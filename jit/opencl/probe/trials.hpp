// What the probe asks of a device, and the right answers.
#pragma once

#include <optional>

#include "jit/ir/builder.hpp"
#include "jit/opencl/probe/samples.hpp"

namespace ingot::opencl {

/// One instruction, or a short formula that compilers like to rewrite.
struct Trial {
  std::string name;
  /// The type of the samples, and how many values of each it reads.
  ir::Type type;
  int operands;
  /// A number: a mask becomes 0 or 1.
  ir::Value result;
  /// The result's bits, or nothing where the trial does not judge them.
  std::function<std::optional<std::uint64_t>(const Sample&)> expected;
  /// Otherwise any NaN does for any other.
  bool moves_bits = false;
};

/// What the kernel's one scalar and the 8 bytes of its one table must hold. As f32 or f64 the
/// scalar is subnormal, and as a narrow integer the table's word is negative.
inline constexpr std::uint64_t trial_scalar = 0x0000'0001'0000'0003;
inline constexpr std::uint64_t trial_table_word = 0x8000'0001'8001'8283;

/// The trials of one type, whose sample is `in`. Without `with_f64`, none uses that type.
std::vector<Trial> trials_on(const ir::Values& in, bool with_f64);

}  // namespace ingot::opencl
