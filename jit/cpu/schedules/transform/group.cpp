#include "jit/cpu/schedules/transform/group.hpp"

#include <cstring>

#include "jit/cpu/transpose.hpp"
#include "jit/kernel/fourier/butterflies.hpp"
#include "jit/kernel/fourier/epilogue.hpp"

namespace ingot::cpu::transforms {
namespace {

using Kind = jit::Transform::Kind;

// Shorter lines leave a vector too empty.
constexpr dim_t fewest_positions_in_lanes = 8;

std::byte* bytes_at(Place place) { return std::bit_cast<std::byte*>(place); }

// Whether the feeds are the first input, as that is in memory.
bool reads_as_stored(const jit::Kernel& kernel) {
  const auto& code = kernel.body.code;
  const auto is_input = [&](ir::Id id) {
    return code[id].op == ir::Op::param && code[id].imm == 0;
  };
  const auto is_part = [&](std::size_t which) {
    const ir::Instr& feed = code[kernel.body.results[which]];
    return feed.op == ir::Op::part && feed.imm == which && is_input(feed.in[0]);
  };
  return kernel.body.results.size() == 1 ? is_input(kernel.body.results[0])
                                         : is_part(0) && is_part(1);
}

bool has_plain_finish(const jit::Kernel& kernel) {
  return kernel.transform.finish ==
         fourier::plain_finish(kernel.transform.kind, feed_types(kernel)[0]);
}

// Calls `use(first, stop)` for parts of that range, on so many threads.
template <class Use>
void in_parts(int workers, dim_t first, dim_t stop, Use use) {
  if (first >= stop) return;
  if (workers == 1) return use(first, stop);
  const dim_t each = cached_tile_elements();
  const auto work = [&](Tasks& tasks) {
    while (const auto part = tasks.next())
      use(first + *part * each, std::min(first + (*part + 1) * each, stop));
  };
  share(ceil_div(stop - first, each), workers, std::cref(work));
}

}  // namespace

// One group on its way.
class Group::Run {
 public:
  Run(const Group& group, const Room& room, const Constants& constants, dim_t lines)
      : g_(group),
        plan_(group.plan_),
        room_(room),
        constants_(constants),
        lines_(lines),
        unit_(unit_of(group.type_)),
        worker_{room.run.executor, group.scale_, room.scratch},
        crew_{worker_, room.workers, room.scratch + group.dft_.worker_bytes(),
              room.run.arguments.watcher},
        buffer_(buffer_at(crew_.matrix + group.dft_.matrix_bytes(), group.layout_.is_across())),
        turned_(buffer_at(buffer_.re + group.buffer_bytes(), false)) {}

  void transform(const Cursor& origin) {
    look_ahead(origin);
    if (!g_.source_) read(origin);
    const Lines core = g_.is_inverse_ ? buffer_.swapped() : buffer_;
    if (plan_.convolves()) {
      convolve(core);
    } else if (!plan_.dft.passes.empty()) {
      dft(g_.source_ ? in_memory(origin, g_.inputs_) : core,
          g_.target_ ? in_memory(origin, g_.outputs_) : core);
    }
    if (!g_.target_) write(origin);
  }

  // Makes the chirp, and the taps as the buffer's one line.
  void make_convolution(Constants& made) {
    const fourier::Chirp chirp(plan_);
    const dim_t length = plan_.dft.length;
    const auto set_tap = [&](dim_t position, fourier::Root tap) {
      const Lines at = at_position(buffer_, position);
      put(at.re, tap.re, g_.type_);
      put(at.im, tap.im, g_.type_);
    };
    clear(buffer_, plan_.outputs, length - plan_.inputs + 1);
    in_parts(room_.workers, 0, plan_.core, [&](dim_t first, dim_t stop) {
      chirp.each(first, stop, [&](dim_t j, fourier::Root factor) {
        made.chirp.set(j, factor);
        const fourier::Root tap = chirp.as_tap(factor);
        if (j < plan_.outputs) set_tap(j, tap);
        if (j > 0 && j < plan_.inputs) set_tap(length - j, tap);
      });
    });
    dft(buffer_, made.filter.lines());
  }

