// The instructions that LLVM's speed rests on, for each kind of processor, and a routine's life.
#if INGOT_WITH_LLVM

#include <dlfcn.h>

#include <boost/test/unit_test.hpp>
#include <chrono>
#include <fstream>

#include "jit/cpu/routine.hpp"
#include "jit/math/double_word.hpp"
#include "test/jit/defined.hpp"
#include "test/jit/executors.hpp"
#include "test/jit/scenario.hpp"

namespace ingot::test {
namespace {

using ir::Builder;
using ir::Type;
using ir::Value;
using orc::Machine;

Value input(Builder& b, int buffer, Type type) {
  return b.load(in_row(buffer, type, b.row(), b.index(0)));
}

ir::Program storing(Value result, ir::Hints hints = {}) {
  Builder& b = *result.builder;
  b.store(in_row(2, result.type(), b.row(), b.index(0)), result);
  return b.finish({}, hints);
}

// The module initialises only the host's target.
void initialise_target_of(Machine machine) {
  void* const library = dlopen(llvm_module().library, RTLD_NOW | RTLD_NOLOAD);
  const std::string prefix =
      machine == Machine::neon ? "LLVMInitializeAArch64" : "LLVMInitializeX86";
  for (const char* part : {"TargetInfo", "Target", "TargetMC", "AsmPrinter"}) {
    void* const initialise = dlsym(library, (prefix + part).c_str());
    BOOST_TEST_REQUIRE(initialise != nullptr);
    reinterpret_cast<void (*)()>(initialise)();
  }
}

// The instructions whose mnemonic starts with `start`.
std::vector<std::string> uses(const ir::Program& routine, Machine machine, std::string_view start) {
  std::string assembly;
  initialise_target_of(machine);
  llvm_module().compile(routine, machine, &assembly);
  std::vector<std::string> found;
  std::istringstream lines(assembly);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('\t') && line.substr(1).starts_with(start)) found.push_back(line);
  }
  return found;
}

bool any_has(const std::vector<std::string>& lines, std::string_view text) {
  return std::ranges::any_of(lines, [&](auto& line) { return line.find(text) != line.npos; });
}

dim_t executable_bytes() {
  std::ifstream maps("/proc/self/maps");
  dim_t total = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" r-xp ") == std::string::npos) continue;
    total += std::stol(line.substr(line.find('-') + 1), nullptr, 16) - std::stol(line, nullptr, 16);
  }
  return total;
}

struct WithoutDiskCache {
  WithoutDiskCache() { set_cache_dir("off"); }
  WithoutDiskCache(const WithoutDiskCache&) = delete;
  WithoutDiskCache& operator=(const WithoutDiskCache&) = delete;
  ~WithoutDiskCache() { set_cache_dir(previous); }

