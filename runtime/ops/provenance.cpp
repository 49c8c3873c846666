#include "runtime/ops/provenance.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/graph/node.hpp"
#include "runtime/primitives/primitive.hpp"

/// At most one selection for each size of mask. Most nodes have none of these.
struct ingot::graph::Provenance {
  std::vector<ops::Selection> selections;
};

namespace ingot::ops {
namespace {

using graph::has_axis;
using graph::Kind;
using graph::Node;
using graph::node_of;
using graph::Strided;
using Selections = std::vector<Selection>;

// A loop such as `x = x(x > t)` meets a new size of mask at every step. The oldest are forgotten.
constexpr std::size_t max_selections = 16;

std::uint32_t all_axes(const Shape& shape) { return (1U << shape.size()) - 1; }

std::span<const Selection> selections_of(const Node& node) {
  return node.provenance ? std::span(node.provenance->selections) : std::span<const Selection>();
}

// The view's axes that move along one of `axes` of its base.
std::uint32_t through_view(const Strided& view, const Shape& base, std::uint32_t axes) {
  const Strided whole = Strided::whole(base);
  std::uint32_t moving = 0;
  for (dim_t from = 0; from < base.size(); ++from) {
    if (!has_axis(axes, from)) continue;
    for (dim_t to = 0; to < view.shape.size(); ++to) {
      const dim_t step = std::abs(view.strides[to]) % (whole.strides[from] * base[from]);
      if (step * (view.shape[to] - 1) >= whole.strides[from]) moving |= 1U << to;
    }
  }
  return moving;
}

std::uint32_t through_reduction(const Node& node, const Shape& operand, std::uint32_t axes) {
  if (node.shape.size() == operand.size()) return axes & ~node.recipe.axes;
  std::uint32_t kept = 0;
  for (dim_t from = 0, to = 0; from < operand.size(); ++from) {
    if (has_axis(node.recipe.axes, from)) continue;
    if (has_axis(axes, from)) kept |= 1U << to;
    ++to;
  }
  return kept;
}

std::uint32_t through_primitive(const Node& node, std::size_t place, std::uint32_t axes) {
  const primitives::Primitive& primitive = *node.recipe.primitive;
  const Shape& operand = node.operands()[place]->shape;
  if (primitive.has_base()) return place == 0 ? axes : all_axes(node.shape);
  if (primitive.dependence == primitives::Dependence::data) return all_axes(node.shape);
  if (primitive.removes_inner) return through_reduction(node, operand, axes);
  return operand == node.shape ? axes : 0;
}

std::uint32_t axes_through(const Node& node, std::size_t place, std::uint32_t axes) {
  const Shape& operand = node.operands()[place]->shape;
  switch (node.recipe.kind) {
    case Kind::view: return through_view(*node.view, operand, axes);
    case Kind::elementwise: return operand == node.shape ? axes : 0;
    case Kind::gather: return place == 0 ? all_axes(node.shape) : axes;
    case Kind::primitive: return through_primitive(node, place, axes);
    case Kind::stored:
    case Kind::undefined:
    case Kind::placeholder:
    case Kind::constant:
    case Kind::positions: break;
  }
  return 0;
}

// A slice of one row moves along no axis, and is still a list.
bool keeps_first_axis(const Node& node, const Shape& operand) {
  if (node.shape.empty() || operand.empty()) return false;
  return node.shape[0] == operand[0] || (node.recipe.kind == Kind::view && node.shape[0] == 1 &&
                                         node.shape.size() == operand.size());
}

void add(Selections& list, Selection selection, const Shape& shape) {
  selection.axes &= all_axes(shape);
  // The value of one chosen element is a whole row where the mask spans only the leading axes.
  const dim_t value_size =
      graph::volume(selection.parent) / std::max<dim_t>(selection.mask_size, 1);
  if (selection.axes == 0 && graph::volume(shape) > std::max<dim_t>(value_size, 1)) return;
  const auto same = std::ranges::find(list, selection.mask_size, &Selection::mask_size);
  if (same != list.end()) {
    selection.axes |= same->axes;
    list.erase(same);
  } else if (list.size() == max_selections) {
    list.erase(list.begin());
  }
  list.push_back(selection);
}

std::shared_ptr<const graph::Provenance> shared(Selections list) {
  return list.empty()
             ? nullptr
             : std::make_shared<const graph::Provenance>(graph::Provenance{std::move(list)});
}

template <class Amend>
Array amended(Array a, Amend amend) {
  Node& node = node_of(a);
  if (node.size == 0 || node.references() > 1) return a;
  Selections list(selections_of(node).begin(), selections_of(node).end());
  amend(list, node.shape);
  node.provenance = shared(std::move(list));
  return a;
}

}  // namespace

void inherit_provenance(Node& node) {
  Selections list;
  for (std::size_t place = 0; place < node.operands().size(); ++place) {
    const Node& operand = *node.operands()[place];
    const std::uint32_t kept = keeps_first_axis(node, operand.shape) ? 1 : 0;
    for (Selection selection : selections_of(operand)) {
      selection.axes = axes_through(node, place, selection.axes) | (selection.axes & kept);
      add(list, selection, node.shape);
    }
  }
  node.provenance = shared(std::move(list));
}

const Selection* first_axis_selection(const Array& a, dim_t mask_size) {
  for (const Selection& selection : selections_of(node_of(a))) {
    if (selection.mask_size == mask_size && has_axis(selection.axes, 0)) return &selection;
  }
  return nullptr;
}

Array selected(Array values, const Shape& parent, dim_t mask_size) {
  return amended(std::move(values), [&](Selections& list, const Shape& shape) {
    add(list, {parent, mask_size, shape[0], 1}, shape);
  });
}

Array in_place_of(Array a, const Array& model) {
  return amended(std::move(a), [&](Selections& list, const Shape& shape) {
    for (const Selection& selection : selections_of(node_of(model))) add(list, selection, shape);
  });
}

Array assembled_from(Array a, std::span<const Array> parts) {
  return amended(std::move(a), [&](Selections& list, const Shape& shape) {
    for (const Array& part : parts) {
      for (Selection selection : selections_of(node_of(part))) {
        selection.axes = all_axes(shape);
        add(list, selection, shape);
      }
    }
  });
}

Array written_back(Array a) {
  return amended(std::move(a), [](Selections& list, const Shape& shape) {
    if (shape.size() > 1)
      std::erase_if(list, [&](const Selection& selection) { return selection.parent == shape; });
  });
}

}  // namespace ingot::ops
