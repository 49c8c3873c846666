// DLPack in both directions: addresses, strides, types and ownership.
#include "ingot/dlpack.hpp"

#include "test/support/test.hpp"

namespace ingot::test {
namespace {

// The numbers 0 to 11 as another library would export them, 3 x 4 unless changed.
struct Producer {
  std::array<std::int32_t, 12> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  std::array<dim_t, 2> shape{3, 4};
  std::array<dim_t, 2> strides{};
  int deletions = 0;
  DLManagedTensor managed{
      {numbers.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape.data(), nullptr, 0},
      this,
      [](DLManagedTensor* self) { ++static_cast<Producer*>(self->manager_ctx)->deletions; }};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(dlpack, Producer)

BOOST_AUTO_TEST_CASE(a_tensor_is_read_in_place_and_deleted_once) {
  Array pending = from_dlpack(&managed) + 1;
  numbers[11] = 99;
  BOOST_TEST(deletions == 0);
  BOOST_TEST(holds(pending, i32, {3, 4}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 100}));
  pending = Array();
  BOOST_TEST(deletions == 1);
}

BOOST_AUTO_TEST_CASE(complex_numbers_go_both_ways) {
  for (const DType dtype : complex_types) {
    const Host host = random_bits(dtype, {2, 3}, 1);
    DLManagedTensor* const lent = to_dlpack(to_array(host));
    const DLTensor& tensor = lent->dl_tensor;
    BOOST_TEST((tensor.dtype.code == kDLComplex && tensor.dtype.lanes == 1));
    BOOST_TEST(tensor.dtype.bits == (dtype == c64 ? 64 : 128));
    BOOST_TEST(bytes_of(host).compare(0, std::string::npos, static_cast<const char*>(tensor.data),
                                      6U * tensor.dtype.bits / 8) == 0);
    BOOST_TEST(same_bits(from_dlpack(lent), host));
  }
}

BOOST_AUTO_TEST_CASE(strides_and_the_offset_go_both_ways) {
  shape = {2, 3};
  strides = {1, -4};
  managed.dl_tensor.strides = strides.data();
  managed.dl_tensor.byte_offset = 9 * sizeof(std::int32_t);
  DLManagedTensor* const back = to_dlpack(transpose(from_dlpack(&managed))({1, end}));
  const DLTensor& tensor = back->dl_tensor;
  BOOST_TEST(tensor.data == &numbers[5]);
  BOOST_TEST((tensor.ndim == 2 && tensor.shape[0] == 2 && tensor.shape[1] == 2));
  BOOST_TEST((tensor.strides[0] == -4 && tensor.strides[1] == 1));
  BOOST_TEST(deletions == 0);
  BOOST_TEST(holds(from_dlpack(back) + 0, i32, {2, 2}, {5, 6, 1, 2}));
  BOOST_TEST(deletions == 1);
}

BOOST_AUTO_TEST_CASE(an_export_outlives_its_array_and_later_writes) {
  Array a = eval(arange(100'000, i32));
  DLManagedTensor* const exported = to_dlpack(a);
  a(7) = -1;
  eval(a);
  a = Array();
  eval(zeros({100'000}, i32));
  BOOST_TEST(static_cast<const std::int32_t*>(exported->dl_tensor.data)[7] == 7);
  const dim_t live = stats().live_bytes;
  exported->deleter(exported);
  BOOST_TEST(stats().live_bytes == live - 400'000);
}

BOOST_AUTO_TEST_CASE(every_type_and_shape_returns_as_it_left) {
  for (const DType dtype : {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64}) {
    for (const Shape& each : {Shape{}, Shape{0, 2}, Shape{3, 1, 5}}) {
      const Host host = random_bits(dtype, each, 1);
      BOOST_TEST(same_bits(from_dlpack(to_dlpack(to_array(host))), host));
    }
  }
  // No strides express this view, so it is stored.
  const Array tangled = flatten(transpose(eval(reshape(arange(6), {2, 3}))));
  BOOST_TEST(holds(from_dlpack(to_dlpack(tangled)), i64, {0, 3, 1, 4, 2, 5}));
}

BOOST_AUTO_TEST_CASE(only_negative_strides_are_copied_away) {
  const Array grid = from_dlpack(&managed);
  DLManagedTensor* const turned = to_dlpack(without_negative_strides(flip(transpose(grid), 0)));
  BOOST_TEST((turned->dl_tensor.strides[0] == 3 && turned->dl_tensor.strides[1] == 1));
  BOOST_TEST(holds(from_dlpack(turned), i32, {4, 3}, {3, 7, 11, 2, 6, 10, 1, 5, 9, 0, 4, 8}));
  for (const Array& view : {transpose(grid), flip(flip(grid, 0), 0), flip(grid({0, 1}), 0),
                            broadcast_to(grid, {2, 3, 4})}) {
    const HostView lent = lend(without_negative_strides(view));
    BOOST_TEST(lent.data == numbers.data());
    BOOST_TEST(std::ranges::min(lent.strides) >= 0);
  }
}

BOOST_AUTO_TEST_CASE(a_refused_tensor_stays_the_callers) {
  const auto refused = [&](auto change, std::string_view word) {
    DLManagedTensor changed = managed;
    change(changed.dl_tensor);
    CHECK_REJECTS(from_dlpack(&changed), word);
  };
  refused([](DLTensor& t) { t.dtype = {kDLComplex, 32, 1}; }, "32 bits");
  refused([](DLTensor& t) { t.dtype.lanes = 4; }, "4 lanes");
  refused([](DLTensor& t) { t.device.device_type = kDLCUDA; }, "CPU");
  refused([](DLTensor& t) { t.ndim = 17; }, "17");
  refused([](DLTensor& t) { t.data = nullptr; }, "null");
  refused([](DLTensor& t) { t.byte_offset = 1; }, "aligned");
  strides = {INT64_MAX, 1};
  refused([&](DLTensor& t) { t.strides = strides.data(); }, "2^59");
  BOOST_TEST(deletions == 0);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
