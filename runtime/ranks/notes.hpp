// Plain values as the notes that ranks bring to a meeting. All ranks have one byte order.
#pragma once

#include <cstring>
#include <string>

namespace ingot::ranks {

template <class T>
std::string note_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T value_in(std::string_view note, std::size_t offset = 0) {
  T value{};
  std::memcpy(&value, note.data() + offset, sizeof value);
  return value;
}

}  // namespace ingot::ranks
