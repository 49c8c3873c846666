#include "jit/opencl/launch.hpp"

#include <fmt/core.h>

#include <new>

#include "ingot/error.hpp"
#include "jit/opencl/patterns/schedule.hpp"

namespace ingot::opencl {
namespace {

struct PatternRow {
  std::string_view name;
  std::unique_ptr<Schedule> (*schedule)(const Problem&);
};

PatternRow row_for(const jit::Kernel& kernel) {
  switch (kernel.pattern) {
    case jit::Pattern::map: return {"map", map_schedule};
    case jit::Pattern::reduce: return {"reduce", reduce_schedule};
    case jit::Pattern::scan: return {"scan", scan_schedule};
    case jit::Pattern::scatter: return {"scatter", scatter_schedule};
    case jit::Pattern::bins:
      return {"bins", kernel.keeps_greatest ? greatest_schedule : bins_schedule};
    case jit::Pattern::compact: return {"compact", compact_schedule};
    case jit::Pattern::contract: return {"contract", contract_schedule};
    case jit::Pattern::recur: return {"recur", recur_schedule};
    case jit::Pattern::iterate: return {"iterate", iterate_schedule};
    case jit::Pattern::rows: return {"rows", rows_schedule};
    case jit::Pattern::sort: return {"sort", sort_schedule};
    case jit::Pattern::transform: return {"transform", transform_schedule};
    case jit::Pattern::host: break;
  }
  throw Error("internal error: OpenCL has no schedule for a kernel's pattern");
}

// Gives the geometry a kept axis, and zeroes the outputs' strides along axes that are folded away.
jit::Geometry normalised(const jit::Kernel& kernel, jit::Geometry geometry) {
  if (geometry.kept.empty()) {
    // Any stride will do, and 1 shares the source of longer arrays.
    geometry.kept.push_back({1, std::vector<dim_t>(kernel.operands(), 1)});
  }
  if (kernel.pattern == jit::Pattern::reduce || kernel.pattern == jit::Pattern::contract) {
    for (jit::Axis& axis : geometry.inner) {
      axis.strides.resize(kernel.first_output());
      axis.strides.resize(kernel.operands(), 0);
    }
  }
  return geometry;
}

// The program for one layout of arrays under one set of limits.
struct Variant {
  DeviceLimits limits;
  /// As the schedule sees it: with less room than the device has, if a built kernel did not fit.
  Hardware hardware;
  Signature signature;
  std::unique_ptr<Schedule> schedule;
  std::shared_ptr<Binary> binary;
};

// Only the driver's compiler knows a kernel's registers and padding. If those leave its work-group
// no room on `device`, this lowers what the next schedule may take, and returns true.
bool shrink_to_fit(Hardware& assumed, const Binary& binary, const Hardware& device) {
  constexpr dim_t least_local_bytes = 256;
  if (const auto allowed = binary.allowed_group_size) {
    if (*allowed < 1 || *allowed >= assumed.group_size) {
      throw ResourceError(fmt::format(
          "{}: the driver allows a kernel only {} work-items in a group, which is too few for it",
          device.label, *allowed));
    }
    assumed.group_size = floor_power_of_two(*allowed);
    return true;
  }
  if (binary.local_bytes <= device.local_bytes) return false;
  if (assumed.local_bytes <= least_local_bytes) {
    throw ResourceError(
        fmt::format("{}: a kernel takes {} bytes of local memory, and the device has {}",
                    device.label, binary.local_bytes, device.local_bytes));
  }
  assumed.local_bytes /= 2;
  return true;
}

class DeviceLaunch final : public jit::Launch {
 public:
  DeviceLaunch(OpenDevice& device, std::shared_ptr<const jit::Kernel> kernel,
               const jit::Geometry& geometry)
      : device_(device),
        kernel_(std::move(kernel)),
        geometry_(normalised(*kernel_, geometry)),
        uses_f64_(uses_f64(*kernel_)) {}

  ~DeviceLaunch() override {
    // A forked child must not release the parent's programs, so it keeps them.
    if (device_.pool().queue().forked()) {
      static_cast<void>(new (std::nothrow) auto(std::move(latest_)));
    }
  }

