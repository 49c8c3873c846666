#include "runtime/graph/body.hpp"

#include <algorithm>
#include <typeinfo>

#include "jit/support/key.hpp"
#include "jit/support/lru_cache.hpp"

namespace ingot::graph {

std::shared_ptr<const Body> interned(std::shared_ptr<const Body> body) {
  static auto* const cache = new LruCache<const Body>(256);
  const Body& own = *body;
  Key key;
  key.add(typeid(own).name(), std::vector(own.name.begin(), own.name.end()), own.facts,
          own.function.encoding());
  return cache->get(key.bytes(), [&] { return std::move(body); });
}

double most_work(const Function& function, std::span<const std::uint64_t> words) {
  double work = 0;
  for (const Value& value : function) {
    if (value.body != nullptr) {
      std::vector<dim_t> sizes;
      std::vector<std::uint64_t> own;
      for (const std::size_t operand : value.operands) {
        sizes.push_back(function[operand].size);
        own.push_back(words[operand]);
      }
      work += value.body->most_work(sizes, own);
    } else if (value.kind() == Kind::primitive) {
      work += static_cast<double>(function[value.operands.back()].size);
    } else if (value.kind() == Kind::elementwise) {
      work += static_cast<double>(value.size) * std::max(value.operation().cost, 1);
    } else if (value.kind() == Kind::gather || value.usage.is_result) {
      work += static_cast<double>(value.size);
    }
  }
  return work;
}

}  // namespace ingot::graph
