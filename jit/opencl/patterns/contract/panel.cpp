#include "jit/opencl/patterns/contract/panel.hpp"

namespace ingot::opencl::contract {
namespace {

std::string_view shared_space(const Tiling& tiling) {
  return tiling.is_for_cpu ? "__private" : "__local";
}

// The elements of a panel are numbered in mixed radix. This is what one digit adds to each of an
// element's line, its step, its entry among the steps held, and its cell in the panel.
struct Digit {
  dim_t radix;
  std::array<dim_t, 4> weights;
};
constexpr std::array<std::string_view, 4> place_names{"line", "step", "entry", "cell"};

// Lowest first. A run of lines is stored at once, and the rest follow the order of memory.
std::vector<Digit> digits_of(const Tiling& tiling, const Side& side) {
  const dim_t run = tiling.run(side), stripe = side.items * run;
  const Digit within{run, {side.items, 0, 0, 1}}, item{side.items, {1, 0, 0, run}};
  const Digit step{tiling.depth, {0, 1, 1, tiling.step_pitch(side)}};
  const Digit slice{tiling.slices, {0, jit::chain_length, tiling.depth, tiling.slice_pitch(side)}};
  const Digit stripes{side.each / run, {stripe, 0, 0, stripe}};
  if (side.runs_along_steps) return {within, step, slice, item, stripes};
  return {within, item, step, slice, stripes};
}

dim_t runs_of(const Tiling& tiling, const Side& side) {
  return side.lines() / tiling.run(side) * tiling.steps();
}

Names arrays_of(const Tiling& tiling, std::string_view name) {
  if (!tiling.is_for_cpu || !is_pair(tiling.type)) return {std::string(name)};
  return {fmt::format("{}_real", name), fmt::format("{}_imag", name)};
}

}  // namespace

void declare_numbers(SourceWriter& source, const Tiling& tiling, std::string_view space,
                     std::string_view name, dim_t length) {
  for (const std::string& array : arrays_of(tiling, name)) {
    source.line("{} {} {}[{}] __attribute__((aligned({})));", space,
                c_type(tiling.is_for_cpu ? part_type(tiling.type) : tiling.type), array, length,
                panel_alignment);
  }
}

Names places_of(const Tiling& tiling, std::string_view name, std::string_view index) {
  return at(arrays_of(tiling, name), index);
}

std::string value_at(const Tiling& tiling, const Names& places) {
  if (places.size() == 1) return places[0];
  return fmt::format("({})({}, {})", c_type(tiling.type), places[0], places[1]);
}

void assign_number(SourceWriter& source, const Names& places, const std::string& value) {
  if (places.size() == 1) return source.assign(places, {value});
  source.assign(places, {fmt::format("({}).s0", value), fmt::format("({}).s1", value)});
}

void assign_zero(SourceWriter& source, const Names& places) {
  for (const std::string& place : places) source.line("{} = 0;", place);
}

void write_loop(SourceWriter& source, std::string_view pragma, std::string_view name, dim_t count,
                const Writer& inside, dim_t stride) {
  if (count <= stride) {
    return source.block("", [&] {
      source.line("const int {} = 0;", name);
      inside();
    });
  }
  if (!pragma.empty()) source.line("#pragma {}", pragma);
  source.block(fmt::format("for (int {0} = 0; {0} < {1}; {0} += {2})", name, count, stride),
               inside);
}

Panel::Panel(SourceWriter& source, const Tiling& tiling, const Side& side, std::string name)
    : source_(source),
      tiling_(tiling),
      side_(side),
      name_(std::move(name)),
      line_offsets_(declare_offsets(side.axes, side.lines())),
      step_offsets_(declare_offsets(tiling.inner, tiling.steps())) {
  declare_numbers(source, tiling, shared_space(tiling), name_ + "_panel",
                  tiling.slices * tiling.slice_pitch(side));
  if (!prefetches()) return;
  source.line("{} {}_fetched[{}][{}];",
              c_type(defers_factor() ? side.factor->map.body.params[0] : tiling.type), name_,
              ceil_div(runs_of(tiling, side), tiling.group_size()), tiling.run(side));
}

Panel::Offsets Panel::declare_offsets(const AxisSet& axes, dim_t length) const {
  Offsets offsets;
  if (axes.numbers.size() <= 1) return offsets;
  for (const std::size_t input : side_.factor->inputs) {
    if (source_.terms(input, axes).empty()) continue;
    offsets[input] = source_.fresh("offsets");
    source_.line("{} long {}[{}];", shared_space(tiling_), offsets[input], length);
  }
  return offsets;
}

void Panel::write_offsets(const Offsets& offsets, const AxisSet& axes, dim_t length,
                          const std::string& position) const {
  if (offsets.empty()) return;
  source_.line("#pragma unroll 1");
  source_.block(
      fmt::format("for (int entry = me; entry < {}; entry += {})", length, tiling_.group_size()),
      [&] {
        source_.locate(axes, position);
        for (const auto& [input, table] : offsets) {
          source_.line("{}[entry] = 0{};", table, source_.terms(input, axes));
        }
      });
}

void Panel::write_step_offsets(std::string_view stage) const {
  write_offsets(step_offsets_, tiling_.inner, tiling_.steps(),
                fmt::format("begin + {0} + entry / {1} * {2} + entry % {1}", stage, tiling_.depth,
                            jit::chain_length));
}

// A longer factor would take too much code and too many registers, and waits less on memory.
bool Panel::prefetches() const { return !tiling_.is_for_cpu && is_light(side_.factor->map.body); }

// Computing a factor waits for its inputs, so a lone input is held as it was read.
bool Panel::defers_factor() const { return side_.factor->inputs.size() == 1; }

// Defines what the element `number * first`, which is below `end`, adds to each part of a place.
void Panel::write_place(std::string_view prefix, std::string_view number, dim_t first,
                        dim_t end) const {
  for (std::size_t part = 0; part < place_names.size(); ++part) {
    std::string sum = "0";
    dim_t unit = 1;
    for (const auto& [radix, weights] : digits_of(tiling_, side_)) {
      const dim_t low = std::max(unit, first), high = std::min(unit * radix, end);
      if (low < high && weights[part] != 0) {
        sum += fmt::format(" + {} / {} % {} * {}", number, low / first, high / low,
                           low / unit * weights[part]);
      }
      unit *= radix;
    }
    source_.line("const int {}_{} = {};", prefix, place_names[part], sum);
  }
}

void Panel::write_start() {
  write_offsets(line_offsets_, side_.axes, side_.lines(), name_ + "_first + entry");
  if (prefetches()) write_step_offsets("0");
  const dim_t run = tiling_.run(side_);
  write_place(name_ + "_own", "me", run, run * tiling_.group_size());
  const std::size_t count = side_.factor->inputs.size();
  origins_ = source_.variables("origin", Types(count, ir::Type::i64), Names(count, "0"));
  source_.block("", [&] {
    source_.locate(side_.axes, fmt::format("{0}_first + {0}_own_line", name_));
    source_.locate(tiling_.inner, fmt::format("begin + {}_own_step", name_));
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t input = side_.factor->inputs[i];
      source_.line("{} = {}{}{}{};", origins_[i], Signature::offset(input),
                   source_.terms(input, tiling_.batch),
                   line_offsets_.empty() ? source_.terms(input, side_.axes) : "",
                   step_offsets_.empty() ? source_.terms(input, tiling_.inner) : "");
    }
  });
}

