// Threads share batches of whole lines, which stay in cache.
#include "jit/cpu/schedules/sort/launch.hpp"
#include "jit/cpu/scratch.hpp"
#include "jit/cpu/sorting/stable_order.hpp"

namespace ingot::cpu::sorting {
namespace {

// Lines that lie side by side are staged so many at a time, to use all of each cache line.
constexpr dim_t crossing_lines = 16;
constexpr dim_t longest_batch = dim_t{1} << 16;

dim_t lines_per_batch(const jit::Kernel& kernel, const jit::Geometry& geometry) {
  const jit::Axis& along = geometry.inner[0];
  const bool cross = is_denser(kernel, geometry.kept.back(), along);
  const dim_t least = cross ? std::min(crossing_lines, longest_batch / along.extent) : 1;
  return std::min(std::max(chunk_length / along.extent, least), volume(geometry.kept));
}

template <class Key>
class ShortLines final : public SortLaunch {
 public:
  ShortLines(const jit::Kernel& kernel, const jit::Geometry& geometry)
      : SortLaunch(kernel, geometry),
        batch_(lines_per_batch(kernel, geometry)),
        feeds_(kernel, geometry, feed_count(), batch_ * length_) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    const RunArguments run{arguments, executor()};
    feeds_.routine().prepare(run.executor, lines_ * length_);
    const Cursor origin(kernel_, arguments);
    const auto work = [&](Tasks& tasks) {
      const Scratch staged(feeds_.scratch_bytes()), words(batch_ * length_ * 8);
      while (const auto task = tasks.next()) {
        const dim_t first = *task * batch_;
        const Batch batch{origin, first, std::min(batch_, lines_ - first), staged.data()};
        feeds_.stage(run, origin, first * length_, batch.lines * length_, staged.data());
        fields_ == Fields::element ? sort_elements(batch, reinterpret_cast<Key*>(words.data()))
                                   : sort_fields(batch, reinterpret_cast<dim_t*>(words.data()));
      }
    };
    share(ceil_div(lines_, batch_), workers_at(work_of_sorting / 2), std::cref(work));
    return feeds_.routine().executor_name(run.executor);
  }

 private:
  struct Batch {
    const Cursor& origin;
    dim_t first;
    dim_t lines;
    std::byte* staged;
  };

  void sort_elements(const Batch& batch, Key* spare) const {
    const KeyRoutines<Key>& code = routines<Key>();
    const dim_t n = length_, count = batch.lines * n;
    Key* const keys = feeds_.feed<Key>(batch.staged, 0);
    const Key* const elements = feeds_.feed<Key>(batch.staged, 1);
    const bool loses_bits = code.ambiguous(elements, count, format_).loses_bits;
    if (loses_bits) std::copy_n(keys, count, spare);
    code.sort(keys, n, batch.lines);
    if (loses_bits) {
      for (dim_t first = 0; first < count; first += n) {
        Restorer<Key> restorer({keys + first, as_size(n)});
        code.decode(keys + first, n, format_);
        restorer.take(spare + first, elements + first, n);
      }
    } else {
      code.decode(keys, count, format_);
    }
    if (output_.is_one_array_of(sizeof(Key))) {
      std::copy_n(keys, count, reinterpret_cast<Key*>(output_.line(batch.origin, batch.first)));
    } else {
      write(batch, 0, [=](dim_t i, dim_t r) { return keys[i * n + r]; });
    }
  }

  void sort_fields(const Batch& batch, dim_t* indices) const {
    const dim_t n = length_;
    order_lines<Key>({feeds_.feed<Key>(batch.staged, 0), as_size(batch.lines * n)}, n, indices);
    if (fields_ == Fields::position)
      write(batch, 0, [=](dim_t i, dim_t r) { return indices[i * n + r] - i * n; });
    each_field(feeds_, batch.staged, [&](dim_t field, const auto* values) {
      write(batch, field, [=](dim_t i, dim_t r) { return values[indices[i * n + r]]; });
    });
  }

  void write(const Batch& batch, dim_t field, const auto& value) const {
    output_.write(batch.origin, batch.first, batch.lines, field, value);
  }

  dim_t batch_;
  Feeds feeds_;
};

}  // namespace

std::unique_ptr<jit::Launch> sort_short_lines(const jit::Kernel& kernel,
                                              const jit::Geometry& geometry) {
  return make_launch<ShortLines>(kernel, geometry);
}

}  // namespace ingot::cpu::sorting
