// A long run of ever new expressions holds flat memory. INGOT_SOAK_EVALUATIONS sets its length.
#include <unistd.h>

#include <fstream>

#include "test/stress/allocator.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

// Enough new kernels in the first half to fill every cache of plans, kernels and routines.
constexpr dim_t least_structures = 5000;
constexpr dim_t most_uses_of_a_structure = 25;
constexpr dim_t longest = 200;

using Words = std::vector<std::uint32_t>;

// The same random steps on an array and on the host.
void take_step(dim_t step, std::uint32_t scalar, const Array& data, Array& a, Words& words) {
  const auto each = [&](auto change) {
    for (std::uint32_t i = 0; std::uint32_t& word : words) word = change(word, i++);
  };
  switch (step) {
    case 0: a += scalar, each([&](auto word, auto) { return word + scalar; }); break;
    case 1: a *= scalar, each([&](auto word, auto) { return word * scalar; }); break;
    case 2: a = a ^ data, each([](auto word, auto i) { return word ^ i; }); break;
    case 3: a = data - a, each([](auto word, auto i) { return i - word; }); break;
    case 4: a = maximum(a, data), each([](auto word, auto i) { return std::max(word, i); }); break;
    case 5: a = a | scalar, each([&](auto word, auto) { return word | scalar; }); break;
    default: a = flip(a), std::ranges::reverse(words);
  }
}

bool evaluates_rightly(Dice structure, Dice& values, const Array& indices) {
  const dim_t length = values.between(2, longest);
  const Array data = indices({0, length});
  Array a = data;
  Words words(static_cast<std::size_t>(length));
  std::iota(words.begin(), words.end(), 0);
  for (int steps = 0; steps < 7; ++steps) {
    take_step(structure.below(7), static_cast<std::uint32_t>(values.next()), data, a, words);
  }
  switch (structure.below(8)) {
    case 0: return max(a).item<std::uint32_t>() == std::ranges::max(words);
    case 1:
      a = cumsum(a, {.dtype = u32});
      std::partial_sum(words.begin(), words.end(), words.begin());
      break;
    case 2: a(1) = 9, words[1] = 9; break;
    default: break;
  }
  return a.to_vector<std::uint32_t>() == words;
}

dim_t resident_bytes() {
  dim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

// Of ten samples, by the fifth of which the caches are full. Their contents vary a little in size.
bool is_flat(const std::vector<dim_t>& bytes) {
  const dim_t filled = std::max(bytes[4], bytes[5]);
  return std::min(bytes[8], bytes[9]) <= filled + filled / 30;
}

// So that its arrival is not taken for growth.
void load_llvm(const Array& a) {
  eval(a + 1);
  wait_for_compiler();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(soak)

BOOST_AUTO_TEST_CASE(memory_stays_flat) {
  constexpr dim_t tenths = 10;
  const dim_t evaluations = environment_number("INGOT_SOAK_EVALUATIONS", least_structures);
  const dim_t uses = std::clamp<dim_t>(evaluations / least_structures, 1, most_uses_of_a_structure);
  const Array indices = eval(arange(longest, u32));
  load_llvm(indices);
  const dim_t array_bytes = stats().live_bytes;
  Dice values(1);
  std::vector<dim_t> heap;
  std::vector<dim_t> resident;
  for (dim_t done = 1; done <= evaluations; ++done) {
    const Dice structure(static_cast<std::uint64_t>(done / uses + values.below(uses)));
    if (!evaluates_rightly(structure, values, indices)) BOOST_FAIL("wrong at evaluation " << done);
    if (done % (evaluations / tenths) != 0) continue;
    heap.push_back(heap_bytes());
    resident.push_back(resident_bytes());
    BOOST_TEST(stats().live_bytes == array_bytes);
    BOOST_TEST_MESSAGE(fmt::format("{} evaluations, {} compilations: heap {} KiB, resident {} KiB",
                                   done, stats().compilations, heap.back() >> 10,
                                   resident.back() >> 10));
  }
  BOOST_TEST(is_flat(heap));
  BOOST_TEST(is_flat(resident));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
