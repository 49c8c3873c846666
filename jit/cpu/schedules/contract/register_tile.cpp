#include "jit/cpu/schedules/contract/register_tile.hpp"

#include <bit>

#include "jit/ir/arithmetic.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu::contract {
namespace {

using ir::Value;
using ir::Values;
using jit::chain_length;

constexpr dim_t line_bytes = 64;
constexpr dim_t lanes_ahead = 8;
constexpr dim_t elements_ahead = 1024;

Value quotient(Value terms, dim_t power_of_two) {
  return terms >> std::countr_zero(as_size(power_of_two));
}

class Writer {
 public:
  Writer(const jit::Kernel& kernel, const Design& design)
      : b_(kernel.scalars, kernel.tables),
        factors_(memoised(kernel, jit::factors_of)),
        pass_(kernel.reducer.passes[0]),
        design_(design) {
    for (const Side side : {left, right}) {
      for (const Port& port : design.ports[side]) {
        const int number = b_.add(port);
        inputs_[side].push_back(number);
        if (side == left) b_.add(Port{});
        if (side == right && design.streams && port.storage && port.lane_stride == 1)
          streamed_.push_back(number);
        if (!is_transposed(port)) continue;
        transposed_.push_back(number);
        steps_per_line_ = std::min(steps_per_line_, line_bytes / size_of(*port.storage));
      }
    }
    if (!design.upcoming) return;
    upcoming_ = b_.add({design.upcoming, 1});
    b_.add(Port{});
  }

  Sweep build() {
    const Value depth = b_.origin(b_.add(Port{}));
    const int out = b_.add(pass_.start.result_types(), 1);
    Values sums;
    for (dim_t row = 0; row < design_.rows; ++row)
      sums.push_back(design_.streams ? b_.read(out, b_.index(row)) : start());
    if (design_.is_sequential) {
      sums = take_step({b_.index(0)}, b_.index(0), sums);
    } else {
      sums = design_.streams ? take_steps({b_.index(0)}, depth, sums) : add_block(depth, sums);
    }
    for (dim_t row = 0; row < design_.rows; ++row) b_.write(out, sums[as_size(row)], b_.index(row));
    return b_.build("product", {.lanes = design_.lanes, .register_tile = true});
  }

 private:
  Value start() { return b_.call(pass_.start, {})[0]; }

  Value factor(Side side, Value term, dim_t row) {
    Values inputs;
    for (const int port : inputs_[side])
      inputs.push_back(b_.read(port, term, side == left ? b_.origin(port + 1) * row : Value{}));
    if (design_.packs[side]) return inputs.size() == 1 ? inputs[0] : pair(inputs[0], inputs[1]);
    return b_.call(factors_[side == right ? design_.right_feed : 1 - design_.right_feed].map.body,
                   inputs)[0];
  }

  // With one row there is so little arithmetic that the processor finds 8 streams by itself.
  void read_ahead(int port, Value step) {
    if (design_.is_sequential) {
      b_.read_ahead(port, b_.index(elements_ahead), step);
    } else if (design_.rows > 1) {
      b_.read_lanes_ahead(port, 0, step + streamed_steps);
    }
  }

  // `sums` has the rows of each chain in turn, and `firsts` the first term of each.
  Values take_step(const Values& firsts, Value step, const Values& before) {
    for (const int port : streamed_) read_ahead(port, step);
    Values after;
    for (const Value first : firsts) {
      const Value term = first + step;
      const Value shared = factor(right, term, 0);
      for (dim_t row = 0; row < design_.rows; ++row) {
        Values in{before[after.size()], factor(left, term, row), shared,
                  b_.integer(ir::Type::i32, 0)};
        if (design_.right_feed == 0) std::swap(in[1], in[2]);
        after.push_back(b_.call(pass_.update, in)[0]);
      }
    }
    return after;
  }

  Values take_steps(const Values& firsts, Value count, const Values& sums) {
    return b_.repeat(count, sums, [&](Value step, const Values& before) {
      return take_step(firsts, step, before);
    });
  }

