#include "jit/opencl/patterns/loops/pace.hpp"

namespace ingot::opencl::loops {
namespace {

// A step counts against `launch_elements` once for every so many of its instructions.
constexpr dim_t instructions_per_element = 32;
// A work-item's instructions wait for each other, so one line gets only a sliver of a launch.
constexpr dim_t least_lines_per_launch = 8192;
// What a CPU's core runs in some ten milliseconds.
constexpr dim_t cpu_elements_per_unit = dim_t{1} << 21;
// Fewer would not repay saving the state.
constexpr dim_t least_steps = 64;
// A guess for the loops within a step, such as a binary search.
constexpr dim_t usual_trips = 16;
constexpr dim_t gpu_group_size = 64;
constexpr dim_t cpu_group_size = 32;

std::string saved_word(std::string_view buffer, std::size_t field, std::string_view line) {
  return fmt::format("{}[{} * pitch + {}]", buffer, field, line);
}

}  // namespace

Pace::Pace(const Problem& problem, dim_t instructions, dim_t line_words)
    : lines_(volume(problem.geometry.kept)) {
  const dim_t elements = ceil_div(std::max<dim_t>(instructions, 1), instructions_per_element);
  steps_per_launch_ = problem.units_per_launch(elements);
  steps_per_line_ = steps_per_launch_ / least_lines_per_launch;
  if (problem.limits.cpu_tuning) {
    steps_per_launch_ = std::min(steps_per_launch_,
                                 problem.hardware.compute_units * cpu_elements_per_unit / elements);
  }
  const dim_t storable = problem.units_per_launch(1, line_words * word_bytes);
  long_batch_ = std::clamp<dim_t>(std::min(steps_per_launch_ / least_steps, storable), 1, lines_);
}

dim_t Pace::batch(dim_t steps) const {
  return is_short(steps) ? std::clamp(steps_per_launch_ / steps, long_batch_, lines_) : long_batch_;
}

dim_t Pace::most_steps(dim_t lines) const {
  return std::max(std::min(steps_per_launch_ / lines, steps_per_line_), least_steps);
}

dim_t instructions_of(const ir::Program& function) {
  dim_t count = 0;
  int depth = 0;
  for (const ir::Instr& instr : function.code) {
    if (instr.op == ir::Op::loop) ++depth;
    if (instr.op == ir::Op::end && function.code[instr.in[0]].op == ir::Op::loop) --depth;
    if (info(instr.op).rule != ir::Rule::leaf) count += depth > 0 ? usual_trips : 1;
  }
  return count;
}

dim_t group_size_for(const Problem& problem, dim_t local_bytes_per_item) {
  return std::min(problem.group_size(local_bytes_per_item),
                  problem.suits_cpu() ? cpu_group_size : gpu_group_size);
}

Names saved(const Types& types, std::string_view buffer, std::string_view line) {
  Names values;
  for (std::size_t i = 0; i < types.size(); ++i) {
    values.push_back(from_bits(types[i], saved_word(buffer, i, line)));
  }
  return values;
}

void save(SourceWriter& source, const Types& types, std::string_view buffer, std::string_view line,
          const Names& values) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    source.line("{} = {};", saved_word(buffer, i, line), to_bits(types[i], values[i]));
  }
}

}  // namespace ingot::opencl::loops
