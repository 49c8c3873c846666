// Ranks notice when the data that they read differs, and only then.
#include <sys/mman.h>
#include <unistd.h>

#include "ingot/exchange.hpp"
#include "test/mpi/ranks.hpp"

namespace ingot::test {
namespace {

// Some megabytes, so that it is hashed in several pieces.
constexpr dim_t length = 300'001;

// Ones, but for a 2 that only the last rank has.
std::vector<dim_t> ones_but(dim_t odd_place) {
  std::vector<dim_t> values(length, 1);
  if (is_last() && odd_place >= 0) values[static_cast<std::size_t>(odd_place)] = 2;
  return values;
}

dim_t total(const Array& a) { return team().eval(sum(a)).item<dim_t>(); }

Verdict differs(const Array& a) {
  return throws(typeid(UsageError), [&] { total(a); }, {"same data"});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(inputs)

BOOST_AUTO_TEST_CASE(one_element_differs_anywhere) {
  BOOST_TEST(total(array(ones_but(-1))) == length);
  if (is_alone()) return;
  for (const dim_t place : {dim_t{0}, dim_t{131'071}, dim_t{131'072}, length / 2, length - 1}) {
    const Array a = array(ones_but(place));
    BOOST_TEST(differs(a), place);
    BOOST_TEST(differs(a), place << " again");
  }
}

BOOST_AUTO_TEST_CASE(one_element_is_written_in_place_or_the_buffer_reused,
                     *skip_if(is_alone, "needs a second rank")) {
  Array a = array(ones_but(-1));
  BOOST_TEST(total(a) == length);
  a(length / 2) = is_last() ? 2 : 1;
  BOOST_TEST(peak_bytes_of([&] { eval(a); }) < length);
  BOOST_TEST(differs(a));
  a(length / 2) = 1;
  eval(a);
  BOOST_TEST(total(a) == length);
  a = Array();
  BOOST_TEST(differs(array(ones_but(length / 2))));
}

BOOST_AUTO_TEST_CASE(a_stored_buffer_is_read_only_once) {
  const Array a = array(ones_but(-1));
  BOOST_TEST(total(a) == length);
  // The middle is made unreadable, and the evaluation itself needs only the start.
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  auto* const middle = reinterpret_cast<void*>(
      (reinterpret_cast<std::uintptr_t>(lend(a).data) + length * 4) / page * page);
  BOOST_TEST(mprotect(middle, page, PROT_NONE) == 0);
  BOOST_TEST(total(a({0, 100})) == 100);
  mprotect(middle, page, PROT_READ | PROT_WRITE);
}

BOOST_AUTO_TEST_CASE(borrowed_memory_may_change_between_evaluations,
                     *skip_if(is_alone, "needs a second rank")) {
  std::vector<dim_t> values = ones_but(-1);
  const Array a = borrow(std::span(values));
  for (const Array& read : {a, flip(a), a({1, -1})}) {
    BOOST_TEST(total(read) == read.size());
    values[length / 2] = is_last() ? 2 : 1;
    BOOST_TEST(differs(read));
    values[length / 2] = 1;
  }
}

BOOST_AUTO_TEST_CASE(just_the_elements_of_strided_memory_count,
                     *skip_if(is_alone, "needs a second rank")) {
  constexpr dim_t rows = 3, columns = 4, room = 32;
  for (const Shape& strides :
       {Shape{6, 1}, Shape{-9, 2}, Shape{1, 5}, Shape{0, -3}, Shape{2, 1}, Shape{3, 2}}) {
    const dim_t origin = -std::min<dim_t>(strides[0], 0) * (rows - 1) -
                         std::min<dim_t>(strides[1], 0) * (columns - 1);
    for (dim_t place = 0; place < room; ++place) {
      BOOST_TEST_INFO_SCOPE(strides[0] << ", " << strides[1] << " at " << place);
      bool is_element = false;
      for (dim_t i = 0; i < rows * columns; ++i)
        is_element |= origin + i / columns * strides[0] + i % columns * strides[1] == place;
      std::vector<dim_t> values(room, 1);
      values[static_cast<std::size_t>(place)] = is_last() ? 2 : 1;
      const Array a = borrow(std::span(values), {rows, columns}, strides);
      BOOST_TEST((is_element ? differs(a) : Verdict(total(a) == rows * columns)));
    }
  }
}

BOOST_AUTO_TEST_CASE(only_elements_that_are_overwritten_unread_may_differ,
                     *skip_if(is_alone, "needs a second rank")) {
  constexpr dim_t columns = 1000;
  for (const dim_t place : {130'999, 131'000, 131'071, 131'072, 131'099, 131'100, 299'999}) {
    Array a = array(ones_but(place))({0, length - 1});
    a = copy(reshape(a, {-1, columns}));
    a({100, 200}, {0, 100}) = 1;
    a({}, -1) = 1;
    BOOST_TEST((place == 131'100 ? differs(a) : Verdict(total(a) == length - 1)), place);
  }
}

// So many parts that some are stored already, in a buffer that is not full.
BOOST_AUTO_TEST_CASE(a_long_concatenation_in_a_reused_buffer) {
  constexpr dim_t parts = 300, each = 100;
  eval(full({parts * each}, team().rank(), i64));
  const std::vector<Array> pieces(parts, array(std::vector<dim_t>(each, 1)));
  BOOST_TEST(total(concat(pieces)) == parts * each);
}

BOOST_AUTO_TEST_CASE(files_are_sampled_and_copies_are_alike) {
  const TempFolder own;
  const auto file_with = [&](dim_t odd_place) {
    save_npy(own.file("copy.npy"), array(ones_but(odd_place)));
    return open_npy(own.file("copy.npy"));
  };
  BOOST_TEST(total(file_with(-1)) == length);
  if (is_alone()) return;
  for (const dim_t place : {dim_t{255}, length / 16, length / 2 + 31, length - 256})
    BOOST_TEST(differs(file_with(place)), place);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
