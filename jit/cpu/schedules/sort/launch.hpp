// What the ways of sorting share. Elements are sorted as their keys and then decoded. Any other
// fields follow the stable order of the keys.
#pragma once

#include <algorithm>
#include <limits>

#include "jit/cpu/schedules/sort/lines.hpp"
#include "jit/cpu/sorting/routines.hpp"
#include "jit/cpu/threads.hpp"
#include "jit/kernel/sort_keys.hpp"

namespace ingot::cpu::sorting {

using Fields = jit::Ordering::Fields;

/// The feeds of so many positions stay in the first-level cache.
inline constexpr dim_t chunk_length = 2048;
/// As in `workers_for`, for one element.
inline constexpr double work_of_sorting = 100;

/// Lines that are staged whole, several at a time.
std::unique_ptr<jit::Launch> sort_short_lines(const jit::Kernel& kernel,
                                              const jit::Geometry& geometry);
/// Lines that are staged in chunks, and that threads may share.
std::unique_ptr<jit::Launch> sort_long_lines(const jit::Kernel& kernel,
                                             const jit::Geometry& geometry);
/// The first few of each line, which is read once and not stored.
std::unique_ptr<jit::Launch> select_from_lines(const jit::Kernel& kernel,
                                               const jit::Geometry& geometry);

/// A `Launch` for the type of the kernel's keys.
template <template <class> class Launch>
std::unique_ptr<jit::Launch> make_launch(const jit::Kernel& kernel, const jit::Geometry& geometry) {
  if (kernel.body.code[kernel.body.results[0]].type == ir::Type::i64)
    return std::make_unique<Launch<std::int64_t>>(kernel, geometry);
  return std::make_unique<Launch<std::int32_t>>(kernel, geometry);
}

class SortLaunch : public jit::Launch {
 protected:
  SortLaunch(const jit::Kernel& kernel, const jit::Geometry& geometry)
      : kernel_(kernel),
        fields_(kernel.ordering.fields),
        format_(jit::key_format(kernel.ordering.dtype, kernel.ordering.descending)),
        lines_(volume(geometry.kept)),
        length_(geometry.inner[0].extent),
        output_(kernel, geometry) {}

  /// The key, and the fields that must be computed.
  std::size_t feed_count() const {
    if (fields_ == Fields::position) return 1;
    return 1 +
           (kernel_.body.results.size() - 1) * static_cast<std::size_t>(words_per_field(kernel_));
  }
  /// For so much work on each element besides its body's.
  int workers_at(double work) const {
    return workers_for(static_cast<double>(lines_ * length_) * (work + work_per_element(kernel_)));
  }
  /// Calls `use(field, its values)` for each staged field.
  void each_field(const Feeds& feeds, std::byte* staged, const auto& use) const {
    for (std::size_t feed = 1; feed < feed_count(); ++feed) {
      const auto field = static_cast<dim_t>(feed) - 1;
      size_of(kernel_.outputs[0]) >= 8 ? use(field, feeds.feed<const std::int64_t>(staged, feed))
                                       : use(field, feeds.feed<const std::int32_t>(staged, feed));
    }
  }

  const jit::Kernel& kernel_;
  Fields fields_;
  jit::KeyFormat format_;
  dim_t lines_;
  dim_t length_;
  Output output_;
};

/// Gives the zeros and NaNs of a decoded line their own bits back.
template <class Key>
class Restorer {
 public:
  /// The line still holds its sorted keys.
  explicit Restorer(std::span<Key> line)
      : zeros_(std::ranges::equal_range(line, 0)), nans_(std::ranges::equal_range(line, nan_key)) {}

  /// Passes over elements that need no restoring, or get it elsewhere.
  void skip(const Ambiguous& passed) {
    zeros_ = zeros_.subspan(std::min(as_size(passed.zeros), zeros_.size()));
    nans_ = nans_.subspan(std::min(as_size(passed.nans), nans_.size()));
  }

  /// Takes the line's elements in their first order, which equal ones keep.
  void take(const Key* keys, const Key* elements, dim_t count) {
    for (dim_t i = 0; i < count; ++i) {
      if (keys[i] != 0 && keys[i] != nan_key) continue;
      // Borrowed memory may have changed since it was sorted.
      std::span<Key>& places = keys[i] == 0 ? zeros_ : nans_;
      if (places.empty()) continue;
      places[0] = elements[i];
      places = places.subspan(1);
    }
  }

 private:
  static constexpr Key nan_key = std::numeric_limits<Key>::max();

  std::span<Key> zeros_;
  std::span<Key> nans_;
};

}  // namespace ingot::cpu::sorting
