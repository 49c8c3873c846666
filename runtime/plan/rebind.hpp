// Moves an executable to other offsets and extents in place, for a loop whose slices move or grow.
// It keeps every decision, and checks only that those are still correct. They stay good ones while
// no value's size changes class.
#pragma once

#include "runtime/plan/form.hpp"

namespace ingot::plan {

class Rebinder {
 public:
  explicit Rebinder(graph::Encoding function);

  /// Takes the numbers of another function of the same structure.
  void set_numbers(graph::Encoding function);
  const Function& function() const { return function_; }
  /// For each value. Small values share a class, and the others one for each power of two.
  const std::string& size_classes() const { return size_classes_; }

  /// Whether all that differs from these earlier numbers is in steps that `rebind` can change.
  bool prepare(const Executable& executable, std::span<const dim_t> numbers);
  /// Changes those steps, and drops the launches whose geometry changes. On failure the executable
  /// is of no more use.
  bool rebind(Executable& executable);

 private:
  enum class Change : std::uint8_t { none, moved, resized };

  bool has_changed(const Step& step) const;
  bool can_rebind(const Step& step, const Form& form) const;

  Function function_;
  std::span<const dim_t> numbers_;
  std::string size_classes_;
  std::vector<Change> changes_;
  std::vector<dim_t> walks_;
};

}  // namespace ingot::plan
