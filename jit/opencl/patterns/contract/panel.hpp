// One factor's values for a tile's lines and a few steps, computed once for the whole work-group.
#pragma once

#include <map>

#include "jit/opencl/patterns/contract/tiling.hpp"

namespace ingot::opencl::contract {

/// Writes `for (int name = 0; name < count; name += stride)`, after a pragma unless that is empty.
void write_loop(SourceWriter& source, std::string_view pragma, std::string_view name, dim_t count,
                const Writer& inside, dim_t stride = 1);

/// Needs `me`, the work-item's number, and the side's `NAME_first` line and `NAME_count` in the
/// tile.
class Panel {
 public:
  /// Declares its memory. With `interleaves`, neighbouring lines go to neighbouring work-items.
  Panel(SourceWriter& source, const Tiling& tiling, const Side& side, std::string name,
        bool interleaves);

  /// Where lines or steps span several axes, their offsets go in tables, so that loading does not
  /// divide. A barrier must lie between either of these and `write_fetch`.
  void write_line_offsets() const;
  void write_step_offsets(std::string_view stage) const;
  /// The two halves of filling it from step `next` of the leaf on, with zeros past the ends. The
  /// first reads into registers, so that memory is waited for while the old panel is in use.
  void write_fetch() const;
  void write_fill() const;

  /// The work-item's line with this number, within the tile.
  std::string line(std::string_view number) const;
  /// The factor there, at a step of the work-item's `slice`.
  std::string value(std::string_view step, std::string_view number) const;

 private:
  /// A local array for each input that varies along the axes.
  using Offsets = std::map<std::size_t, std::string>;

  Offsets declare_offsets(const AxisSet& axes, dim_t length) const;
  void write_offsets(const Offsets& offsets, const AxisSet& axes, dim_t length,
                     const std::string& position) const;
  std::string step_of(std::string_view stage, std::string_view entry) const;
  bool defers_factor() const;
  void each_element(const Writer& inside) const;
  std::string write_if_inside(ir::Type type, const std::function<std::string()>& value) const;
  Names write_inputs() const;
  std::string factor_of(const Names& inputs) const;
  std::string place(std::string_view item, std::string_view number) const;

  SourceWriter& source_;
  const Tiling& tiling_;
  const Side& side_;
  std::string name_;
  bool interleaves_;
  Offsets line_offsets_;
  Offsets step_offsets_;
  /// What `write_fetch` holds.
  ir::Type fetched_type_;
};

}  // namespace ingot::opencl::contract
