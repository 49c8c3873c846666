// What is particular to the asmjit executor: its pages, its frame and its choice of instructions.
#if INGOT_WITH_ASMJIT

#include <sys/wait.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <fstream>

#include "jit/asmjit/compile.hpp"
#include "jit/ir/arithmetic.hpp"
#include "test/jit/subject.hpp"
#include "test/support/skip.hpp"

namespace ingot::test {
namespace {

using ir::Builder;
using ir::Storage;
using ir::Type;
using ir::Value;

ir::Address adjacent(Builder& b, int buffer, Storage storage) {
  return {buffer, storage, b.index(0), b.index(1)};
}

std::unique_ptr<cpu::Code> writer_of(dim_t number) {
  Builder b;
  b.store(adjacent(b, 0, Storage::i64), b.index(number));
  return x86::compile(b.finish());
}

dim_t written_by(const cpu::Code& code) {
  dim_t result = 0;
  void* const buffer = &result;
  code.run({nullptr, &buffer, 1, 1});
  return result;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(machine_code, *skip_unless(x86::supported, "needs AVX2 and FMA"))

BOOST_AUTO_TEST_CASE(no_page_is_writable_or_shared_while_executable) {
  const auto code = writer_of(1);
  std::ifstream maps("/proc/self/maps");
  int executable = 0;
  for (std::string line; std::getline(maps, line);) {
    const std::string permissions = line.substr(line.find(' ') + 1, 4);
    if (permissions[2] != 'x') continue;
    ++executable;
    BOOST_TEST((permissions[1] == '-' && permissions[3] == 'p'), line);
  }
  BOOST_TEST(executable > 0);
}

BOOST_AUTO_TEST_CASE(a_child_that_replaces_its_code_leaves_the_parent_alone) {
  auto code = writer_of(1);
  const pid_t child = fork();
  BOOST_REQUIRE(child >= 0);
  if (child == 0) {
    const dim_t inherited = written_by(*code);
    code.reset();
    _exit(inherited == 1 && written_by(*writer_of(2)) == 2 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  BOOST_TEST(status == 0);
  BOOST_TEST(written_by(*code) == 1);
}

BOOST_AUTO_TEST_CASE(a_frame_too_large_for_the_stack) {
  constexpr int arguments = 1500;
  Builder b;
  Random random(1);
  Scenario scenario{.buffers = {Elements(Storage::i64, 45)}, .lanes = 45};
  Value total = b.lane();
  for (int word = 0; word < arguments; ++word) {
    total = (total << 1) ^ (total + b.argument(Type::i64, word));
    scenario.arguments.push_back(random());
  }
  b.store(adjacent(b, 0, Storage::i64), total);
  Subject("many arguments", b.finish()).check(scenario);
}

BOOST_AUTO_TEST_CASE(the_assembly_is_vector_code_that_honours_the_hints) {
  Builder b;
  const Value x = b.load(adjacent(b, 0, Storage::f32));
  b.store(adjacent(b, 1, Storage::f32), fma(-x, x, 1));
  for (const bool streaming : {false, true}) {
    std::string assembly;
    x86::compile(b.finish({}, {.streaming = streaming}), &assembly);
    const auto has = [&](const char* text) { return assembly.find(text) != std::string::npos; };
    BOOST_TEST((has("vfnmadd213ps ymm") || has("vfnmadd231ps ymm") || has("vfnmadd132ps ymm")));
    BOOST_TEST(has("vmovntps") == streaming);
    BOOST_TEST(has("sfence") == streaming);
  }
}

BOOST_AUTO_TEST_CASE(pairs_move_as_whole_vectors) {
  Builder b;
  const Value z = b.load(adjacent(b, 0, Storage::f32x2));
  b.store(adjacent(b, 1, Storage::f32x2), pair(part(z, 0) * part(z, 1), part(z, 0)));
  std::string assembly;
  x86::compile(b.finish({}, {.streaming = true}), &assembly);
  BOOST_TEST(assembly.find("vmovntps") != std::string::npos);
  for (const char* by_lane : {"vblendps", "vpextrd"})
    BOOST_TEST(assembly.find(by_lane) == std::string::npos, by_lane);
}

BOOST_AUTO_TEST_CASE(a_register_tile_is_wide_only_if_its_lanes_stay_apart) {
  Random random(2);
  for (const auto& [type, sums, stride] :
       {std::tuple{Type::f32, 5, 1}, {Type::f64, 5, 1}, {Type::f32, 20, 1}, {Type::f32, 5, 2}}) {
    constexpr dim_t steps = 3, lanes = 77;
    const Storage storage = natural_storage(type);
    Builder b;
    const ir::Values start(static_cast<std::size_t>(sums), b.real(type, 0.5));
    const ir::Values tile = b.repeat(b.index(steps), start, [&](Value step, ir::Values each) {
      const Value shared = b.load({0, storage, step, b.index(stride)});
      for (dim_t row = 0; Value & sum : each)
        sum = fma(b.load({0, storage, step + row++, b.index(0)}), shared, sum);
      return each;
    });
    for (dim_t row = 0; const Value sum : tile)
      b.store({1, storage, b.index(lanes * row++), b.index(1)}, sum);
    const ir::Program routine = b.finish({}, {.lanes = 32, .register_tile = true});
    std::string assembly;
    x86::compile(routine, &assembly);
    BOOST_TEST((assembly.find("zmm") != std::string::npos) ==
               (stride == 1 && __builtin_cpu_supports("avx512f")));
    Elements input(storage, lanes * stride + steps);
    const Bits small = ~(Bits{1} << (bit_width(type) - 2));
    for (dim_t i = 0; i < input.count(); ++i) input.set(i, random() & small);
    Subject("tile", routine)
        .check({.buffers = {input, Elements(storage, sums * lanes)}, .lanes = lanes});
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test

#endif
