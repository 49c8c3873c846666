// Element-wise operations for random programs.
#include <algorithm>
#include <cmath>

#include "test/support/complex_functions.hpp"
#include "test/support/math_functions.hpp"
#include "test/support/naive/complex.hpp"
#include "test/support/naive/random.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

Term draw_unary(Generator& g, const naive::Unary& function, const Shape& shape) {
  Term a = g.expression(shape);
  std::optional<Host> host = function.model(a->host);
  if (!host) {
    a = cast(a, g.pick(integer_types));
    host = function.model(a->host);
  }
  return call(function.name, function.function, std::move(host), a);
}

Term draw_binary(Generator& g, const naive::Binary& function, const Shape& shape) {
  Term a = g.expression(shape);
  Term b = g.one_in(10) ? (a = g.shared(a)) : g.operand(shape, a->host.dtype);
  if (is_floating(a->host.dtype) && g.one_in(20)) {
    const Term z = g.number(complex_type(a->host.dtype));
    if (is_complex(z->host.dtype)) b = z;
  }
  if (!function.model({a->host.dtype, {0}, {}}, {b->host.dtype, {0}, {}})) {
    const DType type = g.pick(integer_types);
    a = cast(a, type);
    b = b->number ? g.number(type) : cast(b, type);
    if (is_floating(b->host.dtype)) b = a;
  }
  return g.one_in(2) ? combined(function.name, b, a) : combined(function.name, a, b);
}

Term draw_math(Generator& g, const MathFunction& function, const Shape& shape) {
  const bool takes_complex =
      std::ranges::count(complex_functions(), function.name, &ComplexFunction::name) > 0;
  const Term a = takes_complex ? g.expression(shape) : g.real_expression(shape);
  const auto compute = function.compute;
  if (function.arity == 1) {
    return call(function.name, [compute](const Array& x) { return compute(x, x); }, inexact, a);
  }
  const Term b = g.real_expression(g.broadcastable(shape));
  return call(function.name, compute, inexact, a, b);
}

Term draw_pow(Generator& g, const Shape& shape) {
  const Term a = g.expression(shape);
  Term b = g.operand(shape, a->host.dtype);
  if (is_floating(real_type(naive::result_type(a->host.dtype, b->host.dtype)))) {
    return CALL(pow, inexact, a, AsOperand{b});
  }
  if (b->number && b->host.value(0) < 0) b = a;
  return CALL(pow, naive::integer_pow(a->host, b->host), a, AsOperand{b});
}

Term draw_where(Generator& g, const Shape& shape) {
  const Term a = g.expression(shape);
  const Term b = g.operand(shape, a->host.dtype);
  const Shape smaller = g.broadcastable(shape);
  const Term condition = g.one_in(6) ? g.expression(smaller) : g.mask(smaller);
  const auto [first, second] = g.one_in(2) ? std::pair(b, a) : std::pair(a, b);
  return CALL(where, naive::where(condition->host, first->host, second->host), condition,
              AsOperand{first}, AsOperand{second});
}

Term draw_ternary(Generator& g, const Shape& shape, bool clips) {
  const auto draw = [&](const Shape& own) {
    return clips ? g.real_expression(own) : g.expression(own);
  };
  const Term a = draw(shape);
  const Term b = draw(g.broadcastable(shape));
  const DType type = naive::result_type(a->host.dtype, b->host.dtype);
  const Term c = g.operand(shape, type);
  return clips ? CALL(clip, naive::clip(a->host, b->host, c->host), a, b, AsOperand{c})
               : CALL(fma, naive::fma(a->host, b->host, c->host), a, b, AsOperand{c});
}

Term floating(Generator& g, const Shape& shape) {
  const Term a = g.expression(shape);
  return is_floating(a->host.dtype) ? a : cast(a, g.pick(floating_types));
}

Term draw_ldexp(Generator& g, const Shape& shape) {
  const Term a = floating(g, shape);
  Term exponent = g.expression(g.broadcastable(shape));
  if (!is_integer(exponent->host.dtype)) exponent = cast(exponent, g.pick(integer_types));
  return CALL(ldexp, naive::ldexp(a->host, exponent->host), a, exponent);
}

Term draw_frexp(Generator& g, const Shape& shape) {
  const Term a = floating(g, shape);
  const bool second = g.one_in(2);
  const auto [mantissa, exponent] = naive::frexp(a->host);
  return make_term("frexp", fmt::format("frexp({}).{}", a->code, second ? "exponent" : "mantissa"),
                   second ? exponent : mantissa, [=](Machine& machine) {
                     const Frexp parts = frexp(machine(a));
                     return second ? parts.exponent : parts.mantissa;
                   });
}

