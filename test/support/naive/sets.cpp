#include "test/support/naive/sets.hpp"

#include <cmath>
#include <map>
#include <set>

#include "test/support/naive/elementwise.hpp"

namespace ingot::test::naive {

Distinct unique_all(const Host& a) {
  // A NaN's key is its position, after all numbers.
  std::map<std::pair<bool, long double>, std::vector<dim_t>> places;
  for (dim_t i = 0; i < a.size(); ++i) {
    const bool is_nan = std::isnan(a.value(i));
    places[{is_nan, is_nan ? static_cast<long double>(i) : a.value(i)}].push_back(i);
  }
  const Shape shape{places.size()};
  Distinct found{{a.dtype, shape, {}}, {i64, shape, {}}, {i64, a.shape, a.bits}, {i64, shape, {}}};
  for (const auto& [key, positions] : places) {
    for (const dim_t i : positions) found.inverse_indices[i] = found.values.bits.size();
    found.values.bits.push_back(a[positions[0]]);
    found.indices.bits.push_back(static_cast<Bits>(positions[0]));
    found.counts.bits.push_back(positions.size());
  }
  return found;
}

Host isin(const Host& elements, const Host& set) {
  const auto [x, members] = comparable(elements, set);
  std::set<long double> numbers;
  for (dim_t i = 0; i < members.size(); ++i) {
    if (!std::isnan(members.value(i))) numbers.insert(members.value(i));
  }
  Host found{boolean, elements.shape, {}};
  for (dim_t i = 0; i < x.size(); ++i)
    found.bits.push_back(!std::isnan(x.value(i)) && numbers.contains(x.value(i)) ? 1 : 0);
  return found;
}

}  // namespace ingot::test::naive
