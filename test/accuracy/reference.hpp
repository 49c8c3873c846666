// The C library's f64 functions, as references for the narrower types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ingot::test {

enum class Symmetry : std::uint8_t { none, odd, even };

struct Reference {
  std::string_view name;
  /// `guess` holds the f32 results under test, from which an inverse function takes a Newton step.
  void (*evaluate)(const float* x, const float* guess, double* out, std::size_t count);
  Symmetry symmetry = Symmetry::none;
  /// Whether it has poles at negative whole numbers, so that two equal values say nothing of those
  /// between them.
  bool has_poles = false;
};

/// The reference for the one-argument function of that name.
const Reference& reference_for(std::string_view name);

}  // namespace ingot::test
