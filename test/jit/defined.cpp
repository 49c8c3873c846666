#include "test/jit/defined.hpp"

#include "jit/math/float_bits.hpp"

namespace ingot::test {

using ir::Op;
using ir::Rule;
using ir::Type;
using ir::Value;

std::vector<Op> instructions_on(Type type) {
  const auto admits = [&](Rule rule) {
    switch (rule) {
      case Rule::number:
      case Rule::compare: return type != Type::mask;
      case Rule::integer: return is_integer(type);
      case Rule::wide: return type == Type::i64;
      case Rule::real: return is_real(type);
      case Rule::logic: return !is_real(type);
      default: return false;
    }
  };
  std::vector<Op> ops;
  for (std::size_t i = 0; i < ir::op_table.size(); ++i) {
    if (admits(ir::op_table.at(i).rule)) ops.push_back(static_cast<Op>(i));
  }
  return ops;
}

Value defined(Op op, Value a, Value b, Value c) {
  if (info(op).operands == 1) return unary(op, a);
  if (op == Op::fma) return fma(a, b, c);
  const int width = bit_width(a.type());
  if (op == Op::shl || op == Op::shr_s || op == Op::shr_u) {
    return select(less_u(b, width), binary(op, a, b), a);
  }
  if (op == Op::div_u) return div_u(a, select(b == 0, constant(b, 3), b));
  if (op == Op::div && is_integer(a.type())) {
    const Value overflows = (a == std::uint64_t{1} << (width - 1)) & (b == -1);
    return a / select((b == 0) | overflows, constant(b, 3), b);
  }
  return binary(op, a, b);
}

Value defined_convert(Value a, Type to) {
  if (is_integer(a.type()) || is_real(to)) return convert(a, to);
  const double limit = to == Type::i32 ? 0x1p31 : 0x1p63;
  return select((a >= -limit) & (a < limit), convert(a, to), 77);
}

Value observable(Value a) {
  if (a.type() == Type::mask) return from_mask(a, Type::i32);
  return is_real(a.type()) ? select(math::is_nan(a), math::quiet_nan(a), a) : a;
}

ir::Address in_row(int buffer, Type type, Value row, Value length) {
  return {buffer, natural_storage(type), row * length, row.builder->index(1)};
}

}  // namespace ingot::test
