// Follows a group's fused expression from its results to its leaves, pushing views down to those.
#pragma once

#include <functional>

#include "runtime/plan/executable.hpp"
#include "runtime/plan/routes.hpp"

namespace ingot::plan {

/// The numbers that go with a trace.
struct Addressing {
  Space space;
  std::vector<Route> routes;
  /// What replaces the trace's scalars, if some of those are extents or offsets.
  std::vector<ScalarRef> scalars;
};

/// A group's kernel and what it reads, without extents or offsets.
struct Trace {
  struct Input {
    std::optional<std::size_t> buffer;
    std::size_t route;
  };
  using Number = std::function<dim_t(const Function&, const std::vector<Route>&)>;

  std::shared_ptr<const jit::Kernel> kernel;
  std::shared_ptr<const std::string> name;
  std::shared_ptr<const Computed> computed;
  std::vector<Hop> hops;
  std::vector<Input> inputs;
  std::vector<std::size_t> tables;
  std::vector<ScalarRef> scalars;
  /// The scalars that are extents or offsets. Where one comes again, the kernel relies on both
  /// being equal.
  std::vector<std::pair<int, Number>> numbers;
  /// The numbers that the kernel does assume.
  std::vector<std::pair<dim_t, Number>> assumptions;
  /// The fused assemblies that it reads. It then serves only its own numbers.
  std::vector<std::size_t> assemblies;
  /// Whether it needs nothing but hops through views: it does not gather, divide or split an axis,
  /// and reads no assembly. rebind.cpp relies on that.
  bool is_general = true;
};

/// A group's kernels: one, or one for each box of its domain if it reads several parts of an
/// assembly. If there are none, it cannot read the assemblies in `refused`.
struct Traced {
  std::vector<std::pair<Trace, Addressing>> boxes;
  std::vector<std::size_t> refused;
  /// Whether that is only because its order keeps it from being cut, as a map could be.
  bool is_kept_whole = false;
};

/// Whether the kernel's axes may be split, to keep reshapes affine, and joined.
enum class AxisLayout : std::uint8_t { free, as_in_domain };

Traced trace_group(const Function& function, const Fusion& fusion, std::size_t group,
                   AxisLayout layout = AxisLayout::free);

/// The numbers of a trace without assemblies for another function of the same structure, if it
/// serves that one.
std::optional<Addressing> readdress(const Trace& trace, const Function& function,
                                    const Group& group);

}  // namespace ingot::plan
