// The planner's way in. A *form* is the part of a plan that holds no extents and no offsets: what
// is fused, and each kernel. Binding it to those numbers gives an executable.
#pragma once

#include "runtime/plan/trace.hpp"

namespace ingot::plan {

struct Form {
  Fusion fusion;
  /// For each group.
  std::vector<Trace> traces;
  /// Whether it was found to keep within its bound on memory, and serves only where it does.
  bool is_bounded = true;
};

/// Equal for functions that differ only in extents, strides and offsets.
std::string structure_of(const Function& function);

/// Whether the executable takes no more than about twice the memory of the eager run.
bool is_within_bound(const Executable& executable, const Function& function,
                     const Options& options);

/// The function's form, and that bound to the function's own numbers.
std::pair<Form, Executable> make_plan(const Function& function, const Options& options);

/// Binds a form that was made with these options for a function of this structure. Gives nothing
/// if this function's numbers call for another form.
std::optional<Executable> bind(const Form& form, const Function& function, const Options& options);

}  // namespace ingot::plan
