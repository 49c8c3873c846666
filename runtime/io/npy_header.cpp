#include "runtime/io/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <optional>
#include <string_view>

#include "ingot/error.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/bytes.hpp"
#include "runtime/graph/strided.hpp"

namespace ingot::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char opposite_order = native_order == '<' ? '>' : '<';
constexpr std::array file_types{boolean, i8,  i16, i32, i64, u8,  u16,
                                u32,     u64, f16, f32, f64, c64, c128};

// The type as NumPy's array interface spells it, without the byte order: "f4".
std::string type_code(DType dtype) {
  char kind = 0;
  switch (detail::kind_of(dtype)) {
    case detail::TypeKind::boolean: kind = 'b'; break;
    case detail::TypeKind::unsigned_integer: kind = 'u'; break;
    case detail::TypeKind::signed_integer: kind = 'i'; break;
    case detail::TypeKind::floating: kind = 'f'; break;
    case detail::TypeKind::complex: kind = 'c'; break;
  }
  return fmt::format("{}{}", kind, size_of(dtype));
}

// A piece of a file that is safe to put in a message.
std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 24;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return shown;
}

[[noreturn]] void refuse_type(std::string_view contents) {
  throw FileProblem(
      fmt::format("it holds {}; expected booleans, integers, floats of 16, 32 or 64 bits, or "
                  "complex numbers of 64 or 128",
                  contents));
}

std::string_view unsupported_kind(std::string_view code) {
  if (code == "f12" || code == "f16") return "long doubles";
  if (code == "c24" || code == "c32") return "complex long doubles";
  switch (code.empty() ? '\0' : code.front()) {
    case 'O': return "pickled Python objects";
    case 'S':
    case 'U':
    case 'a': return "strings";
    case 'V': return "raw bytes";
    default: return "an unknown type";
  }
}

// Dates and durations, as in "M8[ns]", are counts of their unit.
std::string_view plain_code(std::string_view code) {
  const std::string_view stem = code.ends_with(']') ? code.substr(0, code.find('[')) : code;
  if (stem == "M8" || stem == "m8") return "i8";
  return code == "?" ? "b1" : code;
}

void set_type(NpyHeader& header, std::string_view descr) {
  const bool has_order = descr.find_first_of("<>|=") == 0;
  const std::string_view code = descr.substr(has_order ? 1 : 0);
  const auto* found = std::ranges::find(file_types, plain_code(code), type_code);
  if (found == file_types.end()) {
    refuse_type(fmt::format("{} ('{}')", unsupported_kind(code), excerpt(descr)));
  }
  header.dtype = *found;
  header.swapped = descr.front() == opposite_order && size_of(*found) > 1;
}

// Reads the few Python literals that a header can hold.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  NpyHeader dictionary() {
    NpyHeader header;
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        if (accept("[")) refuse_type("records (a structured type)");
        descr = string();
      } else if (key == "fortran_order") {
        fortran_order = truth();
      } else if (key == "shape") {
        shape = extents();
      } else {
        throw FileProblem(fmt::format("its header has the unknown key '{}'", excerpt(key)));
      }
    });
    skip_spaces();
    if (!rest_.empty()) malformed("the end");
    set_type(header, required(descr, "descr"));
    header.fortran_order = required(fortran_order, "fortran_order");
    header.shape = required(shape, "shape");
    return header;
  }

 private:
  template <class T>
  static T required(const std::optional<T>& value, std::string_view key) {
    if (!value) throw FileProblem(fmt::format("its header lacks the key '{}'", key));
    return *value;
  }

  [[noreturn]] void malformed(std::string_view expected) const {
    throw FileProblem(
        fmt::format("its header is damaged: expected {} at \"{}\"", expected, excerpt(rest_)));
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) malformed(fmt::format("'{}'", token));
  }

  // Items between commas, with an optional comma after the last.
  template <class ReadItem>
  void items_until(std::string_view closing, ReadItem read_item) {
    while (!accept(closing)) {
      read_item();
      if (!accept(",")) return expect(closing);
    }
  }

  std::string_view string() {
    skip_spaces();
    const bool quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t closing = quoted ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (closing == std::string_view::npos) malformed("a string");
    const std::string_view contents = rest_.substr(1, closing - 1);
    rest_.remove_prefix(closing + 1);
    return contents;
  }

  bool truth() {
    if (accept("True")) return true;
    if (!accept("False")) malformed("True or False");
    return false;
  }

  dim_t extent() {
    skip_spaces();
    dim_t value = 0;
    const auto [stop, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc{} || value < 0) malformed("an extent from 0 to 2^63 - 1");
    rest_ = {stop, rest_.end()};
    accept("L");  // Python 2's long integers
    return value;
  }

  Shape extents() {
    Shape shape;
    expect("(");
    items_until(")", [&] {
      if (shape.size() == max_rank) {
        throw FileProblem(fmt::format("it has more than the {} axes an array can have", max_rank));
      }
      shape.push_back(extent());
    });
    try {
      graph::checked_volume("its shape is too large", shape);
    } catch (const UsageError& error) {
      throw FileProblem(error.what());
    }
    return shape;
  }

  std::string_view rest_;
};

