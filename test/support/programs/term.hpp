// Expressions of a random program, and the machine that builds them with Ingot.
#pragma once

#include <fmt/format.h>

#include <map>
#include <memory>

#include "ingot/ingot.hpp"
#include "test/support/programs/program.hpp"

namespace ingot::test::programs {

using Build = std::function<Array(Machine&)>;

/// An expression as C++, as the naive evaluator computed it, and as calls to Ingot.
struct Expression {
  /// Empty for a variable or a number.
  std::string_view operation;
  std::string code;
  Host host;
  Build build;
  /// Set for a C++ number, whose `host` has the type that it takes beside its array.
  std::optional<Scalar> number{};
};

using Term = std::shared_ptr<const Expression>;
using Terms = std::vector<Term>;

/// Marks an argument that may be a number.
struct AsOperand {
  Term term;
};

/// In place of a naive result: that of Ingot's function alone, on stored operands.
inline constexpr std::nullopt_t inexact = std::nullopt;

Term make_term(std::string_view operation, std::string code, std::optional<Host> host, Build build);

std::vector<Host> hosts_of(const Terms& terms);

/// The state of one run. Calling it turns an argument of a term into one that Ingot takes.
class Machine {
 public:
  struct Value {
    Array array;
    std::optional<Operand> number;

    operator Operand() const { return number ? *number : Operand(array); }
  };

  Array operator()(const Term& term);
  Value operator()(const AsOperand& operand);
  std::vector<Array> operator()(const Terms& terms);
  std::optional<Array> if_any(const Term& term);
  template <class Plain>
  Plain operator()(const Plain& value) {
    return value;
  }

  Route route;
  /// Whether terms stand for stored copies of their naive results.
  bool uses_stored_operands = false;
  std::map<std::string, Array> variables;
  /// What the compiled function that is being traced got for its number.
  std::optional<Operand> k;
};

std::string code_of(const Term& term);
std::string code_of(const AsOperand& operand);
std::string code_of(const Terms& terms);
std::string code_of(const Shape& shape);
std::string code_of(const Axes& axes);
std::string code_of(const std::vector<Index>& indices);
std::string code_of(DType type);
std::string code_of(const std::optional<dim_t>& number);
std::string code_of(dim_t number);
std::string code_of(double number);
std::string code_of(Scalar number);
std::string code_of(std::string_view text);
std::string code_of(const random::Generator& stream);
/// ", .name = value" for a designated initialiser, or nothing for a null term.
std::string field(std::string_view name, const Term& term);

template <class Function, class... Arguments>
Term call(std::string_view name, Function function, std::optional<Host> host,
          const Arguments&... arguments) {
  const std::vector<std::string> codes{code_of(arguments)...};
  return make_term(name, fmt::format("{}({})", name, fmt::join(codes, ", ")), std::move(host),
                   [=](Machine& machine) { return function(machine(arguments)...); });
}

/// The term that calls Ingot's function `name`, and whose naive result is `host`.
#define CALL(name, host, ...) \
  call(#name, [](const auto&... x) { return ingot::name(x...); }, host, __VA_ARGS__)

}  // namespace ingot::test::programs
