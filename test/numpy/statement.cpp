#include "test/numpy/statement.hpp"

#include <charconv>
#include <complex>
#include <cstring>
#include <sstream>
#include <stdexcept>

namespace ingot::test {
namespace {

template <class T>
T parsed(std::string_view text, auto... base) {
  T value{};
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value, base...);
  if (error != std::errc{} || rest != text.end())
    throw std::logic_error("not a number: " + std::string(text));
  return value;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<std::string> items(const std::string& list) {
  return split(list.substr(1, list.size() - 2), ',');
}

Index index_from(const std::string& text) {
  if (text == "None") return newaxis;
  if (text == "...") return ellipsis;
  std::vector<std::string> parts = split(text, ':');
  if (parts.size() == 1 && !text.ends_with(':')) return parsed<dim_t>(text);
  parts.resize(3);
  const auto bound = [](const std::string& x) {
    return x.empty() ? Position() : Position(parsed<dim_t>(x));
  };
  return {bound(parts[0]), bound(parts[1]), parts[2].empty() ? 1 : parsed<dim_t>(parts[2])};
}

// Calls `action` with a value of the C++ type that matches `dtype`, and a byte for a boolean.
auto with_type(DType dtype, const auto& action) {
  switch (dtype) {
    case i8: return action(std::int8_t{});
    case i16: return action(std::int16_t{});
    case i32: return action(std::int32_t{});
    case i64: return action(std::int64_t{});
    case u16: return action(std::uint16_t{});
    case u32: return action(std::uint32_t{});
    case u64: return action(std::uint64_t{});
    case f16: return action(float16{});
    case f32: return action(float{});
    case f64: return action(double{});
    case c64: return action(std::complex<float>{});
    case c128: return action(std::complex<double>{});
    default: return action(std::uint8_t{});
  }
}

}  // namespace

Statement::Statement(const std::string& line, const std::vector<Array>& variables)
    : words_(split(line, ' ')), variables_(&variables) {
  name_ = words_.at(0);
  words_.erase(words_.begin());
}

const Array& Statement::array(std::size_t i) const {
  return variables_->at(parsed<std::size_t>(word(i).substr(1)));
}

Scalar Statement::number(std::size_t i) const {
  const std::string& text = word(i);
  if (text == "True" || text == "False") return flag(i);
  if (text.find_first_not_of("-0123456789") == std::string::npos) {
    return text.starts_with('-') ? Scalar(integer(i)) : Scalar(parsed<std::uint64_t>(text));
  }
  if (text.ends_with('f') && !text.ends_with("inf"))
    return parsed<float>(text.substr(0, text.size() - 1));
  return parsed<double>(text);
}

Operand Statement::operand(std::size_t i) const {
  return is_array(i) ? Operand(array(i)) : Operand(number(i));
}

dim_t Statement::integer(std::size_t i) const { return parsed<dim_t>(word(i)); }

DType Statement::dtype(std::size_t i) const {
  for (const DType type :
       {boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64, c64, c128}) {
    if (name_of(type) == word(i)) return type;
  }
  throw std::logic_error("not a type: " + word(i));
}

Shape Statement::shape(std::size_t i) const {
  Shape extents;
  for (const std::string& item : items(word(i))) extents.push_back(parsed<dim_t>(item));
  return extents;
}

std::vector<Array> Statement::arrays(std::size_t i) const {
  std::vector<Array> list;
  for (const std::string& item : items(word(i)))
    list.push_back(variables_->at(parsed<std::size_t>(item.substr(1))));
  return list;
}

Axes Statement::axes(std::size_t i) const {
  if (!has(i)) return {};
  if (!word(i).starts_with('[')) return integer(i);
  const Shape list = shape(i);
  return std::vector<dim_t>(list.begin(), list.end());
}

std::vector<Index> Statement::indices(std::size_t i) const {
  std::vector<Index> list;
  for (const std::string& item : items(word(i))) list.push_back(index_from(item));
  return list;
}

std::vector<Subscript> Statement::subscripts(std::size_t i) const {
  std::vector<Subscript> list;
  for (const std::string& item : items(word(i))) {
    list.push_back(item.starts_with('v')
                       ? Subscript(variables_->at(parsed<std::size_t>(item.substr(1))))
                       : Subscript(index_from(item)));
  }
  return list;
}

std::optional<Array> Statement::optional_array(std::size_t i) const {
  return has(i) ? std::optional(array(i)) : std::nullopt;
}

std::optional<dim_t> Statement::optional_integer(std::size_t i) const {
  return has(i) ? std::optional(integer(i)) : std::nullopt;
}

std::optional<double> Statement::optional_double(std::size_t i) const {
  return has(i) ? std::optional(parsed<double>(word(i))) : std::nullopt;
}

std::optional<DType> Statement::optional_dtype(std::size_t i) const {
  return has(i) ? std::optional(dtype(i)) : std::nullopt;
}

Array from_hex(DType dtype, const Shape& shape, const std::string& hex) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2)
    bytes.push_back(parsed<std::uint8_t>(std::string_view(hex).substr(i, 2), 16));
  if (dtype == boolean) return array(std::vector<bool>(bytes.begin(), bytes.end()), shape);
  return with_type(dtype, [&]<class T>(T) {
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return array(values, shape);
  });
}

std::string to_hex(const Array& a) {
  return with_type(a.dtype(), [&]<class T>(T) {
    constexpr std::string_view digits = "0123456789abcdef";
    const std::vector<T> values = a.to_vector<T>();
    std::string hex;
    for (const std::byte byte : std::as_bytes(std::span(values))) {
      hex += digits[std::to_integer<std::size_t>(byte) / 16];
      hex += digits[std::to_integer<std::size_t>(byte) % 16];
    }
    return hex;
  });
}

}  // namespace ingot::test
