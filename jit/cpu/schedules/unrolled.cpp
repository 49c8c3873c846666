// Many short reductions. With at most one element per lane, a whole reduction is a function of its
// elements, so it runs as a map and its states never leave the registers.
#include "jit/cpu/schedules/unrolled.hpp"

#include "jit/cpu/cursor.hpp"
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/schedules/whole_block.hpp"
#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

using ir::Values;
using jit::Axis;
using jit::Kernel;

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
  const auto feeds_of = [&](ir::Value, dim_t lane, bool) { return feeds[as_size(lane)]; };
  map.body = b.finish(reduce_block(b, kernel.reducer, {feeds_of, length}));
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
