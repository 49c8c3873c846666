#include "jit/opencl/source/translate.hpp"

#include "jit/ir/arithmetic.hpp"
#include "jit/ir/rounded.hpp"
#include "jit/support/check.hpp"

namespace ingot::opencl {
namespace {

using ir::Id;
using ir::Instr;
using ir::Op;
using ir::Type;

std::string literal(Type type, std::uint64_t bits) {
  if (type == Type::mask) return bits != 0 ? "true" : "false";
  const std::string digits = fmt::format("0x{:x}{}", bits, bit_width(type) == 64 ? "ul" : "u");
  return is_real(type) ? fmt::format("as_{}({})", c_type(type), digits) : digits;
}

std::string_view signed_type(Type type) { return type == Type::i64 ? "long" : "int"; }

// The C operator that is exactly the instruction on unsigned or real operands, if there is one.
std::string_view infix(Op op) {
  switch (op) {
    case Op::add: return "+";
    case Op::sub: return "-";
    case Op::mul: return "*";
    case Op::div_u: return "/";
    case Op::bit_and: return "&";
    case Op::bit_or: return "|";
    case Op::bit_xor: return "^";
    case Op::shl: return "<<";  // OpenCL C takes counts modulo the width
    case Op::shr_u: return ">>";
    case Op::eq: return "==";
    case Op::ne: return "!=";
    default: return "";
  }
}

class Translator {
 public:
  Translator(Text& text, const ir::Program& function, const Names& arguments,
             const Environment& environment, bool estimates = false)
      : text_(text),
        function_(function),
        arguments_(arguments),
        environment_(environment),
        estimates_(estimates),
        names_(function.code.size()) {}

  Names run() {
    for (Id id = 0; id < function_.code.size(); ++id) statement(id);
    Names results;
    for (const Id id : function_.results) results.push_back(names_[id]);
    return results;
  }

 private:
  Type type_of(Id id) const { return function_.code[id].type; }

  std::string as_signed(Id id) const {
    if (!is_integer(type_of(id))) return names_[id];
    return fmt::format("as_{}({})", signed_type(type_of(id)), names_[id]);
  }

  std::string define(Type type, std::string_view value) {
    std::string name = text_.fresh("v");
    text_.line("const {} {} = {};", c_type(type), name, value);
    return name;
  }

  void statement(Id id) {
    const Instr& instr = function_.code[id];
    switch (instr.op) {
      case Op::constant: names_[id] = literal(instr.type, instr.imm); break;
      case Op::loop:
      case Op::region: open_block(id); break;
      case Op::carry: break;
      // Carries change all at once, so each new value is set aside until the end.
      case Op::next: names_[id] = define(type_of(instr.in[1]), names_[instr.in[1]]); break;
      case Op::end: close_block(id); break;
      default: names_[id] = define(instr.type, expression(instr));
    }
  }

  void open_block(Id id) {
    const auto& code = function_.code;
    for (Id carry = id + 1; code[carry].op == Op::carry; ++carry) {
      names_[carry] = text_.variables("c", {code[carry].type}, {names_[code[carry].in[0]]})[0];
    }
    if (code[id].op == Op::region) {
      text_.open(fmt::format("if ({})", names_[code[id].in[0]]));
      return;
    }
    names_[id] = text_.fresh("n");
    text_.open(fmt::format("for (ulong {0} = 0; as_long({0}) < {1}; ++{0})", names_[id],
                           as_signed(code[id].in[0])));
  }

  void close_block(Id id) {
    const auto& code = function_.code;
    const Id mask = code[id].in[1];
    const std::string unfinished = mask == ir::no_id ? "" : define(Type::mask, names_[mask]);
    for (Id next = id - 1; code[next].op == Op::next; --next) {
      text_.line("{} = {};", names_[code[next].in[0]], names_[next]);
    }
    if (mask != ir::no_id) text_.line("if (!{}) break;", unfinished);
    text_.close();
  }

  // On the bits, because the built-ins need not keep a NaN's payload.
  std::string with_sign(const Instr& instr) const {
    const Type bits = bits_type(instr.type);
    const std::uint64_t sign = sign_mask(bits);
    const bool flips = instr.op == Op::neg;
    return fmt::format("as_{}({} {} {})", c_type(instr.type),
                       to_bits(instr.type, names_[instr.in[0]]), flips ? '^' : '&',
                       literal(bits, flips ? sign : sign - 1));
  }

