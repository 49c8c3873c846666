#include "runtime/graph/build.hpp"

#include <algorithm>

#include "jit/support/check.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/graph/snapshot.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/plan/cuts.hpp"
#include "runtime/plan/records.hpp"

namespace ingot::graph {
namespace {

[[noreturn]] void reject_devices(std::string_view operation, Device a, Device b) {
  reject(operation, "expected operands on one device, got {} and {}; move one with to()", a, b);
}

constexpr Operation copy{.name = "copy",
                         .emit = [](const Emission& x) { return x[0]; },
                         .cost = 0,
                         .nan_bits = NanBits::moves};

// A node being put together. An empty one needs no recipe, so no kernel ever sees an empty space.
class Draft {
 public:
  Draft(const Recipe& recipe, const Shape& shape, DType dtype, Device device)
      : node_(new Node(shape, dtype, device)) {
    if (node_->size != 0) node_->recipe = recipe;
  }

  Draft(std::string_view name, const Recipe& recipe, const Shape& shape, DType dtype,
        std::span<const Array> operands)
      : Draft(recipe, shape, dtype, node_of(operands[0]).device) {
    check(operands.size() <= max_operands, "a node has too many operands");
    for (const Array& operand : operands) {
      // A copy is made to be evaluated, under options that a cut would not heed.
      if (node_->size != 0 && recipe.operation != &copy) plan::cut_if_overgrown(operand);
      add(name, operand);
    }
  }

  Node* operator->() const { return node_.get(); }
  Array done() {
    if (has_provenance_) node_->provenance = derived_provenance(*node_);
    return detail::Internals::adopt(std::move(node_));
  }

  // A device may lack f64, which a constant should not ask of it unless the array does.
  void narrow_word() {
    if (node_->device.is_cpu() || node_->size == 0) return;
    const DType given = std::exchange(node_->recipe.word_dtype, node_->dtype);
    node_->word = convert_word(node_->word, given, node_->dtype);
  }

 private:
  void add(std::string_view name, const Array& array) {
    Node& operand = node_of(array);
    if (operand.device != node_->device) reject_devices(name, node_->device, operand.device);
    if (node_->size == 0) return;
    operand.retain();
    node_->operands[node_->recipe.operand_count++] = &operand;
    constexpr auto relaxed = std::memory_order_relaxed;
    node_->depth.store(std::max(node_->depth.load(relaxed), operand.depth.load(relaxed) + 1),
                       relaxed);
    node_->pins.add(operand.pins);
    const std::uint64_t state =
        operand.assigned.load(relaxed) ? operand.sequence + 1 : operand.state.load(relaxed);
    node_->state.store(std::max(node_->state.load(relaxed), state), relaxed);
    if (operand.noted.load(relaxed)) {
      const bool is_finish = node_->size <= operand.size && !operand.assigned.load(relaxed);
      plan::pass_record_on(operand, is_finish ? node_.get() : nullptr);
    }
    if (operand.reads_source.load(relaxed)) node_->reads_source.store(true, relaxed);
    has_provenance_ |= operand.provenance != nullptr;
  }

