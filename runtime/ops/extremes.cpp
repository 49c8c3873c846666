#include "runtime/ops/extremes.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "ingot/eval.hpp"
#include "ingot/operators.hpp"
#include "ingot/reduce.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/evaluator/storing.hpp"
#include "runtime/exec/transfer.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/subgraph.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/bounds.hpp"
#include "runtime/ops/checks.hpp"

namespace ingot::ops {
namespace {

using graph::Node;
using graph::Strided;

// A plain loop reads this many in the time that a launch takes.
constexpr dim_t few = 2048;

// Unsigned extremes beyond i64 come out negative.
template <class T>
Extremes scan(const jit::Memory& memory, const Strided& view) {
  const T* const data = reinterpret_cast<const T*>(memory.host());
  T least = data[view.offset];
  T greatest = least;
  const auto visit = [&](const auto& self, dim_t axis, dim_t position) -> void {
    for (dim_t i = 0; i < view.shape[axis]; ++i, position += view.strides[axis]) {
      if (axis + 1 < view.shape.size()) self(self, axis + 1, position);
      least = std::min(least, data[position]);
      greatest = std::max(greatest, data[position]);
    }
  };
  if (!view.shape.empty()) visit(visit, 0, view.offset);
  return {static_cast<dim_t>(+least), static_cast<dim_t>(+greatest)};
}

std::optional<Extremes> scan(const Node& base, const Strided& view) {
  if (base.buffer.is_external() || (!base.device.is_cpu() && base.size > few)) return std::nullopt;
  const storage::MemoryPtr host = exec::to_host(backend_of(base.device), base.buffer.shared());
  switch (base.dtype) {
    case i8: return scan<std::int8_t>(*host, view);
    case u8: return scan<std::uint8_t>(*host, view);
    case i16: return scan<std::int16_t>(*host, view);
    case u16: return scan<std::uint16_t>(*host, view);
    case i32: return scan<std::int32_t>(*host, view);
    case u32: return scan<std::uint32_t>(*host, view);
    case u64: return scan<std::uint64_t>(*host, view);
    default: return scan<std::int64_t>(*host, view);
  }
}

// Those of a short array that is stored, or is a view of one that is.
std::optional<Extremes> read_extremes(Node& node) {
  if (node.size > few) return std::nullopt;
  if (node.kind() == graph::Kind::view) {
    Node* const root = &node;
    const graph::Subgraph claimed(std::span(&root, 1));
    if (claimed.size() == 2 && claimed.is_stored(0)) return scan(claimed.node(0), *node.view);
  }
  return node.is_stored() ? scan(node, {{node.size}, {1}}) : std::nullopt;
}

Extremes evaluated_extremes(const Array& a) {
  const Array least = min(a).astype(i64);
  const Array greatest = max(a).astype(i64);
  if (graph::node_of(a).is_stored()) {
    eval({least, greatest});
  } else {
    evaluator::eval_summaries(a, {least, greatest});
  }
  return {least.item<dim_t>(), greatest.item<dim_t>()};
}

// A node's value never changes, even if its memory is later overwritten for another node.
Extremes extremes_of(const Array& a) {
  Node& node = graph::node_of(a);
  // Ranks must evaluate alike, whatever one of them has checked alone.
  const dim_t greatest = node.greatest.load(std::memory_order_acquire);
  if (greatest != std::numeric_limits<dim_t>::min() && !evaluator::is_delegated())
    return {node.least.load(std::memory_order_relaxed), greatest};
  std::optional<Extremes> read = read_extremes(node);
  if (read && !node.is_stored()) return *read;
  const bool was_fixed = !may_change(a);
  // Storing a few takes one simple launch, which the operation would otherwise repeat.
  if (!read && was_fixed && node.size <= few && !evaluator::is_delegated()) {
    evaluator::stored_memory(a);
    read = read_extremes(node);
  }
  const Extremes found = read ? *read : evaluated_extremes(a);
  if (was_fixed) {
    node.least.store(found.least, std::memory_order_relaxed);
    node.greatest.store(found.greatest, std::memory_order_release);
  }
  return found;
}

void require_integers(std::string_view operation, std::string_view noun, const Array& a) {
  if (!is_integer(a.dtype())) reject(operation, "expected an integer {}, got {}", noun, a.dtype());
}

// It may outlive the call, so its texts are literals.
struct Allowed {
  std::string_view operation;
  std::string_view noun;
  DType dtype;
  dim_t first;
  dim_t last;

