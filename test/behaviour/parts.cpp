// Asking for a part of a pending array computes about that part.
#include "test/support/counted.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

// Any test that computes all of a square of this side fails by its count, if it ends at all.
constexpr dim_t side = 20'000;

constexpr dim_t cell(dim_t row, dim_t column) { return (row * side + column) % 1009; }
Array square_of_cells() { return reshape(arange(side * side) % 1009, {side, side}); }

dim_t row_total(dim_t row, dim_t columns = side) {
  dim_t total = 0;
  for (dim_t column = 0; column < columns; ++column) total += cell(row, column);
  return total;
}

// The one element is `expected`, and takes the work of at most so many rows.
void check(const Array& result, dim_t expected, dim_t rows) {
  BOOST_TEST(elements_run_by([&] { eval(result); }) <= rows * side + 128);
  BOOST_TEST(result.item<dim_t>() == expected);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(parts)

BOOST_AUTO_TEST_CASE(of_a_reduction) {
  const Array x = square_of_cells();
  check(sum(x, {.axis = 1})(3), row_total(3), 1);
  check((2 * sum(x, 1) + max(x, 1))(-1), 2 * row_total(side - 1) + 1008, 2);
  check(sum(sum(reshape(x, {side, 100, side / 100}), 2), 1)(7), row_total(7), 2);
  check(sum(take(sum(x, 1), {5, 19'000})), row_total(5) + row_total(19'000), 2);
  check(sum(sum(x, 1)({1, end, side / 2})), row_total(1) + row_total(side / 2 + 1), 2);
  const Array named = sum(x, 1);
  check(named(11), row_total(11), 1);

  const Array vast = sum(ones({1'000'000, 1'000'000}), {.axis = 1});
  BOOST_TEST(explain(vast(3)).kernels.at(0).elements == 1'000'000);
  BOOST_TEST(vast(3).item<float>() == 1e6F);
}

BOOST_AUTO_TEST_CASE(of_a_scan) {
  const Array x = square_of_cells();
  check(cumsum(x, 1)(5, 99), row_total(5, 100), 0);
  check(cumsum(x, 1)(5, -1), row_total(5), 1);
}

// The costly argument is stored by the kernel of the maxima, when all rows are wanted.
BOOST_AUTO_TEST_CASE(a_row_of_a_softmax_has_the_bits_of_the_whole) {
  const Array x = to_array(uniform_data(f32, {600, 500}, 1));
  const auto weights = [&] { return softmax(sin(x * 3), {.axis = 1}); };
  const Array row = weights()(77);
  BOOST_TEST(elements_run_by([&] { eval(row); }) <= 6 * x.dim(1));
  BOOST_TEST(same_bits(row, eval(weights())(77)));
}

BOOST_AUTO_TEST_CASE(printing_computes_what_it_shows) {
  std::ostringstream text;
  BOOST_TEST(elements_run_by([&] { text << sum(square_of_cells(), 1); }) <= 7 * side);
  for (const dim_t row : {dim_t{0}, dim_t{2}, side - 3, side - 1})
    BOOST_TEST(text.str().find(std::to_string(row_total(row))) != std::string::npos);
}

BOOST_AUTO_TEST_CASE(of_an_assembled_array) {
  const Array x = square_of_cells();
  check(concat({max(x, 0), sum(x, 1)})(side + 3), row_total(3), 1);
  check(sum(roll(x, 1, 0)(0)), row_total(side - 1), 2);
  check(sum(pad(x, 2, 10)(5)), row_total(3) + 40, 2);
  check(sum(pad(x, {{1, 1}, {0, 0}}, "reflect")(0)), row_total(1), 2);
  check(sum(roll(x, 1, 0) - x, 1)(0), row_total(side - 1) - row_total(0), 1);
  check(sum(cumsum(roll(x, 1, 0), 1)({0, 2}, -1)), row_total(side - 1) + row_total(0), 2);
  std::vector<Array> bands;
  for (dim_t first = 0; first < side; first += 100) bands.push_back(x({first, first + 100}) + 1);
  const dim_t launches = stats().launches;
  const Array joined = concat(bands);
  BOOST_TEST(stats().launches == launches);
  check(sum(joined(12'345)), row_total(12'345) + side, 3);
}

BOOST_AUTO_TEST_CASE(of_pending_assignments) {
  Array a = square_of_cells();
  a(3) = a(4) * 2;
  a({}, 5) = 0;
  check(sum(a(3)), 2 * (row_total(4) - cell(4, 5)), 4);
}

BOOST_AUTO_TEST_CASE(an_assignment_that_reads_a_part_is_still_written_in_place) {
  Array out = eval(zeros({1 << 19}, i64));
  out({0, 2}) = sum(square_of_cells(), 1)({6, 8});
  BOOST_TEST(peak_bytes_of([&] { BOOST_TEST(elements_run_by([&] { eval(out); }) <= 3 * side); }) <
             out.size());
  BOOST_TEST(sum(out).item<dim_t>() == row_total(6) + row_total(7));

  // Computed in part, these sums would be read only after their array has been written.
  Array a = eval(ones({2048, 1024}));
  Array first = sum(a({0, 512}), 1)({0, 4});
  a(0) = 5;
  first += a(0, {0, 4});
  BOOST_TEST(peak_bytes_of([&] { eval({a, first}); }) < a.size());
  BOOST_TEST(holds(first, f32, {1029, 1029, 1029, 1029}));
}

BOOST_AUTO_TEST_CASE(reading_every_part_costs_little_more_than_the_whole) {
  const Host data = cancelling_data(f32, {64, 20'000}, 2);
  const Host expected = naive::reduction("sum")(data, 1);
  const Array x = to_array(data);
  const Array totals = sum(x, 1), viewed = sum(x, 1)({0, 16});
  for (const Array& named : {totals, viewed}) {
    dim_t elements = 0;
    for (dim_t i = 0; i < 300; ++i) {
      const dim_t row = i % named.size();
      elements += elements_run_by(
          [&] { BOOST_TEST(sum(named({row, row + 1})).item<float>() == expected.value(row)); });
      if (i == 0) BOOST_TEST(elements <= 2 * x.dim(1));
    }
    BOOST_TEST(elements <= 2 * x.size());
  }
}

BOOST_AUTO_TEST_CASE(a_short_result_is_computed_whole) {
  const Array totals = sum(eval(ones({100, 100})), 1);
  BOOST_TEST(totals(3).item<float>() == 100);
  BOOST_TEST(explain(totals).kernels.empty());
}

BOOST_AUTO_TEST_CASE(many_parts_without_room_for_their_tiles_are_computed_whole,
                     *skip_if(on_opencl, "it is about plans")) {
  const Array a = eval(reshape(arange(300 * 300), {300, 300}));
  std::vector<Array> sums;
  sums.reserve(120);
  for (dim_t row = 0; row < 120; ++row) sums.push_back(sum(a + row, {.axis = 1})(row));
  eval(sums, {.memory_limit = 3 << 20});
  for (dim_t row = 0; const Array& each : sums) {
    BOOST_TEST(each.item<dim_t>() == 300 * 301 * row + 299 * 150);
    ++row;
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
