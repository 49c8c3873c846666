// Runs the programs that compare.py sends: statements, one a line, and then an empty line. The
// answer has a line for each statement: `TYPE [SHAPE] HEX`, `refused MESSAGE` or `failed MESSAGE`.
#include <iostream>

#include "test/numpy/statement.hpp"

namespace ingot::test {
namespace {

std::string described(const Array& a) {
  std::string text = std::string(name_of(a.dtype())) + " [";
  for (const dim_t extent : a.shape()) text += std::to_string(extent) + ",";
  return text + "] " + to_hex(a);
}

void answer(const std::vector<std::string>& program) {
  std::vector<Array> variables;
  std::vector<std::string> answers(program.size());
  for (std::size_t i = 0; i < program.size(); ++i) {
    try {
      variables.push_back(call(Statement(program[i], variables)));
    } catch (const UsageError& error) {
      answers[i] = std::string("refused ") + error.what();
    } catch (const Error& error) {
      answers[i] = std::string("failed ") + error.what();
    }
    variables.resize(i + 1);
  }
  // The last first, so that each is computed from operands that are still expressions.
  for (std::size_t i = program.size(); i-- > 0;) {
    try {
      if (answers[i].empty()) answers[i] = described(variables[i]);
    } catch (const Error& error) {
      answers[i] = std::string("failed ") + error.what();
    }
    variables.pop_back();
  }
  for (const std::string& line : answers) std::cout << line << '\n';
  std::cout.flush();
}

}  // namespace
}  // namespace ingot::test

int main() try {
  std::ios::sync_with_stdio(false);
  std::vector<std::string> program;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.empty()) {
      ingot::test::answer(program);
      program.clear();
    } else {
      program.push_back(line);
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
