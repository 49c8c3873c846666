// Consecutive passes of a transform, in local memory.
//
// They split a line into *columns* that never meet: with `rows` the product of their radices, the
// column `which` takes the elements which + row * length / rows. A work-group holds a few columns.
// Each butterfly writes the cells that it read, so the results lie with their digits reversed.
#pragma once

#include "jit/opencl/patterns/transform/tables.hpp"

namespace ingot::opencl::transforms {

struct Tile {
  /// For the plan's passes in [from, to). It has one column and one work-item until `widen`.
  Tile(const Plan& plan, std::size_t from, std::size_t to);

  /// Takes as many columns as pay, within so many cells and work-items.
  void widen(dim_t most_cells, dim_t most_items);
  dim_t cells() const { return copies * columns * pitch; }

  std::size_t first_pass;
  /// As if a column were a whole line.
  std::vector<jit::fourier::Pass> passes;
  /// The cells between the inputs of each pass's butterfly. They are odd, as the pitch is, so
  /// neighbours along any digit are in different banks.
  std::vector<dim_t> strides;
  dim_t pitch = 1;
  dim_t rows = 1;
  /// The length of the transforms that earlier passes have made.
  dim_t done = 1;
  /// Of a line.
  dim_t all_columns;
  /// 2 if some step cannot work in place.
  dim_t copies = 1;
  dim_t columns = 1;
  dim_t group_size = 1;
};

/// Writes the code of one entry point that works on a tile.
class TileWriter {
 public:
  /// `find_column` defines `which`, and whatever else its caller needs, from `column`.
  TileWriter(const Arithmetic& math, const Tile& tile, const Tables& tables, Writer find_column);

  /// Runs `inside` with each `column` of the tile, and each `row` below `rows`. Neighbouring
  /// work-items take neighbouring columns if `across`, and otherwise rows.
  void each(dim_t rows, bool across, bool unrolls, const Writer& inside) const;

  /// The cells of `column` that hold a row before the passes, and after them.
  std::string input(std::string_view row) const;
  std::string result(std::string_view row) const;

  /// Runs the passes, with a barrier before and after them.
  void transform();
  /// Makes `next(result)` the input, for each `row`. The tile must have two copies.
  void feed_back(const std::function<std::string(const std::string&)>& next);

 private:
  std::string input_offset(std::string_view row) const;
  std::string result_offset(std::string_view row, std::size_t passes) const;
  std::string cell(int copy, std::string_view offset) const;
  void locate_butterfly(std::size_t pass, std::string_view number) const;
  std::string operand(std::size_t pass, int copy, std::string_view p) const;
  std::string twiddled(std::size_t pass, std::string_view p) const;
  void write_butterflies(std::size_t pass) const;
  void write_sums_and_differences(std::size_t pass) const;
  void write_prime_butterflies(std::size_t pass) const;

  const Arithmetic& math_;
  SourceWriter& source_;
  const Tile& tile_;
  const Tables& tables_;
  Writer find_column_;
  int copy_ = 0;
};

}  // namespace ingot::opencl::transforms
