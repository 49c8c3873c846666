// A routine compiled by every executor, to be compared with the oracle.
#pragma once

#include <string>

#include "jit/ir/executor.hpp"
#include "test/jit/scenario.hpp"

namespace ingot::test {

class Subject {
 public:
  Subject(std::string label, ir::Program routine);

  /// Fails the test case unless every executor leaves the oracle's bytes, and touches no others.
  /// Each runs twice: with every buffer just after a forbidden page, and just before one.
  /// Returns the buffers.
  std::vector<Elements> check(const Scenario& scenario) const;

 private:
  std::string label_;
  ir::Program routine_;
  std::vector<std::unique_ptr<cpu::Code>> code_;
};

}  // namespace ingot::test
