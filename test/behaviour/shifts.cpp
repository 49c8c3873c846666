// Under a memory limit, a chain of shifted steps costs a low power of its length, and a long
// concatenation its elements.
#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/assemble.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

constexpr dim_t length = 90'000;
constexpr dim_t bytes = length * 8;

// Leaves this much room on the CPU. A device counts its tiles twice, as they pass through the host.
class Room {
 public:
  explicit Room(dim_t room) {
    if (on_opencl()) {
      set_device_limits(default_device(), {.memory_bytes = 2 * room + bytes});
    } else {
      limit_.emplace(stats().live_bytes + room);
    }
  }
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room() {
    if (on_opencl()) set_device_limits(default_device(), {});
  }

 private:
  std::optional<ScopedMemoryLimit> limit_;
};

// Step k adds three times the array, shifted along an axis by `shift(k)`.
struct Chain {
  Shape shape;
  std::function<dim_t(dim_t)> shift;
  std::string_view how = "pad";

  dim_t axis(dim_t k) const { return k % shape.size(); }

  Array moved(const Array& e, dim_t k) const {
    const dim_t s = shift(k);
    if (how == "roll") return roll(e, s, axis(k));
    if (how == "concat") return concat({e({-s, end}), e({0, -s})});
    return pad(e({0, -s}), {s, 0});
  }

  Host step(Host e, dim_t k) const {
    const Host rolled = naive::roll(e, shift(k), axis(k));
    for (dim_t i = how == "pad" ? shift(k) : 0; i < e.size(); ++i) e[i] += 3 * rolled[i];
    return e;
  }
};

// Each element counts differently.
Array checksum(const Array& e) { return sum(flatten(e) * (2 * arange(e.size()) + 1)); }

Bits checksum(const Host& e) {
  Bits total = 0;
  for (dim_t i = 0; i < e.size(); ++i) total += e[i] * static_cast<Bits>(2 * i + 1);
  return total;
}

// The passes over the array that each step takes, on average.
double passes_per_step(const Chain& chain, dim_t steps, dim_t room) {
  Host expected = random_bits(i64, chain.shape, 1);
  const Array start = to_array(expected);
  for (dim_t k = 0; k < steps; ++k) expected = chain.step(expected, k);
  Array total;
  const dim_t elements = elements_run_by([&] {
    const Room limit(room);
    Array e = start;
    for (dim_t k = 0; k < steps; ++k) e = e + 3 * chain.moved(e, k);
    total = checksum(std::exchange(e, {}));
    eval(total);
  });
  BOOST_TEST(to_host(total)[0] == checksum(expected));
  return static_cast<double>(elements) / static_cast<double>(steps * length);
}

auto always(dim_t shift) {
  return [=](dim_t) { return shift; };
}

dim_t doubling(dim_t k) { return dim_t{1} << k; }

}  // namespace

BOOST_AUTO_TEST_SUITE(shifts)

// A step is two passes: one moves the array, and one adds.
BOOST_AUTO_TEST_CASE(near_shifts_cost_the_length_of_the_chain) {
  for (const std::string_view how : {"pad", "roll", "concat"}) {
    BOOST_TEST_INFO_SCOPE(how);
    BOOST_TEST(passes_per_step({{length}, always(3), how}, 10, bytes * 3 / 4) < 2.3);
  }
  BOOST_TEST(passes_per_step({{4500, 20}, always(1), "roll"}, 10, bytes * 3 / 4) < 2.5);
}

BOOST_AUTO_TEST_CASE(any_shifts_do_where_the_array_fits_twice_more) {
  for (const Chain& chain : {Chain{{length}, always(length / 20)}, Chain{{length}, doubling},
                             Chain{{300, 300}, always(70), "roll"}}) {
    BOOST_TEST(passes_per_step(chain, 15, bytes * 7 / 2) < 2.5);
    BOOST_TEST(passes_per_step(chain, 15, bytes * 5 / 2) < 6);
  }
}

// Step k from the end is needed in k places, so a step takes about as many passes as there are
// steps.
BOOST_AUTO_TEST_CASE(far_shifts_cost_its_square_where_nothing_fits) {
  BOOST_TEST(passes_per_step({{length}, always(length / 20)}, 14, bytes * 9 / 10) < 1.5 * 14);
  BOOST_TEST(passes_per_step({{300, 300}, always(17), "roll"}, 12, bytes * 9 / 10) < 1.5 * 12);
}

// Each tile of a prefix sum by doubling needs all that lies before it.
BOOST_AUTO_TEST_CASE(doubling_shifts_end_where_nothing_fits,
                     *boost::unit_test::label("long") *
                         skip_if(on_opencl, "it takes too many launches")) {
  BOOST_TEST(passes_per_step({{length}, doubling}, 15, bytes * 9 / 10) < 200);
}

BOOST_AUTO_TEST_CASE(forty_steps) {
  BOOST_TEST(passes_per_step({{length}, always(2)}, 40, bytes * 5 / 2) < 2.5);
  BOOST_TEST(passes_per_step({{length}, always(length / 50)}, 40, bytes * 5 / 2) < 6);
}

BOOST_AUTO_TEST_CASE(slices_of_a_file_are_computed_once_for_each_step) {
  constexpr dim_t steps = 12;
  Host expected = random_bits(i64, {length}, 2);
  Array e = in_file(expected);
  for (dim_t k = 0; k < steps; ++k) {
    const dim_t shift = k + 1;
    e = e({0, -shift}) + 3 * e({shift, end});
    for (dim_t i = 0; i < e.size(); ++i) expected[i] += 3 * expected[i + shift];
  }
  expected.shape = e.shape();
  expected.bits.resize(static_cast<std::size_t>(e.size()));
  const auto save = [&] { BOOST_TEST(same_bits(saved_within(e, bytes * 3 / 4), expected)); };
  BOOST_TEST(elements_run_by(save) < steps * length * 5 / 4);
}

BOOST_AUTO_TEST_CASE(a_long_concatenation_costs_its_elements) {
  constexpr dim_t parts = 200, each = 2000;
  const Array line = eval(arange(each));
  const Room limit(bytes);
  Array total;
  const dim_t elements = elements_run_by([&] {
    std::vector<Array> all;
    all.reserve(parts);
    for (dim_t i = 0; i < parts; ++i) all.push_back(line + i * each);
    total = checksum(concat(all));
    const Plan plan = explain(total);
    BOOST_TEST(plan.bytes_moved < 4 * parts * each * 8);
    eval(total);
  });
  BOOST_TEST(elements <= 2 * parts * each);
  constexpr dim_t n = parts * each;
  BOOST_TEST(total.item<dim_t>() == (n - 1) * n * (2 * n - 1) / 3 + n * (n - 1) / 2);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
