// Random programs with the results that the naive evaluator expects of them: making, running and
// shrinking them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "test/support/programs/choices.hpp"

namespace ingot::test::programs {

struct Style {
  /// About the most elements of an array.
  dim_t size = 100;
  /// About the number of operations and statements.
  dim_t length = 12;
  /// Whether it may use files, memory limits and cancellation.
  bool streams = true;
};

/// How a program's data gets in and its results get out.
struct Route {
  Array (*in)(const Host&) = to_array;
  Host (*out)(const Array&) = to_host;
  /// Sees each operation and statement by name as it runs, and may replace an operation's result.
  std::function<Array(std::string_view name, Array result)> watch{};
};

class Machine;

struct Statement {
  std::string code;
  std::function<void(Machine&)> run;
};

struct Program {
  Style style;
  Choices choices;
  std::vector<Statement> statements;
};

/// The naive evaluator leaves single inexact functions to Ingot, on the current executor.
Program random_program(const Style& style, std::uint64_t seed);
Program replayed_program(const Style& style, const Choices& choices);

/// Every name that `Route::watch` may see.
std::vector<std::string_view> operation_names();

/// C++ that can be pasted into a behavioural test.
std::string code_of(const Program& program);

/// Runs it on the current executor and device. Gives the first wrong result or error, if any.
std::optional<std::string> failure_of(const Program& program, const Route& route = {});

/// A program as simple as a bounded search finds, for which `fails` still holds.
Program shrunk(Program program, const std::function<bool(const Program&)>& fails);

}  // namespace ingot::test::programs
