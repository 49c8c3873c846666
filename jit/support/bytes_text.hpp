// Sizes as error messages give them.
#pragma once

#include <fmt/core.h>

#include <array>
#include <string>

#include "ingot/dtype.hpp"

namespace ingot {

/// Such as "100 bytes" or "3.64 TiB". Integer arithmetic, so that no floating-point trap fires.
inline std::string bytes_text(dim_t bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= dim_t{1024} * 1024; bytes /= 1024) ++unit;
  const dim_t hundredths = (bytes * 100 + 512) / 1024;
  if (hundredths % 100 == 0) return fmt::format("{} {}", hundredths / 100, units[unit]);
  return fmt::format("{}.{:02} {}", hundredths / 100, hundredths % 100, units[unit]);
}

}  // namespace ingot
