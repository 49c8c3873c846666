// The unique functions and `isin`.
#include "test/support/naive/sets.hpp"

#include "test/support/files.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

// Limits the host's memory, and that of a device under test.
class LittleMemory {
 public:
  explicit LittleMemory(dim_t bytes) : host_(bytes) {
    if (on_opencl()) device_.emplace(DeviceLimits{.memory_bytes = bytes});
  }

 private:
  ScopedMemoryLimit host_;
  std::optional<ScopedDeviceLimits> device_;
};

void check_all(const Array& a, const naive::Distinct& expected) {
  const UniqueAll found = unique_all(a);
  BOOST_TEST(same_bits(found.values, expected.values));
  BOOST_TEST(same_bits(found.indices, expected.indices));
  BOOST_TEST(same_bits(found.counts, expected.counts));
  BOOST_TEST(
      same_bits(saved_within(found.inverse_indices, memory_limit()), expected.inverse_indices));
}

void check_each(const Array& a, const naive::Distinct& expected) {
  check_all(a, expected);
  BOOST_TEST(same_bits(unique_values(a), expected.values));
  const auto [values, counts] = unique_counts(a);
  BOOST_TEST(same_bits(values, expected.values));
  BOOST_TEST(same_bits(counts, expected.counts));
}

// Few values, which drift, with a special one now and then.
Host few_values(DType dtype, const Shape& shape) {
  Host data = special_data(dtype, shape, 1);
  Dice dice(2);
  for (dim_t i = 0; i < data.size(); ++i) {
    const dim_t drift = i / 9000;
    if (!dice.one_in(500)) data[i] = encode(dtype, dice.below(20) + drift);
  }
  return data;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(sets)

BOOST_AUTO_TEST_CASE(zeros_are_one_value_and_each_nan_is_its_own) {
  const auto [values, counts] =
      unique_counts(array_of(f32, {not_a_number, 0, -0.0, not_a_number, 1}));
  BOOST_TEST(holds(values, f32, {0, 1, not_a_number, not_a_number}));
  BOOST_TEST(holds(counts, i64, {2, 1, 1, 1}));
  BOOST_TEST(holds(unique_values(array_of(f32, {-0.0, 0})), f32, {1}, {-0.0}));
  BOOST_TEST(holds(unique_inverse(reshape(array({2, 1, 1, 2}), {2, 2})).inverse_indices, i64,
                   {2, 2}, {1, 0, 0, 1}));
}

BOOST_AUTO_TEST_CASE(every_type_and_shape, *boost::unit_test::label("long_on_opencl")) {
  for (const DType dtype : real_types) {
    if (on_llvm() && dtype != f16 && dtype != u64) continue;
    for (const Host& data : {special_data(dtype, {7, 300}, 3), random_bits(dtype, {1500}, 4),
                             special_data(dtype, {}, 5), special_data(dtype, {2, 0}, 6)}) {
      BOOST_TEST_INFO_SCOPE(dtype << ' ' << data.shape);
      check_each(to_array(data), naive::unique_all(data));
    }
  }
}

BOOST_AUTO_TEST_CASE(close_integers_at_the_ends_of_their_range) {
  for (const Host& data : {Host{u64, {3}, {~Bits{0}, ~Bits{2}, ~Bits{0}}},
                           Host{u64, {2}, {sign_bit(u64), sign_bit(u64) - 1}},
                           Host{i64, {3}, {sign_bit(i64) + 5, sign_bit(i64), sign_bit(i64)}}})
    check_all(to_array(data), naive::unique_all(data));
}

BOOST_AUTO_TEST_CASE(few_values_of_a_file_need_little_memory) {
  for (const DType dtype : {f32, u8}) {
    const Host data = few_values(dtype, {3, 50'000});
    const naive::Distinct expected = naive::unique_all(data);
    const Array a = in_file(data);
    const LittleMemory limit(size_of(dtype) * (128 << 10));
    check_all(a, expected);
  }
}

BOOST_AUTO_TEST_CASE(views_of_a_file_are_read_in_pieces,
                     *boost::unit_test::label("long_on_opencl")) {
  const Host data = few_values(i64, {40'000, 3});
  const naive::Distinct turned = naive::unique_all(naive::permute_dims(data, {1, 0}));
  const naive::Distinct column = naive::unique_all(naive::slice(data, {{}, 1}));
  const Array a = in_file(data);
  const LittleMemory limit(256 << 10);
  check_each(transpose(a), turned);
  check_each(a({}, 1), column);
}

BOOST_AUTO_TEST_CASE(many_values_after_few,
                     *boost::unit_test::label("long") * boost::unit_test::label("long_on_opencl")) {
  constexpr dim_t length = 3'000'000, late = 1'500'000;
  const UniqueAll found = unique_all(maximum(arange(length, f32), late));
  BOOST_TEST(same_bits(found.values, arange(late, length, f32)));
  BOOST_TEST(holds(found.counts({0, 2}), i64, {late + 1, 1}));
  BOOST_TEST(holds(found.indices({0, 2}), i64, {0, late + 1}));
  BOOST_TEST(same_bits(found.inverse_indices, maximum(arange(length) - late, 0)));
}

BOOST_AUTO_TEST_CASE(membership) {
  const Array a = array_of(f32, {not_a_number, -0.0, 2, 2.5});
  BOOST_TEST(holds(isin(a, {0, 2}), boolean, {0, 1, 1, 0}));
  BOOST_TEST(holds(isin(a, a, {.invert = true}), boolean, {1, 0, 0, 0}));
  BOOST_TEST(holds(isin(a, 2), boolean, {0, 0, 1, 0}));
  BOOST_TEST(holds(isin(a, zeros(0)), boolean, {0, 0, 0, 0}));
  BOOST_TEST(holds(isin(300, arange(100, u8)), boolean, Shape(), {0}));
  BOOST_TEST(holds(isin(30, arange(100, u8)), boolean, Shape(), {1}));
  const auto traced = compile([](const Array& x, const Array& set) { return isin(x, set); });
  const Array evens = arange(0, 60, 2);
  const auto captures = compile([&](const Array& x) { return isin(x, evens); });
  BOOST_TEST(holds(captures(array({-2, 4, 5, 60})), boolean, {0, 1, 0, 0}));
  BOOST_TEST(holds(traced(a, -arange(-2, 30, f32)), boolean, {0, 1, 1, 0}));
}

BOOST_AUTO_TEST_CASE(membership_across_types) {
  Batch batch;
  for (const auto& [own, other] :
       {std::pair{f32, f32}, {u64, i64}, {i8, u64}, {i64, f16}, {boolean, i32}}) {
    const Host data = special_data(own, {9, 50}, 7);
    for (const Host& set : {special_data(other, {5}, 8), special_data(other, {4, 5}, 9),
                            uniform_data(other, {40}, 10, -30, 70)})
      batch.expect(fmt::format("{} in {} {}", name_of(own), set.size(), name_of(other)),
                   isin(to_array(data), to_array(set)), naive::isin(data, set));
  }
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(membership_streams) {
  const Host data = few_values(f32, {150'000});
  const Host set = few_values(f32, {13});
  BOOST_TEST(same_bits(saved_within(isin(in_file(data), to_array(set)), 128 << 10),
                       naive::isin(data, set)));
}

BOOST_AUTO_TEST_CASE(refusals) {
  CHECK_REJECTS(compile([](const Array& x) { return unique_values(x); })(ones(3)), "unique_values",
                "shape");
  const LittleMemory limit(256 << 10);
  CHECK_THROWS(ResourceError, unique_values(arange(1'000'000, f32)), "unique_values", "distinct");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
