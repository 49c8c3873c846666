#include "jit/opencl/probe/trials.hpp"

#include <fmt/core.h>

#include <utility>

#include "jit/ir/arithmetic.hpp"
#include "jit/ir/print.hpp"
#include "jit/ir/semantics.hpp"

namespace ingot::opencl {
namespace {

using ir::Op;
using ir::Rule;
using ir::Value;

template <class T>
constexpr ir::Type type_for =
    std::floating_point<T> ? (sizeof(T) == 4 ? ir::Type::f32 : ir::Type::f64)
                           : (sizeof(T) == 4 ? ir::Type::i32 : ir::Type::i64);

template <class T>
constexpr bool is_defined_on(Rule rule) {
  switch (rule) {
    case Rule::number:
    case Rule::compare: return true;
    case Rule::integer:
    case Rule::logic: return std::integral<T>;
    case Rule::wide: return type_for<T> == ir::Type::i64;
    case Rule::real: return std::floating_point<T>;
    default: return false;  // these have trials of their own
  }
}

// The second operand, brought into the instruction's domain. One text serves numbers and IR values.
template <Op op, class T, class Operand>
Operand second_operand(Operand b) {
  if constexpr (std::integral<T> && (op == Op::div || op == Op::div_u)) {
    return (b & ~T{2}) | 4;  // neither 0 nor -1
  } else if constexpr (op == Op::shl || op == Op::shr_s || op == Op::shr_u) {
    return b & (sizeof(T) * 8 - 1);
  } else {
    return b;
  }
}

template <class T>
class Trials {
 public:
  Trials(const ir::Values& in, bool with_f64)
      : builder_(*in[0].builder), a_(in[0]), b_(in[1]), c_(in[2]), with_f64_(with_f64) {}

  std::vector<Trial> all() && {
    [&]<std::size_t... ops>(std::index_sequence<ops...>) {
      (add_instruction<static_cast<Op>(ops)>(), ...);
    }(std::make_index_sequence<ir::op_table.size()>());
    add_casts<std::uint32_t>();
    add_casts<std::uint64_t>();
    add_casts<float>();
    if (with_f64_) add_casts<double>();
    add_moves();
    if constexpr (is_real) add_formulas();
    if constexpr (type == ir::Type::i32) add_control();
    if constexpr (type == ir::Type::i32) add_narrow_reads();
    return std::move(trials_);
  }

 private:
  static constexpr ir::Type type = type_for<T>;
  static constexpr bool is_real = std::floating_point<T>;

  // `right(a, b, c)` gives a number, or an optional one.
  template <class Right>
  void add(std::string_view name, int operands, Value result, Right right, bool moves = false) {
    if (result.type() == ir::Type::mask) result = from_mask(result, ir::Type::i32);
    const auto expected = [right](const Sample& in) -> std::optional<std::uint64_t> {
      const std::optional value = right(value_of<T>(in[0]), value_of<T>(in[1]), value_of<T>(in[2]));
      return value ? std::optional(bits_of(*value)) : std::nullopt;
    };
    trials_.push_back({std::string(name), type, operands, result, expected, moves});
  }

  template <Op op>
  void add_instruction() {
    constexpr ir::OpInfo about = info(op);
    if constexpr (!is_defined_on<T>(about.rule)) {
      return;
    } else if constexpr (about.operands == 1) {
      add(
          about.name, 1, unary(op, a_), [](T a, T, T) { return ir::apply<op>(a); },
          op == Op::neg || op == Op::abs);
    } else if constexpr (about.operands == 2) {
      add(
          about.name, 2, binary(op, a_, second_operand<op, T>(b_)),
          [](T a, T b, T) { return ir::apply<op>(a, second_operand<op, T>(b)); },
          op == Op::min || op == Op::max);
    } else {
      static_assert(op == Op::fma);
      add(about.name, 3, fma(a_, b_, c_), [](T a, T b, T c) { return std::fma(a, b, c); });
    }
    if constexpr (about.rule == Rule::logic && type == ir::Type::i32) {
      add(fmt::format("{} of masks", about.name), 3, binary(op, a_ < b_, b_ < c_),
          [](T a, T b, T c) { return ir::apply<op>(less(a, b), less(b, c)); });
    }
  }

  static ir::MaskLane less(T a, T b) { return ir::apply<Op::lt>(a, b); }

  template <class To>
  void add_casts() {
    constexpr ir::Type to = type_for<To>;
    if constexpr (to != type) {
      add(fmt::format("convert to {}", name_of(to)), 1, convert(a_, to), [](T a, T, T) {
        const bool fits = !is_real || std::floating_point<To> ||
                          std::abs(static_cast<double>(a)) < std::ldexp(0.5, bit_width(to));
        return fits ? std::optional(ir::apply_convert<To>(a)) : std::nullopt;
      });
    }
    if constexpr (to != type && sizeof(To) == sizeof(T))
      add("bitcast", 1, bitcast(a_, to), [](T a, T, T) { return std::bit_cast<To>(a); }, true);
  }