 private:
  Lines buffer_at(Place start, bool is_across) const {
    const Place im = start + g_.buffer_bytes() / 2;
    return is_across ? Lines{start, im, g_.layout_.lines, 1}
                     : Lines{start, im, 1, padded(g_.buffered_, g_.type_)};
  }

  Lines at_position(const Lines& lines, dim_t position) const {
    return lines.moved(position * lines.step * unit_);
  }

  // An operand that a pass reads or writes by itself.
  Lines in_memory(const Cursor& origin, const Operands& operands) const {
    const std::size_t i = operands.first;
    const dim_t step = operands.positions.strides[i];
    const dim_t parts = size_of(*storage_of(g_.kernel_, i)) / unit_;
    return {origin[i], origin[i] + step * unit_, (plan_.is_packed ? 2 : parts) * step,
            parts * operands.lines.strides[i]};
  }

  // The next group most likely follows this one.
  void look_ahead(const Cursor& origin) {
    if (g_.fetch_ >= Fetch::like_source) return;
    for (int walk = 0; walk < static_cast<int>(g_.fetch_); ++walk) {
      const std::size_t i = walk == 0 ? 0 : g_.kernel_.first_output();
      const auto storage = storage_of(g_.kernel_, i);
      if (i >= g_.kernel_.operands() || !storage || g_.inputs_.positions.strides[i] != 1) continue;
      const dim_t pitch = g_.inputs_.lines.strides[i] * size_of(*storage);
      const dim_t line =
          (walk == 0 ? g_.inputs_ : g_.outputs_).positions.extent * size_of(*storage);
      const Place next = origin[i] + lines_ * pitch;
      worker_.ahead[as_size(walk)] = {next, next + (lines_ - 1) * std::min(pitch, line) + line};
    }
  }

  template <class Use>
  void each_patch(dim_t first, dim_t stop, Use use) const {
    in_parts(room_.workers, first, stop,
             [&](dim_t from, dim_t to) { use(Patch{from, to, lines_}); });
  }

  // Calls `use(offset, bytes)` for the runs of a plane that hold those positions.
  template <class Use>
  void each_run(const Lines& lines, dim_t first, dim_t stop, Use use) const {
    const dim_t step = lines.step * unit_;
    for (dim_t line = 0; line < (lines.step > 1 ? 1 : lines_); ++line)
      use(line * lines.pitch * unit_ + first * step, as_size((stop - first) * step));
  }

  void clear(Place plane, const Lines& lines, dim_t first, dim_t stop) const {
    each_run(lines, first, stop,
             [&](dim_t at, std::size_t bytes) { std::memset(bytes_at(plane + at), 0, bytes); });
  }

  void clear(const Lines& lines, dim_t first, dim_t stop) const {
    in_parts(room_.workers, first, stop, [&](dim_t from, dim_t to) {
      for (const Place plane : {lines.re, lines.im}) clear(plane, lines, from, to);
    });
  }

  void clear_imaginary_ends() const {
    clear(buffer_.im, buffer_, 0, 1);
    if (plan_.length % 2 == 0) clear(buffer_.im, buffer_, plan_.length / 2, plan_.length / 2 + 1);
  }

  // Between the two buffers.
  void turn(const Lines& to, const Lines& from, dim_t rows, dim_t columns) const {
    const auto plane = [&](Place start, const Lines& lines) {
      return Matrix{bytes_at(start), std::max(lines.step, lines.pitch) * unit_};
    };
    transpose(plane(to.re, to), plane(from.re, from), rows, columns, unit_);
    transpose(plane(to.im, to), plane(from.im, from), rows, columns, unit_);
  }

  bool turns(const Piece& end) const { return g_.layout_.is_across() && !end.is_across(); }

