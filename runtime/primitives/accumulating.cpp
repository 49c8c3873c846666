#include "runtime/primitives/accumulating.hpp"

#include <algorithm>

#include "jit/kernel/accumulator.hpp"
#include "jit/math/formats.hpp"

namespace ingot::primitives {

std::string_view Accumulating::name_of(const void* operation) const {
  return static_cast<const graph::Reduction*>(operation)->name;
}

ir::Values Accumulating::emit(Expansion& expansion,
                              std::span<const Application> applications) const {
  ir::Values feeds;
  std::vector<ir::Type> types;
  std::vector<jit::FedAccumulator> parts;
  for (const Application& each : applications) {
    const auto& reduction = *static_cast<const graph::Reduction*>(each.operation);
    auto& part = parts.emplace_back();
    part.accumulator = reduction.make({expansion.dtype(each.operands[0]), each.dtype, each.word});
    for (const ir::Value feed : part.accumulator.feed(expansion.values(each.operands))) {
      const auto known = std::ranges::find(feeds, feed.id, &ir::Value::id);
      part.feeds.push_back(static_cast<std::size_t>(known - feeds.begin()));
      if (known != feeds.end()) continue;
      feeds.push_back(feed);
      types.push_back(feed.type());
    }
    expansion.kernel.outputs.push_back(math::storage_of(each.dtype));
  }
  expansion.kernel.reducer = combine(parts, types);
  return feeds;
}

}  // namespace ingot::primitives
