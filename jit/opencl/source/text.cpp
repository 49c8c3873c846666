#include "jit/opencl/source/text.hpp"

#include "jit/support/check.hpp"

namespace ingot::opencl {

using ir::Storage;
using ir::Type;

std::string_view c_type(Type type) {
  constexpr std::array names{"void",  "bool",   "uint",   "ulong",
                             "float", "double", "float2", "double2"};
  return names[static_cast<std::size_t>(type)];
}

std::string_view c_type(Storage storage) {
  switch (size_of(storage)) {
    case 1: return "uchar";
    case 2: return "ushort";
    case 4: return "uint";
    case 8: return "ulong";
    default: return "ulong2";
  }
}

std::string from_bits(Type type, std::string_view bits) {
  const std::string integer = fmt::format("({})({})", c_type(natural_storage(type)), bits);
  return is_real(part_type(type)) ? fmt::format("as_{}({})", c_type(type), integer) : integer;
}

std::string to_bits(Type type, std::string_view value) {
  return is_real(part_type(type)) ? fmt::format("as_{}({})", c_type(natural_storage(type)), value)
                                  : std::string(value);
}

std::string loaded(Storage storage, std::string_view element) {
  if (storage == Storage::i8) return fmt::format("(uint)as_char({})", element);
  if (storage == Storage::i16) return fmt::format("(uint)as_short({})", element);
  return from_bits(loaded_type(storage), element);
}

Names operator+(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Names at(const Names& arrays, std::string_view index) {
  Names elements;
  for (const std::string& array : arrays) elements.push_back(fmt::format("{}[{}]", array, index));
  return elements;
}

dim_t bytes_of(const Types& types) {
  dim_t bytes = 0;
  for (const Type type : types) bytes += bit_width(type) / 8;
  return bytes;
}

void Text::append(std::string_view content) {
  text_.append(2 * depth_, ' ').append(content).push_back('\n');
}

void Text::open(std::string_view heading) {
  line("{}{}{{", heading, heading.empty() ? "" : " ");
  ++depth_;
}

void Text::close() {
  --depth_;
  append("}");
}

void Text::block(std::string_view heading, const Writer& inside) {
  open(heading);
  inside();
  close();
}

std::string Text::fresh(std::string_view stem) { return fmt::format("{}{}", stem, names_++); }

Names Text::variables(std::string_view stem, const Types& types, const Names& values) {
  check(types.size() == values.size(), "each OpenCL variable needs one value");
  Names names;
  for (std::size_t i = 0; i < types.size(); ++i) {
    names.push_back(fresh(stem));
    line("{} {} = {};", c_type(types[i]), names.back(), values[i]);
  }
  return names;
}

Names Text::arrays(std::string_view space, std::string_view stem, const Types& types,
                   dim_t length) {
  Names names;
  for (const Type type : types) {
    names.push_back(fresh(stem));
    line("{} {} {}[{}];", space, c_type(type), names.back(), length);
  }
  return names;
}

void Text::assign(const Names& places, const Names& values) {
  check(places.size() == values.size(), "each OpenCL variable needs one value");
  for (std::size_t i = 0; i < places.size(); ++i) line("{} = {};", places[i], values[i]);
}

}  // namespace ingot::opencl
