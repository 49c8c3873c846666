#include "test/jit/executors.hpp"

#include "ingot/settings.hpp"
#include "jit/asmjit/compile.hpp"
#include "jit/cpu/llvm_tier.hpp"
#include "jit/interpreter/interpreter.hpp"
#include "jit/support/module.hpp"

namespace ingot::test {
namespace {

bool wanted(Executor candidate) {
  return executor() == Executor::automatic || executor() == candidate;
}

auto llvm_for(orc::Machine machine) {
  return [machine](const ir::Program& routine) {
    return cpu::llvm_tier::map_image(llvm_module().compile(routine, machine, nullptr));
  };
}

std::vector<NamedExecutor> find_executors() {
  std::vector<NamedExecutor> found;
  if (wanted(Executor::interpreter)) found.push_back({"interpreter", interpreter::compile});
#if INGOT_WITH_ASMJIT
  if (wanted(Executor::asmjit) && x86::supported()) {
    found.push_back({"asmjit", [](const ir::Program& routine) { return x86::compile(routine); }});
    found.push_back({"asmjit's baseline", [](const ir::Program& routine) {
                       return x86::compile(routine, nullptr, x86::OptLevel::baseline);
                     }});
  }
#endif
  if (wanted(Executor::llvm) && cpu::llvm_tier::built) {
    found.push_back({"llvm", llvm_for(orc::Machine::host)});
    // These stand in for processors that are not at hand.
    found.push_back({"llvm as for NEON", llvm_for(orc::Machine::host_like_neon)});
    found.push_back({"llvm as for AVX-512", llvm_for(orc::Machine::host_like_avx512)});
  }
  return found;
}

}  // namespace

const orc::Module& llvm_module() { return *static_cast<const orc::Module*>(load_module("llvm")); }

const std::vector<NamedExecutor>& executors() {
  static const std::vector<NamedExecutor> all = find_executors();
  return all;
}

}  // namespace ingot::test
