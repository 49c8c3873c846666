#include "runtime/plan/epilogues.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "jit/kernel/contraction.hpp"
#include "jit/support/key.hpp"
#include "jit/support/lru_cache.hpp"
#include "runtime/plan/access.hpp"
#include "runtime/plan/lower.hpp"
#include "runtime/primitives/map.hpp"

namespace ingot::plan {
namespace {

using primitives::KernelPtr;

// A smaller product is still in the first-level cache for its reader, and as two steps the pair can
// follow a loop's slices without being bound again.
constexpr dim_t most_cached_bytes = 16 << 10;

KernelPtr joined_kernel(const KernelPtr& product, const KernelPtr& map,
                        const std::vector<bool>& is_sum, bool keeps_sum) {
  struct Joined {
    std::array<KernelPtr, 2> parts;  // keeps the addresses in the key taken
    jit::Kernel kernel;
  };
  static auto* const cache = new LruCache<const Joined>(256);
  Key key;
  key.add(product.get(), map.get(), keeps_sum);
  for (const bool each : is_sum) key.add(each);
  const auto found = cache->get(key.bytes(), [&] {
    return std::make_shared<const Joined>(
        Joined{std::array{product, map}, with_epilogue(*product, *map, is_sum, keeps_sum)});
  });
  return {found, &found->kernel};
}

// A walk of the map, over the product's axes. Both number its results in row-major order.
std::optional<Affine> along_product(const Dispatch& map, std::size_t operand, const Affine& results,
                                    const Extents& extents) {
  graph::Strided view{.offset = map.operands[operand].offset};
  for (const jit::Axis& axis : map.geometry.kept) view.add_axis(axis.extent, axis.strides[operand]);
  return compose(results, extents, regions::simplified(view));
}

std::optional<Dispatch> joined(const Dispatch& product, const Dispatch& map, bool keeps_sum) {
  const std::size_t sum = *product.operands.back().buffer;
  const Extents extents = extents_of(product, product.operands.size() - 1);
  const Affine results = walk_of(product, product.operands.size() - 1);
  if (range_of(results, extents).count() != elements_of(map) ||
      std::ranges::count(map.tables, sum) > 0)
    return {};

  Dispatch both = product;
  both.operands.pop_back();
  for (auto* axes : {&both.geometry.kept, &both.geometry.inner}) {
    for (jit::Axis& axis : *axes) axis.strides.pop_back();
  }
  const auto add_operand = [&](std::optional<std::size_t> buffer, const Affine& walk) {
    both.operands.push_back({buffer, walk.offset});
    auto stride = walk.strides.begin();
    for (auto* axes : {&both.geometry.kept, &both.geometry.inner}) {
      for (jit::Axis& axis : *axes) axis.strides.push_back(*stride++);
    }
  };
  std::vector<bool> is_sum;
  for (std::size_t i = 0; i < map.operands.size(); ++i) {
    is_sum.push_back(map.operands[i].buffer == sum);
    const auto walk = along_product(map, i, results, extents);
    if (!walk || (is_sum.back() && *walk != results)) return {};
    if (!is_sum.back()) add_operand(map.operands[i].buffer, *walk);
  }
  if (std::ranges::count(is_sum, true) == 0) return {};
  if (keeps_sum) add_operand(sum, results);
  both.kernel = joined_kernel(product.kernel, map.kernel, is_sum, keeps_sum);
  std::ranges::copy(map.tables, std::back_inserter(both.tables));
  std::ranges::copy(map.scalars, std::back_inserter(both.scalars));
  return collapsed(std::move(both));
}

bool is_plain(const Step& step) {
  return !step.streams && step.dispatches.size() == 1 &&
         std::ranges::all_of(step.outputs, [](const Output& output) {
           return output.residence == Residence::committed;
         });
}

}  // namespace

std::vector<Step> join_epilogues(std::vector<Step> steps, std::span<const Step> on_demand,
                                 const Function& function, const Fusion& fusion) {
  const auto is_product = [](const Step& step) {
    return step.primitive->reuses_operands || step.primitive->pattern == jit::Pattern::transform;
  };
  if (std::ranges::none_of(steps, is_product)) return steps;
  // A step counts for each buffer that it needs, once.
  std::vector<dim_t> readers(function.size() + 1);
  for (const std::span<const Step> some : {std::span<const Step>(steps), on_demand}) {
    for (const Step& step : some) {
      const std::vector<std::size_t> needed = buffers_needed(step, function);
      for (const std::size_t buffer : std::set(needed.begin(), needed.end())) ++readers[buffer];
    }
  }
  const std::vector<bool> is_needed_later = needed_later(steps, function);
  const auto try_to_join = [&](Step& product, const Step& map) {
    if (!is_product(product) || map.primitive != &primitives::map() || !is_plain(product) ||
        !is_plain(map))
      return false;
    const Output sum = product.outputs[0];
    if (product.outputs.size() > 1 || sum.bytes <= most_cached_bytes) return false;
    // Computing a product again would cost far more than storing it.
    const bool keeps_sum = readers[sum.buffer] > 1 || fusion.placements[sum.buffer].wanted ||
                           is_needed_later[sum.buffer];
    auto both = joined(product.dispatches[0], map.dispatches[0], keeps_sum);
    if (!both) return false;
    product.dispatches = {std::move(*both)};
    product.name =
        std::make_shared<const std::string>(fmt::format("{}, then {}", *product.name, *map.name));
    product.outputs = map.outputs;
    product.outputs.push_back(keeps_sum ? sum
                                        : Output{sum.buffer, 0, sum.reason, Residence::consumed});
    return true;
  };
  std::vector<Step> fewer;
  for (Step& step : steps) {
    if (fewer.empty() || !try_to_join(fewer.back(), step)) fewer.push_back(std::move(step));
  }
  return fewer;
}

}  // namespace ingot::plan
