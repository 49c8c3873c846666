// The builder, the verifier and the printer.
#include <boost/test/unit_test.hpp>

#include "ingot/error.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/ir/print.hpp"
#include "jit/ir/verify.hpp"

namespace ingot::ir {
namespace {

Program row_sums() {
  Builder b;
  const Value zero = b.real(Type::f32, 0.5);
  const Value one = b.index(1);
  const Value count = b.argument(Type::i64, 0);
  const Values sum = b.repeat(count, {zero}, [&](Value i, const Values& state) {
    const Value offset = b.row() + i;
    return Values{state[0] + b.load({0, Storage::f32, offset, one})};
  });
  b.store({1, Storage::f32, b.row(), one}, sum[0]);
  return b.finish();
}

void check_rejected(const std::string& rule, void (*damage)(Program&)) {
  Program program = row_sums();
  damage(program);
  BOOST_TEST_CONTEXT(rule) {
    BOOST_CHECK_EXCEPTION(verify(program), Error, [&](const Error& error) {
      return std::string(error.what()).find(rule) != std::string::npos;
    });
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(building)

BOOST_AUTO_TEST_CASE(the_printer_shows_sections_and_blocks) {
  BOOST_TEST(print(row_sums()) == R"(v0: f32 = constant 0.5
v1: i64 = constant 1
v2: i64 = argument 0
each row:
  v3: i64 = row
  each lane:
    v4: i64 = loop v2
      v5: f32 = carry v0
      v6: i64 = add v3 v4
      v7: f32 = load f32 buffer0 v6 v1
      v8: f32 = add v5 v7
      next v5 v8
    end v4
    store f32 buffer1 v3 v1 v5
)");
}

BOOST_AUTO_TEST_CASE(the_verifier_names_the_broken_rule) {
  check_rejected("v8: an operand is missing", [](Program& p) { p.code[8].in[1] = no_id; });
  check_rejected("too many operands", [](Program& p) { p.code[8].in[2] = 0; });
  check_rejected("v8: an operand is undefined", [](Program& p) { p.code[8].in[1] = 8; });
  check_rejected("v11: an operand is undefined", [](Program& p) { p.code[11].in[2] = 8; });
  check_rejected("v8: its types do not fit", [](Program& p) { p.code[8].op = Op::shl; });
  check_rejected("v7: its types", [](Program& p) { p.code[7].storage = Storage::u8; });
  check_rejected("v7: its types", [](Program& p) { p.code[6].rate = Rate::lane; });
  check_rejected("wrong section", [](Program& p) { p.lane_start = 3; });
  check_rejected("changes more often", [](Program& p) { p.code[8].rate = Rate::step; });
  check_rejected("closes the wrong block", [](Program& p) { p.code[10].in[0] = 6; });
  check_rejected("never closed", [](Program& p) { p.code.resize(9); });
  check_rejected("must follow `next`", [](Program& p) { p.code[10] = p.code[8]; });
  check_rejected("a result is out of scope", [](Program& p) { p.results = {7}; });
}

BOOST_AUTO_TEST_CASE(equal_instructions_exist_once_and_dead_ones_not_at_all) {
  Builder b;
  const Value x = b.param(Type::f64);
  const Value dead = sqrt(x);
  BOOST_TEST((x * x).id == (x * x).id);
  BOOST_TEST((x * x).id != dead.id);
  BOOST_TEST(b.finish({x * x}).code.size() == 2U);
}

BOOST_AUTO_TEST_CASE(only_exact_identities_are_applied) {
  Builder b;
  const Value real = b.param(Type::f32);
  const Value whole = b.param(Type::i32);
  BOOST_TEST((whole + 0).id == whole.id);
  BOOST_TEST((whole * 1).id == whole.id);
  BOOST_TEST((real + 0).id != real.id);
  BOOST_TEST((b.at(real * 0).op == Op::mul));
}

BOOST_AUTO_TEST_CASE(the_cache_key_tells_programs_apart) {
  const Program original = row_sums();
  BOOST_TEST(serialize(original) == serialize(row_sums()));
  std::vector<Program> changed(4, original);
  changed[0].code[0].imm ^= 1;
  changed[1].hints.lanes = 16;
  changed[2].hints.streaming = true;
  changed[3].tables = {{1}};
  for (const Program& program : changed) BOOST_TEST(serialize(program) != serialize(original));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::ir
