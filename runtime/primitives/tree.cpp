#include "runtime/primitives/tree.hpp"

#include <algorithm>

#include "jit/kernel/derived.hpp"

namespace ingot::primitives {
namespace {

// A subtree of several reduced axes is not a box, so its pieces' feeds are first put in a row.
void summarise_staged(TiledKernel& kernel, const Box& subtree, const BufferViews& stores,
                      const BufferViews& summaries) {
  const BufferViews feeds = allocate_over(kernel.backend(), feed_storage(*kernel.whole), subtree);
  Affine by_axis = packed(Box::whole(extents_of(kernel.geometry)));
  by_axis.offset = feeds[0].walk.offset;
  std::copy_n(feeds[0].walk.strides.begin(), kernel.kept, by_axis.strides.begin());
  BufferViews staged_feeds;
  for (const BufferView& feed : feeds) staged_feeds.push_back({feed.memory, by_axis});
  kernel.load(subtree, [&](const Box& piece, const BufferViews& inputs) {
    kernel.launch({derived(kernel.whole, jit::staging), piece, inputs + stores + staged_feeds});
  });
  kernel.launch({.kernel = derived(derived(kernel.whole, jit::staged), jit::summarising),
                 .box = subtree,
                 .operands = feeds + summaries,
                 .inner = 1,
                 .word = subtree.first[kernel.kept]});
}

}  // namespace

void summarise(TiledKernel& kernel, const Box& subtree, const BufferViews& stores,
               const BufferViews& summaries) {
  const auto axis = kernel.split_axis(subtree);
  if (axis == kernel.kept) {
    const Box kept = subtree.leading(kernel.kept);
    kernel.in_halves(subtree, *axis, [&](const Box& half) {
      if (half.first == subtree.first) return summarise(kernel, half, stores, summaries);
      const BufferViews second = allocate_over(kernel.backend(), kernel.splitting.summary, kept);
      summarise(kernel, half, stores, second);
      merge_summaries(kernel, kept, summaries, second);
    });
  } else if (axis) {
    kernel.in_halves(subtree, *axis,
                     [&](const Box& half) { summarise(kernel, half, stores, summaries); });
  } else if (kernel.geometry.inner.size() > 1) {
    summarise_staged(kernel, subtree, stores, summaries);
  } else {
    kernel.load(subtree, [&](const Box& tile, const BufferViews& inputs) {
      kernel.launch({.kernel = derived(kernel.whole, jit::summarising),
                     .box = tile,
                     .operands = inputs + stores + summaries,
                     .inner = 1,
                     .word = tile.first[kernel.kept]});
    });
  }
}

void merge_summaries(TiledKernel& kernel, const Box& kept, const BufferViews& summaries,
                     const BufferViews& next) {
  kernel.launch({derived(kernel.whole, jit::merging), kept, summaries + next + summaries});
}

void finish(TiledKernel& kernel, const Box& kept, const BufferViews& summaries,
            const BufferViews& outputs) {
  kernel.launch({.kernel = derived(kernel.whole, jit::finishing),
                 .box = kept,
                 .operands = summaries + outputs,
                 .word = volume(kernel.geometry.inner)});
}

}  // namespace ingot::primitives
