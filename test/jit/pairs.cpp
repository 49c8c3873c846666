// Pairs of reals: how a routine's are split, and the interleaved accesses that this leaves.
#include "jit/ir/pairs.hpp"

#include <boost/test/unit_test.hpp>

#include "jit/ir/arithmetic.hpp"
#include "test/jit/subject.hpp"

namespace ingot::test {
namespace {

using ir::Builder;
using ir::Storage;
using ir::Type;
using ir::Value;

constexpr std::array pair_storages{Storage::f32x2, Storage::f64x2};

Storage part_storage(Storage pairs) { return natural_storage(part_type(loaded_type(pairs))); }
Value swapped(Value z) {
  return ir::each_part([&](int i) { return part(z, 1 - i); });
}

std::vector<dim_t> lengths() {
  std::vector<dim_t> all{127, 128, 129, 257, 384, 397};
  for (dim_t length = 1; length <= 67; ++length) all.push_back(length);
  return all;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(pairs)

// Each row has another alignment. Buffer 2 takes only the second parts.
BOOST_AUTO_TEST_CASE(parts_keep_their_places_at_any_stride) {
  Random random(1);
  for (const Storage storage : pair_storages) {
    for (const auto& [stride, streaming] :
         {std::pair{1, false}, {1, true}, {-1, false}, {3, false}}) {
      const Storage reals = part_storage(storage);
      Builder b;
      const Value start = b.row() * b.argument(Type::i64, 0) + b.argument(Type::i64, 1);
      const Value z = b.load({0, storage, start, b.index(stride)});
      b.store({1, storage, start, b.index(stride)}, swapped(z));
      const Value other = b.load({3, storage, start, b.index(stride)});
      b.store({2, reals, start, b.index(stride)}, part(other, 1));
      const Subject subject("pairs", b.finish({}, {.streaming = streaming}));
      for (const dim_t lanes : lengths()) {
        const dim_t span = (lanes - 1) * std::abs(stride) + 1, first = stride < 0 ? span - 1 : 0;
        const Elements input = random_elements(reals, 4 * span, random);
        const auto results = subject.check(
            {.arguments = {static_cast<Bits>(span), static_cast<Bits>(first)},
             .buffers = {input, Elements(reals, 4 * span), Elements(reals, 2 * span), input},
             .rows = 2,
             .lanes = lanes});
        for (dim_t lane = 0; lane < lanes; ++lane) {
          const dim_t at = span + first + lane * stride;
          BOOST_REQUIRE(results[1].get(2 * at) == input.get(2 * at + 1) &&
                        results[1].get(2 * at + 1) == input.get(2 * at) &&
                        results[2].get(at) == input.get(2 * at + 1));
        }
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(they_pass_through_calls_loops_selects_and_gathers) {
  Random random(2);
  for (const Storage storage : pair_storages) {
    Builder callee;
    const ir::Program swap = callee.finish({swapped(callee.param(loaded_type(storage)))});
    Builder b;
    const Value z = b.gather(0, storage, b.argument(Type::i64, 0) - 1 - b.lane());
    const Value turned = b.repeat(
        b.index(3), {z}, [&](Value, const ir::Values& state) { return b.call(swap, state); })[0];
    b.store({1, storage, b.index(0), b.index(1)}, select((b.lane() & 1) == 1, turned, z));
    const Subject subject("moved pairs", b.finish());
    for (const dim_t lanes : {1, 7, 40}) {
      const Elements input = random_elements(part_storage(storage), 2 * lanes, random);
      const auto results = subject.check({.arguments = {static_cast<Bits>(lanes)},
                                          .buffers = {input, Elements(input.storage, 2 * lanes)},
                                          .lanes = lanes});
      for (dim_t i = 0; i < 2 * lanes; ++i)
        BOOST_REQUIRE(results[1].get(i) == input.get(2 * (lanes - 1 - i / 2) + (i + i / 2) % 2));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_long_streamed_body_keeps_the_parts_together) {
  Random random(3);
  for (const Storage storage : pair_storages) {
    Builder b;
    const ir::Address own{0, storage, b.index(0), b.index(1)};
    const Value z = b.load(own);
    Value y = convert(b.lane(), part_type(z.type()));
    for (int i = 0; i < 60; ++i) y = fma(y, 0.75, i);
    b.store(own, select(y < 220, swapped(z), pair(y, part(z, 1))));
    const Subject subject("pipeline of pairs", b.finish({}, {.streaming = true}));
    for (const dim_t lanes : lengths()) {
      subject.check(
          {.buffers = {random_elements(part_storage(storage), 2 * lanes, random)}, .lanes = lanes});
    }
  }
}

BOOST_AUTO_TEST_CASE(an_access_has_at_most_one_partner) {
  Builder b;
  const Value value = b.real(Type::f32, 1);
  for (const dim_t offset : {0, 1, 2, 5})
    b.store({0, Storage::f32, b.index(offset), b.index(2)}, value);
  const ir::Program routine = b.finish();
  std::vector<ir::Half> halves;
  for (ir::Id id = routine.lane_start; id < routine.code.size(); ++id)
    halves.push_back(half_of(routine, id));
  using enum ir::Half;
  BOOST_TEST((halves == std::vector{first, second, neither, neither}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
