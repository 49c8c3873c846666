// Lending and borrowing memory, on the host and on OpenCL devices.
#include "ingot/exchange.hpp"

#include <ranges>

#include "ingot/data.hpp"
#include "ingot/eval.hpp"
#include "jit/opencl/module.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/bytes.hpp"
#include "runtime/graph/capture.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/regions/affine.hpp"

namespace ingot {
namespace {

using graph::Strided;

struct Located {
  std::shared_ptr<jit::Memory> memory;
  regions::Affine walk;
};

// An evaluated array is a chain of views of one buffer. Most such chains are one set of strides.
std::optional<Located> locate(const Array& a) {
  graph::Node* const root = &graph::node_of(a);
  graph::Capture capture(std::span(&root, 1));
  const regions::Extents extents = regions::extents_of(root->shape);
  std::optional walk = regions::affine_of(Strided::whole(root->shape));
  const graph::Function chain(capture.encoding());
  for (const graph::Value& view : chain | std::views::drop(1) | std::views::reverse) {
    walk = regions::compose(*walk, extents, regions::simplified(view.view));
    if (!walk) return std::nullopt;
  }
  return Located{capture.arguments().buffers[0].shared(), *walk};
}

opencl::Backend& opencl_backend(std::string_view operation, Device device) {
  if (device.is_cpu()) reject(operation, "expected an OpenCL device, got cpu");
  return static_cast<opencl::Backend&>(backend_of(device));
}

}  // namespace

HostView lend(const Array& a) {
  graph::require_readable("lend", graph::node_of(a));
  if (!a.device().is_cpu()) return lend(a.to(Device::cpu()));
  const Strided whole = Strided::whole(a.shape());
  if (a.size() == 0) return {nullptr, a.dtype(), whole.shape, whole.strides};
  std::optional<Located> found = locate(eval(a));
  if (!found) found = {evaluator::stored_memory(graph::copy_of(a)), regions::affine_of(whole)};
  HostView view{found->memory->host() + found->walk.offset * size_of(a.dtype()), a.dtype(),
                whole.shape, Shape(found->walk.strides), found->memory};
  // Any stride serves an axis of extent 1, and consumers test for this one.
  for (dim_t axis = 0; axis < a.ndim(); ++axis) {
    if (view.shape[axis] == 1) view.strides[axis] = whole.strides[axis];
  }
  return view;
}

Array borrow(const HostView& view) {
  if (graph::checked_volume("borrow", view.shape) == 0)
    return graph::undefined(view.shape, view.dtype, default_device());
  if (view.data == nullptr) reject("borrow", "expected data for shape {}, got null", view.shape);
  const Shape strides = view.strides.empty() ? Strided::whole(view.shape).strides : view.strides;
  dim_t before = 0;
  dim_t count = 1;
  for (dim_t axis = 0; axis < std::min(strides.size(), view.shape.size()); ++axis) {
    dim_t reach = 0;
    if (__builtin_mul_overflow(strides[axis], view.shape[axis] - 1, &reach) ||
        reach < count - graph::max_elements || reach > graph::max_elements - count) {
      reject("borrow", "shape {} with strides {} reaches past 2^59 elements", view.shape, strides);
    }
    before -= std::min<dim_t>(reach, 0);
    count += std::abs(reach);
  }
  return detail::borrow(static_cast<const std::byte*>(view.data) - before * size_of(view.dtype),
                        count, view.dtype, view.shape, &strides, view.owner);
}

DeviceView lend_buffer(const Array& a) {
  graph::require_readable("lend_buffer", graph::node_of(a));
  opencl::Backend& backend = opencl_backend("lend_buffer", a.device());
  if (a.size() == 0) return {};
  const auto memory = evaluator::stored_memory(graph::storable(a));
  backend.wait();
  return {backend.buffer_of(*memory), memory};
}

Array borrow_buffer(_cl_mem* buffer, const Shape& shape, DType dtype, Device device,
                    std::shared_ptr<const void> owner) {
  const dim_t bytes = graph::checked_bytes("borrow_buffer", shape, dtype);
  opencl::Backend& backend = opencl_backend("borrow_buffer", device);
  if (bytes == 0) return graph::undefined(shape, dtype, device);
  const auto held = std::make_shared<std::pair<std::shared_ptr<jit::Memory>, decltype(owner)>>(
      backend.wrap(buffer, bytes), std::move(owner));
  return graph::stored({held, held->first.get()}, shape, dtype, device, true);
}

_cl_context* opencl_context(Device device) {
  return opencl_backend("opencl_context", device).context();
}

_cl_command_queue* opencl_queue(Device device) {
  return opencl_backend("opencl_queue", device).command_queue();
}

}  // namespace ingot
