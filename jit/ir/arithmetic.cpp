#include "jit/ir/arithmetic.hpp"

namespace ingot::ir {

Value unary(Op op, Value a) {
  if (is_pair(a.type()) && op == Op::neg) return each_part([&](int i) { return -part(a, i); });
  return a.builder->emit(op, a.type(), a);
}

Value binary(Op op, const Term& a, const Term& b) {
  const Value model = model_of(a, b);
  const Value left = a.like(model);
  const Value right = b.like(model);
  if (is_pair(model.type()) && (op == Op::add || op == Op::sub)) {
    return each_part([&](int i) {
      const Value own = part(left, i);
      return binary(op, own, part(right, i));
    });
  }
  const Type type = info(op).rule == Rule::compare ? Type::mask : model.type();
  return model.builder->emit(op, type, left, right);
}

Value fma(Term a, Term b, Term c) {
  const Value model = model_of(model_of(a, b), c);
  const Value x = a.like(model);
  const Value y = b.like(model);
  return model.builder->emit(Op::fma, model.type(), x, y, c.like(model));
}

Value select(Value mask, Term a, Term b) {
  const Value model = model_of(a, b);
  const Value chosen = a.like(model);
  return mask.builder->emit(Op::select, model.type(), mask, chosen, b.like(model));
}

Value less_u(Term a, Term b) {
  const Value model = model_of(a, b);
  const Value sign = constant(model, sign_mask(model.type()));
  const Value left = a.like(model) ^ sign;
  return left < (b.like(model) ^ sign);
}

Value from_mask(Value mask, Type type) { return select(mask, mask.builder->integer(type, 1), 0); }

}  // namespace ingot::ir
