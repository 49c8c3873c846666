// The patterns whose windows are nearly independent: maps, scatters, bins and compactions.
#include "runtime/stream/patterns.hpp"

#include <algorithm>

#include "jit/kernel/derived.hpp"
#include "runtime/stream/transfer.hpp"

namespace ingot::stream {
namespace {

using Use = std::function<void(const Box&, const Places&)>;

void each_window(Streamer& streamer, Job& job, const Box& box, const Use& use) {
  if (const auto axis = streamer.split_axis(job, box)) {
    streamer.in_halves(job, box, *axis,
                       [&](const Box& half) { each_window(streamer, job, half, use); });
  } else {
    streamer.window(job, box, use);
  }
}

void run_map(Streamer& streamer, Job& job, const Box& box, const Places& writes) {
  jit::Backend& backend = streamer.backend();
  const auto sink_of = [](const Place& place) {
    return dynamic_cast<const Sink*>(place.memory.get());
  };
  const auto sink = std::ranges::find_if(writes, sink_of);
  each_window(streamer, job, box, [&](const Box& window, const Places& inputs) {
    if (sink == writes.end()) {
      const dim_t pieces = job.reports ? box.volume() / window.volume() : 1;
      streamer.launch(
          job,
          {.kernel = job.kernel, .box = window, .operands = inputs + writes, .pieces = pieces});
      return;
    }
    const auto store = static_cast<std::size_t>(sink - writes.begin());
    const dim_t element_bytes = size_of(job.kernel->stores[store]);
    const Load load = load_for(sink->walk, window);
    Places stores = writes;
    stores[store] = {backend.allocate(window.volume() * element_bytes), load.readers[0].walk};
    streamer.launch(job, {job.kernel, window, inputs + stores});
    write_window(*sink_of(*sink), load.footprint, element_bytes,
                 *to_host(backend, stores[store].memory), streamer.watch().options());
  });
}

Range all_of(const Job& job) { return {0, job.pass.geometry.window_end - 1}; }

// Windows come in row-major order, so the last duplicate still wins.
void run_scatter(Streamer& streamer, Job& job, const Box& box, const Places& writes) {
  each_window(streamer, job, box, [&](const Box& window, const Places& inputs) {
    streamer.launch(job, {job.kernel, window, inputs + writes, 0, all_of(job)});
  });
}

void run_bins(Streamer& streamer, Job& job, const Box& box, const Places& writes) {
  const Box bins = Box{}.with(all_of(job));
  const Places totals{{writes[0].memory, {writes[0].walk.offset, {1}}}};
  bool is_first = true;
  each_window(streamer, job, box, [&](const Box& window, const Places& inputs) {
    if (std::exchange(is_first, false)) {
      streamer.launch(job, {job.kernel, window, inputs + writes, 0, all_of(job)});
      return;
    }
    const Places more = allocate_over(streamer.backend(), job.kernel->outputs, bins);
    streamer.launch(job, {job.kernel, window, inputs + Places{{more[0].memory}}, 0, all_of(job)});
    streamer.launch(job, {derived(job.kernel, jit::adding), bins, totals + more + totals});
  });
}

void run_compact(Streamer& streamer, Job& job, const Box& box, const Places& writes) {
  const dim_t length = job.pass.geometry.window_end;
  const Places counter{{streamer.backend().allocate(sizeof(dim_t))}};
  dim_t written = 0;
  dim_t unseen = box.volume();
  each_window(streamer, job, box, [&](const Box& window, const Places& inputs) {
    // The last window takes the rest, which it fills with zeros if a file changed meanwhile.
    dim_t count = length - written;
    unseen -= window.volume();
    if (unseen > 0) {
      streamer.launch(job,
                      {derived(job.kernel, jit::counting), window, inputs + counter, 0, {0, 0}});
      dim_t kept = 0;
      streamer.backend().download(*counter[0].memory, std::as_writable_bytes(std::span(&kept, 1)));
      count = std::min(count, kept);
    }
    if (count == 0) return;
    const Places rest{{writes[0].memory, {writes[0].walk.offset + written}}};
    streamer.launch(job, {job.kernel, window, inputs + rest, 0, {0, count - 1}});
    written += count;
  });
}

}  // namespace

void run_box(Streamer& streamer, Job& job, const Box& box, const Places& writes) {
  switch (job.pattern()) {
    case jit::Pattern::map: return run_map(streamer, job, box, writes);
    case jit::Pattern::reduce: return run_reduce(streamer, job, box, writes);
    case jit::Pattern::scan: return run_scan(streamer, job, box, writes);
    case jit::Pattern::scatter: return run_scatter(streamer, job, box, writes);
    case jit::Pattern::bins: return run_bins(streamer, job, box, writes);
    case jit::Pattern::compact: return run_compact(streamer, job, box, writes);
  }
}

}  // namespace ingot::stream
