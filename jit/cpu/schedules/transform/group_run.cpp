// The way of one group through its routines, and the making of its constants.
#include <cstring>

#include "jit/cpu/schedules/transform/group.hpp"
#include "jit/cpu/transpose.hpp"

namespace ingot::cpu::transforms {
namespace {

using Kind = jit::Transform::Kind;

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
