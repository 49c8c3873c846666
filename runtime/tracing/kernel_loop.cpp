// Finds whether a traced step is element-wise, and turns it into the step for one element.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "ingot/views.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/integers.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/nodes.hpp"
#include "runtime/primitives/loop.hpp"
#include "runtime/tracing/traced_loop.hpp"

namespace ingot::tracing {
namespace {

using graph::Strided;
using ops::broadcasts_to;

// The operands are the index, the last position and the table.
constexpr graph::Operation look_up{
    .name = "take",
    .emit =
        [](const graph::Emission& x) {
          const ir::Value at = min(max(x[0], 0), x[1]);
          return math::decode(x.dtype, x.builder().gather(x.table, math::storage_of(x.dtype), at));
        },
    .cost = 4,
    .nan_bits = graph::NanBits::moves,
    .has_table = true};

// Where each position of `whole` is in an array that broadcasts to it.
Strided broadcasting(const Shape& shape, const Shape& whole) {
  const Strided own = Strided::whole(shape);
  Strided view;
  for (dim_t axis = -whole.size(); axis < 0; ++axis)
    view.add_axis(whole[axis], -axis <= shape.size() && shape[axis] != 1 ? own.strides[axis] : 0);
  return view;
}

bool only_broadcasts(const Strided& view, const Shape& operand) {
  if (view.offset != 0 || !broadcasts_to(operand, view.shape)) return false;
  const Strided plain = broadcasting(operand, view.shape);
  for (dim_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] != 1 && view.strides[axis] != plain.strides[axis]) return false;
  }
  return true;
}

Strided with_axis(const Strided& view, dim_t place, dim_t extent, dim_t stride) {
  Strided longer{.offset = view.offset};
  for (dim_t axis = 0; axis <= view.shape.size(); ++axis) {
    if (axis == place) longer.add_axis(extent, stride);
    if (axis < view.shape.size()) longer.add_axis(view.shape[axis], view.strides[axis]);
  }
  return longer;
}

class Scalariser {
 public:
  Scalariser(const TracedLoop& loop, const Array* condition) : loop_(loop), condition_(condition) {
    for (const auto& carry : loop.carries) results_.push_back(carry.next);
    results_.insert(results_.end(), loop.outputs.begin(), loop.outputs.end());
    if (condition != nullptr) results_.push_back(*condition);
    for (const auto& [placeholder, value] : loop.fixed) fixed_[&node_of(placeholder)] = value;
    for (const auto& [placeholder, value] : loop.slices) walked_[&node_of(placeholder)] = value;
  }

  std::optional<LoopResults> run() {
    if (!find_lanes()) return std::nullopt;
    region_ = region_of(loop_.trace, results_, [](const Node&) { return false; });
    if (!std::ranges::all_of(region_.inner, [&](const auto& each) { return accept(each); }))
      return std::nullopt;
    primitives::ScalarStep step = scalar_step();
    if (condition_ != nullptr) return results_of(iterate(std::move(step), operands_));
    return results_of(recur(std::move(step), operands_, place_, loop_.reverse));
  }

 private:
  // The kernel has a lane for each element of the largest result. A smaller carry is computed in
  // each lane that reads it.
  bool find_lanes() {
    const auto size = [](const Array& a) { return std::pair(a.size(), a.ndim()); };
    lanes_ = std::ranges::max_element(results_, {}, size)->shape();
    if (lanes_.size() == max_rank) return false;
    if (!loop_.outputs.empty()) place_ = place_in(loop_.outputs[0]);
    const auto fills_lanes = [&](const Array& y) {
      return y.size() == graph::volume(lanes_) && (y.size() == 1 || place_in(y) == place_);
    };
    return std::ranges::all_of(loop_.outputs, fills_lanes) &&
           std::ranges::all_of(results_, [&](const Array& a) { return fits_lanes(a); });
  }