  void read(const Cursor& origin) const {
    const dim_t given = g_.inputs_.positions.extent;
    const Lines& to = turns(g_.readers_[0]) ? turned_ : buffer_;
    const auto take = [&](const Reader& reader, const Cursor& from, dim_t first, dim_t stop) {
      each_patch(first, stop, [&](const Patch& patch) { reader.run(room_.run, from, to, patch); });
    };
    const Reader &usual = g_.readers_.front(), &other = g_.readers_.back();
    dim_t count = given;
    if (plan_.kind == Kind::from_real && plan_.is_packed) {
      count = ceil_div(given, 2);
      take(usual, origin, 0, given / 2);
      take(other, origin.moved(g_.inputs_.positions, given / 2), given / 2, count);
    } else if (plan_.kind == Kind::to_real && !plan_.is_packed) {
      const dim_t unmirrored = std::min((plan_.length + 1) / 2, given);
      take(usual, origin, 0, 1);
      take(other, origin, 1, unmirrored);
      take(usual, origin, unmirrored, given);
    } else {
      take(usual, origin, 0, given);
    }
    if (turns(usual)) turn(buffer_, turned_, lines_, count);
    const bool untangles = plan_.kind == Kind::to_real && plan_.is_packed;
    clear(buffer_, count, (plan_.convolves() ? plan_.inputs : plan_.core) + (untangles ? 1 : 0));
    if (plan_.kind != Kind::to_real) return;
    clear_imaginary_ends();
    if (!untangles) return;
    each_patch(0, plan_.core / 2 + 1, [&](const Patch& patch) {
      g_.untangler_->run(room_.run, buffer_, plan_.core, constants_.twiddles.lines(), patch);
    });
  }

  void dft(const Lines& from, const Lines& to) const {
    g_.dft_.run(constants_.dft, from, to, lines_, crew_);
  }

  void convolve(const Lines& core) const {
    const auto multiply = [&](const Factors& factors, dim_t count) {
      each_patch(0, count, [&](const Patch& patch) {
        g_.multiplier_->run(room_.run, core, factors.lines(), patch);
      });
    };
    multiply(constants_.chirp, plan_.inputs);
    clear(core, plan_.inputs, plan_.dft.length);
    dft(core, core);
    multiply(constants_.filter, plan_.dft.length);
    dft(core.swapped(), core.swapped());
    multiply(constants_.chirp, plan_.outputs);
  }

  void write(const Cursor& origin) const {
    const bool untangles = plan_.kind == Kind::from_real && plan_.is_packed;
    if (untangles) {
      each_run(buffer_, 0, 1, [&](dim_t at, std::size_t bytes) {
        const Lines first = buffer_.moved(at), last = at_position(first, plan_.core);
        std::memcpy(bytes_at(last.re), bytes_at(first.re), bytes);
        std::memcpy(bytes_at(last.im), bytes_at(first.im), bytes);
      });
    } else if (plan_.kind == Kind::from_real) {
      clear_imaginary_ends();
    }
    const dim_t count = plan_.outputs + (untangles ? 1 : 0);
    if (turns(g_.writers_[0])) turn(turned_, buffer_, count, lines_);
    const Lines& from = turns(g_.writers_[0]) ? turned_ : buffer_;
    const auto give = [&](const Writer& writer, dim_t first, dim_t stop) {
      each_patch(first, stop, [&](const Patch& patch) {
        writer.run(room_.run, origin, from, constants_.twiddles.lines(), patch);
      });
    };
    const dim_t middle = untangles ? plan_.core / 2 + 1 : count;
    give(g_.writers_.front(), 0, middle);
    give(g_.writers_.back(), middle, count);
  }

