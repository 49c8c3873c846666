// The versioned tensor of DLPack 1, which Debian 12's header lacks.
#include "ingot/dlpack.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

struct VersionedProducer {
  std::array<std::int32_t, 6> numbers{0, 1, 2, 3, 4, 5};
  std::array<dim_t, 2> shape{3, 2};
  std::array<dim_t, 2> strides{1, 3};
  int deletions = 0;
  DLManagedTensorVersioned managed{
      {1, 0},
      this,
      [](DLManagedTensorVersioned* self) {
        ++static_cast<VersionedProducer*>(self->manager_ctx)->deletions;
      },
      DLPACK_FLAG_BITMASK_READ_ONLY,
      {numbers.data(), {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape.data(), strides.data(), 0}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(dlpack_versioned, VersionedProducer)

BOOST_AUTO_TEST_CASE(a_read_only_tensor_is_never_written_and_is_deleted_once) {
  managed.version.minor = 99;
  Array a = from_dlpack_versioned(&managed);
  numbers[5] = 9;
  BOOST_TEST(deletions == 0);
  a += 1;
  BOOST_TEST(holds(eval(a), i32, {3, 2}, {1, 4, 2, 5, 3, 10}));
  BOOST_TEST((numbers == std::array{0, 1, 2, 3, 4, 9}));
  a = Array();
  BOOST_TEST(deletions == 1);
}

BOOST_AUTO_TEST_CASE(an_export_has_the_version_and_is_read_only) {
  DLManagedTensorVersioned* const exported = to_dlpack_versioned(from_dlpack_versioned(&managed));
  BOOST_TEST(exported->version.major == 1U);
  BOOST_TEST(exported->version.minor == unsigned{DLPACK_MINOR_VERSION});
  BOOST_TEST(exported->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  const DLTensor& tensor = exported->dl_tensor;
  BOOST_TEST(tensor.data == numbers.data());
  BOOST_TEST((tensor.ndim == 2 && tensor.shape[0] == 3 && tensor.strides[1] == 3));
  BOOST_TEST(deletions == 0);
  exported->deleter(exported);
  BOOST_TEST(deletions == 1);
}

BOOST_AUTO_TEST_CASE(booleans_have_the_headers_code) {
  DLManagedTensorVersioned* const exported = to_dlpack_versioned(arange(2) > 0);
  BOOST_TEST((exported->dl_tensor.dtype.code == kDLBool));
  BOOST_TEST(holds(from_dlpack_versioned(exported), boolean, {0, 1}));
}

BOOST_AUTO_TEST_CASE(another_major_version_stays_the_callers) {
  managed.version.major = 2;
  CHECK_REJECTS(from_dlpack_versioned(&managed), "major version 1", "got 2");
  CHECK_REJECTS(from_dlpack_versioned(nullptr), "null");
  BOOST_TEST(deletions == 0);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
