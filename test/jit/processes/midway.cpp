// Catches an evaluation in its first and last chunks, by forbidding the pages that they read.
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "ingot/ingot.hpp"
#include "test/jit/processes/steps.hpp"

namespace ig = ingot;

namespace {

constexpr std::size_t length = 1 << 21;
const auto page_bytes = static_cast<std::size_t>(getpagesize());
float* input = nullptr;

// The instructions that first read each end of the input.
struct Readers {
  std::uintptr_t of_first = 0;
  std::uintptr_t of_last = 0;
} readers;

void protect_end(bool first, int access) {
  mprotect(
      first ? reinterpret_cast<char*>(input) : reinterpret_cast<char*>(input + length) - page_bytes,
      page_bytes, access);
}

// The fault comes from a kernel, which holds no lock, so the handler may call anything.
void on_fault(int /*signal*/, siginfo_t* fault, void* context) {
  const mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
  const bool first = fault->si_addr < input + length / 2;
  std::uintptr_t& reader = first ? readers.of_first : readers.of_last;
  if (reader != 0) std::abort();
#ifdef __x86_64__
  reader = static_cast<std::uintptr_t>(machine.gregs[REG_RIP]);
#else
  reader = machine.pc;
#endif
  if (first) ig::wait_for_compiler();
  protect_end(first, PROT_READ);
}

using Program = ig::Array (*)(const ig::Array&);

std::vector<float> result_of(Program program) {
  return program(ig::borrow(std::span<const float>(input, length))).to_vector<float>();
}

Readers watch(Program program, const std::vector<float>& expected) {
  readers = {};
  for (const bool first : {true, false}) protect_end(first, PROT_NONE);
  const std::vector<float> got = result_of(program);
  require(std::memcmp(got.data(), expected.data(), got.size() * sizeof(float)) == 0, "other bits");
  require(ig::history().back().executor == "llvm", "the history does not show LLVM");
  return readers;
}

void check(Program program) {
  ig::set_executor(ig::Executor::interpreter);
  const std::vector<float> expected = result_of(program);
  ig::set_executor(ig::Executor::automatic);
  const ig::dim_t launches = ig::stats().launches;
  const Readers switching = watch(program, expected);
  require(ig::stats().launches == launches + 1, "more than one launch");
  const Readers optimised = watch(program, expected);
  require(switching.of_first != optimised.of_first, "the first chunk ran LLVM's code");
  require(switching.of_last == optimised.of_last, "the last chunk did not run LLVM's code");
}

}  // namespace

void switch_tier_midway() {
  input = static_cast<float*>(mmap(nullptr, length * sizeof(float), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (std::size_t i = 0; i < length; ++i) input[i] = static_cast<float>(i % 2003) / 100 - 10;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  ig::set_threads(1);
  ig::set_cache_dir("off");
  check([](const ig::Array& x) { return ig::exp(x) / (x + 11); });
  check([](const ig::Array& x) { return ig::sum(x * x * x); });
}
