#include "test/support/naive/sets.hpp"

#include <set>

#include "test/support/naive/complex.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/naive/sort.hpp"
#include "test/support/naive/views.hpp"

namespace ingot::test::naive {

Distinct unique_all(const Host& a) {
  const Host flat = reshape(a, {a.size()}), order = argsort(flat, 0);
  Distinct found{{}, {i64}, {i64, a.shape, a.bits}, {i64}};
  for (dim_t i = 0; i < a.size(); ++i) {
    const auto at = static_cast<dim_t>(order[i]);
    if (i == 0 || number_at(a, at) != number_at(a, static_cast<dim_t>(order[i - 1]))) {
      found.indices.bits.push_back(order[i]);
      found.counts.bits.push_back(0);
    }
    ++found.counts.bits.back();
    found.inverse_indices[at] = found.counts.bits.size() - 1;
  }
  found.indices.shape = found.counts.shape = {found.counts.size()};
  found.values = take(flat, found.indices, 0);
  return found;
}

Host isin(const Host& elements, const Host& set) {
  const auto [x, members] = comparable(elements, set);
  std::set<std::pair<long double, long double>> numbers;
  for (dim_t i = 0; i < members.size(); ++i) {
    if (const Number z = number_at(members, i); !has_nan(z)) numbers.emplace(z.real(), z.imag());
  }
  Host found{boolean, elements.shape, {}};
  for (dim_t i = 0; i < x.size(); ++i) {
    const Number z = number_at(x, i);
    found.bits.push_back(!has_nan(z) && numbers.contains({z.real(), z.imag()}) ? 1 : 0);
  }
  return found;
}

}  // namespace ingot::test::naive
