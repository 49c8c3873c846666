// What a CPU executor is: something that turns a routine's IR into code to call.
#pragma once

#include <cstdint>
#include <memory>

#include "jit/ir/program.hpp"

namespace ingot::cpu {

/// One run of a routine. `rows` and `lanes` are at least 1.
///
/// Buffers need only their element's alignment. Two buffers may be the same memory, but a lane
/// never reads what another lane writes, nor an element that it has itself written during the call.
struct Call {
  const std::uint64_t* arguments;
  void* const* buffers;
  dim_t rows;
  dim_t lanes;
};

/// A compiled routine. Any threads may run it at once; it touches only the elements the IR names.
class Code {
 public:
  virtual ~Code() = default;
  virtual void run(const Call& call) const = 0;
};

}  // namespace ingot::cpu