  std::string_view run(const jit::Arguments& arguments) const override {
    const DeviceLimits limits = device_.limits();
    Pool& pool = device_.pool();
    if (uses_f64_ && !limits.f64) {
      throw UsageError(pool.queue().hardware().label +
                       ": the expression needs f64, which this device lacks. Integers become f64 "
                       "when divided or averaged: convert them with astype(f32) first");
    }
    const Binder binder(*kernel_, arguments, pool, limits);
    const auto variant = variant_for(limits, binder.layout(), is_aligned(binder));
    Enqueuer enqueuer(pool, limits, *variant->binary, variant->signature, binder,
                      arguments.scalars.first(as_size(kernel_->scalars)), arguments.watcher);
    try {
      variant->schedule->enqueue(enqueuer);
      binder.write_back();
    } catch (...) {
      // A map may overwrite what it reads, so it can be neither repeated nor taken for done.
      if (kernel_->pattern == jit::Pattern::map && enqueuer.has_launched())
        pool.queue().events().lose("the driver refused the rest of a half-queued kernel");
      throw;
    }
    pool.queue().flush();
    return "opencl";
  }

  dim_t scratch_bytes() const override {
    const DeviceLimits limits = device_.limits();
    return schedule_under(device_.pool().queue().hardware(), limits)->scratch_words() * word_bytes;
  }

 private:
  PatternRow pattern() const { return row_for(*kernel_); }

  // An operand that stays in one place is never read as a vector.
  bool is_aligned(const Binder& binder) const {
    for (std::size_t i = 0; i < kernel_->operands(); ++i) {
      const auto storage = storage_of(*kernel_, i);
      const auto moves = [&](const jit::Axis& axis) { return axis.strides[i] != 0; };
      if (storage && !binder.starts_vector(i, size_of(*storage)) &&
          (std::ranges::any_of(geometry_.kept, moves) ||
           std::ranges::any_of(geometry_.inner, moves)))
        return false;
    }
    return true;
  }

  std::unique_ptr<Schedule> schedule_under(const Hardware& hardware, const DeviceLimits& limits,
                                           bool is_aligned = false) const {
    return pattern().schedule({*kernel_, geometry_, hardware, limits, is_aligned});
  }

  std::shared_ptr<const Variant> variant_for(const DeviceLimits& limits,
                                             const ArgumentLayout& layout, bool is_aligned) const {
    std::shared_ptr<const Variant>& latest = latest_[is_aligned ? 1 : 0];
    std::unique_lock lock(mutex_);
    std::shared_ptr<const Variant> previous = latest;
    lock.unlock();
    if (previous && previous->limits == limits && previous->signature.layout() == layout)
      return previous;
    Queue& queue = device_.pool().queue();
    auto variant = std::make_shared<Variant>(
        limits, queue.hardware(), Signature(*kernel_, geometry_, layout, limits.argument_bytes));
    do {
      variant->schedule = schedule_under(variant->hardware, variant->limits, is_aligned);
      SourceWriter source(*kernel_, geometry_, variant->signature);
      variant->schedule->write(source);
      variant->binary = queue.programs().build(pattern().name, source.finish());
    } while (shrink_to_fit(variant->hardware, *variant->binary, queue.hardware()));
    const std::lock_guard again(mutex_);
    latest = variant;
    return variant;
  }

  OpenDevice& device_;
  std::shared_ptr<const jit::Kernel> kernel_;
  jit::Geometry geometry_;
  bool uses_f64_;
  mutable std::mutex mutex_;
  // Without alignment and with it, since a loop over slices goes back and forth.
  mutable std::array<std::shared_ptr<const Variant>, 2> latest_;
};

}  // namespace

std::unique_ptr<jit::Launch> make_launch(OpenDevice& device,
                                         std::shared_ptr<const jit::Kernel> kernel,
                                         const jit::Geometry& geometry) {
  return std::make_unique<DeviceLaunch>(device, std::move(kernel), geometry);
}

}  // namespace ingot::opencl