std::string read_up_to(const ReadNext& read, dim_t count) {
  std::string bytes(as_size(count), '\0');
  bytes.resize(as_size(read(std::as_writable_bytes(std::span(bytes)))));
  return bytes;
}

[[noreturn]] void refuse_short_header() { throw FileProblem("it is cut short inside its header"); }

std::string read_exactly(const ReadNext& read, dim_t count) {
  std::string bytes = read_up_to(read, count);
  if (std::ssize(bytes) < count) refuse_short_header();
  return bytes;
}

dim_t read_little_endian(const ReadNext& read, dim_t bytes) {
  const std::string digits = read_exactly(read, bytes);
  dim_t value = 0;
  for (dim_t i = bytes - 1; i >= 0; --i) {
    value = value * 256 + static_cast<unsigned char>(digits[as_size(i)]);
  }
  return value;
}

void read_magic(const ReadNext& read) {
  const std::string start = read_up_to(read, std::ssize(magic));
  if (start == magic) return;
  if (start.empty()) throw FileProblem("it is empty");
  if (magic.starts_with(start)) refuse_short_header();
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) {
    throw FileProblem("it is a zip archive, such as an .npz, which open_npz reads");
  }
  throw FileProblem("it is not a .npy file: it does not start with \\x93NUMPY");
}

}  // namespace

NpyHeader read_npy_header(const ReadNext& read) {
  read_magic(read);
  const dim_t major = read_little_endian(read, 1);
  const dim_t minor = read_little_endian(read, 1);
  if (major < 1 || major > 3 || minor != 0) {
    throw FileProblem(
        fmt::format("its format version is {}.{}; expected 1.0, 2.0 or 3.0", major, minor));
  }
  const dim_t length = read_little_endian(read, major == 1 ? 2 : 4);
  if (length > max_header_bytes) {
    throw FileProblem(
        fmt::format("its header has {} bytes, and the limit is {}", length, max_header_bytes));
  }
  return Parser(read_exactly(read, length)).dictionary();
}

NpyHeader read_npy_header(InputFile& file) {
  return read_npy_header([&](std::span<std::byte> into) { return file.read(into); });
}

dim_t data_bytes(const NpyHeader& header) {
  try {
    return graph::checked_bytes("its shape is too large", header.shape, header.dtype);
  } catch (const UsageError& error) {
    throw FileProblem(error.what());
  }
}

void refuse_short_data(dim_t needed, dim_t present) {
  throw FileProblem(fmt::format(
      "it is cut short: its header promises {} bytes of data, and {} follow", needed, present));
}

std::string npy_header_bytes(DType dtype, const Shape& shape) {
  constexpr dim_t alignment = 64;
  constexpr dim_t prefix_bytes = std::ssize(magic) + 4;
  const std::string dictionary =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(dtype) == 1 ? '|' : native_order, type_code(dtype),
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const dim_t length =
      round_up(prefix_bytes + std::ssize(dictionary) + 1, alignment) - prefix_bytes;
  const std::string version_and_length{1, 0, static_cast<char>(length % 256),
                                       static_cast<char>(length / 256)};
  return fmt::format("{}{}{:<{}}\n", magic, version_and_length, dictionary, length - 1);
}

}  // namespace ingot::io
