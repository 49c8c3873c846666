#include "jit/opencl/patterns/rows/row_passes.hpp"

namespace ingot::opencl::rows {

using jit::block_length;

void write_barrier(SourceWriter& source, bool is_local) {
  is_local ? source.barrier() : source.line("barrier(CLK_GLOBAL_MEM_FENCE);");
}

RowPasses::RowPasses(const jit::Kernel& kernel, const Layout& layout, Arena& arena, bool is_local)
    : SharedPasses(kernel.reducer, layout.rows() * layout.blocks, layout.lanes),
      reducer_(kernel.reducer),
      layout_(layout),
      is_local_(is_local),
      feeds_(arena.take(feed_types(kernel), layout.rows() * layout.row_pitch())),
      summaries_(arena.take(reducer_.merge.result_types(), slots())) {
  each_array(
      [&](const Types& types, dim_t length) { arrays_.push_back(arena.take(types, length)); });
}

Names RowPasses::shared_arrays(SourceWriter& /*source*/, const Types& /*types*/, dim_t /*length*/) {
  Names arrays = std::move(arrays_.front());
  arrays_.pop_front();
  return arrays;
}

void RowPasses::write_feeds(SourceWriter& source, const std::vector<Names>& feeds) const {
  const Strip& strip = layout_.strip;
  for (dim_t j = 0; j < strip.count; ++j) {
    const dim_t distance = j * layout_.items * strip.width;
    // A row's cells end with its last block, which the last part may pass.
    const bool may_overrun = layout_.parts > 1;
    source.block(may_overrun ? fmt::format("if ({} < room)", distance) : "", [&] {
      source.line("const uint at = column + {};", distance);
      source.line("const int cell = own_row * {} + at + at / {} * {};", layout_.row_pitch(),
                  block_length, Layout::block_pitch - block_length);
      for (dim_t i = 0; i < strip.width; ++i)
        source.assign(at(feeds_, fmt::format("cell + {}", i)), feeds[as_size(j * strip.width + i)]);
    });
  }
}

void RowPasses::write_summaries(SourceWriter& source) {
  barrier(source);
  write(source);
  // With one block, the work-item that wrote a row's summary is the one that reads it.
  if (layout_.blocks > 1) barrier(source);
}

void RowPasses::each(SourceWriter& source, std::string_view name, dim_t count,
                     const Writer& inside) const {
  source.line("#pragma unroll 1");
  source.block(
      fmt::format("for (uint {0} = lid; {0} < {1}; {0} += {2})", name, count, layout_.group_size),
      inside);
}

void RowPasses::write_block(SourceWriter& source) const {
  source.line("const int first = slot % {} * {};", layout_.blocks, block_length);
  source.line("const int length = min(elements - first, {});", block_length);
}

void RowPasses::each_lane(SourceWriter& source, const Writer& inside) {
  each(source, "task", slots() * layout_.lanes, [&] {
    source.line("const uint slot = task / {0}, lane = task % {0};", layout_.lanes);
    write_block(source);
    inside();
  });
}

void RowPasses::each_slot(SourceWriter& source, const Writer& inside) {
  each(source, "slot", slots(), [&] {
    write_block(source);
    inside();
  });
}

std::vector<Names> RowPasses::fold(SourceWriter& source, const jit::Pass& pass,
                                   const Names& context) {
  const Names state =
      source.variables("state", pass.start.result_types(), source.call(pass.start, {}));
  const dim_t pitch = layout_.row_pitch() / layout_.blocks;
  source.line("#pragma unroll {}", std::clamp<dim_t>(floor_power_of_two(pitch / 64), 1, 16));
  source.block(fmt::format("for (int i = lane; i < length; i += {})", jit::block_lanes), [&] {
    const Names feeds = at(feeds_, fmt::format("(int)slot * {} + i", pitch));
    source.assign(state, source.call(pass.update, state + context + feeds + Names{"i"}));
  });
  return {state};
}

void RowPasses::finish(SourceWriter& source, const Names& summary) {
  source.assign(at(summaries_, "slot"), summary);
}

Names RowPasses::write_results(SourceWriter& source) const {
  std::vector<Names> level;
  level.reserve(as_size(layout_.blocks));
  for (dim_t block = 0; block < layout_.blocks; ++block)
    level.push_back(at(summaries_, fmt::format("lid * {} + {}", layout_.blocks, block)));
  for (std::size_t span = 1; span < level.size(); span *= 2) {
    for (std::size_t i = 0; i + span < level.size(); i += 2 * span)
      level[i] = source.call(reducer_.merge, level[i] + level[i + span]);
  }
  return source.call(reducer_.finish, level[0] + Names{"elements"});
}

}  // namespace ingot::opencl::rows
