#include "runtime/graph/build.hpp"

#include <algorithm>

#include "ingot/traced_number.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/support/check.hpp"
#include "runtime/graph/body.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/memory/convert.hpp"

namespace ingot::graph {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constexpr Operation copy{.name = "copy",
                         .emit = [](const Emission& x) { return x[0]; },
                         .cost = 0,
                         .nan_bits = NanBits::moves};

void define(Node& node, const Definition& definition) {
  node.recipe = definition.recipe;
  node.word = definition.word;
  if (definition.view != nullptr) node.view = *definition.view;
}

void mark(Node& constant, std::uint32_t symbol) {
  if (symbol == 0 || constant.size == 0) return;
  constant.trace = Trace::running(detail::Internals::with_symbol(0, symbol)).id();
  constant.symbol = symbol;
}

// A loop has slots for its operands, and has filled them.
Array make_of(const Definition& definition, std::span<Node* const> operands,
              Node** loop_slots = nullptr) {
  const Device device = operands[0]->device;
  std::uint64_t newest = 0, trace = 0;
  for (const Node* operand : operands) {
    if (operand->device != device) reject_devices(definition.name, device, operand->device);
    newest = std::max(newest, operand->sequence);
    trace = std::max(trace, operand->trace);
  }
  auto* const node = new Node(definition.shape, definition.dtype, device, newest);
  if (node->size != 0) {
    define(*node, definition);
    node->trace = trace;
    if (loop_slots != nullptr) {
      node->operand_slots = loop_slots;
      node->operand_count = operands.size();
    } else {
      for (Node* operand : operands) node->own_slots[node->operand_count++] = operand;
    }
    node->measure();
    for (Node* operand : operands) operand->retain(Node::Holder::graph);
  }
  return detail::Internals::adopt(node);
}

// Flattened, since a compiled call on small arrays spends much of its time here.
[[gnu::flatten]] Array leaf(storage::Buffer&& buffer, const Shape& shape, DType dtype,
                            Device device, bool borrowed) {
  Array result = detail::Internals::adopt(new Node(shape, dtype, device));
  Node& node = node_of(result);
  if (node.size == 0) return result;
  node.reads_external.store(buffer.is_external(), relaxed);
  if (!buffer.is_external()) bytes_taken = std::min(bytes_taken + node.bytes(), max_elements);
  if (borrowed && !buffer.is_external()) bytes_borrowed += static_cast<std::uint64_t>(node.bytes());
  node.buffer = std::move(buffer);
  node.borrowed = borrowed;
  node.claim.store(Node::stored, relaxed);
  return result;
}

template <bool is_imaginary>
Scalar part_of(Scalar number, Scalar /*unused*/) {
  const std::uint64_t bits = is_imaginary ? number.imag_bits() : number.bits();
  if (number.dtype() == c64) return detail::value_of<float>(bits);
  return detail::value_of<double>(bits);
}

Scalar is_nonzero(Scalar number, Scalar /*unused*/) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(real_type(number.dtype())) - 1);
  return ((number.bits() | number.imag_bits()) & ~sign) != 0;
}

// A constant holds one word, so each part is a constant of its own.
[[gnu::noinline]] Array complex_constant(Scalar value, const Shape& shape, DType dtype,
                                         Device device) {
  require_convertible("astype", value.dtype(), dtype);
  if (dtype == boolean) return constant(Trace::derive(is_nonzero, value, 0), shape, dtype, device);
  const bool has_parts = is_complex(value.dtype());
  const Scalar re = has_parts ? Trace::derive(part_of<false>, value, 0) : value;
  const Scalar im = has_parts ? Trace::derive(part_of<true>, value, 0) : 0;
  return elementwise(complex_of_parts, dtype,
                     std::array{constant(re, shape, real_type(dtype), device),
                                constant(im, shape, real_type(dtype), device)});
}

}  // namespace

constexpr Operation complex_of_parts{.name = "complex",
                                     .emit = [](const Emission& x) { return pair(x[0], x[1]); },
                                     .cost = 0,
                                     .nan_bits = NanBits::moves};

[[gnu::noinline]] void reject_devices(std::string_view operation, Device a, Device b) {
  reject(operation, "expected operands on one device, got {} and {}; move one with to()", a, b);
}

