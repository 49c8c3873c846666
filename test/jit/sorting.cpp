// The loops of sorting, in each kind of vector that this processor has.
#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <random>

#include "jit/cpu/sorting/routines.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu::sorting {
BOOST_AUTO_TEST_SUITE(sorting)

namespace {

void for_all_routines(const auto& check) {
  for (const Routines* each : usable_routines()) {
    check(each->narrow);
    check(each->wide);
  }
}

template <class Key>
std::vector<Key> random_keys(dim_t count, std::uint64_t bits = ~std::uint64_t{0}) {
  std::mt19937_64 random(as_size(count));
  std::vector<Key> keys(as_size(count));
  for (Key& key : keys) key = static_cast<Key>(random() & bits);
  return keys;
}

// The keys beside the lines must stay as they are.
template <class Key>
bool sorts(const KeyRoutines<Key>& code, std::vector<Key> keys, dim_t lines = 1) {
  const dim_t length = (std::ssize(keys) - 2) / lines;
  std::vector<Key> expected = keys;
  for (auto line = expected.begin() + 1; line != expected.end() - 1; line += length)
    std::sort(line, line + length);
  code.sort(keys.data() + 1, length, lines);
  return keys == expected;
}

}  // namespace

BOOST_AUTO_TEST_CASE(every_length) {
  for_all_routines([]<class Key>(const KeyRoutines<Key>& code) {
    for (dim_t length = 1; length < 700; ++length) {
      BOOST_TEST(sorts(code, random_keys<Key>(9 * length + 2), 9), length);
      BOOST_TEST(sorts(code, random_keys<Key>(length + 2, 0x8000'0000'8000'0001)), length);
    }
  });
}

BOOST_AUTO_TEST_CASE(data_that_misleads_the_samples) {
  for_all_routines([]<class Key>(const KeyRoutines<Key>& code) {
    using Limits = std::numeric_limits<Key>;
    for (const Key usual : {Limits::min(), Key{0}, Limits::max()}) {
      std::vector<Key> keys = random_keys<Key>(50'000);
      for (Key& key : keys) key = key % 50 == 0 ? key >> (key & 31) : usual;
      BOOST_TEST(sorts(code, keys));
    }
  });
}

BOOST_AUTO_TEST_CASE(minima_and_what_lies_below_a_bound) {
  for_all_routines([]<class Key>(const KeyRoutines<Key>& code) {
    for (dim_t count = 1; count < 300; count += 7) {
      const std::vector<Key> keys = random_keys<Key>(count);
      std::vector<Key> minima(minima_count), least(minima_count, std::numeric_limits<Key>::max());
      std::vector<dim_t> found(keys.size()), below;
      for (std::size_t i = 0; i < keys.size(); ++i) {
        least[i % least.size()] = std::min(least[i % least.size()], keys[i]);
        if (keys[i] <= keys[0]) below.push_back(static_cast<dim_t>(i));
      }
      BOOST_TEST(code.minima(keys.data(), count, minima.data()) == std::ranges::min(keys));
      BOOST_TEST(minima == least);
      found.resize(as_size(code.find(keys.data(), count, keys[0], found.data())));
      BOOST_TEST(found == below);
    }
  });
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::cpu::sorting