// Visits element `n` of each `run` that the work-item loads. Its `line`, `step`, `entry` and `cell`
// count from the work-item's first, and so are constants once the loops are unrolled.
void Panel::each_element(const Writer& inside) const {
  const dim_t run = tiling_.run(side_), runs = runs_of(tiling_, side_);
  const dim_t group = tiling_.group_size();
  const std::string_view pragma = prefetches() ? "unroll" : "unroll 1";
  const auto each_run = [&](const Writer& body) {
    write_loop(source_, pragma, "run", runs / group, body);
  };
  const auto each_of_run = [&](const Writer& body) {
    write_loop(source_, tiling_.is_for_cpu ? "" : pragma, "n", run, body);
  };
  const auto element = [&] {
    write_place("run", "run", run * group, run * runs);
    source_.line("const int line = run_line + n * {}, step = run_step;", side_.items);
    source_.line("const int entry = run_entry, cell = run_cell + n;");
    inside();
  };
  source_.block(runs < group ? fmt::format("if (me < {})", runs) : "", [&] {
    // A CPU's run is a whole step, so it reads along the steps only with the loops exchanged.
    if (!tiling_.is_for_cpu || !side_.runs_along_steps)
      return each_run([&] { each_of_run(element); });
    each_of_run([&] { write_loop(source_, "", "run", runs, element); });
  });
}

