// Names from inside a file, as messages show them.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace ingot::io {

/// Between quotes, cut short if it is long, and without control characters.
inline std::string in_quotes(std::string_view name) {
  constexpr std::size_t longest = 200;
  std::string shown(name.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return "'" + shown + (name.size() > longest ? "...'" : "'");
}

/// Puts the member before a cause.
inline std::string about_member(std::string_view name, std::string_view cause) {
  return "member " + in_quotes(name) + ": " + std::string(cause);
}

}  // namespace ingot::io
