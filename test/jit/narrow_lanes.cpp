// Random routines on narrow integers, which an executor may compute in narrow lanes.
#include <fmt/core.h>

#include <boost/test/unit_test.hpp>

#include "jit/ir/arithmetic.hpp"
#include "test/jit/subject.hpp"

namespace ingot::test {
namespace {

using ir::Storage;
using ir::Type;
using ir::Value;

class NarrowGenerator {
 public:
  explicit NarrowGenerator(int seed) : random_(static_cast<Bits>(seed)) {}

  void check(const std::string& label) {
    // Mostly one storage, since a mixture often needs whole values.
    const Storage usual = storages[below(4)];
    const auto some_storage = [&] { return below(6) == 0 ? storages[below(4)] : usual; };
    Scenario scenario{.arguments = {random_value(Type::i32, random_)}, .lanes = lanes_};
    for (int buffer = 0; buffer < 2; ++buffer) {
      scenario.buffers.push_back(random_elements(some_storage(), lanes_, random_));
      values_.push_back(b_.load(address(buffer, scenario.buffers.back().storage)));
    }
    for (std::size_t steps = 1 + below(4); steps > 0; --steps) values_.push_back(step(usual));
    scenario.buffers.emplace_back(some_storage(), lanes_);
    b_.store(address(2, scenario.buffers.back().storage), values_.back());
    Subject(label, b_.finish()).check(scenario);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  ir::Address address(int buffer, Storage storage) {
    const bool reversed = below(5) == 0;
    return {buffer, storage, b_.index(reversed ? lanes_ - 1 : 0), b_.index(reversed ? -1 : 1)};
  }

  static Value wrapped(Value x, Storage storage) {
    const dim_t spare = 32 - 8 * size_of(storage);
    if (storage == Storage::i8 || storage == Storage::i16) return (x << spare) >> spare;
    return x & (0xFFFFFFFF >> spare);
  }

  Value operand(Storage storage) {
    constexpr std::array edges{-32769, -129, -128, -1, 0, 127, 128, 255, 256, 32767, 32768, 65536};
    const std::size_t kind = below(6);
    if (kind == 0) return b_.integer(Type::i32, edges[below(edges.size())]);
    if (kind == 1) return wrapped(b_.argument(Type::i32, 0), storage);
    return values_[below(values_.size())];
  }

  Value step(Storage storage) {
    using enum ir::Op;
    constexpr std::array closed{add, sub, mul, bit_and, bit_or, bit_xor, min, max};
    constexpr std::array comparisons{eq, ne, lt, le};
    constexpr std::array shifts{shl, shr_s, shr_u};
    const Value x = values_.back();
    const Value y = operand(storage);
    const std::size_t kind = below(4);
    if (kind == 0) return ir::select(ir::binary(comparisons[below(4)], x, y), operand(storage), x);
    if (kind == 1) {
      const Value count =
          below(2) == 0 ? ir::constant(x, below(20)) : b_.argument(Type::i32, 0) & 15;
      return ir::binary(shifts[below(3)], x, count);
    }
    const Value result = ir::binary(closed[below(closed.size())], x, y);
    return kind == 2 ? result : wrapped(result, below(4) == 0 ? storages[below(4)] : storage);
  }

  Random random_;
  dim_t lanes_ = std::array{7, 16, 27, 411, 8299}[below(5)];
  ir::Builder b_;
  ir::Values values_;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(narrow_lanes)

BOOST_AUTO_TEST_CASE(agree_with_the_oracle) {
  const char* wanted = std::getenv("INGOT_TEST_ROUTINES");
  const int count = wanted != nullptr ? std::stoi(wanted) : 40;
  for (int seed = 0; seed < count; ++seed)
    NarrowGenerator(seed).check(fmt::format("seed {}", seed));
}

BOOST_AUTO_TEST_CASE(an_update_in_place_reaches_each_element_once) {
  ir::Builder b;
  const ir::Address elements{0, Storage::u8, b.index(0), b.index(1)};
  b.store(elements, b.load(elements) + 1);
  const Subject subject("increment", b.finish());
  Random random(1);
  for (dim_t lanes = 1; lanes <= 100; ++lanes)
    subject.check({.buffers = {random_elements(Storage::u8, lanes, random)}, .lanes = lanes});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