// Nearly all stages lie wholly within the factor, and those take no guards.
void Panel::assign_each(const Names& places, const Value& value) const {
  Names starts = origins_;
  const auto guarded = [&] {
    source_.line("const int lines_left = {0}_count - {0}_own_line;", name_);
    source_.line("const int steps_left = length - next - {}_own_step;", name_);
    each_element([&] {
      assign_zero(source_, places);
      source_.block("if (line < lines_left && step < steps_left)",
                    [&] { assign_number(source_, places, value(starts)); });
    });
  };
  source_.block("if (next < length)", [&] {
    source_.locate(tiling_.inner, "next");
    for (std::size_t i = 0; step_offsets_.empty() && i < starts.size(); ++i) {
      const std::string start = starts[i] + source_.terms(side_.factor->inputs[i], tiling_.inner);
      starts[i] = source_.fresh("start");
      source_.line("const long {} = {};", starts[i], start);
    }
    if (!is_light(side_.factor->map.body)) return guarded();
    source_.block(fmt::format("if ({}_count == {} && next + {} <= length)", name_, side_.lines(),
                              (tiling_.slices - 1) * jit::chain_length + tiling_.depth),
                  [&] { each_element([&] { assign_number(source_, places, value(starts)); }); });
    source_.block("else", guarded);
  });
}

void Panel::write_fetch() const {
  if (!prefetches()) return write_step_offsets("next");
  assign_each({name_ + "_fetched[run][n]"}, [&](const Names& starts) {
    const Names inputs = write_inputs(starts);
    return defers_factor() ? inputs[0] : factor_of(inputs);
  });
}

void Panel::write_fill() const {
  const Names cell = places_of(tiling_, name_ + "_panel", name_ + "_own_cell + cell");
  if (!prefetches())
    return assign_each(cell, [&](const Names& starts) { return factor_of(write_inputs(starts)); });
  const std::string fetched = name_ + "_fetched[run][n]";
  if (defers_factor() && !side_.factor->is_stored) {
    assign_each(cell, [&](const Names&) { return factor_of({fetched}); });
  } else {
    source_.block("if (next < length)",
                  [&] { each_element([&] { assign_number(source_, cell, fetched); }); });
  }
  write_step_offsets("after");
}

Names Panel::write_inputs(const Names& starts) const {
  if (line_offsets_.empty()) source_.locate(side_.axes, "line");
  if (step_offsets_.empty()) source_.locate(tiling_.inner, "step");
  Names inputs;
  for (const std::size_t input : side_.factor->inputs) {
    const auto part = [&](const Offsets& offsets, const AxisSet& axes, std::string_view entry) {
      const auto table = offsets.find(input);
      return table == offsets.end()
                 ? source_.terms(input, axes)
                 : fmt::format(" + {0}[{1}_own_{2} + {2}]", table->second, name_, entry);
    };
    inputs.push_back(source_.input(input, starts[inputs.size()] +
                                              part(step_offsets_, tiling_.inner, "entry") +
                                              part(line_offsets_, side_.axes, "line")));
  }
  return inputs;
}

std::string Panel::factor_of(const Names& inputs) const {
  return source_.call(side_.factor->map.body, inputs)[0];
}

std::string Panel::line(std::string_view number) const {
  return fmt::format("{}_item + {} * {}", name_, number, side_.items);
}

// The runs of neighbouring work-items are neighbours, and so lie in different banks.
std::string Panel::write_values(std::string_view number) const {
  const dim_t run = tiling_.run(side_);
  const std::string first =
      fmt::format("slice * {} + {}_item * {} + d * {}", tiling_.slice_pitch(side_), name_, run,
                  tiling_.step_pitch(side_));
  if (tiling_.is_for_cpu || run == 1) {
    return value_at(tiling_, places_of(tiling_, name_ + "_panel",
                                       fmt::format("{} + {} * {}", first, number, side_.items)));
  }
  const std::string_view type = c_type(tiling_.type);
  const dim_t parts = is_pair(tiling_.type) ? 2 : 1;
  std::string values;
  for (dim_t stripe = 0; stripe < side_.each / run; ++stripe) {
    const std::string vector = source_.fresh("run");
    source_.line("const {0}{1} {2} = ((__local const {0}{1}*)({3}_panel + {4}))[{5}];",
                 c_type(part_type(tiling_.type)), run * parts, vector, name_, first,
                 stripe * side_.items);
    for (dim_t n = 0; n < run; ++n) {
      values += parts == 1 ? fmt::format("{}.s{}, ", vector, n)
                           : fmt::format("{}.s{}{}, ", vector, 2 * n, 2 * n + 1);
    }
  }
  source_.line("const {} {}_values[] = {{{}}};", type, name_, values);
  return fmt::format("{}_values[{}]", name_, number);
}

}  // namespace ingot::opencl::contract
