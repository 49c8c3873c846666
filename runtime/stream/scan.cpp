// Scans in windows. Halving the scanned positions follows the fixed tree: the first half inherits
// the carry, and the second gets its merge with the first's total.
#include <algorithm>
#include <bit>

#include "jit/kernel/derived.hpp"
#include "jit/support/integers.hpp"
#include "runtime/stream/patterns.hpp"

namespace ingot::stream {
namespace {

using jit::segment_length;

// Its nodes are subtrees, cut off after the last wanted position.
class Scanner {
 public:
  Scanner(Streamer& streamer, Job& job, Range wanted, const Places& writes)
      : streamer_(streamer), job_(job), axis_(job.kept), wanted_(wanted), writes_(writes) {}

  void run(const Box& root) {
    const Places carry = summaries(root);
    map(jit::starting, root.leading(axis_), carry);
    descend(root, carry);
  }

 private:
  bool is_wanted(const Box& node) const { return node.along(axis_).high >= wanted_.low; }

  Places summaries(const Box& node) const {
    return allocate_over(streamer_.backend(), job_.summary, node.leading(axis_));
  }

  void map(jit::Kernel (*derive)(const jit::Kernel&), const Box& box, const Places& operands) {
    streamer_.launch(job_, {derived(job_.kernel, derive), box, operands});
  }

  // Writes the node's wanted results. Gives its total, unless it is cut off and so needs none.
  Places descend(const Box& node, const Places& carry) {
    auto& totals = job_.totals;
    const auto known = std::ranges::find_if(totals, [&](const auto& each) {
      return each.first.count[axis_] == node.count[axis_] && each.first.contains(node);
    });
    if (known != totals.end()) {
      totals.splice(totals.begin(), totals, known);
      Places total = known->second;
      if (is_wanted(node)) visit(node, carry, {});
      return total;
    }
    const dim_t length = node.count[axis_];
    const bool is_whole = length >= segment_length && std::has_single_bit(as_size(length));
    Places total = is_whole ? summaries(node) : Places{};
    visit(node, carry, total);
    if (is_whole && !job_.reports) remember(node, total);
    return total;
  }

  void remember(const Box& node, const Places& total) {
    constexpr std::size_t most_totals = 256;
    auto& totals = job_.totals;
    totals.emplace_front(node, total);
    dim_t room = job_.share / 4;
    std::size_t count = 0;
    totals.erase(std::ranges::find_if(totals,
                                      [&](const auto& each) {
                                        room -= each.first.leading(axis_).volume() *
                                                bytes_of(job_.summary);
                                        return room < 0 || ++count > most_totals;
                                      }),
                 totals.end());
  }

  void visit(const Box& node, const Places& carry, const Places& total) {
    // What lies before the wanted positions is cut off, since its totals may be known.
    const bool straddles =
        node.first[axis_] < wanted_.low && is_wanted(node) && node.count[axis_] > segment_length;
    const auto axis = straddles ? axis_ : streamer_.split_axis(job_, node);
    if (!axis) {
      streamer_.window(job_, node, [&](const Box&, const Places& inputs) {
        run_window(node, inputs, carry, total);
      });
    } else if (*axis < axis_) {
      streamer_.in_halves(job_, node, *axis, [&](const Box& half) { visit(half, carry, total); });
    } else {
      visit_halves(node, carry, total);
    }
  }

  void visit_halves(const Box& node, const Places& carry, const Places& total) {
    const Box lines = node.leading(axis_);
    Places first_total;
    streamer_.in_halves(job_, node, axis_, [&](const Box& half) {
      if (half.first == node.first) {
        first_total = descend(half, carry);
        return;
      }
      const Places second_carry = is_wanted(half) ? summaries(node) : carry;
      if (is_wanted(half)) map(jit::merging, lines, carry + first_total + second_carry);
      const Places second_total = descend(half, second_carry);
      if (!total.empty()) map(jit::merging, lines, first_total + second_total + total);
    });
  }

  void run_window(const Box& node, const Places& inputs, const Places& carry, const Places& total) {
    const dim_t length = node.count[axis_];
    const Range written{std::clamp<dim_t>(wanted_.low - node.first[axis_], 0, length), length - 1};
    streamer_.launch(
        job_, {derived(job_.kernel, jit::continuing), node,
               inputs + carry + writes_ + (total.empty() ? summaries(node) : total), 1, written});
  }

  Streamer& streamer_;
  Job& job_;
  std::size_t axis_;
  Range wanted_;
  const Places& writes_;
};

}  // namespace

void run_scan(Streamer& streamer, Job& job, const Box& box, const Places& writes) {
  const Range wanted = box.along(job.kept);
  const Box root = box.leading(job.kept).with({0, wanted.high});
  auto axis = streamer.split_axis(job, root);
  // A part goes by the tree, whose totals spare the next part from starting over.
  const bool is_part = !job.reports && wanted.high >= segment_length &&
                       wanted.count() < volume(job.pass.geometry.inner);
  if (!axis && is_part) axis = job.holds_tree(root) ? job.kept : job.cheapest_axis(root, job.kept);
  if (!axis) {
    streamer.window(job, root, [&](const Box&, const Places& inputs) {
      streamer.launch(job, {job.kernel, root, inputs + writes, 1, wanted});
    });
  } else if (*axis < job.kept) {
    streamer.in_halves(job, box, *axis,
                       [&](const Box& half) { run_scan(streamer, job, half, writes); });
  } else {
    Scanner(streamer, job, wanted, writes).run(root);
  }
}

}  // namespace ingot::stream