  bool covers(IntegerLimits limits) const {
    return limits.least >= first && limits.greatest <= last;
  }

  void require(Extremes found) const {
    const auto refuse = [&](auto value) {
      if (last < first) reject(operation, "expected no {} for an extent of 0, got {}", noun, value);
      reject(operation, "expected each {} in [{}, {}], got {}", noun, first, last, value);
    };
    if (dtype == u64 && found.greatest < 0) refuse(static_cast<std::uint64_t>(found.greatest));
    if (found.greatest > last) refuse(found.greatest);
    if (found.least < first) refuse(found.least);
  }
};

InRange checked_when_known(const Array& a, const Allowed& allowed) {
  const auto& [operation, noun, dtype, first, last] = allowed;
  require_integers(operation, noun, a);
  if (last < first)
    reject(operation, "expected no {} for an extent of 0, got shape {}", noun, a.shape());
  IntegerLimits bounds = proven_bounds(a);
  if (!allowed.covers(bounds)) bounds = proven_bounds(a, measured_limits);
  const auto least = static_cast<dim_t>(std::clamp<WideInteger>(bounds.least, first, last));
  if (allowed.covers(bounds)) return {a, least};
  const auto judge = [allowed](std::span<const dim_t> found) {
    allowed.require({found[0], found[1]});
  };
  const std::string rule =
      fmt::format("{}: {} {} in [{}, {}]", operation, dtype, noun, first, last);
  return {checked_later(a, {min(a), max(a)}, rule, judge), least};
}

}  // namespace

bool may_change(const Array& a) {
  Node* const root = &graph::node_of(a);
  if (root->is_stored()) return root->borrowed;
  const graph::Subgraph nodes(std::span(&root, 1));
  for (std::size_t id = 0; id < nodes.stored(); ++id) {
    if (nodes.node(id).borrowed) return true;
  }
  return false;
}

std::optional<IntegerLimits> measured_limits(const Array& a) {
  if (graph::reads_external(a) || evaluator::too_large_to_store(a.shape(), a.dtype(), a.device()))
    return std::nullopt;
  const graph::OwnReads reads("take", "their range must be measured");
  const auto [least, greatest] = extremes_of(a);
  if (a.dtype() != u64) return IntegerLimits{least, greatest};
  return IntegerLimits{static_cast<std::uint64_t>(least), static_cast<std::uint64_t>(greatest)};
}

Extremes checked_extremes(std::string_view operation, std::string_view noun, const Array& a,
                          dim_t first, dim_t last) {
  if (a.size() == 0) return {};
  require_integers(operation, noun, a);
  graph::require_readable(operation, graph::node_of(a));
  const Extremes found = extremes_of(a);
  Allowed{operation, noun, a.dtype(), first, last}.require(found);
  return found;
}

InRange checked_range(std::string_view operation, std::string_view noun, const Array& a,
                      dim_t first, dim_t last) {
  const Allowed allowed{operation, noun, a.dtype(), first, last};
  if (is_integer(a.dtype()) && allowed.covers(limits_of(a.dtype())))
    return {a, static_cast<dim_t>(limits_of(a.dtype()).least)};
  const graph::OwnReads reads(operation, "their range must be checked");
  if (graph::is_traced(a)) return checked_when_known(a, allowed);
  return {a, checked_extremes(operation, noun, a, first, last).least};
}

Array checked_indices(std::string_view operation, const Array& indices, dim_t extent) {
  const auto [checked, least] = checked_range(operation, "index", indices, -extent, extent - 1);
  const Array wide = checked.astype(i64);
  return least >= 0 ? wide : where(wide < 0, wide + extent, wide);
}

}  // namespace ingot::ops