  // The same, a cache line at a time. Transposing takes so many instructions that the processor
  // looks only a few lines ahead, so each lane asks for that of a later one.
  Values take_lines(const Values& firsts, Value count, const Values& sums) {
    const dim_t steps = steps_per_line_;
    const Value lines = quotient(count + (steps - 1), steps);
    return b_.repeat(lines, sums, [&](Value line, const Values& before) {
      Values starts;
      for (const Value first : firsts) {
        starts.push_back(first + line * steps);
        for (const int port : transposed_) b_.read_lanes_ahead(port, lanes_ahead, starts.back());
      }
      // Only whole chains go side by side.
      return take_steps(
          starts, firsts.size() > 1 ? b_.index(steps) : min(count - line * steps, steps), before);
    });
  }

  // Packing would wait for memory, which is idle now.
  void ask_for_upcoming(Value first) {
    b_.repeat(b_.origin(*upcoming_ + 1), {}, [&](Value step, const Values& nothing) {
      b_.read_lanes_ahead(*upcoming_, 0, first + step);
      return nothing;
    });
  }

  Values add_chains(Value first, dim_t chains, Value count, Values totals) {
    Values firsts;
    for (dim_t chain = 0; chain < chains; ++chain) {
      firsts.push_back(first + chain * chain_length);
      if (upcoming_) ask_for_upcoming(firsts.back());
    }
    Values sums(as_size(chains * design_.rows), start());
    sums = transposed_.empty() ? take_steps(firsts, count, sums) : take_lines(firsts, count, sums);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      Value& total = totals[i % totals.size()];
      total = b_.call(pass_.merge, {total, sums[i]})[0];
    }
    return totals;
  }

  Values add_block(Value depth, Values totals) {
    Value done = b_.index(0);
    if (design_.chains > 1) {
      const dim_t round_length = design_.chains * chain_length;
      const Value rounds = quotient(depth, round_length);
      totals = b_.repeat(rounds, totals, [&](Value round, const Values& before) {
        return add_chains(round * round_length, design_.chains, b_.index(chain_length), before);
      });
      done = rounds * round_length;
    }
    return b_.repeat(quotient(depth - done + (chain_length - 1), chain_length), totals,
                     [&](Value chain, const Values& before) {
                       const Value first = done + chain * chain_length;
                       return add_chains(first, 1, min(depth - first, chain_length), before);
                     });
  }

  SweepBuilder b_;
  const jit::Factors& factors_;
  const jit::Pass& pass_;
  const Design& design_;
  // The numbers of ports.
  std::array<std::vector<int>, 2> inputs_;
  std::vector<int> streamed_;
  std::vector<int> transposed_;
  std::optional<int> upcoming_;
  // Of the widest transposed input.
  dim_t steps_per_line_ = line_bytes;
};

}  // namespace

Sweep build_register_tile(const jit::Kernel& kernel, const Design& design) {
  return Writer(kernel, design).build();
}

Sweep build_add_chain(const jit::Kernel& kernel) {
  const jit::Pass& pass = kernel.reducer.passes[0];
  SweepBuilder b;
  const int totals = b.add(pass.start.result_types(), 1);
  const int chains = b.add(pass.start.result_types(), 1);
  b.write(totals, b.call(pass.merge, {b.read(totals), b.read(chains)})[0]);
  b.write(chains, b.call(pass.start, {})[0]);
  return b.build("add_chain");
}

Sweep build_add_in_order(const jit::Kernel& kernel) {
  const jit::Pass& pass = kernel.reducer.passes[0];
  SweepBuilder b;
  const int chains = b.add(pass.start.result_types(), 0, 1);
  const Value count = b.origin(b.add(Port{}));
  const Values total = b.repeat(count, b.call(pass.start, {}), [&](Value step, const Values& sum) {
    return b.call(pass.merge, {sum[0], b.read(chains, step)});
  });
  b.write(b.add(pass.start.result_types(), 1), total[0]);
  return b.build("add_in_order", {.lanes = 1});
}

}  // namespace ingot::cpu::contract
