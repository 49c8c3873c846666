// Follows a group's fused expression from its results to its leaves, pushing views down to those.
#pragma once

#include "runtime/plan/executable.hpp"
#include "runtime/plan/space.hpp"

namespace ingot::plan {

/// A group's kernel and what it reads, without extents or offsets. A *route* is one way from the
/// kernel's position down through views; route 0 passes none.
struct Trace {
  /// Route `to` is route `from` and then a view. If an earlier hop has the same `to`, the kernel
  /// relies on both giving the same walk.
  struct Hop {
    std::size_t from;
    std::size_t view;
    std::size_t to;
  };
  struct Input {
    std::optional<std::size_t> buffer;
    std::size_t route;
  };

  std::shared_ptr<const jit::Kernel> kernel;
  std::shared_ptr<const std::string> name;
  std::vector<Hop> hops;
  std::vector<Input> inputs;
  std::vector<std::size_t> tables;
  std::vector<ScalarRef> scalars;
  /// False if it does hold such numbers: it gathers, divides, or splits an axis. rebind.cpp
  /// relies on the hops being all that a general trace needs for other numbers.
  bool is_general = true;
};

/// The numbers that go with a trace.
struct Addressing {
  Space space;
  /// For each route.
  std::vector<Affine> walks;
};

/// Whether the kernel's axes may be split, to keep reshapes affine, and joined.
enum class AxisLayout : std::uint8_t { free, as_in_domain };

std::pair<Trace, Addressing> trace_group(const Function& function, const Fusion& fusion,
                                         std::size_t group, AxisLayout layout = AxisLayout::free);

/// A general trace's numbers for another function of the same structure, if it serves that one.
std::optional<Addressing> readdress(const Trace& trace, const Function& function,
                                    const Group& group);

/// Where the elements of a prefix result that is stored only in part are, in its buffer.
graph::Strided part_layout(const Value& value, Range part);

}  // namespace ingot::plan
