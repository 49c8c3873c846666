#include "jit/cpu/routine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "ingot/error.hpp"
#include "jit/asmjit/compile.hpp"
#include "jit/cpu/llvm_tier.hpp"
#include "jit/interpreter/interpreter.hpp"
#include "jit/ir/print.hpp"
#include "jit/support/diagnostics.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/helper_thread.hpp"
#include "jit/support/lru_cache.hpp"

namespace ingot::cpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t routines_kept = 2048;

// Tier-up thresholds: a routine's time, spent or expected and summed over threads, before the disk
// cache is searched and before LLVM compiles it. Each is about what that action costs.
constexpr dim_t cache_lookup_ns = 1'000'000;
constexpr dim_t compilation_ns = 4'000'000;
constexpr dim_t compilation_ns_per_instruction = 30'000;
// The same for all routines together, since LLVM must first be loaded.
constexpr dim_t loading_ns = 30'000'000;

// A launch's own cost, which makes a long loop of tiny launches count as long.
constexpr dim_t launch_ns = 250;
// An optimistic rate for one core, so that only certainly long launches are predicted to be so.
constexpr dim_t lane_instructions_per_ns = 50;

// Short launches are profiled by sampling, since reading the clock and adding to totals that other
// threads share would cost as much as they do.
constexpr dim_t short_launch_ns = 1000;
constexpr int sample_bits = 6;
// A sample stands for many calls, so one in which the thread was suspended must not count in full.
constexpr dim_t longest_sample_ns = 50'000;

// Until a routine has taken this many steps, baseline code loses less than recompiling costs.
constexpr dim_t most_baseline_steps = 16'384;
constexpr dim_t least_steps_per_launch = 64;
// These run once a block or result, not once an element, so their baseline is the interpreter.
constexpr std::array cold_roles{"merge_", "conclude_", "finish_"};

constinit std::atomic<dim_t> spent_by_all_ns{0};
constinit std::atomic<dim_t> routines_built{0};

// At random, since a fixed period could keep in step with a loop and miss some of its routines.
bool takes_sample() {
  static constinit thread_local std::uint32_t state = 0;
  state = state * 1'664'525U + 1'013'904'223U;
  return state >> (32 - sample_bits) == 0;
}

// The routines that have started on a first tier, for `wait_for_compiler`.
class RoutineRegistry {
 public:
  static RoutineRegistry& instance() {
    static auto* const registry = new RoutineRegistry;
    return *registry;
  }

  void add(std::weak_ptr<const Routine> routine) {
    const std::lock_guard lock(mutex_);
    if (routines_.size() % routines_kept == 0) {
      std::erase_if(routines_, [](const auto& known) { return known.expired(); });
    }
    routines_.push_back(std::move(routine));
  }

  std::vector<std::weak_ptr<const Routine>> all() {
    const std::lock_guard lock(mutex_);
    return routines_;
  }

 private:
  ForkSafeMutex mutex_;
  std::vector<std::weak_ptr<const Routine>> routines_;
};

std::string_view name_of(Executor executor) {
  if (executor == Executor::interpreter) return "interpreter";
  return executor == Executor::asmjit ? "asmjit" : "llvm";
}

[[noreturn]] void reject_executor(Executor executor, std::string_view reason) {
  throw UsageError(
      fmt::format("INGOT_EXECUTOR: expected auto, interpreter or a compiler that is "
                  "available, got '{}', which {}",
                  name_of(executor), reason));
}

#if INGOT_WITH_ASMJIT
bool can_assemble() { return x86::supported(); }

std::unique_ptr<Code> assemble(const std::string& name, const ir::Program& program,
                               x86::OptLevel level) {
  if (!can_assemble()) reject_executor(Executor::asmjit, "needs a processor with AVX2 and FMA");
  if (dump_dir().empty()) return x86::compile(program, nullptr, level);
  std::string assembly;
  auto code = x86::compile(program, &assembly, level);
  dump(name, "asmjit.s", assembly);
  return code;
}
#else
bool can_assemble() { return false; }

std::unique_ptr<Code> assemble(const std::string& /*name*/, const ir::Program& /*program*/,
                               x86::OptLevel /*level*/) {
  reject_executor(Executor::asmjit, "this build of Ingot leaves out");
}
#endif

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void log_fallback(const std::string& name, const std::exception& error) {
  if (log_level() < 2) return;  // memory may be short, and the routine half-way through a write
  log_line(2, fmt::format("{} stays on a slower executor: {}", name, error.what()));
}

}  // namespace

std::shared_ptr<const Routine> Routine::of(std::string_view role, ir::Program program) {
  static auto* const cache = new LruCache<const Routine>(routines_kept);
  ++routines_built;
  const std::string key = serialize(program);
  return cache->get(key, [&] {
    std::string name = fmt::format("{}_{:016x}", role, std::hash<std::string>{}(key));
    if (!dump_dir().empty()) dump(name, "ir", print(program));
    return std::make_shared<const Routine>(std::move(name), std::move(program));
  });
}

dim_t Routine::built_count() { return routines_built; }

Routine::Routine(std::string name, ir::Program program)
    : name_(std::move(name)),
      program_(std::move(program)),
      lane_instructions_(std::ranges::count(program_.code, ir::Rate::lane, &ir::Instr::rate)) {}

std::string_view Routine::executor_name(Executor choice) const {
  return name_of(preferred(choice).get() != nullptr ? choice : first_tier_.load());
}

