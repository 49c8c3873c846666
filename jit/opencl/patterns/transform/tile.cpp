#include "jit/opencl/patterns/transform/tile.hpp"

#include "jit/kernel/fourier/butterflies.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl::transforms {

using jit::fourier::largest_butterfly;

Tile::Tile(const Plan& plan, std::size_t from, std::size_t to)
    : first_pass(from), passes(to - from), strides(to - from) {
  if (from < to) done = plan.dft.passes[from].done;
  for (std::size_t i = passes.size(); i-- > 0;) {
    const jit::fourier::Pass& pass = plan.dft.passes[from + i];
    passes[i] = {pass.radix, pass.done / done, rows};
    strides[i] = pitch;
    rows *= pass.radix;
    pitch = pitch * pass.radix | 1;
    if (pass.radix > largest_butterfly) copies = 2;
  }
  all_columns = plan.dft.length / rows;
}

// A work-item takes about one of the largest butterflies in each pass.
void Tile::widen(dim_t most_cells, dim_t most_items) {
  const dim_t fitting =
      std::min({most_cells / (copies * pitch), most_items * largest_butterfly / rows, most_items});
  columns = floor_power_of_two(std::max<dim_t>(fitting, 1));
  const dim_t items = ceil_power_of_two(ceil_div(copies * columns * rows, largest_butterfly));
  group_size = std::clamp(items, columns, most_items);
}

TileWriter::TileWriter(const Arithmetic& math, const Tile& tile, const Tables& tables,
                       Writer find_column)
    : math_(math),
      source_(math.source),
      tile_(tile),
      tables_(tables),
      find_column_(std::move(find_column)) {
  source_.line("__local number tile[{}];", tile.cells());
  // The mask tells the compiler which bits are free for constants.
  source_.line("const uint me = lid & {};", tile.group_size - 1);
}

void TileWriter::each(dim_t rows, bool across, bool unrolls, const Writer& inside) const {
  const dim_t size = tile_.group_size, count = rows * tile_.columns;
  const auto find_column = [&](std::string_view column) {
    source_.line("const uint column = {};", column);
    find_column_();
  };
  source_.block("", [&] {
    if (across) find_column(fmt::format("me % {}", tile_.columns));
    source_.line("#pragma unroll{}", unrolls ? "" : " 1");
    source_.block(fmt::format("for (uint turn = 0; turn < {}; ++turn)", ceil_div(count, size)),
                  [&] {
                    source_.line("const uint mine = turn * {} + me;", size);
                    if (count % size != 0) source_.line("if (mine >= {}) break;", count);
                    if (!across) find_column(fmt::format("mine / {}", rows));
                    source_.line("const uint row = mine {} {};", across ? '/' : '%',
                                 across ? tile_.columns : rows);
                    inside();
                  });
  });
}

// The first pass's digit is the most significant of an input's row, and the least of a result's.
std::string TileWriter::input_offset(std::string_view row) const {
  std::string offset(row);
  for (std::size_t i = 0; i + 1 < tile_.passes.size(); ++i) {
    if (tile_.strides[i] != tile_.strides[i + 1] * tile_.passes[i + 1].radix)
      offset += fmt::format(" + {} / {}", row, tile_.passes[i].rest);
  }
  return offset;
}

std::string TileWriter::result_offset(std::string_view row, std::size_t passes) const {
  std::string offset = "0";
  for (std::size_t i = 0; i < passes; ++i) {
    const jit::fourier::Pass& pass = tile_.passes[i];
    const std::string wrap = i + 1 < passes ? fmt::format(" % {}", pass.radix) : "";
    offset += fmt::format(" + {} / {}{} * {}", row, pass.done, wrap, tile_.strides[i]);
  }
  return offset;
}

std::string TileWriter::cell(int copy, std::string_view offset) const {
  return fmt::format("tile[{} + column * {} + {}]", copy * tile_.columns * tile_.pitch, tile_.pitch,
                     offset);
}

std::string TileWriter::input(std::string_view row) const { return cell(copy_, input_offset(row)); }

std::string TileWriter::result(std::string_view row) const {
  return cell(copy_, result_offset(row, tile_.passes.size()));
}

// Defines a butterfly's first cell, and its `k` in plan.hpp.
void TileWriter::locate_butterfly(std::size_t pass, std::string_view number) const {
  source_.line("const uint j = {0} / {1}, own_k = {0} % {1};", number, tile_.passes[pass].done);
  source_.line("const uint start = {} + {};", result_offset("own_k", pass), input_offset("j"));
  source_.line("const place k = which % {0} + (place)own_k * {0};", tile_.done);
}