  const Group& g_;
  const fourier::Plan& plan_;
  const Room& room_;
  const Constants& constants_;
  dim_t lines_;
  dim_t unit_;
  Worker worker_;
  Crew crew_;
  Lines buffer_;
  Lines turned_;
};

Group::Group(const jit::Kernel& kernel, const jit::Geometry& geometry, const jit::Axis& lines)
    : kernel_(kernel),
      plan_(fourier::plan_for(kernel, geometry)),
      type_(feed_types(kernel)[0]),
      is_inverse_(plan_.kind == Kind::inverse || plan_.kind == Kind::to_real),
      results_(volume(geometry.kept) * geometry.output_end * geometry.pieces),
      inputs_{0, fourier::first_epilogue_input(kernel), lines, geometry.inner[0]},
      outputs_{
          inputs_.stop, kernel.operands(), lines, {geometry.output_end, geometry.inner[0].strides}},
      layout_(layout_for(plan_.dft, type_, lines.extent,
                         lines.extent > 1 && is_denser(kernel, lines, geometry.inner[0]))),
      source_(direct_source()),
      target_(direct_target()),
      fetch_(fetch()),
      dft_(kernel, plan_.dft, type_, layout_, source_.value_or(Form::planes),
           target_.value_or(Target{}), fetch_),
      scale_(word_of(scale_of(plan_, kernel.transform.scale), type_)) {
  if (!source_) add_readers();
  if (!target_) add_writers();
  if (!source_ || !target_) buffered_ = plan_.dft.length + 1;
  if (plan_.convolves()) multiplier_.emplace(kernel, type_, layout_.is_across());
}

std::optional<Form> Group::direct_source() const {
  const jit::Axis& lanes = layout_.is_across() ? inputs_.lines : inputs_.positions;
  if (plan_.convolves() || plan_.dft.passes.empty() ||
      plan_.dft.passes.front().radix > fourier::largest_butterfly ||
      inputs_.positions.extent < plan_.length || !reads_as_stored(kernel_) ||
      (lanes.strides[0] != 1 && lanes.extent > 1))
    return std::nullopt;
  switch (plan_.kind) {
    case Kind::forward: return Form::pairs;
    case Kind::inverse: return Form::swapped_pairs;
    case Kind::from_real:
      if (plan_.is_packed) return layout_.is_across() ? Form::planes : Form::pairs;
      return Form::reals;
    case Kind::to_real: break;
  }
  return std::nullopt;
}

std::optional<Target> Group::direct_target() const {
  const jit::Axis& lanes = layout_.is_across() ? outputs_.lines : outputs_.positions;
  const bool gives_pairs = plan_.kind == Kind::to_real ? plan_.is_packed && !layout_.is_across()
                                                       : plan_.kind != Kind::from_real;
  if (!gives_pairs || plan_.convolves() || plan_.dft.passes.empty() ||
      plan_.dft.passes.back().radix > fourier::largest_butterfly ||
      !memoised(kernel_, has_plain_finish) ||
      (lanes.strides[outputs_.first] != 1 && lanes.extent > 1))
    return std::nullopt;
  return Target{is_inverse_ ? Form::swapped_pairs : Form::pairs,
                kernel_.transform.scale != jit::Transform::Scale::none, streams()};
}

// Only whole cache lines may bypass the cache.
bool Group::streams() const {
  const std::size_t output = kernel_.first_output();
  const dim_t bytes = size_of(kernel_.outputs[0]);
  const auto fills_lines = [&](dim_t elements) { return elements * bytes % cache_line == 0; };
  if (!outgrows_cache(results_, bytes)) return false;
  if (layout_.is_across())
    return fills_lines(outputs_.positions.strides[output]) && fills_lines(outputs_.lines.extent);
  return fills_lines(outputs_.lines.strides[output]) &&
         fills_lines(plan_.dft.passes[layout_.early].done);
}

Fetch Group::fetch() const {
  if (results_ * 2 * unit_of(type_) <= caches().second) return Fetch::none;
  const bool is_long = plan_.dft.split < plan_.dft.length;
  if (is_long || inputs_.positions.strides[kernel_.first_output()] != 1) return Fetch::like_source;
  return target_ && target_->streams ? Fetch::one_run : Fetch::two_runs;
}

bool Group::goes_across(const Operands& operands) const {
  if (!layout_.is_across()) return false;
  const auto scattered = [&](const jit::Axis& axis) {
    dim_t count = 0;
    for (std::size_t i = operands.first; i < operands.stop; ++i)
      count += storage_of(kernel_, i) && std::abs(axis.strides[i]) > 1 ? 1 : 0;
    return count;
  };
  return operands.positions.extent < fewest_positions_in_lanes ||
         scattered(operands.lines) <= scattered(operands.positions);
}

void Group::add_readers() {
  using enum Reader::Takes;
  const bool is_across = goes_across(inputs_);
  turns_ |= is_across != layout_.is_across();
  readers_.emplace_back(kernel_, type_, inputs_,
                        plan_.kind == Kind::from_real && plan_.is_packed ? two_reals : one,
                        is_across);
  if (plan_.kind == Kind::from_real && plan_.is_packed && inputs_.positions.extent % 2 == 1)
    readers_.emplace_back(kernel_, type_, inputs_, one, is_across);
  if (plan_.kind != Kind::to_real) return;
  if (plan_.is_packed) {
    untangler_.emplace(kernel_, type_, layout_.is_across());
  } else {
    readers_.emplace_back(kernel_, type_, inputs_, doubled, is_across);
  }
}

void Group::add_writers() {
  using enum Writer::Gives;
  const bool is_across = goes_across(outputs_);
  turns_ |= is_across != layout_.is_across();
  const bool is_streamed =
      plan_.dft.split < plan_.dft.length && outgrows_cache(results_, size_of(kernel_.outputs[0]));
  const auto add = [&](Writer::Gives gives) {
    writers_.emplace_back(kernel_, plan_, type_, outputs_, gives, is_across, is_streamed);
  };
  if (!plan_.is_packed) return add(one);
  if (plan_.kind == Kind::to_real) return add(two_reals);
  add(lower);
  add(upper);
}

// It holds the lines either way round.
dim_t Group::buffer_bytes() const {
  return buffered_ == 0
             ? 0
             : 2 * padded(layout_.lines * padded(buffered_, type_), type_) * unit_of(type_);
}

dim_t Group::room_bytes() const {
  return dft_.worker_bytes() + dft_.matrix_bytes() + (turns_ ? 2 : 1) * buffer_bytes();
}

std::vector<const Routine*> Group::routines() const {
  std::vector<const Routine*> all;
  dft_.list_routines(all);
  for (const Reader& reader : readers_) all.push_back(&reader.routine());
  for (const Writer& writer : writers_) all.push_back(&writer.routine());
  if (untangler_) all.push_back(&untangler_->routine());
  if (multiplier_) all.push_back(&multiplier_->routine());
  return all;
}

dim_t Group::constant_bytes() const {
  const dim_t factors = (plan_.is_packed ? plan_.core / 2 + 1 : 0) +
                        (plan_.convolves() ? plan_.core + plan_.dft.length : 0);
  return dft_.table_bytes() + factors * 2 * unit_of(type_);
}

Constants Group::make_constants(const Room& room) const {
  Constants made{dft_.make_tables()};
  if (plan_.is_packed) {
    const fourier::Roots roots(plan_.length);
    made.twiddles = {type_, plan_.core / 2 + 1};
    in_parts(room.workers, 0, plan_.core / 2 + 1, [&](dim_t first, dim_t stop) {
      for (dim_t k = first; k < stop; ++k) made.twiddles.set(k, roots(k));
    });
  }
  if (plan_.convolves()) {
    made.chirp = {type_, plan_.core};
    made.filter = {type_, plan_.dft.length};
    Run(*this, room, made, 1).make_convolution(made);
  }
  return made;
}

std::shared_ptr<const Constants> Group::constants(const Room& room) const {
  const ConstantsKey key{type_,
                         plan_.length,
                         plan_.core,
                         plan_.inputs,
                         plan_.outputs,
                         layout_.early,
                         layout_.is_across() ? layout_.lines : 0};
  if (auto known = find_constants(key)) return known;
  auto made = std::make_shared<const Constants>(make_constants(room));
  keep_constants(key, made, constant_bytes());
  return made;
}

void Group::run(const Room& room, const Constants& constants, const Cursor& origin,
                dim_t lines) const {
  Run(*this, room, constants, lines).transform(origin);
}

}  // namespace ingot::cpu::transforms
