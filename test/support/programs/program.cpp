#include "test/support/programs/program.hpp"

#include "test/support/process.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {

Program random_program(const Style& style, std::uint64_t seed) {
  return Generator(style, Chooser(seed)).program();
}

Program replayed_program(const Style& style, const Choices& choices) {
  return Generator(style, Chooser(choices)).program();
}

std::vector<std::string_view> operation_names() {
  std::vector<std::string_view> names;
  for (const Operation& source : source_operations()) names.push_back(source.name);
  for (const Operation& operation : operations()) names.push_back(operation.name);
  for (const Action& action : actions()) names.push_back(action.name);
  std::erase(names, "");
  return names;
}

std::string code_of(const Program& program) {
  std::string code;
  for (const Statement& statement : program.statements) code += "  " + statement.code + ";\n";
  return code;
}

std::optional<std::string> failure_of(const Program& program, const Route& route) {
  const ScopedThreads restores(threads());
  Machine machine{route};
  for (const Statement& statement : program.statements) {
    try {
      statement.run(machine);
    } catch (const std::exception& error) {
      return fmt::format("{}: {}", statement.code, error.what());
    }
  }
  return std::nullopt;
}

}  // namespace ingot::test::programs
