// Extremes of stored lines, which the CPU finds by vectors, chunks and pieces before it reduces.
#include "test/support/naive/reduce.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(extremes)

namespace {

// One at a time, since reductions that share a pass are not searched.
void check_rows(const Array& a, const Host& host, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    BOOST_TEST_INFO_SCOPE(name << " of " << host.dtype << " in rows of " << host.shape[1]);
    const naive::Reduction& reduction = naive::reduction(name);
    BOOST_TEST(same_bits(reduction.function(a, {.axis = 1}), reduction(host, 1)));
  }
}

// Each row repeats one special value, but for a few places that hold two others.
Host marked_rows(DType type, dim_t rows, dim_t length) {
  const Host values = special_data(type, {rows, 3}, static_cast<std::uint64_t>(length));
  Host host = random_bits(type, {rows, length}, 0);
  Dice dice(static_cast<std::uint64_t>(length));
  for (dim_t row = 0; row < rows; ++row) {
    std::fill_n(&host[row * length], length, values[3 * row]);
    for (dim_t mark = 0; mark < 4; ++mark) {
      const dim_t at = dice.one_in(6) ? length - 1 : dice.below(length);
      host[row * length + at] = values[3 * row + 1 + mark % 2];
    }
  }
  return host;
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_first_wins_in_every_part_of_a_line) {
  for (const DType type : {boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64}) {
    for (const dim_t length : {dim_t{33}, dim_t{300}, 9'000 / size_of(type)}) {
      const Host host = marked_rows(type, 12, length);
      check_rows(to_array(host), host, {"argmax", "argmin", "max", "all"});
    }
  }
}

BOOST_AUTO_TEST_CASE(the_first_wins_among_the_pieces_of_a_long_line) {
  for (const auto& [type, length] : {std::pair{f64, 200'003}, {boolean, 1'400'001}}) {
    const Host host = marked_rows(type, 2, length);
    check_rows(to_array(host), host, {"argmax", "argmin"});
  }
}

BOOST_AUTO_TEST_CASE(a_cast_that_changes_no_bits_still_changes_the_order) {
  for (const DType type : {i8, i32}) {
    const Host host = random_bits(type, {3, 200}, 1);
    const Host cast = to_host(to_array(host).astype(u32));
    check_rows(to_array(host).astype(u32), cast, {"argmax", "min"});
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