void Routine::compile_with(Executor executor) const {
  CodeSlot& slot = preferred(executor);
  if (slot.get() != nullptr) return;
  if (executor == Executor::llvm) {
    if (!llvm_tier::built) reject_executor(executor, "this build of Ingot leaves out");
    llvm_tier::load_cached(name_, program_, slot);
    if (slot.get() == nullptr) llvm_tier::compile(name_, program_, slot);
    return;
  }
  const auto start = Clock::now();
  slot.fill(executor == Executor::asmjit ? assemble(name_, program_, x86::OptLevel::full)
                                         : interpreter::compile(program_));
  if (executor == Executor::asmjit && baseline_.get() != nullptr) {
    log_line(2, fmt::format("completed {} in {:.3f} ms", name_, seconds_since(start) * 1e3));
  } else {
    record_compilation(name_of(executor), name_, seconds_since(start));
  }
}

void Routine::compile_baseline() const {
  const auto start = Clock::now();
  const bool interprets =
      std::ranges::any_of(cold_roles, [&](const char* role) { return name_.starts_with(role); });
  baseline_.fill(interprets ? interpreter::compile(program_)
                            : assemble(name_, program_, x86::OptLevel::baseline));
  record_compilation(name_of(interprets ? Executor::interpreter : Executor::asmjit), name_,
                     seconds_since(start));
}

void Routine::prepare_slow_path(Executor choice, dim_t lane_steps) const {
  const dim_t steps = std::clamp(lane_steps, least_steps_per_launch, dim_t{1} << 40);
  if (choice != Executor::automatic) {
    compile_with(choice);
  } else if (is_profiling()) {
    profile_launch(steps);
  }
  // Even a forced LLVM gives no code once the process is exiting.
  if (preferred(choice).get() != nullptr) return;
  if (first_tier_ == Executor::automatic) start_first_tier(steps);
  if (first_tier_ == Executor::asmjit && assembled_.get() == nullptr) count_baseline_steps(steps);
}

void Routine::start_first_tier(dim_t lane_steps) const {
  Executor tier = Executor::interpreter;
  try {
    if (can_assemble()) {
      const bool is_brief = lane_steps <= most_baseline_steps && assembled_.get() == nullptr;
      is_brief ? compile_baseline() : compile_with(Executor::asmjit);
      tier = Executor::asmjit;
    }
  } catch (const ResourceError& error) {
    log_fallback(name_, error);
  }
  if (tier == Executor::interpreter) compile_with(tier);
  RoutineRegistry::instance().add(weak_from_this());
  first_tier_ = tier;
}

void Routine::count_baseline_steps(dim_t lane_steps) const {
  if (baseline_steps_ > most_baseline_steps) return;
  baseline_steps_ += lane_steps;
  if (baseline_steps_ <= most_baseline_steps) return;
  try {
    compile_with(Executor::asmjit);
  } catch (const ResourceError& error) {
    log_fallback(name_, error);
  }
}

void Routine::run_first_tier(const Call& call) const {
  const Code* const finished = preferred(first_tier_).get();
  const Code& code = finished != nullptr ? *finished : *baseline_.get();
  const bool is_sampled = is_sampled_.load(std::memory_order_relaxed);
  if ((is_sampled && !takes_sample()) || !is_profiling()) {
    code.run(call);
    return;
  }
  const auto start = Clock::now();
  code.run(call);
  const dim_t spent_ns = std::chrono::nanoseconds(Clock::now() - start).count();
  record_time(is_sampled ? std::min(spent_ns, longest_sample_ns) << sample_bits : spent_ns, 0);
}

void Routine::profile_launch(dim_t lane_steps) const {
  const dim_t expected_ns = lane_steps * lane_instructions_ / lane_instructions_per_ns;
  const bool is_short = expected_ns < short_launch_ns;
  if (is_sampled_.load(std::memory_order_relaxed) != is_short) is_sampled_ = is_short;
  if (!is_short) {
    record_time(launch_ns, expected_ns);
  } else if (takes_sample()) {
    record_time(launch_ns << sample_bits, 0);
  }
}

bool Routine::is_profiling() const { return llvm_tier::built && queued_in_ != fork_generation(); }

void Routine::record_time(dim_t spent_ns, dim_t expected_ns) const {
  const dim_t own = (spent_ns_ += spent_ns) + expected_ns;
  const dim_t all = (spent_by_all_ns += spent_ns) + expected_ns;
  if (own < cache_lookup_ns) return;
  try {
    if (!cache_was_asked_.exchange(true)) llvm_tier::load_cached(name_, program_, optimised_);
    const bool is_hot = all >= loading_ns &&
                        own >= compilation_ns + compilation_ns_per_instruction * lane_instructions_;
    if (!is_hot || optimised_.get() != nullptr) return;
    if (queued_in_.exchange(fork_generation()) == fork_generation()) return;
    llvm_tier::guard_exit();
    run_in_background([known = weak_from_this()] {
      if (const auto routine = known.lock()) routine->promote();
    });
  } catch (const std::exception& error) {
    log_fallback(name_, error);
  }
}

void Routine::promote() const {
  try {
    compile_with(llvm_tier::built ? Executor::llvm : first_tier_.load());
  } catch (const ResourceError& error) {
    log_fallback(name_, error);
  }
}

}  // namespace ingot::cpu

void ingot::wait_for_compiler() {
  const DefaultFloatMode mode;
  for (const auto& known : cpu::RoutineRegistry::instance().all()) {
    if (const auto routine = known.lock()) routine->promote();
  }
}
