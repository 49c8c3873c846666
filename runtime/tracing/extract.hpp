// From the nodes that a traced function has made to a function of their inputs.
#pragma once

#include <functional>

#include "runtime/graph/function.hpp"
#include "runtime/graph/trace.hpp"

namespace ingot::tracing {

using graph::Function;
using graph::Kind;
using graph::Node;
using graph::node_of;

/// Whether a loop should take a view's base in its place. It should not where that would store or
/// load much more than the view shows.
bool may_serve_whole(const Node& base, const Node& view);

/// The nodes below some results, down to their inputs.
struct Region {
  struct Inner {
    Array array;
    std::vector<Array> operands;
  };

  /// In program order. An input is a placeholder of the trace, or an array that it captured.
  std::vector<Array> inputs;
  std::vector<Inner> inner;
};

/// `absorbs` says which pending nodes are inner although they do not depend on the trace.
Region region_of(const graph::Trace& trace, std::span<const Array> results,
                 const std::function<bool(Node&)>& absorbs);

/// Lists a function's values.
class FunctionBuilder {
 public:
  /// Each gives the value's number. Parameters come first.
  std::size_t add_parameter(const Shape& shape, DType dtype);
  std::size_t add(const graph::Recipe& recipe, const Shape& shape, DType dtype,
                  std::vector<std::size_t> operands, const graph::Strided* view = nullptr,
                  const graph::Body* body = nullptr);
  void make_result(std::size_t id) { values_[id].usage = {.is_result = true, .escapes = true}; }

  Function finish() const;

 private:
  struct Draft {
    graph::Recipe recipe;
    Shape shape;
    DType dtype;
    std::vector<std::size_t> operands;
    const graph::Strided* view;
    const graph::Body* body;
    graph::Usage usage;
  };

  std::vector<Draft> values_;
};

struct Extract {
  /// No parameter is donated, or a result.
  Function function;
  std::vector<Array> parameters;
  /// By value.
  std::vector<std::uint64_t> words;
  std::vector<std::uint32_t> symbols;
  /// The value of each result. No two are the same.
  std::vector<std::size_t> results;
};

/// A placeholder that the function computes, with all that this reads of large pending arrays.
struct Substitute {
  Array placeholder;
  Array value;
};

/// Whether a large array follows element by element from much less data, as random draws do.
bool is_generated(const graph::Trace& trace, const Array& a);

/// The function takes in the constants, views and cheap values that it captured, which would only
/// cost memory if they were stored. Its parameters start with `leading`, whether it reads those or
/// not. All the arrays are on one device, and none is empty.
Extract extract(const graph::Trace& trace, std::span<const Array> leading,
                std::span<const Array> results, std::span<const Substitute> substitutes = {});

/// The function with other values for the usage that `change` is given.
Function with_usage(const Function& function,
                    const std::function<void(std::size_t id, graph::Usage&)>& change);

}  // namespace ingot::tracing
