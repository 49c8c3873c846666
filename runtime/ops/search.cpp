// Binary search, without branches and in as many steps for every value.
#include "runtime/ops/search.hpp"

#include <bit>

#include "ingot/operators.hpp"
#include "ingot/select.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/integers.hpp"
#include "runtime/evaluator/storing.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/complex_order.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {
namespace {

using graph::Emission;
using ir::Value;
using ir::Values;

enum class Side : std::uint8_t { left, right };

Value sorts_before(Value a, Value b, DType dtype) {
  if (is_complex(dtype)) return ops::complex_sorts_before(a, b);
  if (is_unsigned_integer(dtype)) return less_u(a, b);
  if (!is_floating(dtype)) return a < b;
  const Value below_or_unordered = !(a >= b);
  return below_or_unordered & !math::is_nan(a);
}

// Whether `value` is to be inserted after `entry`.
template <Side side>
Value passes(Value value, Value entry, DType dtype) {
  return side == Side::left ? sorts_before(entry, value, dtype)
                            : !sorts_before(value, entry, dtype);
}

// Takes the value, the table's last position and its bit width. The answer stays within
// [base, base + length], where the length depends on the step alone.
template <Side side>
Value emit_search(const Emission& e) {
  ir::Builder& b = e.builder();
  const auto passes_entry = [&](Value at) {
    const Value loaded = b.gather(e.table, math::storage_of(e.table_dtype), at);
    const Value entry = math::decode(e.table_dtype, loaded);
    return passes<side>(e[0], math::cast(entry, e.table_dtype, e.in_dtypes[0]), e.in_dtypes[0]);
  };
  const Value base = b.repeat(e[2], {b.index(0)}, [&](Value step, const Values& state) -> Values {
    const Value length = shr_u(e[1], step) + 1;
    const Value middle = state[0] + shr_u(length, 1);
    return {select(passes_entry(middle), middle, state[0])};
  })[0];
  return base + from_mask(passes_entry(base), ir::Type::i64);
}

// Ranks tell operations apart by their names.
template <Side side>
constexpr std::string_view name_of_search =
    side == Side::left ? "searchsorted" : "searchsorted_right";

template <Side side>
constexpr graph::Operation search{
    .name = name_of_search<side>, .emit = emit_search<side>, .cost = 150, .has_table = true};

template <Side side>
constexpr graph::Operation comparison{
    .name = name_of_search<side>,
    .emit = [](const Emission& e) { return passes<side>(e[0], e[1], e.in_dtypes[0]); },
    .cost = 3};

// Takes the known answer after the search's own operands.
constexpr graph::Operation rare_search{
    .name = "searchsorted_rarely",
    .emit =
        [](const Emission& e) {
          return e.builder().when(e[3] < 0, e[3], [&] { return emit_search<Side::right>(e); });
        },
    .cost = 20,
    .has_table = true};

std::vector<Array> search_operands(const Array& sorted, const Array& values) {
  const auto number = [&](dim_t n) {
    return graph::constant(n, values.shape(), i64, sorted.device());
  };
  const dim_t last = sorted.size() - 1;
  return {values, number(last), number(static_cast<dim_t>(std::bit_width(as_size(last)))), sorted};
}

// The same steps as gathers, which compute only the entries that they visit.
Array search_lazily(const graph::Operation& compare, const Array& sorted, const Array& values) {
  const auto passes_entry = [&](const Array& at) {
    const Array entry = nodes::gather(sorted, at).astype(values.dtype());
    return nodes::elementwise(compare, boolean, {values, entry});
  };
  Array base = graph::constant(0, values.shape(), i64, values.device());
  for (dim_t length = sorted.size(); length > 1; length -= length / 2) {
    const Array middle = base + length / 2;
    base = where(passes_entry(middle), middle, base);
  }
  return base + passes_entry(base);
}

template <Side side>
Array search_side(const Array& sorted, const Array& values) {
  if (sorted.size() == 0) return graph::constant(0, values.shape(), i64, sorted.device());
  if (evaluator::too_large_to_store(sorted.shape(), sorted.dtype(), sorted.device())) {
    return search_lazily(comparison<side>, sorted, values);
  }
  return nodes::elementwise(search<side>, i64, search_operands(sorted, values));
}

// The values in the type that they are compared in. A number need not fit the table's type, and
// integers that would promote to f64 keep their own.
Array comparable(const Array& sorted, const Operand& values) {
  const std::optional<Scalar> number = ops::scalar_of(values);
  const DType own = ops::dtype_of_operand(values);
  DType dtype = ops::promote("searchsorted", ops::Domain::counting, {sorted, values});
  if (is_integer(own) && is_integer(sorted.dtype())) {
    if (number && !ops::fits(*number, dtype)) dtype = result_type(sorted.dtype(), own);
    if (is_floating(dtype)) dtype = own == u64 ? u64 : i64;
  }
  return number ? graph::constant(*number, {}, dtype, sorted.device())
                : ops::array_of(values).astype(dtype);
}

// No type holds both i64 and u64. They share the values below 2^63, and any other value lies beyond
// one end of a table of the other kind.
template <Side side>
Array search_exactly(const Array& sorted, const Array& values) {
  const bool is_mixed =
      is_integer(values.dtype()) && is_floating(result_type(sorted.dtype(), values.dtype()));
  if (!is_mixed) return search_side<side>(sorted, values);
  const bool is_unsigned = sorted.dtype() == u64;
  const Array places = search_side<side>(sorted, values.astype(is_unsigned ? u64 : i64));
  return where(values.astype(i64) < 0, is_unsigned ? 0 : sorted.size(), places);
}

}  // namespace

Array ops::search_unless_known(const Array& sorted, const Array& values, const Array& known) {
  std::vector<Array> operands = search_operands(sorted, values);
  operands.insert(operands.end() - 1, known);
  return nodes::elementwise(rare_search, i64, operands);
}

Array searchsorted(const Array& sorted, const Operand& values, std::string_view side) {
  if (sorted.ndim() != 1) {
    reject("searchsorted", "expected a table with one axis, got shape {}", sorted.shape());
  }
  if (side == "left") return search_exactly<Side::left>(sorted, comparable(sorted, values));
  if (side == "right") return search_exactly<Side::right>(sorted, comparable(sorted, values));
  reject("searchsorted", R"(expected the side "left" or "right", got "{}")", side);
}

}  // namespace ingot
