// One factor's values for a tile's lines and a few steps, computed once for the whole work-group.
#pragma once

#include <map>

#include "jit/opencl/patterns/contract/tiling.hpp"

namespace ingot::opencl::contract {

/// Writes `for (int name = 0; name < count; name += stride)`, after a pragma unless that is empty.
void write_loop(SourceWriter& source, std::string_view pragma, std::string_view name, dim_t count,
                const Writer& inside, dim_t stride = 1);

// An array of factors or sums. Compilers for CPUs make no vectors of pairs, so there a complex one
// is an array for each part.

void declare_numbers(SourceWriter& source, const Tiling& tiling, std::string_view space,
                     std::string_view name, dim_t length);
/// Where an element is held, and its value.
Names places_of(const Tiling& tiling, std::string_view name, std::string_view index);
std::string value_at(const Tiling& tiling, const Names& places);
void assign_number(SourceWriter& source, const Names& places, const std::string& value);
void assign_zero(SourceWriter& source, const Names& places);

/// Needs `me`, the work-item's number, and the side's `NAME_first` line and `NAME_count` in the
/// tile.
class Panel {
 public:
  /// Declares its memory.
  Panel(SourceWriter& source, const Tiling& tiling, const Side& side, std::string name);

  /// Finds the work-item's share of the panel. A barrier must follow.
  void write_start();
  /// The two halves of filling it from step `next` of the leaf on, with zeros past the last step.
  /// The first reads into registers, so that memory is waited for while the old panel is in use.
  /// A barrier must follow each.
  void write_fetch() const;
  void write_fill() const;

  /// The work-item's line with this number. Neighbouring lines go to neighbouring work-items.
  std::string line(std::string_view number) const;
  /// Reads the factor at step `d` of the work-item's `slice`, and returns it for such a line.
  std::string write_values(std::string_view number) const;

 private:
  /// Where lines or steps span several axes, a local array for each input that varies along them,
  /// so that loading does not divide.
  using Offsets = std::map<std::size_t, std::string>;

  Offsets declare_offsets(const AxisSet& axes, dim_t length) const;
  void write_offsets(const Offsets& offsets, const AxisSet& axes, dim_t length,
                     const std::string& position) const;
  void write_step_offsets(std::string_view stage) const;
  bool prefetches() const;
  bool defers_factor() const;
  void write_place(std::string_view prefix, std::string_view number, dim_t first, dim_t end) const;
  void each_element(const Writer& inside) const;
  using Value = std::function<std::string(const Names& starts)>;
  void assign_each(const Names& places, const Value& value) const;
  Names write_inputs(const Names& starts) const;
  std::string factor_of(const Names& inputs) const;

  SourceWriter& source_;
  const Tiling& tiling_;
  const Side& side_;
  std::string name_;
  Offsets line_offsets_;
  Offsets step_offsets_;
  /// Each input's index at the work-item's first element, but for what the tables add.
  Names origins_;
};

}  // namespace ingot::opencl::contract
