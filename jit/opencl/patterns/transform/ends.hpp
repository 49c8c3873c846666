// The two ends of a transform: from the kernel's inputs to what its first pass takes, and from what
// its last pass gives to the outputs. The kept coordinates must be defined.
#pragma once

#include "jit/opencl/patterns/transform/tables.hpp"

namespace ingot::opencl::transforms {

/// The expression for the last pass's result at an index.
using Finished = std::function<std::string(const std::string& index)>;

class Ends {
 public:
  Ends(const Arithmetic& math, const Plan& plan, const Tables& tables)
      : math_(math), plan_(plan), tables_(tables) {}

  /// The first pass's input at an index, which must be a name.
  std::string read(const std::string& j) const;
  /// Writes the outputs that belong to an index below `indices_written`, which must be a name.
  void write(const std::string& k, const Finished& finished) const;

  static dim_t indices_written(const Plan& plan);
  /// Whether `write` needs the result at another index too.
  static bool writes_pairs(const Plan& plan);

 private:
  Names feeds_at(std::string_view position) const;
  std::string element_at(std::string_view position) const;
  std::string core_input(const std::string& j) const;
  std::string tangled_input(const std::string& j) const;
  void finish(std::string_view position, Names parts) const;
  void finish_number(std::string_view position, const std::string& number) const;

  const Arithmetic& math_;
  const Plan& plan_;
  const Tables& tables_;
};

}  // namespace ingot::opencl::transforms
