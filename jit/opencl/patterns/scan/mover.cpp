#include "jit/opencl/patterns/scan/mover.hpp"

namespace ingot::opencl::scan {
namespace {

// Across rows, an element in flight also holds an address of its own.
dim_t longest_moved_batch(const Tiling& tiling) {
  return std::min<dim_t>(tiling.across() == 1 ? 32 : 16, tiling.size() / tiling.group_size);
}

}  // namespace

Mover::Mover(SourceWriter& source, const Problem& problem, const Tiling& tiling)
    : source_(source),
      problem_(problem),
      tiling_(tiling),
      fills_across_(tiling.rows_per_band == tiling.across()),
      fills_along_(problem.geometry.output_end >= tiling.along),
      batch_(problem, longest_moved_batch(tiling)),
      cells_(source.arrays("__local __attribute__((aligned(16)))", "cells", tiling.cells,
                           tiling.slots * (jit::segment_length + tiling.padding))) {}

// Defines the `cell` of a batch's element, whether it `exists`, and its coordinates, or else those
// of a neighbour that does. The three parts of its number in the tile share no bits, so each adds
// its own term to all of these, and those of `n` are constants.
void Mover::locate(bool goes_across, bool is_whole) const {
  const auto [minor, major] =
      goes_across ? std::pair{"across", "along"} : std::pair{"along", "across"};
  const std::array parts{std::string("(int)lid"), std::string("done"),
                         fmt::format("n * {}", tiling_.group_size)};
  const auto sum = [&](const auto& term) {
    return fmt::format("{} + {} + {}", term(parts[0]), term(parts[1]), term(parts[2]));
  };
  const auto coordinate = [&](std::string_view side, const std::string& part) {
    return side == minor ? fmt::format("({} & ({} - 1))", part, minor)
                         : fmt::format("({} >> {}_bits)", part, minor);
  };
  for (const std::string_view side : {minor, major}) {
    source_.line("const int {}_at = {};", side,
                 sum([&](const std::string& part) { return coordinate(side, part); }));
  }
  source_.line("const int cell = {};", sum([&](const std::string& part) {
                 const std::string number =
                     goes_across ? fmt::format("({} * along + {})", coordinate("across", part),
                                               coordinate("along", part))
                                 : part;
                 return fmt::format("({0} + ({0} >> {1}) * {2})", number,
                                    std::countr_zero(as_size(jit::segment_length)),
                                    tiling_.padding);
               }));
  const auto within = [&](std::string_view side, std::string_view extent, bool is_inside) {
    source_.line("const bool {}_exists = {};", side,
                 is_inside ? "true" : fmt::format("{}_at < {}", side, extent));
    if (!is_inside) return fmt::format("(uint)min({}_at, {} - 1)", side, extent);
    return sum([&](const std::string& part) { return "(long)" + coordinate(side, part); });
  };
  source_.locate_kept("band_row + " + within("across", "present", is_whole && fills_across_));
  source_.locate_inner("first + " + within("along", "length", is_whole && fills_along_));
}

// Runs `inside` for each of the work-item's batches. A long problem has one more loop for its whole
// tiles, which meet a `more` condition, and are only bounded along a side that nothing fills.
void Mover::each_batch(bool goes_across, std::string_view more,
                       const std::function<void(bool)>& inside) const {
  const auto loop = [&](bool is_whole) {
    source_.line("#pragma unroll 1");
    source_.block(fmt::format("for (int done = 0; done < {}; done += {})",
                              goes_across ? "length * across" : "(present - 1) * along + length",
                              batch_.length() * tiling_.group_size),
                  [&] { inside(is_whole); });
  };
  if (batch_.length() == 1) return loop(false);
  source_.block(fmt::format("if ({}{}{})", more, fills_across_ ? " && present == across" : "",
                            fills_along_ ? " && length == along" : ""),
                [&] { loop(true); });
  source_.block("else", [&] { loop(false); });
}

void Mover::write_loads() const {
  // Otherwise a work-item fills the very cells that it emptied for the tile before.
  if (tiling_.reads_across != tiling_.writes_across) source_.barrier();
  each_batch(tiling_.reads_across, "true", [&](bool is_whole) {
    batch_.write(
        source_, [&] { locate(tiling_.reads_across, is_whole); },
        [&](const Names& feeds) {
          locate(tiling_.reads_across, is_whole);
          put_in(problem_.kernel.body.result_types(), "cell", feeds);
        });
  });
}

void Mover::write_stores() const {
  source_.line("const int skipped = min(max(begin - first, 0l), (long)length);");
  each_batch(tiling_.writes_across, "skipped == 0", [&](bool is_whole) {
    const Types types = problem_.kernel.reducer.finish.result_types();
    batch_.each(source_, [&] {
      locate(tiling_.writes_across, is_whole);
      const Names results = source_.variables("result", types, values_in(types, "cell"));
      source_.block(fmt::format("if (across_exists && along_exists{})",
                                is_whole ? "" : " && along_at >= skipped"),
                    [&] { source_.write_outputs(results); });
    });
  });
}

Names Mover::values_in(const Types& types, std::string_view cell) const {
  const Names places = at(cells_, cell);
  auto place = places.begin();
  Names values;
  for (const ir::Type type : types) {
    std::string value = from_bits(part_type(type), *place++);
    if (is_pair(type))
      value =
          fmt::format("({})({}, {})", c_type(type), value, from_bits(part_type(type), *place++));
    values.push_back(value);
  }
  return values;
}

void Mover::put_in(const Types& types, std::string_view cell, const Names& values) const {
  Names bits;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (is_pair(types[i])) {
      for (const int part : {0, 1})
        bits.push_back(to_bits(part_type(types[i]), fmt::format("({}).s{}", values[i], part)));
    } else {
      bits.push_back(to_bits(types[i], values[i]));
    }
  }
  for (std::size_t i = 0; i < bits.size(); ++i)
    source_.line("{}[{}] = {};", cells_[i], cell, bits[i]);
}

}  // namespace ingot::opencl::scan
