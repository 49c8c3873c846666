#include "jit/cpu/schedules/direct.hpp"

#include "jit/cpu/cursor.hpp"
#include "jit/cpu/schedules/loops/sweeps.hpp"
#include "jit/cpu/schedules/whole_block.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/kernel/contraction.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

using ir::Value;
using ir::Values;
using jit::Axis;
using jit::Kernel;

// About what the usual schedules spend before any arithmetic, in instructions on whole vectors.
constexpr double usual_overhead = 3000;
// Beyond this, that overhead no longer matters.
constexpr double most_work = 8 * usual_overhead;
constexpr double longest_routine = 600;
constexpr dim_t usual_vector = 8;
// Enough to hide the latency of an update, where the order is free.
constexpr dim_t free_lanes = 4;

// Ports: the operands, and the number of rounds.
Sweep build_reduction(const Kernel& kernel, const Ports& operands, int lanes, dim_t states,
                      bool has_rounds, dim_t rest) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  for (const Port& port : operands) b.add(port);
  const Value rounds = b.origin(b.add(Port{}));
  const auto feeds = [&](Value round, dim_t lane, bool is_first) {
    const Value step = has_rounds ? round * states + lane : b.index(lane);
    const Values all = b.call(kernel.body, b.read_all(0, kernel.inputs.size(), step));
    const auto stored = std::span(all).first(kernel.stores.size());
    if (is_first) b.write_all(static_cast<int>(kernel.first_store()), stored, step);
    return Values(all.begin() + std::ssize(stored), all.end());
  };
  b.write_all(
      static_cast<int>(kernel.first_output()),
      reduce_block(b, kernel.reducer, {feeds, rest, has_rounds ? rounds : Value{}, states}));
  return b.build("reduce", {.lanes = lanes});
}

// Of one chain. Ports: the operands, and the number of terms.
Sweep build_product(const Kernel& kernel, const Ports& operands, int lanes) {
  SweepBuilder b(kernel.scalars, kernel.tables);
  for (const Port& port : operands) b.add(port);
  const Value terms = b.origin(b.add(Port{}));
  const jit::Pass& pass = kernel.reducer.passes[0];
  const Value start = b.call(pass.start, {})[0], zero = b.integer(ir::Type::i32, 0);
  const Values chain = b.repeat(terms, {start}, [&](Value term, const Values& sum) {
    const Values factors = b.call(kernel.body, b.read_all(0, kernel.inputs.size(), term));
    return b.call(pass.update, {sum[0], factors[0], factors[1], zero});
  });
  const Value total = b.call(pass.merge, {start, chain[0]})[0];
  Values arguments = b.call(pass.conclude, {total, b.index(0), zero});
  arguments.push_back(terms);
  for (std::size_t i = first_epilogue_input(kernel); i < kernel.inputs.size(); ++i)
    arguments.push_back(b.read(static_cast<int>(i)));
  b.write_all(static_cast<int>(kernel.first_output()), b.call(kernel.reducer.finish, arguments));
  return b.build("product", {.lanes = lanes});
}

// The instructions for each term of all results, with the lanes along an axis.
double work_across(const Kernel& kernel, const Axis& across, dim_t rows) {
  const double each = kernel.pattern == jit::Pattern::contract
                          ? static_cast<double>(kernel.body.code.size() + 1)
                          : work_per_element(kernel);
  const dim_t scattered = across.extent > 1 ? scattered_along(kernel, across) * across.extent : 0;
  return static_cast<double>(rows) *
         (each * static_cast<double>(ceil_div(across.extent, usual_vector)) +
          static_cast<double>(scattered));
}

}  // namespace

std::optional<SingleCall> direct_call(const Kernel& kernel, const jit::Geometry& geometry) {
  const bool is_product = kernel.pattern == jit::Pattern::contract;
  jit::Axes kept = collapse(geometry.kept);
  if ((!is_product && kernel.pattern != jit::Pattern::reduce) || kept.size() > 2 ||
      geometry.inner.size() != 1)
    return std::nullopt;
  while (kept.size() < 2) kept.insert(kept.begin(), unit_axis(kernel));
  if (work_across(kernel, kept[0], kept[1].extent) < work_across(kernel, kept[1], kept[0].extent))
    std::swap(kept[0], kept[1]);
  const Axis &down = kept[0], &across = kept[1], &along = geometry.inner[0];
  const dim_t length = along.extent;
  // The usual schedules fill their vectors, and a product's tiles share their loads.
  const double terms = static_cast<double>(volume(kept)) * static_cast<double>(length);
  const double usual = terms * work_per_element(kernel) / usual_vector;
  const double work = work_across(kernel, across, down.extent) * static_cast<double>(length);
  if (length > (is_product ? jit::chain_length : jit::block_length) ||
      work > std::min(usual + usual_overhead, most_work))
    return std::nullopt;

  SingleCall call{.rows = down.extent, .lanes = across.extent, .lane_steps = volume(kept) * length};
  Ports operands;
  for (std::size_t i = 0; i < kernel.operands(); ++i) {
    const Strides strides{down.strides[i], across.strides[i], along.strides[i]};
    call.ports.push_back({strides});
    operands.push_back({storage_of(kernel, i), if_common(strides.lane), if_common(strides.step)});
  }
  const int lanes = lanes_hint(across.extent);
  if (is_product) {
    call.sweep = &memoised(kernel, build_product, operands, lanes);
    call.ports.push_back({.origin = length});
    return call;
  }
  const dim_t states = kernel.reducer.takes_any_order ? free_lanes : jit::block_lanes;
  const bool has_rounds = length > states;
  const dim_t rest = has_rounds ? length % states : length;
  if (work_per_element(kernel) * static_cast<double>(rest + (has_rounds ? states : 0)) >
      longest_routine)
    return std::nullopt;
  call.sweep = &memoised(kernel, build_reduction, operands, lanes, states, has_rounds, rest);
  call.ports.push_back({.origin = length / states});
  return call;
}

}  // namespace ingot::cpu
