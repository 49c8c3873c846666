#include "test/jit/oracle.hpp"

#include <cstring>

#include "jit/ir/semantics.hpp"

namespace ingot::test {
namespace {

using ir::apply;
using ir::Id;
using ir::Instr;
using ir::Op;
using ir::Type;

template <class T>
Bits pack(T value) {
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T unpack(Bits bits) {
  T value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
Bits integer_only(Op op, T a, T b) {
  switch (op) {
    case Op::div_u: return apply<Op::div_u>(a, b);
    case Op::mul_wide: return apply<Op::mul_wide>(a, b);
    case Op::bit_and: return apply<Op::bit_and>(a, b);
    case Op::bit_or: return apply<Op::bit_or>(a, b);
    case Op::bit_xor: return apply<Op::bit_xor>(a, b);
    case Op::shl: return apply<Op::shl>(a, b);
    case Op::shr_s: return apply<Op::shr_s>(a, b);
    default: return apply<Op::shr_u>(a, b);
  }
}

template <class T>
T real_only(Op op, T a, T b, T c) {
  switch (op) {
    case Op::fma: return std::fma(a, b, c);
    case Op::sqrt: return apply<Op::sqrt>(a);
    case Op::neg: return apply<Op::neg>(a);
    case Op::abs: return apply<Op::abs>(a);
    case Op::floor: return apply<Op::floor>(a);
    case Op::ceil: return apply<Op::ceil>(a);
    case Op::trunc: return apply<Op::trunc>(a);
    default: return apply<Op::rint>(a);
  }
}

template <class T>
Bits converted(Type to, T a) {
  switch (to) {
    case Type::i32: return ir::apply_convert<std::uint32_t>(a);
    case Type::i64: return ir::apply_convert<std::uint64_t>(a);
    case Type::f32: return pack(ir::apply_convert<float>(a));
    default: return pack(ir::apply_convert<double>(a));
  }
}

template <class T>
Bits arithmetic(const Instr& instr, const std::array<Bits, 3>& in) {
  const T a = unpack<T>(in[0]);
  const T b = unpack<T>(in[1]);
  switch (instr.op) {
    case Op::add: return pack(apply<Op::add>(a, b));
    case Op::sub: return pack(apply<Op::sub>(a, b));
    case Op::mul: return pack(apply<Op::mul>(a, b));
    case Op::div: return pack(apply<Op::div>(a, b));
    case Op::min: return pack(apply<Op::min>(a, b));
    case Op::max: return pack(apply<Op::max>(a, b));
    case Op::eq: return apply<Op::eq>(a, b);
    case Op::ne: return apply<Op::ne>(a, b);
    case Op::lt: return apply<Op::lt>(a, b);
    case Op::le: return apply<Op::le>(a, b);
    case Op::convert: return converted(instr.type, a);
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    return integer_only(instr.op, a, b);
  } else {
    return pack(real_only(instr.op, a, b, unpack<T>(in[2])));
  }
}

class Oracle {
 public:
  Oracle(const ir::Program& routine, const Scenario& scenario)
      : routine_(routine), scenario_(scenario), values_(routine.code.size()) {}

  std::vector<Elements> run() {
    for (row_ = 0; row_ < scenario_.rows; ++row_) {
      for (lane_ = 0; lane_ < scenario_.lanes; ++lane_) run_to_end(0);
    }
    return written_;
  }

 private:
  Bits operand(Id id) const { return id == ir::no_id ? 0 : values_[id]; }

  // Runs from `id` to the end of the block that it is in.
  void run_to_end(Id id) {
    for (; id < routine_.code.size() && routine_.code[id].op != Op::end; ++id) {
      const Instr& instr = routine_.code[id];
      if (instr.op == Op::loop || instr.op == Op::region) {
        id = run_block(id);
      } else {
        values_[id] = compute(instr);
      }
    }
  }

  Id run_block(Id opener) {
    const auto& code = routine_.code;
    Id body = opener + 1;
    for (; code[body].op == Op::carry; ++body) values_[body] = values_[code[body].in[0]];
    Id end = body;
    while (code[end].op != Op::end || code[end].in[0] != opener) ++end;
    // A region's mask is 0 or 1, and so is its trip count.
    const auto trips = static_cast<dim_t>(values_[code[opener].in[0]]);
    for (dim_t trip = 0; trip < trips; ++trip) {
      values_[opener] = static_cast<Bits>(trip);
      run_to_end(body);
      const bool finished = code[end].in[1] != ir::no_id && values_[code[end].in[1]] == 0;
      for (Id next = end - 1; code[next].op == Op::next; --next) {
        values_[code[next].in[0]] = values_[next];
      }
      if (finished) break;
    }
    return end;
  }

  Bits compute(const Instr& instr) {
    const std::array in{operand(instr.in[0]), operand(instr.in[1]), operand(instr.in[2])};
    const auto element = static_cast<dim_t>(in[0] + static_cast<Bits>(lane_) * in[1]);
    switch (instr.op) {
      case Op::constant: return instr.imm;
      case Op::argument: {
        const Bits word = scenario_.arguments.at(instr.imm);
        return bit_width(instr.type) == 32 ? word & 0xFFFFFFFF : word;
      }
      case Op::row: return static_cast<Bits>(row_);
      case Op::lane: return static_cast<Bits>(lane_);
      case Op::select: return in[0] != 0 ? in[1] : in[2];
      case Op::bitcast: return in[0];
      case Op::next: return in[1];
      case Op::prefetch: return 0;
      case Op::lookup: return routine_.tables[instr.imm].at(in[0]);
      case Op::gather:
      case Op::load: return scenario_.buffers.at(instr.imm).get(element);
      case Op::store: written_.at(instr.imm).set(element, in[2]); return 0;
      default: break;
    }
    switch (routine_.code[instr.in[0]].type) {
      case Type::f32: return arithmetic<float>(instr, in);
      case Type::f64: return arithmetic<double>(instr, in);
      case Type::i64: return arithmetic<std::uint64_t>(instr, in);
      default: return arithmetic<std::uint32_t>(instr, in);
    }
  }

  const ir::Program& routine_;
  const Scenario& scenario_;
  std::vector<Elements> written_ = scenario_.buffers;
  std::vector<Bits> values_;
  dim_t row_ = 0;
  dim_t lane_ = 0;
};

}  // namespace

std::vector<Elements> expected_buffers(const ir::Program& routine, const Scenario& scenario) {
  return Oracle(routine, scenario).run();
}

}  // namespace ingot::test