Term draw_bitcast(Generator& g, const Shape& shape) {
  const Term a = g.real_expression(shape);
  std::vector<DType> types;
  for (const DType type : real_types) {
    if (type != boolean && size_of(type) == size_of(a->host.dtype)) types.push_back(type);
  }
  const DType type = g.pick(types);
  return CALL(bitcast, (Host{type, shape, a->host.bits}), a, type);
}

Term draw_astype(Generator& g, const Shape& shape) {
  const DType type = g.pick(all_types);
  const Term a =
      is_complex(type) || type == boolean ? g.expression(shape) : g.real_expression(shape);
  return CALL(astype, naive::astype(a->host, type), a, type);
}

Term draw_complex(Generator& g, const Shape& shape) {
  const Term re = g.real_expression(shape);
  const Term im = g.real_expression(g.broadcastable(shape));
  return CALL(complex, naive::complex(re->host, im->host), re, im);
}

Term draw_conj(Generator& g, const Shape& shape) {
  const Term a = g.expression(shape);
  return CALL(conj, naive::conj(a->host), a);
}

Term draw_angle(Generator& g, const Shape& shape) {
  const Term a = g.expression(shape);
  return CALL(angle, inexact, a);
}

Term draw_dropout(Generator& g, const Shape& shape) {
  const Term a = g.real_expression(shape);
  const random::Generator start = any_stream(g);
  const double p = g.pick(std::array{0.5, 0.1, 0.0, 1.0});
  return make_term("dropout",
                   fmt::format("[&](auto rng) {{ return dropout({}, {}, rng); }}({})", a->code, p,
                               code_of(start)),
                   naive::dropout(a->host, p, start), [=](Machine& machine) {
                     random::Generator rng = own_copy(start);
                     return dropout(machine(a), p, rng);
                   });
}

}  // namespace

Term part_of(const Term& a, bool is_imaginary) {
  return is_imaginary ? CALL(imag, imag_parts(a->host), a) : CALL(real, real_parts(a->host), a);
}

Term cast(const Term& a, DType type) {
  if (is_complex(a->host.dtype) && !is_complex(type)) return cast(part_of(a, false), type);
  return a->host.dtype == type ? a : CALL(astype, naive::astype(a->host, type), a, type);
}

Term combined(std::string_view name, const Term& a, const Term& b) {
  const auto all = naive::binary_functions();
  const naive::Binary& function = *std::ranges::find(all, name, &naive::Binary::name);
  // A logical function takes a number's truth before the number is rounded to any type.
  const auto host = [&](const Term& x) {
    if (!x->number || !name.starts_with("logical")) return x->host;
    Host exact{x->number->dtype(), {}, {x->number->bits()}};
    if (is_complex(exact.dtype)) exact.imag = {x->number->imag_bits()};
    return exact;
  };
  return call(function.name, function.function, naive::apply(name, host(a), host(b)), AsOperand{a},
              AsOperand{b});
}

Operations elementwise_operations() {
  Operations list;
  const auto add = [&](const auto& function, dim_t weight, auto draw) {
    list.push_back({function.name, weight, [&function, draw](Generator& g, const Shape& shape) {
                      return draw(g, function, shape);
                    }});
  };
  for (const naive::Binary& function : naive::binary_functions()) {
    const bool is_usual = &function < &naive::binary_functions()[3];
    add(function, is_usual ? 40 : 4, draw_binary);
  }
  for (const naive::Unary& function : naive::unary_functions()) add(function, 4, draw_unary);
  for (const MathFunction& function : math_functions()) {
    if (function.name != "pow") add(function, 2, draw_math);
  }
  list.insert(
      list.end(),
      {{"astype", 40, draw_astype},
       {"where", 25, draw_where},
       {"complex", 6, draw_complex},
       {"real", 3, [](Generator& g, const Shape& s) { return part_of(g.expression(s), false); }},
       {"imag", 3, [](Generator& g, const Shape& s) { return part_of(g.expression(s), true); }},
       {"conj", 5, draw_conj},
       {"angle", 2, draw_angle},
       {"pow", 5, draw_pow},
       {"clip", 6, [](Generator& g, const Shape& s) { return draw_ternary(g, s, true); }},
       {"fma", 6, [](Generator& g, const Shape& s) { return draw_ternary(g, s, false); }},
       {"ldexp", 4, draw_ldexp},
       {"frexp", 4, draw_frexp},
       {"bitcast", 10, draw_bitcast},
       {"dropout", 2, draw_dropout}});
  return list;
}

}  // namespace ingot::test::programs
