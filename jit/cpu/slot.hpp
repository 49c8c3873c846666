// A place for code that one thread compiles while others look for it.
#pragma once

#include <atomic>

#include "jit/ir/executor.hpp"

namespace ingot::cpu {

/// Owns the code that is put in it, which stays until the slot is destroyed.
class CodeSlot {
 public:
  CodeSlot() = default;
  CodeSlot(const CodeSlot&) = delete;
  CodeSlot& operator=(const CodeSlot&) = delete;
  ~CodeSlot() { delete get(); }

  const Code* get() const { return code_.load(std::memory_order_acquire); }

  /// Drops `code` if another thread was first.
  void fill(std::unique_ptr<Code> code) {
    Code* const mine = code.release();
    if (Code* none = nullptr; !code_.compare_exchange_strong(none, mine)) delete mine;
  }

 private:
  std::atomic<Code*> code_{nullptr};
};

}  // namespace ingot::cpu
