// Seeded random routines. INGOT_TEST_ROUTINES sets how many; a failure prints its seed and IR.
#include <fmt/core.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>

#include "test/jit/defined.hpp"
#include "test/jit/subject.hpp"

namespace ingot::test {
namespace {

using ir::Storage;
using ir::Type;
using ir::Value;
using ir::Values;

class Generator {
 public:
  // In a scalar routine no lane differs from the first.
  Generator(int seed, bool is_scalar) : random_(static_cast<Bits>(seed)), is_scalar_(is_scalar) {}

  void check(const std::string& label) {
    for (const Type type : number_types) {
      visible_.push_back(b_.argument(type, static_cast<int>(arguments_.size())));
      arguments_.push_back(random_value(type, random_));
      visible_.push_back(load(natural_storage(type)));
    }
    visible_.insert(visible_.end(),
                    {b_.row(), is_scalar_ ? b_.row() * 3 : b_.lane(), visible_[1] < 0});
    grow(10 + below(50), 0);
    for (int i = 0; i < 5; ++i) store(observable(visible_[visible_.size() - 1 - below(8)]));
    const ir::Hints hints{.lanes = is_scalar_      ? 1
                                   : below(3) == 0 ? 16
                                                   : 0,
                          .streaming = below(4) == 0,
                          .register_tile = below(3) == 0,
                          .recurrent = below(3) == 0};
    const Subject subject(label, b_.finish({}, hints));
    for (const std::size_t lanes : {std::size_t{16}, 1 + below(15), 17 + below(most_lanes - 16)}) {
      Scenario scenario{arguments_, {}, 1 + static_cast<dim_t>(below(most_rows)), dim_t(lanes)};
      for (const Storage storage : buffers_) {
        scenario.buffers.push_back(random_elements(storage, buffer_size, random_));
      }
      subject.check(scenario);
    }
  }

 private:
  static constexpr dim_t most_rows = 3;
  static constexpr dim_t most_lanes = 80;
  static constexpr dim_t buffer_size = 512;

  std::size_t below(std::size_t limit) { return random_() % limit; }
  template <class Range>
  auto one_of(const Range& range) {
    return range[below(range.size())];
  }

  // Prefers recent values, so that little is dead.
  Value pick(Type type) {
    if (type != Type::mask && below(10) == 0) return b_.bits(type, random_value(type, random_));
    for (std::size_t i = visible_.size() - 1;; i = (i == 0 ? visible_.size() : i) - 1) {
      if (visible_[i].type() == type && below(3) == 0) return visible_[i];
    }
  }

  Value pick_any() { return pick(below(6) == 0 ? Type::mask : one_of(number_types)); }

  int add_buffer(Storage storage) {
    buffers_.push_back(storage);
    return static_cast<int>(buffers_.size()) - 1;
  }

  Value load(Storage storage) {
    const dim_t step = one_of(std::array{1, 1, 1, 1, 0, -1, 2, 3});
    Value stride = b_.index(is_scalar_ ? 0 : step);
    if (below(5) == 0 && !is_scalar_) {
      stride = b_.argument(Type::i64, static_cast<int>(arguments_.size()));
      arguments_.push_back(static_cast<Bits>(step));
    }
    const Value offset = (counters_.empty() ? b_.row() : one_of(counters_)) * 7 + most_lanes;
    return b_.load({add_buffer(storage), storage, offset, stride});
  }

  void store(Value value) {
    const Storage storage =
        value.type() == Type::i32 ? storages.at(below(5)) : natural_storage(value.type());
    b_.store({add_buffer(storage), storage, b_.row() * most_lanes, b_.index(is_scalar_ ? 0 : 1)},
             value);
  }

  Value instruction() {
    const Value a = pick_any();
    const Value second = pick(a.type());
    const Value third = pick(a.type());
    return below(6) == 0 ? select(pick(Type::mask), a, second)
                         : defined(one_of(instructions_on(a.type())), a, second, third);
  }

  Value cast() {
    const Value a = pick(one_of(number_types));
    const Type to = one_of(number_types);
    const bool reinterprets = bit_width(to) == bit_width(a.type()) && below(2) == 0;
    return reinterprets ? bitcast(observable(a), to) : defined_convert(a, to);
  }

  Value indexed() {
    const Storage storage = one_of(storages);
    if (below(2) == 0) return b_.gather(add_buffer(storage), storage, pick(Type::i64) & 511);
    std::vector<Bits> table(std::size_t{2} << below(6));
    for (Bits& entry : table) entry = random_value(loaded_type(storage), random_);
    return b_.lookup_bits(loaded_type(storage), table, pick(Type::i32) & (table.size() - 1));
  }

  Values body(const Values& state, const Values& extra, int depth) {
    const std::size_t outside = visible_.size();
    visible_.insert(visible_.end(), extra.begin(), extra.end());
    visible_.insert(visible_.end(), state.begin(), state.end());
    grow(2 + below(10), depth + 1);
    Values next;
    for (const Value value : state) next.push_back(pick(value.type()));
    visible_.resize(outside);
    return next;
  }

  Values block(int depth) {
    Values state(1 + below(4));
    for (Value& value : state) value = pick_any();
    const std::size_t kind = below(3);
    if (kind == 0) return b_.when(pick(Type::mask), state, [&] { return body(state, {}, depth); });
    if (kind == 1) {
      state.push_back(pick(Type::i32));
      return b_.repeat_while(
          3, state, [](const Values& s) { return (s.back() & 3) != 0; },
          [&](const Values& s) { return body(s, {}, depth); });
    }
    const Value trips = b_.row() + below(3);
    return b_.repeat(trips, state, [&](Value counter, const Values& s) {
      counters_.push_back(counter);
      Values next = body(s, {counter}, depth);
      counters_.pop_back();
      return next;
    });
  }

  void grow(std::size_t steps, int depth) {
    for (std::size_t step = 0; step < steps; ++step) {
      const std::size_t kind = below(20);
      if (kind == 0 && depth < 2) {
        for (const Value value : block(depth)) visible_.push_back(value);
      } else if (kind < 3) {
        visible_.push_back(kind == 1 ? indexed() : load(one_of(storages)));
      } else {
        visible_.push_back(kind < 7 ? cast() : instruction());
      }
    }
  }

  Random random_;
  bool is_scalar_;
  ir::Builder b_;
  Values visible_;
  Values counters_;
  std::vector<Bits> arguments_;
  std::vector<Storage> buffers_;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(random_routines)

BOOST_AUTO_TEST_CASE(agree_with_the_oracle) {
  const char* wanted = std::getenv("INGOT_TEST_ROUTINES");
  const int count = wanted != nullptr ? std::stoi(wanted) : 60;
  for (int seed = 0; seed < count; ++seed) {
    Generator(seed, false).check(fmt::format("seed {}", seed));
    Generator(seed, true).check(fmt::format("scalar, seed {}", seed));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
