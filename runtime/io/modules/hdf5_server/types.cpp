#include "runtime/io/modules/hdf5_server/types.hpp"

#include <array>
#include <bit>
#include <memory>

#include "jit/support/integers.hpp"

namespace ingot::io::hdf5 {
namespace {

static_assert(std::endian::native == std::endian::little);

[[noreturn]] void refuse(const std::string& contents) {
  throw FileProblem("it holds " + contents + "; expected booleans or numbers");
}

struct FloatFields {
  std::size_t sign = 0, exponent = 0, exponent_bits = 0, mantissa = 0, mantissa_bits = 0;

  explicit FloatFields(hid_t type) {
    checked(H5Tget_fields(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits));
  }
};

Handle float_type(DType dtype) {
  const std::size_t bits = 8 * as_size(size_of(dtype));
  const std::size_t mantissa = as_size(detail::info_of(dtype).digits - 1);
  Handle type = H5Tcopy(H5T_IEEE_F64LE);
  checked(H5Tset_fields(type, bits - 1, mantissa, bits - 1 - mantissa, 0, mantissa));
  checked(H5Tset_size(type, bits / 8));
  checked(H5Tset_ebias(type, as_size(detail::info_of(dtype).max_exponent - 1)));
  return type;
}

Handle integer_type(DType dtype) {
  Handle type = H5Tcopy(is_signed_integer(dtype) ? H5T_STD_I64LE : H5T_STD_U64LE);
  checked(H5Tset_size(type, as_size(size_of(dtype))));
  return type;
}

Handle boolean_type() {
  Handle type = H5Tenum_create(H5T_STD_I8LE);
  for (const std::int8_t value : std::array<std::int8_t, 2>{0, 1})
    checked(H5Tenum_insert(type, value == 0 ? "FALSE" : "TRUE", &value));
  return type;
}

Handle pair_of(hid_t part) {
  const std::size_t size = H5Tget_size(part);
  Handle type = H5Tcreate(H5T_COMPOUND, 2 * size);
  checked(H5Tinsert(type, "r", 0, part));
  checked(H5Tinsert(type, "i", size, part));
  return type;
}

DType integer_for(hid_t type, bool is_signed) {
  for (const DType dtype :
       is_signed ? std::array{i8, i16, i32, i64} : std::array{u8, u16, u32, u64}) {
    if (H5Tget_size(type) <= as_size(size_of(dtype))) return dtype;
  }
  refuse("integers of " + std::to_string(H5Tget_size(type)) + " bytes");
}

DType float_for(hid_t type) {
  const FloatFields own(type);
  for (const DType dtype : {f16, bf16, f32, f64}) {
    const FloatFields other(float_type(dtype));
    if (H5Tget_size(type) <= as_size(size_of(dtype)) && own.exponent_bits <= other.exponent_bits &&
        own.mantissa_bits <= other.mantissa_bits)
      return dtype;
  }
  refuse("long doubles, or other floats of " + std::to_string(H5Tget_size(type)) + " bytes");
}

DType complex_for(hid_t type) {
  DType dtype = c64;
  for (const char* name : {"r", "i"}) {
    const int member = H5Tget_nmembers(type) == 2 ? H5Tget_member_index(type, name) : -1;
    if (member < 0 || H5Tget_member_class(type, static_cast<unsigned>(member)) != H5T_FLOAT)
      refuse("records (a compound type)");
    const Handle part = H5Tget_member_type(type, static_cast<unsigned>(member));
    if (float_for(part) == f64) dtype = c128;
  }
  return dtype;
}

DType dtype_for(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_INTEGER: return integer_for(type, H5Tget_sign(type) == H5T_SGN_2);
    case H5T_BITFIELD: return integer_for(type, false);
    case H5T_FLOAT: return float_for(type);
    case H5T_COMPOUND: return complex_for(type);
    case H5T_STRING: refuse("strings");
    case H5T_VLEN: refuse("sequences of varying length");
    case H5T_ARRAY: refuse("elements that are arrays");
    case H5T_REFERENCE: refuse("references");
    case H5T_OPAQUE: refuse("raw bytes (an opaque type)");
    default: refuse("an unknown type");
  }
}

// Whether the bytes of the two mean the same. Bit fields are read as unsigned integers.
bool is_stored_as(hid_t type, hid_t other) {
  if (H5Tget_class(type) != H5T_BITFIELD) return checked(H5Tequal(type, other)) > 0;
  return H5Tget_size(type) == H5Tget_size(other) && H5Tget_order(type) == H5Tget_order(other) &&
         H5Tget_precision(type) == H5Tget_precision(other);
}

}  // namespace

Handle library_type(DType dtype, bool swapped) {
  if (dtype == boolean) return boolean_type();
  Handle real = is_integer(dtype) ? integer_type(dtype) : float_type(real_type(dtype));
  if (swapped) checked(H5Tset_order(real, H5T_ORDER_BE));
  return is_complex(dtype) ? pair_of(real) : std::move(real);
}

Reading reading_of(hid_t type) {
  if (checked(H5Tequal(type, boolean_type())) > 0) return {boolean, true, false, H5Tcopy(type)};
  // Any other enumeration gives its integers.
  const Handle base = H5Tget_class(type) == H5T_ENUM ? H5Tget_super(type) : H5Tcopy(type);
  const DType dtype = dtype_for(base);
  for (const bool swapped : {false, true}) {
    if (H5Tget_size(type) == as_size(size_of(dtype)) &&
        is_stored_as(base, library_type(dtype, swapped)))
      return {dtype, true, swapped, H5Tcopy(type)};
  }
  return {dtype, false, false, library_type(dtype)};
}

}  // namespace ingot::io::hdf5
