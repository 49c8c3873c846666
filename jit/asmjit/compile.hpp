// The first tier on x86-64: AVX2 code in a fraction of a millisecond.
#pragma once

#include <memory>
#include <string>

#include "jit/ir/executor.hpp"

namespace ingot::x86 {

/// Whether this processor and its operating system run AVX2 and FMA instructions.
bool supported();

/// Baseline code has only the masked copy of the body, which takes eight lanes at a time. It is
/// quicker to compile and slower to run.
enum class OptLevel : std::uint8_t { full, baseline };

/// Machine code for a routine, and its text in `assembly` if that is given. Throws `ResourceError`
/// if the system grants no executable memory.
std::unique_ptr<cpu::Code> compile(const ir::Program& routine, std::string* assembly = nullptr,
                                   OptLevel level = OptLevel::full);

}  // namespace ingot::x86