  std::string previous = cache_dir();
  Builder b;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(llvm_code, WithoutDiskCache)

BOOST_AUTO_TEST_CASE(a_loop_of_one_lane_is_scalar_code) {
  const Value zero = b.index(0);
  const auto step = [&](Value i, const ir::Values& state) {
    const Value x = b.load({0, ir::Storage::f64, i, zero});
    const Value peak = select(x > state[0], x, state[0] + x + x);
    b.store({1, ir::Storage::f64, i, zero}, peak);
    return ir::Values{peak};
  };
  b.repeat(b.argument(Type::i64, 0), {b.real(Type::f64, 0)}, step);
  const ir::Program routine = b.finish({}, {.lanes = 1, .recurrent = true});
  BOOST_TEST(!uses(routine, Machine::avx512, "vaddsd").empty());
  for (const char* wider : {"%ymm", "%zmm", "%k"})
    BOOST_TEST(!any_has(uses(routine, Machine::avx512, ""), wider), wider);
}

BOOST_AUTO_TEST_CASE(pairs_move_as_whole_vectors) {
  const auto adjacent = [&](int buffer) {
    return ir::Address{buffer, ir::Storage::f32x2, b.index(0), b.index(1)};
  };
  const Value z = b.load(adjacent(0));
  b.store(adjacent(1), pair(part(z, 0) * part(z, 1), part(z, 0)));
  const ir::Program routine = b.finish({}, {.streaming = true});
  for (const Machine machine : {Machine::avx2, Machine::avx512}) {
    BOOST_TEST(!uses(routine, machine, "vmovnt").empty());
    for (const char* by_lane : {"vinsertps", "vextractps", "vpinsr", "vpextr", "vmovss"})
      BOOST_TEST(uses(routine, machine, by_lane).empty(), by_lane);
  }
}

BOOST_AUTO_TEST_CASE(vectors_have_the_full_width_and_never_fuse) {
  const Value x = input(b, 0, Type::f32);
  const ir::Program routine = storing(x * x + input(b, 1, Type::f32));
  BOOST_TEST(any_has(uses(routine, Machine::avx2, "vmulps"), "ymm"));
  BOOST_TEST(any_has(uses(routine, Machine::avx512, "vmulps"), "zmm"));
  BOOST_TEST(any_has(uses(routine, Machine::avx512, "vmovups"), "{%k"));
  BOOST_TEST(any_has(uses(routine, Machine::neon, "fmul"), ".4s"));
  BOOST_TEST(uses(routine, Machine::avx2, "vfm").empty());
  BOOST_TEST(uses(routine, Machine::neon, "fmla").empty());
}

BOOST_AUTO_TEST_CASE(a_wide_product_is_one_multiplication) {
  const ir::Program routine = storing(mul_wide(input(b, 0, Type::i64), b.argument(Type::i64, 0)));
  for (const Machine machine : {Machine::avx2, Machine::avx512}) {
    BOOST_TEST(!uses(routine, machine, "vpmuludq").empty());
    BOOST_TEST(uses(routine, machine, "vpsllq").empty());
    BOOST_TEST(uses(routine, machine, "vpmullq").empty());
  }
}

BOOST_AUTO_TEST_CASE(a_multiple_of_the_lane_takes_no_product_in_the_loop) {
  const ir::Program routine = storing((b.lane() + b.argument(Type::i64, 0)) * 0x9E3779B97F4A7C15);
  // Only the masked lanes at either end of a row have one.
  BOOST_TEST(uses(routine, Machine::avx512, "vpmullq").size() <= 2U);
}

BOOST_AUTO_TEST_CASE(high_halves_fill_a_register_in_one_shuffle) {
  const Value square = b.lane() * b.lane();
  const ir::Program routine = storing(convert(shr_u(square * square, 32), Type::i32));
  BOOST_TEST(any_has(uses(routine, Machine::avx512, "vperm"), "zmm"));
  BOOST_TEST(uses(routine, Machine::avx512, "vpmovqd").empty());
}

BOOST_AUTO_TEST_CASE(a_minimum_is_one_instruction) {
  const ir::Program routine = storing(max(min(input(b, 0, Type::f32), input(b, 1, Type::f32)), 0));
  BOOST_TEST(!uses(routine, Machine::avx2, "vminps").empty());
  BOOST_TEST(!uses(routine, Machine::avx2, "vmaxps").empty());
  BOOST_TEST(uses(routine, Machine::avx2, "vcmp").empty());
}

BOOST_AUTO_TEST_CASE(a_small_table_is_permuted) {
  const std::vector<double> table{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  const ir::Program routine = storing(b.lookup(Type::f32, table, input(b, 0, Type::i32) & 15));
  BOOST_TEST(any_has(uses(routine, Machine::avx2, "vperm"), "ymm"));
  BOOST_TEST(any_has(uses(routine, Machine::avx512, "vperm"), "zmm"));
}

BOOST_AUTO_TEST_CASE(streaming_stores_pass_the_cache_and_are_fenced) {
  const ir::Program routine = storing(input(b, 0, Type::f32) * 2, {.streaming = true});
  BOOST_TEST(!uses(routine, Machine::avx2, "vmovnt").empty());
  BOOST_TEST(uses(routine, Machine::avx2, "sfence").size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_fold_keeps_its_lanes_in_registers) {
  const Value zero = b.real(Type::f32, 0);
  const auto total = b.repeat(b.argument(Type::i64, 0), {zero, zero}, [&](Value i, const auto& s) {
    const auto sum = math::Pair{s[0], s[1]} + b.load(in_row(0, Type::f32, i, b.index(16)));
    return ir::Values{sum.hi, sum.lo};
  });
  const ir::Program routine = storing(total[0] + total[1], {.lanes = 16});
  for (const Machine machine : {Machine::avx2, Machine::avx512}) {
    const auto vector_instructions = uses(routine, machine, "v");
    BOOST_TEST(any_has(vector_instructions, "vsubps"));
    BOOST_TEST(!any_has(vector_instructions, "%rsp"));
  }
}

BOOST_AUTO_TEST_CASE(neon_rounds_to_odd_before_it_narrows_an_i64) {
  const ir::Program routine = storing(convert(input(b, 0, Type::i64), Type::f32));
  BOOST_TEST(any_has(uses(routine, Machine::neon, ""), "2047"));
}

// Linking fails if LLVM calls a library function for any of them.
BOOST_AUTO_TEST_CASE(every_instruction_compiles_for_every_processor) {
  int buffer = 2;
  for (const Type type : number_types) {
    const Value x = input(b, 0, type);
    ir::Values results;
    for (const ir::Op op : instructions_on(type)) {
      results.push_back(observable(defined(op, x, input(b, 1, type), x)));
    }
    for (const Type to : number_types) results.push_back(defined_convert(x, to));
    for (const Value y : results) b.store(in_row(buffer++, y.type(), b.row(), b.index(0)), y);
  }
  for (const Machine machine : {Machine::avx2, Machine::avx512, Machine::neon}) {
    initialise_target_of(machine);
    BOOST_TEST(!llvm_module().compile(b.finish(), machine, nullptr).empty());
  }
}

BOOST_AUTO_TEST_CASE(code_is_freed_with_its_routine) {
  llvm_module();
  const dim_t before = executable_bytes();
  {
    const cpu::Routine routine("freed", storing(b.lane()));
    routine.prepare(Executor::llvm, 1);
    BOOST_TEST(executable_bytes() > before);
  }
  BOOST_TEST(executable_bytes() == before);
}

BOOST_AUTO_TEST_CASE(one_launch_switches_between_its_chunks) {
  const auto routine = cpu::Routine::of("switching", storing(b.lane() * 12345));
  routine->prepare(Executor::automatic, 1);
  BOOST_TEST(routine->executor_name(Executor::automatic) != "llvm");
  std::vector<dim_t> chunk(10000);
  const std::array<void*, 3> buffers{nullptr, nullptr, chunk.data()};
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  for (bool switched = false; !switched;) {
    switched = routine->executor_name(Executor::automatic) == "llvm";
    chunk.back() = 0;
    routine->run(Executor::automatic, {nullptr, buffers.data(), 1, std::ssize(chunk)});
    if (chunk.back() != dim_t{9999} * 12345) BOOST_FAIL("a chunk is wrong");
    if (std::chrono::steady_clock::now() > give_up) BOOST_FAIL("it never switched");
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test

#endif
