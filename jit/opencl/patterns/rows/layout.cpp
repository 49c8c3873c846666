#include "jit/opencl/patterns/rows/layout.hpp"

#include "jit/opencl/patterns/reduce/passes.hpp"

namespace ingot::opencl::rows {
namespace {

// A work-item's elements come in multiples of the least, so that few sources serve all lengths.
constexpr dim_t least_share = 4;
constexpr dim_t usual_share = 16;
constexpr dim_t longest_part = 32;

dim_t width_for(const Problem& problem) {
  const jit::Axis& row = problem.geometry.inner[0];
  return vector_width(problem, row, std::min(row.extent & -row.extent, least_share));
}

dim_t items_for(const Problem& problem) {
  const dim_t length = problem.geometry.inner[0].extent;
  const auto sharing = [&](dim_t share) { return ceil_power_of_two(ceil_div(length, share)); };
  // Together they read sixteen neighbours at least. That is decided without the operands'
  // alignment, which must not change the scratch memory.
  const dim_t least = jit::block_lanes / std::min(length & -length, least_share);
  const dim_t few = std::max(sharing(usual_share), std::min(sharing(least_share), least));
  const bool fills = fills_device(problem, volume(problem.geometry.kept) * few);
  return std::min(fills ? few : sharing(least_share), problem.group_size());
}

}  // namespace

Layout::Layout(const Problem& problem)
    : is_lone(problem.geometry.inner[0].extent <= reductions::longest_short_row &&
              fills_device(problem, volume(problem.geometry.kept))),
      group_size(problem.group_size()),
      items(is_lone ? 1 : items_for(problem)) {
  const jit::Axis& row = problem.geometry.inner[0];
  const dim_t share = is_lone ? row.extent
                              : std::min(round_up(ceil_div(row.extent, items), least_share),
                                         ceil_power_of_two(row.extent));
  const dim_t size = std::min(share, longest_part);
  const dim_t width = width_for(problem);
  parts = ceil_div(share, size);
  strip = {.letter = 'i',
           .count = size / width,
           .spacing = std::to_string(items * width),
           .width = width,
           .room = is_lone ? "" : "room",
           .certain = parts == 1 ? share - least_share : 0};
  blocks = ceil_div(row.extent, jit::block_length);
  lanes = std::min(items * share, jit::block_lanes);
}

// Sixteen lanes fill half of the memory banks. The padding gives the next sixteen the other half.
dim_t Layout::row_pitch() const {
  if (blocks > 1) return blocks * block_pitch;
  const dim_t length = std::min(items * share(), jit::block_length);
  return length + (length > jit::block_lanes ? jit::block_lanes : 0);
}

Names Arena::take(const Types& types, dim_t length) {
  Names arrays;
  for (const ir::Type type : types) {
    arrays.push_back(fmt::format("(shared_{} + {})", c_type(type), used_[type]));
    // Each starts where a vector may.
    used_[type] += round_up(length, vector_bytes / bytes_of({type}));
    most_[type] = std::max(most_[type], used_[type]);
  }
  return arrays;
}

void Arena::borrow(const Writer& use) {
  const std::map<ir::Type, dim_t> before = used_;
  use();
  used_ = before;
}

dim_t Arena::words() const {
  dim_t bytes = 0;
  for (const auto& [type, length] : most_) bytes += length * bytes_of({type});
  return bytes / word_bytes;
}

void Arena::declare(SourceWriter& source, bool is_local) const {
  dim_t first = 0;
  for (const auto& [type, length] : most_) {
    if (is_local) {
      source.line("__local {0} shared_{0}[{1}] __attribute__((aligned({2})));", c_type(type),
                  length, vector_bytes);
    } else {
      source.line("__global {0}* const shared_{0} = (__global {0}*)(scratch + group * {1} + {2});",
                  c_type(type), words(), first);
    }
    first += length * bytes_of({type}) / word_bytes;
  }
}

}  // namespace ingot::opencl::rows
