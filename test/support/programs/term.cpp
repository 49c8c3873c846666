#include "test/support/programs/term.hpp"

#include <bit>
#include <cmath>

namespace ingot::test::programs {
namespace {

std::string position_code(Position position) {
  if (position.origin() == Position::Origin::open) return "{}";
  if (position.origin() == Position::Origin::end) {
    return position.value() == 0 ? "ig::end" : fmt::format("ig::end - {}", -position.value());
  }
  return std::to_string(position.value());
}

std::string index_code(const Index& index) {
  switch (index.kind()) {
    case Index::Kind::newaxis: return "newaxis";
    case Index::Kind::ellipsis: return "ellipsis";
    case Index::Kind::element: return position_code(index.start());
    default:
      return fmt::format("{{{}, {}{}}}", position_code(index.start()), position_code(index.stop()),
                         index.step() == 1 ? "" : fmt::format(", {}", index.step()));
  }
}

}  // namespace

Term make_term(std::string_view operation, std::string code, std::optional<Host> host,
               Build build) {
  if (!host) {
    Machine alone{.uses_stored_operands = true};
    host = to_host(build(alone));
  }
  return std::make_shared<const Expression>(
      Expression{operation, std::move(code), std::move(*host), std::move(build)});
}

std::vector<Host> hosts_of(const Terms& terms) {
  std::vector<Host> hosts;
  for (const Term& term : terms) hosts.push_back(term->host);
  return hosts;
}

Array Machine::operator()(const Term& term) {
  if (uses_stored_operands) return to_array(term->host);
  if (!route.watch || term->operation.empty()) return term->build(*this);
  return route.watch(term->operation, term->build(*this));
}

Machine::Value Machine::operator()(const AsOperand& operand) {
  const std::optional<Scalar>& number = operand.term->number;
  if (number && !uses_stored_operands)
    return {{}, operand.term->code == "k" ? *k : Operand(*number)};
  return {(*this)(operand.term), {}};
}

std::vector<Array> Machine::operator()(const Terms& terms) {
  std::vector<Array> arrays;
  for (const Term& term : terms) arrays.push_back((*this)(term));
  return arrays;
}

std::optional<Array> Machine::if_any(const Term& term) {
  return term ? std::optional((*this)(term)) : std::nullopt;
}

std::string code_of(const Term& term) { return term->code; }
std::string code_of(const AsOperand& operand) { return operand.term->code; }
std::string code_of(const Shape& shape) { return fmt::format("{{{}}}", fmt::join(shape, ", ")); }
std::string code_of(const Axes& axes) { return code_of(axes.list()); }
std::string code_of(DType type) { return std::string(name_of(type)); }
std::string code_of(dim_t number) { return std::to_string(number); }
std::string code_of(std::string_view text) { return fmt::format("\"{}\"", text); }

std::string code_of(const Terms& terms) {
  std::string code;
  for (const Term& term : terms) code += (code.empty() ? "" : ", ") + term->code;
  return "{" + code + "}";
}

std::string code_of(const std::vector<Index>& indices) {
  std::string code;
  for (const Index& index : indices) code += (code.empty() ? "" : ", ") + index_code(index);
  return code;
}

std::string code_of(const std::optional<dim_t>& number) {
  return number ? code_of(*number) : "std::nullopt";
}

std::string code_of(double number) {
  if (std::isnan(number)) return "not_a_number";
  if (std::isinf(number)) return number < 0 ? "-infinity" : "infinity";
  return fmt::format("{:#}", number);
}

std::string code_of(Scalar number) {
  if (number.dtype() == c128) {
    return fmt::format("std::complex({}, {})", code_of(std::bit_cast<double>(number.bits())),
                       code_of(std::bit_cast<double>(number.imag_bits())));
  }
  if (number.dtype() == f64) return code_of(std::bit_cast<double>(number.bits()));
  if (number.dtype() == u64) return fmt::format("{}U", number.bits());
  return number.bits() == sign_bit(i64) ? "INT64_MIN" : code_of(static_cast<dim_t>(number.bits()));
}

std::string code_of(const random::Generator& stream) {
  return fmt::format("random::Generator({:#x}, {:#x}{})", stream.seed(), stream.offset(),
                     stream.engine() == random::Engine::fast ? ", random::Engine::fast" : "");
}

std::string field(std::string_view name, const Term& term) {
  return term ? fmt::format(", .{} = {}", name, term->code) : "";
}

}  // namespace ingot::test::programs