  // One bit of the first operand, as an index.
  Value low_bit(ir::Type index) const { return convert(to_bits(a_) & 1, index); }

  void add_moves() {
    static constexpr std::array<std::uint64_t, 2> table{1, ~std::uint64_t{0}};
    add(
        "select", 3, select(a_ < b_, b_, c_), [](T a, T b, T c) { return less(a, b) ? b : c; },
        true);
    add(
        "lookup", 1, builder_.lookup_bits(type, table, low_bit(ir::Type::i32)),
        [](T a, T, T) { return value_of<T>(table[bits_of(a) & 1]); }, true);
    add(
        "gather", 0, builder_.gather(0, natural_storage(type), builder_.index(0)),
        [](T, T, T) { return value_of<T>(trial_table_word); }, true);
    if constexpr (is_real) {
      const Value one_way = pair(b_, c_), other_way = pair(c_, b_);
      add(
          "part of a pair", 3, part(select(low_bit(ir::Type::i32) == 0, one_way, other_way), 1),
          [](T a, T b, T c) { return (bits_of(a) & 1) == 0 ? c : b; }, true);
    }
    add_sum("adding an argument", builder_.argument(type, 0), trial_scalar);
    add_sum("adding a constant", builder_.bits(type, 5), 5);
  }

  // A real term is subnormal, and so is judged only where the sample shows that.
  void add_sum(std::string_view name, Value term, std::uint64_t bits) {
    add(name, 1, a_ + term, [bits](T a, T, T) {
      return is_real && std::isnormal(a) ? std::nullopt : std::optional(a + value_of<T>(bits));
    });
  }

  template <class Narrow>
  void add_narrow_read(ir::Storage storage) {
    add(fmt::format("gather of {} bits", sizeof(Narrow) * 8), 1,
        builder_.gather(0, storage, low_bit(ir::Type::i64)), [](T a, T, T) {
          return static_cast<T>(
              static_cast<Narrow>(trial_table_word >> (a & 1) * sizeof(Narrow) * 8));
        });
  }

  void add_narrow_reads() {
    add_narrow_read<std::int8_t>(ir::Storage::i8);
    add_narrow_read<std::uint8_t>(ir::Storage::u8);
    add_narrow_read<std::int16_t>(ir::Storage::i16);
    add_narrow_read<std::uint16_t>(ir::Storage::u16);
  }

  void add_control() {
    static constexpr int steps = 3;
    const ir::Values halved = builder_.repeat_while(
        steps, {a_}, [&](const ir::Values& x) { return b_ < x[0]; },
        [](const ir::Values& x) { return ir::Values{shr_u(x[0], 1)}; });
    add("loop", 2, halved[0], [](T a, T b, T) {
      for (int step = 0; step < steps && less(b, a); ++step) a >>= 1;
      return a;
    });
    add("region", 3, builder_.when(a_ < b_, c_, [&] { return a_ * c_; }),
        [](T a, T b, T c) { return less(a, b) ? a * c : c; });
  }

  // Operands near the subnormals are left to the instructions, so that faults are told apart.
  template <class Formula>
  void add_formula(std::string_view name, int operands, Formula formula) {
    add(name, operands, formula(a_, b_, c_), [formula](T a, T b, T c) {
      const auto is_tiny = [](T x) { return x != 0 && std::abs(x) < T{0x1p-40}; };
      return is_tiny(a) || is_tiny(b) || is_tiny(c) ? std::nullopt
                                                    : std::optional(formula(a, b, c));
    });
  }

  void add_formulas() {
    add_formula("b * c + a (contracted?)", 3, [](auto a, auto b, auto c) { return b * c + a; });
    add_formula("(a + c) - a (reassociated?)", 3, [](auto a, auto, auto c) { return (a + c) - a; });
    add_formula("a / 3", 1, [](auto a, auto, auto) { return a / 3; });
    add_formula("a * 0", 1, [](auto a, auto, auto) { return a * 0; });
    add_formula("a + 0", 1, [](auto a, auto, auto) { return a + 0; });
  }

  ir::Builder& builder_;
  Value a_;
  Value b_;
  Value c_;
  bool with_f64_;
  std::vector<Trial> trials_;
};

}  // namespace

std::vector<Trial> trials_on(const ir::Values& in, bool with_f64) {
  switch (in[0].type()) {
    case ir::Type::f32: return Trials<float>(in, with_f64).all();
    case ir::Type::f64: return Trials<double>(in, with_f64).all();
    case ir::Type::i32: return Trials<std::uint32_t>(in, with_f64).all();
    default: return Trials<std::uint64_t>(in, with_f64).all();
  }
}

}  // namespace ingot::opencl
