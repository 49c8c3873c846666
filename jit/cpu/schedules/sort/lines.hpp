// The lines of a sort: their feeds, which are computed into scratch, and their place in the output.
#pragma once

#include "jit/cpu/stager.hpp"

namespace ingot::cpu::sorting {

/// A field of 16 bytes is staged and written as two fields, its parts.
inline dim_t words_per_field(const jit::Kernel& kernel) {
  return kernel.outputs[0] == ir::Storage::f64x2 ? 2 : 1;
}

/// The first few feeds of a kernel, at any run of its positions in row-major order.
class Feeds {
 public:
  /// A run has up to `capacity` positions.
  Feeds(const jit::Kernel& kernel, const jit::Geometry& geometry, std::size_t count,
        dim_t capacity);

  const Routine& routine() const { return stager_.routine(); }
  dim_t scratch_bytes() const { return stager_.scratch_bytes(); }

  /// The first feed lies at the start of `scratch`.
  void stage(const RunArguments& run, const Cursor& origin, dim_t first, dim_t count,
             void* scratch) const {
    stager_.stage(run, origin, 1, first, count, static_cast<std::byte*>(scratch));
  }
  template <class T>
  T* feed(std::byte* scratch, std::size_t i) const {
    return reinterpret_cast<T*>(stager_.feed(scratch, i));
  }

 private:
  Stager stager_;
};

/// Where the wanted part of each line goes.
class Output {
 public:
  Output(const jit::Kernel& kernel, const jit::Geometry& geometry);

  /// Whether a line is all wanted, and is adjacent elements of so many bytes.
  bool is_array_of(dim_t bytes) const { return unit_ == bytes && stride_ == 1 && is_whole_; }
  /// The place of the line's result 0.
  std::byte* line(const Cursor& origin, dim_t number) const;

  /// Writes one field of some lines. `value(i, r)` gives the bits of result `r` of the `i`th.
  template <class Value>
  void write(const Cursor& origin, dim_t first_line, dim_t lines, dim_t field,
             const Value& value) const {
    const auto as = [&]<class Stored>(Stored) {
      const dim_t begin = begin_, end = end_, stride = stride_;
      for (dim_t i = 0; i < lines;) {
        Stored* to = reinterpret_cast<Stored*>(line(origin, first_line + i)) + field;
        const auto [extent, pitch] = axes_.back();
        for (const dim_t last = std::min(lines, i + extent - (first_line + i) % extent); i < last;
             ++i, to += pitch) {
          for (dim_t r = begin; r < end; ++r) to[r * stride] = static_cast<Stored>(value(i, r));
        }
      }
    };
    if (unit_ == 1) as(std::int8_t{});
    if (unit_ == 2) as(std::int16_t{});
    if (unit_ == 4) as(std::int32_t{});
    if (unit_ == 8) as(std::int64_t{});
  }

  /// Whether the lines also follow each other, so that all of the output is one such array.
  bool is_one_array_of(dim_t bytes) const {
    return is_array_of(bytes) && axes_.size() == 1 &&
           (axes_[0].first == 1 || axes_[0].second == end_);
  }

 private:
  std::size_t operand_;
  dim_t unit_;
  dim_t begin_;
  dim_t end_;
  dim_t stride_;
  bool is_whole_;
  // The extents and strides of the kept axes.
  SmallVector<std::pair<dim_t, dim_t>, 2> axes_;
};

}  // namespace ingot::cpu::sorting
