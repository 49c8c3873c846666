// Reductions in windows. Halving the reduced positions follows the fixed tree, so each window is a
// subtree, and its unrounded summary merges as it would in one launch.
#include <algorithm>

#include "jit/kernel/derived.hpp"
#include "runtime/stream/patterns.hpp"

namespace ingot::stream {
namespace {

// A subtree of several reduced axes is not a box, so its pieces' feeds are first put in a row.
void summarise_staged(Streamer& streamer, Job& job, const Box& subtree, const Places& stores,
                      const Places& summaries) {
  const Places feeds = allocate_over(streamer.backend(), feed_storage(*job.kernel), subtree);
  const Extents extents = extents_of(job.pass);
  Affine by_axis = packed(Box::whole(extents));
  by_axis.offset = feeds[0].walk.offset;
  std::copy_n(feeds[0].walk.strides.begin(), job.kept, by_axis.strides.begin());
  Places staged_feeds;
  for (const Place& feed : feeds) staged_feeds.push_back({feed.memory, by_axis});
  streamer.window(job, subtree, [&](const Box& piece, const Places& inputs) {
    streamer.launch(job,
                    {derived(job.kernel, jit::staging), piece, inputs + stores + staged_feeds});
  });
  streamer.launch(job, {.kernel = derived(derived(job.kernel, jit::staged), jit::summarising),
                        .box = subtree,
                        .operands = feeds + summaries,
                        .inner = 1,
                        .word = subtree.first[job.kept]});
}

}  // namespace

void summarise(Streamer& streamer, Job& job, const Box& subtree, const Places& stores,
               const Places& summaries) {
  const auto axis = streamer.split_axis(job, subtree);
  if (axis == job.kept) {
    const Box kept = subtree.leading(job.kept);
    streamer.in_halves(job, subtree, *axis, [&](const Box& half) {
      if (half.first == subtree.first) return summarise(streamer, job, half, stores, summaries);
      const Places second = allocate_over(streamer.backend(), job.summary, kept);
      summarise(streamer, job, half, stores, second);
      streamer.launch(job,
                      {derived(job.kernel, jit::merging), kept, summaries + second + summaries});
    });
  } else if (axis) {
    streamer.in_halves(job, subtree, *axis,
                       [&](const Box& half) { summarise(streamer, job, half, stores, summaries); });
  } else if (job.pass.geometry.inner.size() > 1) {
    summarise_staged(streamer, job, subtree, stores, summaries);
  } else {
    streamer.window(job, subtree, [&](const Box& window, const Places& inputs) {
      streamer.launch(job, {.kernel = derived(job.kernel, jit::summarising),
                            .box = window,
                            .operands = inputs + stores + summaries,
                            .inner = 1,
                            .word = window.first[job.kept]});
    });
  }
}

void run_reduce(Streamer& streamer, Job& job, const Box& box, const Places& writes) {
  const auto axis = streamer.split_axis(job, box);
  if (!axis) {
    streamer.window(job, box, [&](const Box& piece, const Places& inputs) {
      streamer.launch(job, {job.kernel, piece, inputs + writes, job.pass.geometry.inner.size()});
    });
  } else if (*axis < job.kept) {
    streamer.in_halves(job, box, *axis,
                       [&](const Box& half) { run_reduce(streamer, job, half, writes); });
  } else {
    const Box kept = box.leading(job.kept);
    const auto outputs = writes.begin() + std::ssize(job.kernel->stores);
    const Places summaries = allocate_over(streamer.backend(), job.summary, kept);
    summarise(streamer, job, box, {writes.begin(), outputs}, summaries);
    streamer.launch(job, {.kernel = derived(job.kernel, jit::finishing),
                          .box = kept,
                          .operands = summaries + Places(outputs, writes.end()),
                          .word = box.count[job.kept]});
  }
}

}  // namespace ingot::stream