  std::string expression(const Instr& instr) const {
    const auto [a, b, c] = instr.in;
    const std::string_view type = c_type(instr.type);
    if (const std::string_view symbol = infix(instr.op); !symbol.empty()) {
      return fmt::format("{} {} {}", names_[a], symbol, names_[b]);
    }
    if (instr.type == Type::f32 && !estimates_) {
      if (instr.op == Op::sqrt) return environment_.constants.rounded(instr.op, names_[a]);
      if (instr.op == Op::convert && type_of(a) == Type::i64)
        return environment_.constants.rounded(instr.op, names_[a]);
      if (instr.op == Op::div)
        return environment_.constants.rounded(instr.op, names_[a] + ", " + names_[b]);
    }
    switch (instr.op) {
      case Op::param: return arguments_[instr.imm];
      case Op::argument: return from_bits(instr.type, environment_.scalar(instr.imm));
      case Op::min:
      case Op::max:
        return fmt::format("{} {} {} ? {} : {}", as_signed(a), instr.op == Op::min ? '<' : '>',
                           as_signed(b), names_[a], names_[b]);
      case Op::div: return fmt::format("{} / {}", as_signed(a), as_signed(b));
      case Op::mul_wide: return fmt::format("(ulong)(uint){} * (uint){}", names_[a], names_[b]);
      case Op::fma: return fmt::format("fma({}, {}, {})", names_[a], names_[b], names_[c]);
      case Op::neg:
      case Op::abs: return with_sign(instr);
      case Op::sqrt:
      case Op::floor:
      case Op::ceil:
      case Op::trunc:
      case Op::rint: return fmt::format("{}({})", info(instr.op).name, names_[a]);
      case Op::shr_s: return fmt::format("{} >> {}", as_signed(a), names_[b]);
      case Op::lt: return fmt::format("{} < {}", as_signed(a), as_signed(b));
      case Op::le: return fmt::format("{} <= {}", as_signed(a), as_signed(b));
      case Op::select: return fmt::format("{} ? {} : {}", names_[a], names_[b], names_[c]);
      // A cast rounds to nearest into a real type, and toward zero into an integer.
      case Op::convert:
        return fmt::format("({}){}", is_real(instr.type) ? type : signed_type(instr.type),
                           as_signed(a));
      case Op::bitcast: return fmt::format("as_{}({})", type, names_[a]);
      case Op::pair: return fmt::format("({})({}, {})", type, names_[a], names_[b]);
      case Op::part: return fmt::format("({}).s{}", names_[a], instr.imm);
      case Op::lookup:
        return environment_.constants.lookup(instr.type, function_.tables[instr.imm], names_[a]);
      case Op::gather:
        return loaded(instr.storage, environment_.table(instr.imm, instr.storage, as_signed(a)));
      default: check(false, "OpenCL was given a routine, not a function"); return {};
    }
  }

  Text& text_;
  const ir::Program& function_;
  const Names& arguments_;
  const Environment& environment_;
  // Whether the driver's own rounding to f32 will do.
  bool estimates_;
  Names names_;
};

// Ingot's own sequence for a driver that does not promise its rounding, as the build options then
// say, and the plain operation for any other.
std::string rounded_definition(Op op) {
  ir::Builder builder;
  const ir::Value a = builder.param(op == Op::convert ? Type::i64 : Type::f32);
  const ir::Value b = op == Op::div ? builder.param(Type::f32) : ir::Value();
  const ir::Estimates estimates{[](ir::Value x) { return 1 / x; }, ir::sqrt};
  const ir::Value own = op == Op::div    ? rounded_quotient(a, b, estimates)
                        : op == Op::sqrt ? rounded_root(a, estimates)
                                         : rounded_conversion(a);
  Text text;
  ConstantTables none;
  const auto write = [&](ir::Value result) {
    const ir::Program function = builder.finish({result});
    text.line("return {};", Translator(text, function, {"a", "b"}, {none, {}, {}}, true).run()[0]);
  };
  text.open(fmt::format("static float rounded_{}({} a{})", info(op).name, c_type(a.type()),
                        op == Op::div ? ", float b" : ""));
  text.line("#ifdef INGOT_OWN_ROUNDING");
  write(own);
  text.line("#else");
  write(builder.emit(op, Type::f32, a, b));
  text.line("#endif");
  text.close();
  return text.str();
}

}  // namespace

std::string ConstantTables::rounded(Op op, std::string_view operands) {
  rounded_.insert(op);
  return fmt::format("rounded_{}({})", info(op).name, operands);
}

std::string ConstantTables::lookup(Type type, const std::vector<std::uint64_t>& table,
                                   std::string_view index) {
  Array& array = arrays_[bits_type(type)];
  const auto [entry, fresh] = array.starts.try_emplace(table, array.entries.size());
  if (fresh) array.entries.insert(array.entries.end(), table.begin(), table.end());
  return from_bits(type, fmt::format("table{}[{} + {}]", bit_width(type), entry->second, index));
}

std::string ConstantTables::definitions() const {
  std::string text;
  for (const auto& [type, array] : arrays_) {
    text += fmt::format("__constant {} table{}[] = {{", c_type(type), bit_width(type));
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bit_width(type));
    for (std::size_t i = 0; i < array.entries.size(); ++i) {
      text +=
          fmt::format("{}{},", i % 4 == 0 ? "\n  " : " ", literal(type, array.entries[i] & mask));
    }
    text += "\n};\n";
  }
  for (const Op op : rounded_) text += rounded_definition(op);
  return text;
}

Names translate(Text& text, const ir::Program& function, const Names& arguments,
                const Environment& environment) {
  check(arguments.size() == function.params.size(), "a call needs one argument per parameter");
  return Translator(text, function, arguments, environment).run();
}

}  // namespace ingot::opencl