  NodeRef node_;
  bool has_provenance_ = false;
};

Array strided_node(std::string_view name, Kind kind, const Shape& shape, const Strided& strided,
                   std::span<const Array> operands) {
  Draft draft(name, {.kind = kind}, shape, node_of(operands[0]).dtype, operands);
  draft->view = strided;
  return draft.done();
}

}  // namespace

Array stored(std::shared_ptr<jit::Memory> memory, const Shape& shape, DType dtype, Device device,
             bool borrowed) {
  Draft draft({.kind = Kind::stored}, shape, dtype, device);
  draft->memory = std::move(memory);
  draft->borrowed = borrowed;
  draft->pins.restart(draft->bytes());
  draft->state = draft->sequence + 1;
  return draft.done();
}

Array streamed(std::shared_ptr<jit::Memory> source, const Shape& shape, DType dtype,
               Device device) {
  const Array leaf = stored(std::move(source), shape, dtype, device, true);
  node_of(leaf).pins.correct(0);
  node_of(leaf).reads_source = true;
  // Whatever needs the array in a buffer stores this copy, so only kernels ever meet the source.
  return copy_of(leaf);
}

bool reads_source(const Array& a) {
  return node_of(a).reads_source.load(std::memory_order_relaxed);
}

Array copy_of(const Array& a) { return elementwise(copy, a.dtype(), std::span(&a, 1)); }

Array constant(Scalar value, const Shape& shape, DType dtype, Device device) {
  Draft draft({.kind = Kind::constant, .word_dtype = value.dtype()}, shape, dtype, device);
  draft->word = value.bits();
  draft.narrow_word();
  return draft.done();
}

Array positions(const Shape& shape, Device device) {
  return Draft({.kind = Kind::positions}, shape, i64, device).done();
}

Array undefined(const Shape& shape, DType dtype, Device device) {
  return Draft({}, shape, dtype, device).done();
}

Array elementwise(const Operation& operation, DType dtype, std::span<const Array> operands) {
  if (operation.has_table && operands.back().size() == 0) {
    // A kernel needs some buffer to bind, though it reads nothing there.
    std::vector<Array> padded(operands.begin(), operands.end());
    padded.back() = constant(0, {1}, padded.back().dtype(), padded.back().device());
    return Draft(operation.name, {.operation = &operation, .kind = Kind::elementwise},
                 operands[0].shape(), dtype, padded)
        .done();
  }
  return Draft(operation.name, {.operation = &operation, .kind = Kind::elementwise},
               node_of(operands[0]).shape, dtype, operands)
      .done();
}

Array elementwise(const Operation& operation, DType dtype, std::initializer_list<Array> operands) {
  return elementwise(operation, dtype, std::span(operands.begin(), operands.size()));
}

Array view(const Array& base, const Strided& view) {
  if (view.shape == node_of(base).shape && view.is_sequential()) return base;
  return strided_node("view", Kind::view, view.shape, view, std::span(&base, 1));
}

Array gather(const Array& base, const Array& at) {
  return Draft("take", {.kind = Kind::gather}, at.shape(), base.dtype(), std::array{base, at})
      .done();
}

Array reduce(const Reduction& reduction, DType dtype, const Shape& shape, std::uint32_t axes,
             std::span<const Array> operands, std::uint64_t word) {
  Draft draft(reduction.name, {.operation = &reduction, .axes = axes, .kind = Kind::reduce}, shape,
              dtype, operands);
  draft->word = word;
  Array result = draft.done();
  if (result.size() != 0) plan::note_reduction(node_of(result), node_of(operands[0]));
  return result;
}

Array scan(const Reduction& reduction, DType dtype, dim_t axis, const Array& operand) {
  return Draft(reduction.name, {.operation = &reduction, .axes = 1U << axis, .kind = Kind::scan},
               operand.shape(), dtype, std::span(&operand, 1))
      .done();
}

Array update(const Array& base, const Strided& region, const Array& value) {
  const Node &whole = node_of(base), &part = node_of(value);
  if (part.size == 0) return base;
  if (whole.device != part.device) reject_devices("assignment", whole.device, part.device);
  if (part.size == whole.size && region.is_sequential())
    return view(value, Strided::whole(whole.shape));
  return strided_node("assignment", Kind::update, whole.shape, region, std::array{base, value});
}

Array fill_in(const Array& base, const Strided& region, const Array& value) {
  Array filled = update(base, region, value);
  if (reads_source(filled))
    node_of(filled).depth = std::max<dim_t>(node_of(base).depth, node_of(value).depth + 1);
  return filled;
}

Array scatter(const Array& base, const Array& at, const Array& values) {
  if (at.size() == 0) return base;
  return Draft("put", {.kind = Kind::scatter}, base.shape(), base.dtype(),
               std::array{base, at, values})
      .done();
}

Array bins(dim_t length, std::span<const Array> pairs) {
  if (pairs[0].size() == 0) return constant(0, {length}, i64, pairs[0].device());
  return Draft("bins", {.kind = Kind::bins}, {length}, i64, pairs).done();
}

Array compact(const Array& keep, const Array& values, dim_t count) {
  return Draft("compress", {.kind = Kind::compact}, {count}, values.dtype(),
               std::array{keep, values})
      .done();
}

Array twin_of(const Entry& entry, std::uint64_t word, std::span<const Array> operands,
              Device device) {
  Recipe recipe = entry.recipe;
  recipe.operand_count = 0;
  Draft draft = operands.empty() ? Draft(recipe, entry.shape, entry.dtype, device)
                                 : Draft("to", recipe, entry.shape, entry.dtype, operands);
  draft->word = word;
  draft->view = entry.view;
  if (recipe.kind == Kind::constant) draft.narrow_word();
  return draft.done();
}

}  // namespace ingot::graph
