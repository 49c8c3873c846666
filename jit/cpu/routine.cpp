#include "jit/cpu/routine.hpp"

#include <fmt/core.h>

#include <chrono>

#include "jit/interpreter/interpreter.hpp"
#include "jit/ir/print.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/lru_cache.hpp"

namespace ingot::cpu {

std::shared_ptr<const Routine> Routine::of(std::string_view role, ir::Program program) {
  static auto* const cache = new LruCache<const Routine>(2048);
  const std::string key = serialize(program);
  return cache->get(key, [&] {
    std::string name = fmt::format("{}_{:016x}", role, std::hash<std::string>{}(key));
    if (!dump_dir().empty()) dump(name, "ir", print(program));
    return std::make_shared<const Routine>(std::move(name), std::move(program));
  });
}

Routine::Routine(std::string name, ir::Program program)
    : name_(std::move(name)), program_(std::move(program)) {}

Routine::~Routine() {
  for (const auto& code : code_) delete code.load();
}

void Routine::prepare(Executor /*choice*/, dim_t /*lane_steps*/) const {
  if (code_[0] != nullptr) return;
  const auto start = std::chrono::steady_clock::now();
  auto code = interpreter::compile(program_);
  if (Code* none = nullptr; code_[0].compare_exchange_strong(none, code.get()))
    (void)code.release();
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  record_compilation("interpreter", name_, took.count());
}

void Routine::run(Executor /*choice*/, const Call& call) const { code_[0].load()->run(call); }

std::string_view Routine::executor_name(Executor /*choice*/) const { return "interpreter"; }

}  // namespace ingot::cpu