  bool fits_lanes(const Array& a) const { return broadcasts_to(a.shape(), lanes_); }
  dim_t axis_in(const Array& y) const { return loop_.axis + (loop_.axis < 0 ? y.ndim() + 1 : 0); }
  dim_t place_in(const Array& y) const {
    return std::max<dim_t>(axis_in(y) + lanes_.size() - y.ndim(), 0);
  }

  bool is_invariant(const Array& a) const {
    return node_of(a).trace != loop_.trace.id() || fixed_.contains(&node_of(a));
  }

  bool accept(const Region::Inner& inner) {
    const Node& node = node_of(inner.array);
    const std::vector<Array>& operands = inner.operands;
    if (node.recipe.kind == Kind::view) {
      const auto walked = walked_.find(&node_of(operands[0]));
      if (walked == walked_.end()) return only_broadcasts(*node.view, operands[0].shape());
      // Any view of a slice is a slice of a view.
      if (node.shape.size() == max_rank) return false;
      Array all =
          nodes::view(walked->second, with_axis(*node.view, 0, loop_.steps, operands[0].size()));
      walked_[&node] = std::move(all);
      return true;
    }
    if (node.recipe.kind == Kind::gather) {
      if (node.recipe.axes != 0 && operands[0].ndim() != 1) return false;
      tables_.push_back(operands[0]);
      return is_invariant(operands[0]);
    }
    if (node.recipe.kind != Kind::elementwise) return false;
    if (!static_cast<const graph::Operation*>(node.recipe.operation)->has_table) return true;
    tables_.push_back(operands.back());
    return is_invariant(operands.back());
  }

  Array value_of(const Array& invariant) const {
    const auto fixed = fixed_.find(&node_of(invariant));
    return fixed != fixed_.end() ? fixed->second : invariant;
  }

  // An array of one step, or of all with the walked axis first, at each position of the kernel.
  std::size_t add_operand(const Array& a, const Shape& shape, bool is_walked) {
    Strided view = broadcasting(shape, lanes_);
    if (condition_ == nullptr) {
      const dim_t pitch = is_walked ? graph::volume(shape) : 0;
      view.offset = loop_.reverse ? (loop_.steps - 1) * pitch : 0;
      view = with_axis(view, place_, loop_.steps, loop_.reverse ? -pitch : pitch);
    }
    operands_.push_back(nodes::view(a, view));
    return builder_.add_parameter({}, a.dtype());
  }

  std::size_t add_number(dim_t number) {
    const Shape domain = condition_ != nullptr ? lanes_ : Shape{};
    return add_operand(graph::constant(number, domain, i64, loop_.device), domain, false);
  }

  void add_input(const Array& a) {
    const Node* const node = &node_of(a);
    const auto walked = walked_.find(node);
    if (ids_.contains(node) || (walked == walked_.end() && !is_invariant(a))) return;
    // Equal numbers share a register.
    if (node->kind() == Kind::constant) {
      const auto [first, is_new] = numbers_.try_emplace(
          {node->dtype, node->recipe.word_dtype, node->word, node->symbol}, node);
      if (!is_new) {
        ids_[node] = ids_.at(first->second);
        return;
      }
    }
    ids_[node] = walked != walked_.end() ? add_operand(walked->second, node->shape, true)
                                         : add_operand(value_of(a), node->shape, false);
  }

  // Gives, for each value that has a table, that one's parameter, and its last position's.
  std::vector<std::pair<std::size_t, std::size_t>> add_parameters() {
    std::vector<std::pair<std::size_t, std::size_t>> lookups;
    for (const Array& table : tables_) {
      operands_.push_back(value_of(table));
      lookups.emplace_back(builder_.add_parameter({}, table.dtype()), 0);
    }
    for (const auto& [placeholder, init, next] : loop_.carries)
      ids_[&node_of(placeholder)] = add_operand(init, init.shape(), false);
    std::size_t table = 0;
    for (const auto& [array, operands] : region_.inner) {
      const Node& node = node_of(array);
      if (walked_.contains(&node)) continue;
      std::ranges::for_each(elements_read(node, operands), [&](const Array& a) { add_input(a); });
      if (node.recipe.kind == Kind::gather)
        lookups[table].second = add_number(operands[0].size() - 1);
      table += operands.size() - elements_read(node, operands).size();
    }
    for (const Array& result : results_) add_input(result);
    if (condition_ != nullptr || operands_.size() == tables_.size()) add_number(loop_.steps);
    return lookups;
  }

