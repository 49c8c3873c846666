// Data in and out, and between devices.
#include "ingot/data.hpp"

#include "ingot/eval.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/evaluator/element.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/exec/transfer.hpp"
#include "runtime/graph/bytes.hpp"
#include "runtime/graph/capture.hpp"
#include "runtime/graph/inline.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {
namespace {

class BorrowedMemory final : public jit::Memory {
 public:
  BorrowedMemory(const void* data, dim_t bytes, std::shared_ptr<const void> owner)
      : Memory(static_cast<std::byte*>(const_cast<void*>(data)), bytes), owner_(std::move(owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

std::span<std::byte> bytes_at(void* data, dim_t count) {
  return {static_cast<std::byte*>(data), static_cast<std::size_t>(count)};
}

Array uploaded(std::string_view operation, const void* data, const Shape& shape, DType dtype,
               Device device) {
  const dim_t bytes = graph::volume(shape) * size_of(dtype);
  if (bytes == 0) return graph::undefined(shape, dtype, device);
  jit::Backend& backend = backend_of(device);
  auto memory = naming_array(operation, shape, dtype, [&] { return backend.allocate(bytes); });
  backend.upload({static_cast<const std::byte*>(data), static_cast<std::size_t>(bytes)}, *memory);
  return graph::stored(std::move(memory), shape, dtype, device);
}

// The array's elements on the host, in its own type.
storage::MemoryPtr on_host(std::string_view operation, const Array& a) {
  const storage::MemoryPtr memory = evaluator::stored_memory(a);
  return naming_array(operation, a.shape(), a.dtype(),
                      [&] { return exec::to_host(backend_of(a.device()), memory); });
}

// The same expression on `target`, if that can run it. External operands are shared, and stored
// ones are copied there.
std::optional<Array> rebuilt_on(const Array& a, Device target) {
  graph::Node* const root = &graph::node_of(a);
  graph::Capture capture(std::span(&root, 1));
  const graph::Function function(capture.encoding());
  if (primitives::has_rounded_sums(function)) return std::nullopt;
  const auto [buffers, words] = capture.arguments();
  std::vector<Array> parameters;
  for (std::size_t id = 0; id < function.size() && function[id].kind() == graph::Kind::stored;
       ++id) {
    const graph::Value& value = function[id];
    parameters.push_back(
        value.usage.external
            ? graph::external(buffers[id], value.shape, value.dtype, target)
            : graph::stored(buffers[id].shared(), value.shape, value.dtype, a.device(), true)
                  .to(target));
  }
  return std::move(graph::inline_call(function, {std::move(parameters), target, words}).back());
}

void require_count(std::string_view operation, const Shape& shape, dim_t count) {
  if (graph::checked_volume(operation, shape) != count) {
    reject(operation, "expected {} elements for shape {}, got {}", graph::volume(shape), shape,
           count);
  }
}

// The view of a span of `count` elements whose lowest position is 0.
graph::Strided strided_within(const Shape& shape, const Shape& strides, dim_t count) {
  if (strides.size() != shape.size())
    reject("borrow", "expected a stride per axis of {}, got {}", shape, strides);
  graph::Strided view{shape, strides};
  if (graph::checked_volume("borrow", shape) == 0) return view;
  dim_t room = count - 1;
  for (dim_t axis = 0; axis < shape.size() && room >= 0; ++axis) {
    const dim_t steps = shape[axis] - 1;
    const dim_t stride = view.strides[axis] = steps == 0 ? 0 : strides[axis];
    const dim_t longest = room / std::max<dim_t>(steps, 1);
    room = stride < -longest || stride > longest ? -1 : room - std::abs(stride) * steps;
    if (stride < 0 && room >= 0) view.offset -= stride * steps;
  }
  if (room < 0)
    reject("borrow", "shape {} with strides {} reaches beyond the {} elements given", shape,
           strides, count);
  return view;
}

}  // namespace

Array detail::copy_in(const void* data, dim_t count, DType dtype, const Shape& shape) {
  require_count("array", shape, count);
  return uploaded("array", data, shape, dtype, default_device());
}

Array copy(const Array& a) { return eval(graph::copy_of(a)); }

Array detail::borrow(const void* data, dim_t count, DType dtype, const Shape& shape,
                     const Shape* strides, std::shared_ptr<const void> owner) {
  if (strides == nullptr) require_count("borrow", shape, count);
  if (const DType part = real_type(dtype);
      reinterpret_cast<std::intptr_t>(data) % size_of(part) != 0) {
    reject("borrow", "expected memory aligned to the {} bytes of {}", size_of(part), part);
  }
  const auto view =
      strides != nullptr ? strided_within(shape, *strides, count) : graph::Strided::whole(shape);
  const Array whole =
      graph::stored(std::make_shared<BorrowedMemory>(
                        data, graph::checked_bytes("borrow", {count}, dtype), std::move(owner)),
                    strides != nullptr ? Shape{count} : shape, dtype, Device::cpu(), true);
  return nodes::view(whole, view).to(default_device());
}

void detail::note_extent(Shape& shape, dim_t axis, dim_t extent) {
  if (axis == shape.size()) shape.push_back(extent);
  if (shape[axis] != extent) {
    reject("array", "expected lists of equal length on axis {}, got {} and {}", axis, shape[axis],
           extent);
  }
}

Array Array::to(Device target) const {
  if (target == device()) return *this;
  const graph::OwnReads reads("to", "moving them needs them; move the arguments or the results");
  graph::require_readable("to", graph::node_of(*this));
  if (auto rebuilt = graph::reads_external(*this) ? rebuilt_on(*this, target) : std::nullopt)
    return ops::in_place_of(*std::move(rebuilt), *this);
  return ops::in_place_of(uploaded("to", size() == 0 ? nullptr : on_host("to", *this)->host(),
                                   shape(), dtype(), target),
                          *this);
}

void Array::require_host_memory(DType type) const {
  graph::require_readable("to_vector", graph::node_of(*this));
  naming_array("to_vector", shape(), type,
               [&] { memory::require_available(size() * size_of(type)); });
}

void Array::read(const char* operation, DType type, void* out, dim_t count) const {
  graph::require_readable(operation, graph::node_of(*this));
  require_convertible(operation, dtype(), type);
  if (count != size())
    reject(operation, "expected an array of size {}, got shape {} of size {}", count, shape(),
           size());
  if (count == 0) return;
  if (std::array<std::uint64_t, 2> words{};
      count == 1 &&
      evaluator::load_element(graph::node_of(*this),
                              bytes_at(type == dtype() ? out : words.data(), size_of(dtype())))) {
    if (type != dtype()) convert_elements(words.data(), dtype(), out, type, 1);
    return;
  }
  const graph::Kind kind = graph::node_of(*this).kind();
  const bool has_buffer = kind == graph::Kind::stored || kind == graph::Kind::primitive;
  const auto bytes = bytes_at(out, count * size_of(type));
  if (device().is_cpu() && count > 1 && (!has_buffer || type != dtype())) {
    evaluator::deliver(astype(type), bytes);
    return;
  }
  const Array source = graph::storable(*this);
  if (type == dtype()) {
    backend_of(device()).download(*evaluator::stored_memory(source), bytes);
  } else {
    convert_elements(on_host(operation, source)->host(), dtype(), out, type, count);
  }
}

}  // namespace ingot
