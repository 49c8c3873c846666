#include "runtime/io/modules/zarr/types.hpp"

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

namespace ingot::zarr {
namespace {

using detail::TypeKind;

struct KindNames {
  char letter;
  std::string_view word;
};

KindNames names_of(TypeKind kind) {
  switch (kind) {
    case TypeKind::boolean: return {'b', "bool"};
    case TypeKind::unsigned_integer: return {'u', "uint"};
    case TypeKind::signed_integer: return {'i', "int"};
    case TypeKind::floating: return {'f', "float"};
    case TypeKind::complex: break;
  }
  return {'c', "complex"};
}

std::string text_in(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

bool is_time(const Json& type, int version) {
  if (version == 3) {
    const Json& name = field(type, "name");
    return name == "numpy.datetime64" || name == "numpy.timedelta64";
  }
  const std::string text = text_in(type);
  return text.size() >= 3 && (text[0] == '<' || text[0] == '>') &&
         (text[1] == 'M' || text[1] == 'm') && text[2] == '8' &&
         (text.size() == 3 || text[3] == '[');
}

DType type_of(const Json& type, int version) {
  const std::string name = text_in(version == 3 && type.is_object() ? field(type, "name") : type);
  for (const detail::TypeInfo& info : detail::type_table) {
    if (version == 3 && name == type_name(info.type)) return info.type;
    const std::string code = fmt::format("{}{}", names_of(info.kind).letter, info.bytes);
    if (version == 2 && info.type != bf16 &&
        (name == '<' + code || name == '>' + code || (info.bytes == 1 && name == '|' + code)))
      return info.type;
  }
  refuse("its elements have the type {}, which Ingot lacks", shown(type));
}

// Some writers put a number in quotes.
Json unquoted(const Json& value) {
  if (!value.is_string()) return value;
  const std::string text = text_in(value);
  const bool is_number = text.find_first_not_of("0123456789+-.eE") == std::string::npos;
  return is_number ? Json::parse(text, nullptr, false) : Json();
}

std::optional<Number> integer_of(const Json& spelt, DType dtype) {
  const Json value = unquoted(spelt);
  __int128_t number = 0;
  if (value.is_boolean()) {
    number = value.get<bool>() ? 1 : 0;
  } else if (value.is_number_unsigned()) {
    number = value.get<std::uint64_t>();
  } else if (value.is_number_integer()) {
    number = value.get<std::int64_t>();
  } else if (const double real = value.is_number_float() ? value.get<double>() : 0.5;
             real == std::trunc(real) && std::abs(real) <= 0x1p64) {
    number = static_cast<__int128_t>(real);
  } else {
    return std::nullopt;
  }
  const __int128_t bound = __int128_t{1} << detail::info_of(dtype).digits;
  if (number >= bound || number < (is_signed_integer(dtype) ? -bound : 0)) return std::nullopt;
  return Number{static_cast<std::uint64_t>(number)};
}

std::optional<Number> real_of(const Json& spelt, DType dtype) {
  const auto number = [](double real) { return Number{std::bit_cast<std::uint64_t>(real), true}; };
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::string text = text_in(spelt);
  if (text == "NaN" || text == "nan") return number(std::numeric_limits<double>::quiet_NaN());
  if (text == "Infinity" || text == "+Infinity" || text == "inf") return number(infinity);
  if (text == "-Infinity" || text == "-inf") return number(-infinity);
  if (text.starts_with("0x") && std::ssize(text) == 2 + 2 * size_of(dtype)) {
    Number bits;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data() + 2, end, bits.bits, 16).ptr == end) return bits;
  }
  const Json value = unquoted(spelt);
  if (value.is_boolean()) return number(value.get<bool>() ? 1 : 0);
  return value.is_number() ? std::optional(number(value.get<double>())) : std::nullopt;
}

std::array<Number, 2> fill_of(const Json& value, DType dtype) {
  if (value.is_null()) return {};
  const DType real = real_type(dtype);
  const bool is_pair = is_complex(dtype) && value.is_array() && value.size() == 2;
  const auto first =
      is_floating(real) ? real_of(is_pair ? value[0] : value, real) : integer_of(value, dtype);
  const auto second = is_pair ? real_of(value[1], real) : Number{};
  if (!first || !second) refuse("its fill value {} is no {}", shown(value), type_name(dtype));
  return {*first, *second};
}

}  // namespace

std::string type_name(DType dtype) {
  if (dtype == bf16) return "bfloat16";
  const std::string_view word = names_of(detail::kind_of(dtype)).word;
  return dtype == boolean ? std::string(word) : fmt::format("{}{}", word, 8 * size_of(dtype));
}

void read_type(const Json& document, int version, Metadata& metadata) {
  const Json& type = required(document, version == 3 ? "data_type" : "dtype");
  const Json& fill = field(document, "fill_value");
  const bool counts_time = is_time(type, version);
  metadata.dtype = counts_time ? i64 : type_of(type, version);
  metadata.is_swapped = version == 2 && text_in(type).starts_with('>');
  if (counts_time && (fill == "NaT" || fill.is_null())) {
    metadata.fill[0].bits = std::uint64_t{1} << 63;
  } else {
    metadata.fill = fill_of(fill, metadata.dtype);
  }
}

}  // namespace ingot::zarr
