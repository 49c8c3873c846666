// Many short reductions. With at most one element per lane, a whole reduction is a function of its
// elements, so it runs as a map and its states never leave the registers.
#include "jit/cpu/schedules/unrolled.hpp"

#include "jit/cpu/cursor.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/math/float_bits.hpp"

namespace ingot::cpu {
namespace {

using ir::Values;
using jit::Axis;
using jit::Kernel;

Values joined(std::initializer_list<Values> parts) {
  Values all;
  for (const Values& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

// A pass's conclusion for one block whose elements have these feeds.
Values take_pass(ir::Builder& b, const jit::Pass& pass, const Values& context,
                 const std::vector<Values>& feeds) {
  const auto number = [&](std::size_t n) { return b.bits(ir::Type::i32, n); };
  std::vector<Values> lanes;
  lanes.reserve(feeds.size());
  for (const Values& feed : feeds) {
    const Values start = b.call(pass.start, {});
    lanes.push_back(b.call(pass.update, joined({start, context, feed, {number(lanes.size())}})));
  }
  for (std::size_t half = jit::block_lanes / 2; half > 0; half /= 2) {
    for (std::size_t j = 0; j < half && j + half < lanes.size(); ++j) {
      lanes[j] = b.call(pass.merge, joined({lanes[j], lanes[j + half]}));
    }
  }
  return b.call(pass.conclude, joined({lanes[0], context, {b.index(0), number(feeds.size())}}));
}

Values retried(ir::Builder& b, const jit::Retry& retry, const Values& summary,
               const std::vector<Values>& feeds) {
  ir::Value needed = b.mask(false);
  for (const std::size_t field : retry.watched) needed = needed | !math::is_finite(summary[field]);
  return b.when(needed, summary, [&] {
    return b.call(retry.repair, joined({summary, take_pass(b, retry.pass, {}, feeds)}));
  });
}

// The reducer's results for that block.
Values reduce_block(ir::Builder& b, const jit::Reducer& reducer, const std::vector<Values>& feeds) {
  Values context;
  for (const jit::Pass& pass : reducer.passes) context = take_pass(b, pass, context, feeds);
  if (reducer.retry) context = retried(b, *reducer.retry, context, feeds);
  return b.call(reducer.finish, joined({context, {b.index(std::ssize(feeds))}}));
}

// One of the map's operands: one of the reduction's, some steps along the reduced axis.
struct Origin {
  std::size_t operand;
  dim_t offset;
};

// A map whose inputs are the reduction's at each of its `length` steps.
Kernel unrolled(const Kernel& kernel, dim_t length) {
  Kernel map{.stores = kernel.outputs, .scalars = kernel.scalars, .tables = kernel.tables};
  ir::Builder b;
  std::vector<Values> feeds;
  for (dim_t step = 0; step < length; ++step) {
    map.inputs.insert(map.inputs.end(), kernel.inputs.begin(), kernel.inputs.end());
    feeds.push_back(b.call(kernel.body, b.params(kernel.body.params)));
  }
  map.body = b.finish(reduce_block(b, kernel.reducer, feeds));
  return map;
}

class UnrolledLaunch final : public jit::Launch {
 public:
  UnrolledLaunch(const Kernel& kernel, const jit::Geometry& geometry) {
    const Axis& along = geometry.inner[0];
    for (dim_t step = 0; step < along.extent; ++step) {
      for (std::size_t i = 0; i < kernel.inputs.size(); ++i)
        origins_.push_back({i, step * along.strides[i]});
    }
    for (std::size_t i = kernel.first_output(); i < kernel.operands(); ++i)
      origins_.push_back({i, 0});

    jit::Geometry results;
    for (const Axis& axis : geometry.kept) {
      results.kept.push_back({axis.extent});
      for (const Origin& origin : origins_)
        results.kept.back().strides.push_back(axis.strides[origin.operand]);
    }
    map_ = schedule_map(memoised(kernel, unrolled, along.extent), results);
  }

  std::string_view run(const jit::Arguments& arguments) const override {
    SmallBuffer<jit::Binding, 48> operands(origins_.size());
    for (std::size_t i = 0; i < origins_.size(); ++i) {
      operands[i] = arguments.operands[origins_[i].operand];
      operands[i].offset += origins_[i].offset;
    }
    return map_->run({operands.span(), arguments.tables, arguments.scalars});
  }

 private:
  std::vector<Origin> origins_;
  std::unique_ptr<jit::Launch> map_;
};

}  // namespace

std::unique_ptr<jit::Launch> schedule_unrolled(const Kernel& kernel,
                                               const jit::Geometry& geometry) {
  const dim_t length = volume(geometry.inner);
  const bool suits = geometry.inner.size() == 1 && kernel.stores.empty() &&
                     are_short_lines(volume(geometry.kept), length) &&
                     fits_in_registers(length, std::ssize(kernel.inputs), work_per_element(kernel));
  return suits ? std::make_unique<UnrolledLaunch>(kernel, geometry) : nullptr;
}

}  // namespace ingot::cpu
