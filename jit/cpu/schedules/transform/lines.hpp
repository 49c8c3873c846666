// How a transform's complex numbers lie in memory.
#pragma once

#include "jit/cpu/caches.hpp"
#include "jit/cpu/scratch.hpp"
#include "jit/cpu/sweep.hpp"
#include "jit/kernel/fourier/roots.hpp"

namespace ingot::cpu::transforms {

namespace fourier = jit::fourier;

constexpr dim_t unit_of(ir::Type type) { return type == ir::Type::f32 ? 4 : 8; }

/// The lanes that work side by side: a cache line of each plane.
constexpr dim_t lanes_of(ir::Type type) { return cache_line / unit_of(type); }

/// So many reals, and a little more, so that planes of that size do not compete for a cache's sets.
constexpr dim_t padded(dim_t reals, ir::Type type) {
  return (ceil_div(reals, lanes_of(type)) | 1) * lanes_of(type);
}

/// In planes, real and imaginary parts lie apart, so a butterfly moves nothing between lanes.
enum class Form : std::uint8_t { planes, pairs, swapped_pairs, reals };

/// Some lines of numbers. Pairs and reals have only the first address.
struct Lines {
  Place re = 0;
  Place im = 0;
  /// In reals: from one position to the next, and from one line to the next.
  dim_t step = 0;
  dim_t pitch = 0;

  Lines swapped() const { return {im, re, step, pitch}; }
  Lines moved(dim_t bytes) const { return {re + bytes, im + bytes, step, pitch}; }
  /// Every so many positions.
  Lines spaced(dim_t positions) const { return {re, im, step * positions, pitch}; }
};

inline std::byte* bytes_at(Place place) { return std::bit_cast<std::byte*>(place); }

inline void put(Place place, double value, ir::Type type) {
  if (type == ir::Type::f32) {
    *std::bit_cast<float*>(place) = static_cast<float>(value);
  } else {
    *std::bit_cast<double*>(place) = value;
  }
}

/// Constants in a transform's type. They are uninitialised, and aligned to a cache line.
class Table {
 public:
  Table() = default;
  Table(ir::Type type, dim_t reals);

  Place place() const { return place_of(lines_.get()); }

  /// The imaginary part goes so much further.
  void set(dim_t index, dim_t apart, fourier::Root root) {
    put(place() + index * unit_of(type_), root.re, type_);
    put(place() + (index + apart) * unit_of(type_), root.im, type_);
  }

 private:
  ir::Type type_{};
  std::unique_ptr<Scratch::Line[]> lines_;
};

}  // namespace ingot::cpu::transforms