Array make(const Definition& definition, Device device) {
  Array result = detail::Internals::adopt(new Node(definition.shape, definition.dtype, device));
  Node& node = node_of(result);
  if (node.size == 0) return result;
  define(node, definition);
  // A device may lack f64, which a constant should not ask of it unless the array does.
  if (node.recipe.kind == Kind::constant && !device.is_cpu()) {
    const DType given = std::exchange(node.recipe.word_dtype, node.dtype);
    node.word = convert_word(node.word, given, node.dtype);
  }
  return result;
}

Array make(const Definition& definition, std::span<const Array> operands) {
  check(operands.size() <= max_operands, "a node has too many operands");
  std::array<Node*, max_operands> nodes;
  std::ranges::transform(operands, nodes.begin(), [](const Array& a) { return &node_of(a); });
  return make_of(definition, std::span(nodes.data(), operands.size()));
}

std::vector<Array> make_loop(std::shared_ptr<const Body> body, std::span<const ResultOf> results,
                             std::span<const Array> operands) {
  const auto loop = std::make_shared<SharedLoop>(std::move(body));
  loop->operands.reserve(operands.size());
  for (const Array& operand : operands) loop->operands.push_back(&node_of(operand));
  std::vector<Array> made;
  made.reserve(results.size());
  loop->companions.reserve(results.size());
  for (const auto& [recipe, shape, dtype] : results) {
    Node& node = node_of(made.emplace_back(
        make_of({loop->body->name, recipe, shape, dtype}, loop->operands, loop->operands.data())));
    node.loop = loop;
    if (recipe.result >= loop->body->first_companion) loop->companions.emplace_back(node);
  }
  return made;
}

Array constant_like(const Definition& definition, Device device, std::uint32_t symbol) {
  Array result = make(definition, device);
  mark(node_of(result), symbol);
  return result;
}

Array stored(std::shared_ptr<jit::Memory> memory, const Shape& shape, DType dtype, Device device,
             bool borrowed) {
  return leaf(std::move(memory), shape, dtype, device, borrowed);
}

Array external(storage::Buffer buffer, const Shape& shape, DType dtype, Device device) {
  // Whatever needs the array in memory stores this copy, so only kernels ever meet the leaf.
  return copy_of(leaf(std::move(buffer), shape, dtype, device, true));
}

bool reads_external(const Array& a) { return node_of(a).reads_external.load(relaxed); }

Array copy_of(const Array& a) {
  Array result = elementwise(copy, a.dtype(), std::span(&a, 1));
  node_of(result).provenance = node_of(a).provenance;
  return result;
}

Array storable(const Array& a) { return node_of(a).kind() == Kind::view ? copy_of(a) : a; }

Array elementwise(const Operation& operation, DType dtype, std::span<const Array> operands) {
  const Definition definition{operation.name,
                              {.operation = &operation, .kind = Kind::elementwise},
                              node_of(operands[0]).shape,
                              dtype};
  if (!operation.has_table || node_of(operands.back()).size != 0) return make(definition, operands);
  // A kernel needs some buffer to bind, though it reads nothing there.
  std::vector<Array> padded(operands.begin(), operands.end());
  padded.back() = constant(0, {1}, padded.back().dtype(), padded.back().device());
  return make(definition, padded);
}

// Flattened, since statements on small arrays spend much of their time here.
[[gnu::flatten]] Array elementwise(const Operation& operation, DType dtype,
                                   std::span<Node* const> operands) {
  return make_of({operation.name,
                  {.operation = &operation, .kind = Kind::elementwise},
                  operands[0]->shape,
                  dtype},
                 operands);
}

[[gnu::flatten]] Array view(const Array& base, const Strided& view) {
  Node* const node = &node_of(base);
  if (view.shape == node->shape && view.is_sequential()) return base;
  return make_of({"view", {.kind = Kind::view}, view.shape, node->dtype, 0, &view},
                 std::span(&node, 1));
}

Array gather(const Array& base, const Array& at) {
  return make({"take", {.kind = Kind::gather}, node_of(at).shape, base.dtype()},
              std::array{base, at});
}

[[gnu::flatten]] Array constant(Scalar value, const Shape& shape, DType dtype, Device device) {
  if (is_complex(dtype) || is_complex(value.dtype()))
    return complex_constant(value, shape, dtype, device);
  return constant_like(
      {{}, {.kind = Kind::constant, .word_dtype = value.dtype()}, shape, dtype, value.bits()},
      device, detail::Internals::symbol(value));
}

Array positions(const Shape& shape, Device device) {
  return make({{}, {.kind = Kind::positions}, shape, i64}, device);
}

Array undefined(const Shape& shape, DType dtype, Device device) {
  return make({{}, {}, shape, dtype}, device);
}

}  // namespace ingot::graph
