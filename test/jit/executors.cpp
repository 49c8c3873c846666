#include "test/jit/executors.hpp"

#include "ingot/settings.hpp"
#include "jit/asmjit/compile.hpp"
#include "jit/interpreter/interpreter.hpp"

namespace ingot::test {
namespace {

bool wanted(Executor candidate) {
  return executor() == Executor::automatic || executor() == candidate;
}

std::vector<NamedExecutor> find_executors() {
  std::vector<NamedExecutor> found;
  if (wanted(Executor::interpreter)) found.push_back({"interpreter", interpreter::compile});
#ifdef INGOT_WITH_ASMJIT
  if (wanted(Executor::asmjit) && x86::supported()) {
    found.push_back({"asmjit", [](const ir::Program& routine) { return x86::compile(routine); }});
  }
#endif
  return found;
}

}  // namespace

const std::vector<NamedExecutor>& executors() {
  static const std::vector<NamedExecutor> all = find_executors();
  return all;
}

}  // namespace ingot::test
