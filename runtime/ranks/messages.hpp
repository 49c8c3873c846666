// Plain values as the messages that ranks bring to a meeting. All ranks have one byte order.
#pragma once

#include <cstring>
#include <string>

namespace ingot::ranks {

template <class T>
std::string message_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T value_in(std::string_view message, std::size_t offset = 0) {
  T value{};
  std::memcpy(&value, message.data() + offset, sizeof value);
  return value;
}

}  // namespace ingot::ranks
