#include "runtime/primitives/recurrence_tiles.hpp"

#include <algorithm>

#include "jit/kernel/loop_kernels.hpp"
#include "jit/support/integers.hpp"

namespace ingot::primitives {
namespace {

class Walker {
 public:
  explicit Walker(TiledKernel& kernel) : kernel_(kernel), axis_(kernel.kept) {}

  // The views of the state are empty where the box has the lines' start, and where the kernel's own
  // outputs follow. Without stores, the box is only passed over.
  void advance(const Box& box, const BufferViews& from, const BufferViews& stores,
               const BufferViews& ends, bool pauses) {
    const auto axis = kernel_.split_axis(box);
    if (!axis) return run_tile(box, from, stores, ends, pauses);
    const BufferViews middle = axis == axis_ ? state_for(box) : BufferViews();
    kernel_.in_halves(box, *axis, [&](const Box& half) {
      if (axis != axis_) return advance(half, from, stores, ends, pauses);
      if (half.first == box.first) return advance(half, from, stores, middle, true);
      advance(half, middle, stores, ends, pauses);
    });
  }

  // For a reader that asks for one part after another.
  void write_part(const Box& box, const BufferViews& stores) {
    if (const auto axis =
            kernel_.holds_tree(box) ? std::nullopt : kernel_.cheapest_axis(box, axis_))
      return kernel_.in_halves(box, *axis, [&](const Box& half) { write_part(half, stores); });
    const BufferViews before = state_at(box.leading(axis_), box.first[axis_]);
    const BufferViews after = state_for(box);
    advance(box, before, stores, after, true);
    remember(box.leading(axis_), box.along(axis_).high + 1, after);
  }

 private:
  BufferViews state_for(const Box& box) const {
    return allocate_over(kernel_.backend(), kernel_.splitting.summary, box.leading(axis_));
  }

  void run_tile(const Box& tile, const BufferViews& from, const BufferViews& stores,
                const BufferViews& ends, bool pauses) {
    KernelPtr part = kernel_.whole;
    if (stores.size() < part->stores.size()) part = derived(part, jit::skipping);
    if (pauses) part = derived(part, jit::pausing);
    if (!from.empty()) part = derived(part, jit::resuming);
    kernel_.load(tile, [&](const Box&, const BufferViews& inputs) {
      if (part->stores.empty() && part->outputs.empty()) return;
      kernel_.launch({part, tile, inputs + from + stores + ends, 1});
    });
  }

  // It leaves a checkpoint at each run of leading bits of the position. So a reader that moves
  // backwards passes over the lines only a logarithmic number of times.
  BufferViews state_at(const Box& lines, dim_t position) {
    auto& known = kernel_.known_summaries;
    dim_t reached = 0;
    BufferViews state;
    for (auto each = known.begin(); each != known.end();) {
      const auto checkpoint = each++;
      const dim_t at = checkpoint->first.count[axis_];
      if (at > position || !checkpoint->first.leading(axis_).contains(lines)) continue;
      if (at > reached) {
        reached = at;
        state = checkpoint->second;
      }
      if (position - at < (at & -at)) known.splice(known.begin(), known, checkpoint);
    }
    while (reached < position) {
      const dim_t gap = floor_power_of_two(position ^ reached);
      const dim_t next = gap < kernel_.splitting.least_tile ? position : position / gap * gap;
      const Box passed = lines.with({reached, next - 1});
      const BufferViews later = state_for(passed);
      advance(passed, state, {}, later, true);
      remember(lines, reached = next, state = later);
    }
    return state;
  }

  void remember(const Box& lines, dim_t position, const BufferViews& state) {
    kernel_.remember(lines.with({0, position - 1}), state);
  }

  TiledKernel& kernel_;
  std::size_t axis_;
};

}  // namespace

void run_recurrence(TiledKernel& kernel, const Box& box, const BufferViews& writes) {
  const auto outputs = writes.begin() + std::ssize(kernel.whole->stores);
  if (box.count[kernel.kept] < volume(kernel.geometry.inner))
    return Walker(kernel).write_part(box, writes);
  Walker(kernel).advance(box, {}, {writes.begin(), outputs}, {outputs, writes.end()}, false);
}

}  // namespace ingot::primitives
