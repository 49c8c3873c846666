// Reads the short texts under /proc and /sys.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string>
#include <string_view>

#include "jit/support/integers.hpp"

namespace ingot {

/// The first page of a file, or nothing. Every program comes here, and a first stream is slow to
/// set up.
inline std::string text_of(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::array<char, 4096> text;
  const dim_t count = read(file, text.data(), text.size());
  close(file);
  return {text.data(), as_size(std::max<dim_t>(count, 0))};
}

/// 0 if there is none.
inline dim_t leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  dim_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

/// The rest of the first line that holds `label`, or nothing.
inline std::string_view after(std::string_view label, std::string_view text) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + label.size());
  return text.substr(0, text.find('\n'));
}

}  // namespace ingot
