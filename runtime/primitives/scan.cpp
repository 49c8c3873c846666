#include "runtime/primitives/scan.hpp"

#include <algorithm>
#include <bit>

#include "jit/kernel/derived.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/accumulating.hpp"

namespace ingot::primitives {
namespace {

using jit::segment_length;

// Its nodes are subtrees, cut off after the last wanted position.
class Scanner {
 public:
  Scanner(TiledKernel& kernel, Range wanted, const BufferViews& writes)
      : kernel_(kernel), axis_(kernel.kept), wanted_(wanted), writes_(writes) {}

  void run(const Box& root) {
    const BufferViews carry = summaries(root);
    map(jit::starting, root.leading(axis_), carry);
    descend(root, carry);
  }

 private:
  bool is_wanted(const Box& node) const { return node.along(axis_).high >= wanted_.low; }

  BufferViews summaries(const Box& node) const {
    return allocate_over(kernel_.backend(), kernel_.splitting.summary, node.leading(axis_));
  }

  void map(jit::Kernel (*derive)(const jit::Kernel&), const Box& box, const BufferViews& operands) {
    kernel_.launch({derived(kernel_.whole, derive), box, operands});
  }

  // Writes the node's wanted results. Gives its total, unless it is cut off and so needs none.
  BufferViews descend(const Box& node, const BufferViews& carry) {
    auto& totals = kernel_.known_summaries;
    const auto known = std::ranges::find_if(totals, [&](const auto& each) {
      return each.first.count[axis_] == node.count[axis_] && each.first.contains(node);
    });
    if (known != totals.end()) {
      totals.splice(totals.begin(), totals, known);
      BufferViews total = known->second;
      if (is_wanted(node)) visit(node, carry, {});
      return total;
    }
    const dim_t length = node.count[axis_];
    const bool is_whole = length >= segment_length && std::has_single_bit(as_size(length));
    BufferViews total = is_whole ? summaries(node) : BufferViews{};
    visit(node, carry, total);
    if (is_whole && !kernel_.runs_once) kernel_.remember(node, total);
    return total;
  }

  void visit(const Box& node, const BufferViews& carry, const BufferViews& total) {
    // What lies before the wanted positions is cut off, since its totals may be known.
    const bool straddles =
        node.first[axis_] < wanted_.low && is_wanted(node) && node.count[axis_] > segment_length;
    const auto axis = straddles ? axis_ : kernel_.split_axis(node);
    if (!axis) {
      kernel_.load(node, [&](const Box&, const BufferViews& inputs) {
        run_tile(node, inputs, carry, total);
      });
    } else if (*axis < axis_) {
      kernel_.in_halves(node, *axis, [&](const Box& half) { visit(half, carry, total); });
    } else {
      visit_halves(node, carry, total);
    }
  }

  void visit_halves(const Box& node, const BufferViews& carry, const BufferViews& total) {
    const Box lines = node.leading(axis_);
    BufferViews first_total;
    kernel_.in_halves(node, axis_, [&](const Box& half) {
      if (half.first == node.first) {
        first_total = descend(half, carry);
        return;
      }
      const BufferViews second_carry = is_wanted(half) ? summaries(node) : carry;
      if (is_wanted(half)) map(jit::merging, lines, carry + first_total + second_carry);
      const BufferViews second_total = descend(half, second_carry);
      if (!total.empty()) map(jit::merging, lines, first_total + second_total + total);
    });
  }

  void run_tile(const Box& node, const BufferViews& inputs, const BufferViews& carry,
                const BufferViews& total) {
    const dim_t length = node.count[axis_];
    const Range written{std::clamp<dim_t>(wanted_.low - node.first[axis_], 0, length), length - 1};
    kernel_.launch({derived(kernel_.whole, jit::continuing), node,
                    inputs + carry + writes_ + (total.empty() ? summaries(node) : total), 1,
                    written});
  }

  TiledKernel& kernel_;
  std::size_t axis_;
  Range wanted_;
  const BufferViews& writes_;
};

class Scan final : public Accumulating {
 public:
  constexpr Scan()
      : Accumulating({.name = "scan",
                      .reason = "the result of a scan",
                      .pattern = jit::Pattern::scan,
                      .dependence = Dependence::prefix}) {}

  Splitting splitting(const jit::Kernel& kernel, const jit::Geometry&) const override {
    return {.inner_leaf = segment_length, .summary = summary_storage(kernel), .remembers = true};
  }

  void run(TiledKernel& kernel, const Box& box, const BufferViews& writes) const override {
    const Range wanted = box.along(kernel.kept);
    const Box root = needed(kernel.geometry, box);
    auto axis = kernel.split_axis(root);
    // A part goes by the tree, whose totals spare the next part from starting over.
    const bool is_part = !kernel.runs_once && wanted.high >= segment_length &&
                         wanted.count() < volume(kernel.geometry.inner);
    if (!axis && is_part)
      axis = kernel.holds_tree(root) ? kernel.kept : kernel.cheapest_axis(root, kernel.kept);
    if (!axis) {
      kernel.load(root, [&](const Box&, const BufferViews& inputs) {
        kernel.launch({kernel.whole, root, inputs + writes, 1, wanted});
      });
    } else if (*axis < kernel.kept) {
      kernel.in_halves(box, *axis, [&](const Box& half) { run(kernel, half, writes); });
    } else {
      Scanner(kernel, wanted, writes).run(root);
    }
  }
};

constexpr Scan the_scan;

}  // namespace

Array scan(const graph::Reduction& reduction, DType dtype, dim_t axis, const Array& operand) {
  const graph::Recipe recipe{&the_scan, &reduction, 1U << axis, graph::Kind::primitive};
  return graph::make({reduction.name, recipe, graph::node_of(operand).shape, dtype},
                     std::span(&operand, 1));
}

}  // namespace ingot::primitives
