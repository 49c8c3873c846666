// The core's side of the LLVM executor: the module, the disk cache, and safety at fork and exit.
#pragma once

#include <string>

#include "jit/cpu/slot.hpp"

namespace ingot::cpu::llvm_tier {

/// Whether this build has the module.
extern const bool built;

/// Everything that the routine's code depends on, but for libLLVM's file, which an entry names.
std::string cache_key(const ir::Program& routine);

/// Fills `slot` from the disk cache if it can. Does not load LLVM.
void load_cached(const std::string& name, const ir::Program& routine, CodeSlot& slot);

/// Fills `slot` with LLVM's code and caches it, unless the slot is full or the process is exiting.
/// Throws `ResourceError`.
void compile(const std::string& name, const ir::Program& routine, CodeSlot& slot);

/// To be called by a thread that has `compile` run on another one, in case it then calls `exit`.
void guard_exit();

/// The code of an image from the module.
std::unique_ptr<Code> map_image(const std::string& image);

}  // namespace ingot::cpu::llvm_tier