std::string TileWriter::operand(std::size_t pass, int copy, std::string_view p) const {
  return fmt::format("(&{})[{} * {}]", cell(copy, "start"), p, tile_.strides[pass]);
}

std::string TileWriter::twiddled(std::size_t pass, std::string_view p) const {
  const std::size_t in_plan = tile_.first_pass + pass;
  const std::string value = operand(pass, copy_, p);
  if (in_plan == 0 || p == "0") return math_.named(value);
  return math_.times(value, tables_.twiddle(math_, in_plan, p, "k"));
}

// The columns of one line have neighbouring twiddles, and otherwise the rows have.
void TileWriter::write_butterflies(std::size_t pass) const {
  const dim_t radix = tile_.passes[pass].radix;
  each(tile_.rows / radix, tile_.all_columns > 1, false, [&] {
    locate_butterfly(pass, "row");
    Names values, cells;
    for (dim_t p = 0; p < radix; ++p) {
      values.push_back(twiddled(pass, std::to_string(p)));
      cells.push_back(operand(pass, copy_, std::to_string(p)));
    }
    source_.assign(cells, math_.butterfly(values));
  });
}

void TileWriter::write_sums_and_differences(std::size_t pass) const {
  const dim_t radix = tile_.passes[pass].radix, butterflies = tile_.rows / radix;
  each(butterflies * (radix / 2), true, false, [&] {
    locate_butterfly(pass, fmt::format("row % {}", butterflies));
    source_.line("const uint p = 1 + row / {}, mirrored = {} - p;", butterflies, radix);
    const std::string a = twiddled(pass, "p"), b = twiddled(pass, "mirrored");
    source_.assign({operand(pass, copy_, "p"), operand(pass, copy_, "mirrored")},
                   {a + " + " + b, a + " - " + b});
  });
}

// A work-item makes two results, in the other copy.
void TileWriter::write_prime_butterflies(std::size_t pass) const {
  constexpr dim_t at_once = jit::fourier::terms_at_once;
  const dim_t radix = tile_.passes[pass].radix, butterflies = tile_.rows / radix, half = radix / 2;
  each(butterflies * (half + 1), true, false, [&] {
    locate_butterfly(pass, fmt::format("row % {}", butterflies));
    source_.line("const uint q = row / {};", butterflies);
    source_.line("number a = {}, b = {};", operand(pass, copy_, "0"), zero);
    source_.block(fmt::format("for (uint p = 1; p <= {}; p += {})", half, at_once), [&] {
      Names factors, sums, differences;
      for (dim_t i = 0; i < at_once; ++i) {
        const std::string p = fmt::format("(p + {})", i);
        const auto or_zero = [&](std::string_view value) {
          return math_.named(fmt::format("{} <= {} ? {} : {}", p, half, value, zero));
        };
        const std::string power = fmt::format("{} * q % {}", p, radix);
        factors.push_back(or_zero(tables_.root_of_radix(tile_.first_pass + pass, power)));
        sums.push_back(or_zero(operand(pass, copy_, p)));
        differences.push_back(or_zero(operand(pass, copy_, fmt::format("({} - {})", radix, p))));
      }
      source_.assign({"a", "b"}, {math_.add_terms("a", factors, 0, sums),
                                  math_.add_terms("b", factors, 1, differences)});
    });
    source_.line("if (q != 0) {} = (number)(a.x + b.y, a.y - b.x);",
                 operand(pass, 1 - copy_, fmt::format("({} - q)", radix)));
    source_.line("{} = (number)(a.x - b.y, a.y + b.x);", operand(pass, 1 - copy_, "q"));
  });
}

void TileWriter::transform() {
  source_.barrier();
  for (std::size_t pass = 0; pass < tile_.passes.size(); ++pass) {
    if (tile_.passes[pass].radix <= largest_butterfly) {
      write_butterflies(pass);
    } else {
      write_sums_and_differences(pass);
      source_.barrier();
      write_prime_butterflies(pass);
      copy_ = 1 - copy_;
    }
    source_.barrier();
  }
}

void TileWriter::feed_back(const std::function<std::string(const std::string&)>& next) {
  each(tile_.rows, false, false,
       [&] { source_.assign({cell(1 - copy_, input_offset("row"))}, {next(result("row"))}); });
  copy_ = 1 - copy_;
}

}  // namespace ingot::opencl::transforms
