#include "jit/opencl/patterns/contract/panel.hpp"

namespace ingot::opencl::contract {
namespace {

// Factors up to this many instructions wait on memory, so several loads should be in flight.
constexpr std::size_t longest_light_factor = 32;

std::string_view shared_space(const Tiling& tiling) {
  return tiling.is_for_cpu ? "__private" : "__local";
}

}  // namespace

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

Panel::Panel(SourceWriter& source, const Tiling& tiling, const Side& side, std::string name,
             bool interleaves)
    : source_(source),
      tiling_(tiling),
      side_(side),
      name_(std::move(name)),
      interleaves_(interleaves && side.items > 1 && side.each > 1),
      line_offsets_(declare_offsets(side.axes, side.lines())),
      step_offsets_(declare_offsets(tiling.inner, tiling.steps())),
      fetched_type_(defers_factor() ? side.factor->map.body.params[0] : tiling.type) {
  source.line("{} {} {}_panel[{}] __attribute__((aligned({})));", shared_space(tiling),
              c_type(tiling.type), name_, tiling.slices * tiling.slice_pitch(side),
              panel_alignment);
  if (tiling.is_for_cpu) return;
  source.line("{} {}_fetched[{}];", c_type(fetched_type_), name_,
              ceil_div(side.lines() * tiling.steps(), tiling.group_size()));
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

std::string Panel::step_of(std::string_view stage, std::string_view entry) const {
  if (tiling_.slices == 1) return fmt::format("{} + {}", stage, entry);
  return fmt::format("{0} + {1} / {2} * {3} + {1} % {2}", stage, entry, tiling_.depth,
                     jit::chain_length);
}

void Panel::write_line_offsets() const {
  write_offsets(line_offsets_, side_.axes, side_.lines(), name_ + "_first + entry");
}

void Panel::write_step_offsets(std::string_view stage) const {
  write_offsets(step_offsets_, tiling_.inner, tiling_.steps(),
                "begin + " + step_of(stage, "entry"));
}

// Computing a factor waits for its inputs, so a lone input is held as it was read.
bool Panel::defers_factor() const { return side_.factor->inputs.size() == 1; }

// Defines the `line`, `entry` and `step` of each element that the work-item loads, and its `slot`.
// Neighbouring work-items take neighbours in memory, whether those are lines or steps.
void Panel::each_element(const Writer& inside) const {
  const bool by_steps = side_.runs_along_steps;
  const dim_t near = by_steps ? tiling_.steps() : side_.lines();
  const dim_t far = by_steps ? side_.lines() : tiling_.steps();
  const dim_t across = std::min(near, tiling_.group_size());
  const dim_t down = tiling_.group_size() / across;
  const bool unrolls =
      !tiling_.is_for_cpu && side_.factor->map.body.code.size() <= longest_light_factor;
  const std::string_view pragma = unrolls ? "unroll" : "unroll 1";
  const auto element = [&] {
    source_.line("const int {} = near + me % {}, {} = far + me / {};", by_steps ? "entry" : "line",
                 across, by_steps ? "line" : "entry", across);
    source_.line("const int step = {}, slot = far / {} * {} + near / {};", step_of("next", "entry"),
                 down, near / across, across);
    source_.block(down > far ? fmt::format("if (me < {})", across * far) : "", inside);
  };
  write_loop(
      source_, pragma, "far", far,
      [&] { write_loop(source_, tiling_.is_for_cpu ? "" : pragma, "near", near, element, across); },
      down);
}

std::string Panel::write_if_inside(ir::Type type, const std::function<std::string()>& value) const {
  const Names result = source_.variables("element", {type}, {"0"});
  source_.block(fmt::format("if (line < {}_count && step < length)", name_),
                [&] { source_.assign(result, {value()}); });
  return result[0];
}

void Panel::write_fetch() const {
  if (tiling_.is_for_cpu) return;
  each_element([&] {
    const std::string element = write_if_inside(fetched_type_, [&] {
      const Names inputs = write_inputs();
      return defers_factor() ? inputs[0] : factor_of(inputs);
    });
    source_.line("{}_fetched[slot] = {};", name_, element);
  });
}

void Panel::write_fill() const {
  each_element([&] {
    std::string factor = name_ + "_fetched[slot]";
    if (tiling_.is_for_cpu) {
      factor = write_if_inside(tiling_.type, [&] { return factor_of(write_inputs()); });
    } else if (defers_factor() && !side_.factor->is_stored) {
      factor = write_if_inside(tiling_.type, [&] { return factor_of({factor}); });
    }
    const std::string within = interleaves_ ? place(fmt::format("line % {}u", side_.items),
                                                    fmt::format("line / {}u", side_.items))
                                            : "line";
    const std::string start =
        tiling_.slices == 1 ? fmt::format("entry * {}", tiling_.step_pitch(side_))
                            : fmt::format("entry / {0}u * {1} + entry % {0}u * {2}", tiling_.depth,
                                          tiling_.slice_pitch(side_), tiling_.step_pitch(side_));
    source_.line("{}_panel[{} + {}] = {};", name_, start, within, factor);
  });
}

Names Panel::write_inputs() const {
  if (line_offsets_.empty()) source_.locate(side_.axes, name_ + "_first + line");
  if (step_offsets_.empty()) source_.locate(tiling_.inner, "begin + step");
  Names inputs;
  for (const std::size_t input : side_.factor->inputs) {
    const auto part = [&](const Offsets& offsets, const AxisSet& axes, std::string_view entry) {
      const auto table = offsets.find(input);
      return table == offsets.end() ? source_.terms(input, axes)
                                    : fmt::format(" + {}[{}]", table->second, entry);
    };
    inputs.push_back(source_.input(input, Signature::offset(input) +
                                              source_.terms(input, tiling_.batch) +
                                              part(line_offsets_, side_.axes, "line") +
                                              part(step_offsets_, tiling_.inner, "entry")));
  }
  return inputs;
}

std::string Panel::factor_of(const Names& inputs) const {
  return source_.call(side_.factor->map.body, inputs)[0];
}

// The runs of neighbouring work-items are neighbours, and so lie in different banks.
std::string Panel::place(std::string_view item, std::string_view number) const {
  if (side_.items == 1) return std::string(number);
  return fmt::format("({1} / {2} * {3} + {0}) * {2} + {1} % {2}", item, number, tiling_.run(side_),
                     side_.items);
}

std::string Panel::line(std::string_view number) const {
  return interleaves_ ? fmt::format("{}_item + {} * {}", name_, number, side_.items)
                      : place(name_ + "_item", number);
}

std::string Panel::value(std::string_view step, std::string_view number) const {
  return fmt::format("{}_panel[slice * {} + {} * {} + {}]", name_, tiling_.slice_pitch(side_), step,
                     tiling_.step_pitch(side_), place(name_ + "_item", number));
}

}  // namespace ingot::opencl::contract
