#include "runtime/graph/trace.hpp"

#include <algorithm>

#include "runtime/graph/build.hpp"
#include "runtime/graph/reject.hpp"

namespace ingot::graph {
namespace {

using detail::Internals;

constinit std::atomic<std::uint64_t> last_trace{0};
constinit std::atomic<std::uint32_t> last_symbol{0};
constinit thread_local const OwnReads* own_reads = nullptr;

}  // namespace

Trace::Trace(std::string_view operation)
    : operation_(operation), id_(++last_trace), outer_(std::exchange(innermost_, this)) {}

Trace::~Trace() { innermost_ = outer_; }

Trace* Trace::with_id(std::uint64_t id) {
  Trace* trace = innermost_;
  while (trace != nullptr && trace->id_ != id) trace = trace->outer_;
  return trace;
}

std::pair<Trace*, Trace::Number*> Trace::owner_of(std::uint32_t symbol) {
  for (Trace* trace = symbol != 0 ? innermost_ : nullptr; trace != nullptr; trace = trace->outer_) {
    std::vector<Number>& numbers = trace->numbers_;
    if (numbers.empty()) continue;
    // Symbols rise from the first, and may wrap around.
    const std::uint32_t first = Internals::symbol(numbers[0].value);
    const auto since = [first](const Number& each) {
      return Internals::symbol(each.value) - first;
    };
    const auto found = std::ranges::lower_bound(numbers, symbol - first, {}, since);
    if (found != numbers.end() && since(*found) == symbol - first) return {trace, &*found};
  }
  return {};
}

Array Trace::placeholder(const Shape& shape, DType dtype, Device device) const {
  Array result = make({{}, {.kind = Kind::placeholder}, shape, dtype}, device);
  // An empty array is the same at every call.
  if (Node& node = node_of(result); node.size != 0) node.trace = id_;
  return result;
}

Scalar Trace::number(Scalar value) {
  std::uint32_t symbol = 0;
  while (symbol == 0) symbol = ++last_symbol;
  return numbers_.emplace_back(Internals::with_symbol(value, symbol)).value;
}

Scalar Trace::derive(Scalar (*derivation)(Scalar, Scalar), Scalar a, Scalar b) {
  const Scalar value = derivation(a, b);
  if (Internals::symbol(a) == 0 && Internals::symbol(b) == 0) return value;
  Trace* owner = nullptr;
  for (const Scalar operand : {a, b}) {
    Trace* const trace = Internals::symbol(operand) != 0 ? &running(operand) : owner;
    if (owner == nullptr || trace->id_ > owner->id_) owner = trace;
  }
  // An inner trace keeps what it has captured from an outer one.
  for (const Scalar operand : {a, b}) {
    if (owner_of(Internals::symbol(operand)).first != owner) note_pinned(operand);
  }
  const Scalar result = owner->number(value);
  owner->numbers_.back().derivation = derivation;
  owner->numbers_.back().operands = {a, b};
  return result;
}

Trace& Trace::running(Scalar number) {
  if (Trace* const trace = owner_of(Internals::symbol(number)).first) return *trace;
  reject("compile",
         "a number or generator that was passed to a compiled function can be used only during "
         "that call, and on its thread; make an array of the number first");
}

void note_asked(Scalar number, DType dtype) {
  if (Trace::Number* const known = Trace::owner_of(Internals::symbol(number)).second)
    known->asked |= 1U << static_cast<int>(dtype);
}

void note_pinned(Scalar number) {
  if (Trace::Number* const known = Trace::owner_of(Internals::symbol(number)).second)
    known->is_pinned = true;
}

OwnReads::OwnReads(std::string_view operation, std::string_view advice)
    : operation_(operation), advice_(advice), outer_(std::exchange(own_reads, this)) {}

OwnReads::~OwnReads() { own_reads = outer_; }

void refuse_traced(std::string_view operation, const Node& node) {
  const Trace* const trace = node.trace != 0 ? Trace::with_id(node.trace) : Trace::innermost();
  if (trace == nullptr) {
    reject(operation,
           "the array was made inside a function given to scan, while_loop or compile, and has no "
           "elements outside it; return it from that function");
  }
  // The outermost is the one that the user called.
  const OwnReads* reader = own_reads;
  while (reader != nullptr && reader->outer_ != nullptr) reader = reader->outer_;
  if (reader != nullptr) {
    reject(reader->operation_, "inside a function given to {} the elements are not known, and {}",
           trace->operation(), reader->advice_);
  }
  reject(operation,
         "elements cannot be read inside a function given to {}, which runs before they are known. "
         "Choose with where, repeat with while_loop, or return the array and read it outside",
         trace->operation());
}

void require_readable(std::string_view operation, const Node& node) {
  if (node.trace != 0 || (Trace::innermost() != nullptr && own_reads == nullptr))
    refuse_traced(operation, node);
}

}  // namespace ingot::graph
