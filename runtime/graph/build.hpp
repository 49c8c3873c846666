// Makes nodes, and never evaluates. These check nothing but devices: callers validate their
// arguments, and name themselves in errors.
#pragma once

#include <span>

#include "runtime/graph/node.hpp"

namespace ingot::graph {

/// What a node is besides its operands.
struct Definition {
  /// The operation that an error names.
  std::string_view name;
  Recipe recipe;
  const Shape& shape;
  DType dtype;
  std::uint64_t word = 0;
  const Strided* view = nullptr;
};

/// A node on the device of its operands, of which it has from one to `max_operands`. An empty one
/// keeps none of them, so no kernel ever sees an empty index space.
Array make(const Definition& definition, std::span<const Array> operands);
/// The same without operands.
Array make(const Definition& definition, Device device);

/// One result of a loop.
struct ResultOf {
  Recipe recipe;
  Shape shape;
  DType dtype;
};

/// Results of one loop, which have any number of operands and are not empty.
std::vector<Array> make_loop(std::shared_ptr<const Body> body, std::span<const ResultOf> results,
                             std::span<const Array> operands);

/// A constant whose word is already as the device takes it. It is traced if it has the symbol of a
/// running trace.
Array constant_like(const Definition& definition, Device device, std::uint32_t symbol);

/// The row-major elements of `memory`. Ingot never writes to `borrowed` memory.
Array stored(std::shared_ptr<jit::Memory> memory, const Shape& shape, DType dtype, Device device,
             bool borrowed = false);

/// The row-major elements of a source or a distributed array, which are read when they are needed.
Array external(storage::Buffer buffer, const Shape& shape, DType dtype, Device device);
/// Whether evaluating it may read one.
bool reads_external(const Array& a);

/// The same values in a new node, whose evaluation leaves `a` as it is.
Array copy_of(const Array& a);

/// `a`, or a copy if it is a view: storing that would cut it off from borrowed memory.
Array storable(const Array& a);

/// `operation` at each position. The operands, but for a table, have one shape.
Array elementwise(const Operation& operation, DType dtype, std::span<const Array> operands);

/// The same without a table, for callers that would have to copy handles to list them.
Array elementwise(const Operation& operation, DType dtype, std::span<Node* const> operands);

/// The elements of `base` at the row-major positions that `view` gives, all of them in range.
Array view(const Array& base, const Strided& view);

/// The elements of `base` at the row-major positions in the i64 array `at`, whose shape the result
/// has. Only those elements are computed. Positions out of range are clamped, to be safe.
Array gather(const Array& base, const Array& at);

/// A complex number from its two parts.
extern const Operation complex_of_parts;

/// `value` converted to `dtype` everywhere. It is a kernel argument, so new values compile nothing.
Array constant(Scalar value, const Shape& shape, DType dtype, Device device);

/// Each element's row-major position, as i64.
Array positions(const Shape& shape, Device device);

/// An array whose elements are never read, for assignments to fill completely.
Array undefined(const Shape& shape, DType dtype, Device device);

[[noreturn]] void reject_devices(std::string_view operation, Device a, Device b);

}  // namespace ingot::graph