  static std::span<const Array> elements_read(const Node& node, std::span<const Array> operands) {
    if (node.recipe.kind == Kind::gather) return operands.last(1);
    const bool has_table = node.recipe.kind == Kind::elementwise &&
                           static_cast<const graph::Operation*>(node.recipe.operation)->has_table;
    return operands.first(operands.size() - (has_table ? 1 : 0));
  }

  primitives::ScalarStep scalar_step() {
    const auto lookups = add_parameters();
    auto lookup = lookups.begin();
    for (const auto& [array, operands] : region_.inner) {
      const Node& node = node_of(array);
      if (walked_.contains(&node)) continue;
      std::vector<std::size_t> below;
      for (const Array& a : elements_read(node, operands)) below.push_back(id_of(a));
      if (node.recipe.kind == Kind::view) {
        ids_[&node] = below[0];
        continue;
      }
      const bool gathers = node.recipe.kind == Kind::gather;
      if (below.size() < operands.size()) {
        if (gathers) below.push_back(lookup->second);
        below.push_back(lookup++->first);
      }
      const graph::Recipe recipe{.operation = gathers ? &look_up : node.recipe.operation,
                                 .kind = Kind::elementwise};
      ids_[&node] = builder_.add(recipe, {}, node.dtype, std::move(below));
    }
    primitives::ScalarStep step{builder_.finish(), tables_.size()};
    for (const auto& carry : loop_.carries) step.next.push_back(id_of(carry.next));
    for (const Array& y : loop_.outputs) step.outputs.push_back(id_of(y));
    if (condition_ != nullptr) step.condition = id_of(*condition_);
    return step;
  }

  std::size_t id_of(const Array& a) const { return ids_.at(&node_of(a)); }

  LoopResults results_of(std::vector<Array> made) const {
    for (Array& a : made) a = nodes::added(std::move(a));
    LoopResults results;
    auto next = made.begin();
    for (const Array& y : loop_.outputs) {
      const Shape stacked = with_axis(Strided::whole(y.shape()), axis_in(y), loop_.steps, 0).shape;
      results.outputs.push_back(reshape(*next++, stacked));
    }
    for (const auto& carry : loop_.carries) {
      Strided first = Strided::whole(carry.init.shape());
      const Strided all = Strided::whole(lanes_);
      for (dim_t axis = 1; axis <= std::min(first.shape.size(), lanes_.size()); ++axis)
        first.strides[-axis] = all.strides[-axis];
      results.carries.push_back(nodes::view(*next++, first));
    }
    return results;
  }

  const TracedLoop& loop_;
  const Array* condition_;
  std::vector<Array> results_;
  // The shape of one step, and where a scan's own axis goes in it.
  Shape lanes_;
  dim_t place_ = 0;
  Region region_;
  std::unordered_map<const Node*, Array> fixed_;
  std::unordered_map<const Node*, Array> walked_;
  // One for each value that reads a table, in their order.
  std::vector<Array> tables_;
  FunctionBuilder builder_;
  std::unordered_map<const Node*, std::size_t> ids_;
  std::map<std::tuple<DType, DType, std::uint64_t, std::uint32_t>, const Node*> numbers_;
  std::vector<Array> operands_;
};

}  // namespace

std::optional<LoopResults> as_kernel(const TracedLoop& loop, const Array* condition) {
  return Scalariser(loop, condition).run();
}

}  // namespace ingot::tracing
