// Tracing: a user's function is called on *placeholders*, which have no elements. A node that
// depends on one is *traced*, and is never evaluated.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/graph/node.hpp"

namespace ingot::graph {

/// One call of a traced function on this thread. Traces nest, and inner ones have higher ids.
class Trace {
 public:
  /// A C++ number whose value may differ when the trace is replayed.
  struct Number {
    /// As it is now, with the symbol that marks its constants.
    Scalar value;
    /// A bit for each integer type of which the function has asked whether it holds the value.
    std::uint32_t asked = 0;
    /// Whether the function has seen the value itself, so that the trace serves no other.
    bool is_pinned = false;
    /// Unless it is an argument: how it follows from two values, which may have symbols.
    Scalar (*derivation)(Scalar, Scalar) = nullptr;
    std::array<Scalar, 2> operands{0, 0};
  };

  /// `operation` is the public call that traces.
  explicit Trace(std::string_view operation);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Null unless this thread is tracing.
  static Trace* innermost() { return innermost_; }
  /// The running trace of this thread that has this id, if any.
  static Trace* with_id(std::uint64_t id);
  /// The one that made a symbol, and its number there. It is null for other symbols, such as 0.
  static std::pair<Trace*, Number*> owner_of(std::uint32_t symbol);

  /// The same for a number that has a symbol. Throws UsageError if there is none.
  static Trace& running(Scalar number);

  std::string_view operation() const { return operation_; }
  std::uint64_t id() const { return id_; }
  const std::vector<Number>& numbers() const { return numbers_; }

  Array placeholder(const Shape& shape, DType dtype, Device device) const;
  /// The value with a new symbol. A constant that is made of it is traced. So is one that is made
  /// of an integer with the same symbol, and it keeps its distance from the number.
  Scalar number(Scalar value);
  /// `derivation(a, b)`, which is a new number of the trace that either belongs to, if any.
  static Scalar derive(Scalar (*derivation)(Scalar, Scalar), Scalar a, Scalar b);

 private:
  static inline constinit thread_local Trace* innermost_ = nullptr;

  std::string_view operation_;
  std::uint64_t id_;
  Trace* outer_;
  std::vector<Number> numbers_;
};

inline bool is_traced(const Array& a) { return node_of(a).trace != 0; }

/// An operation must call one of these before it lets a C++ number's value decide anything: either
/// whether an integer type holds it, or anything else.
void note_asked(Scalar number, DType dtype);
void note_pinned(Scalar number);

/// Throws the UsageError for a node whose elements cannot be had.
[[noreturn]] void refuse_traced(std::string_view operation, const Node& node);

/// While it lives, an operation reads elements for its own needs. Unlike the user, it may read
/// arrays that are not traced during a trace. For a traced one it throws UsageError with `advice`,
/// which says why it must read and what to write instead.
class OwnReads {
 public:
  OwnReads(std::string_view operation, std::string_view advice);
  OwnReads(const OwnReads&) = delete;
  OwnReads& operator=(const OwnReads&) = delete;
  ~OwnReads();

 private:
  friend void refuse_traced(std::string_view operation, const Node& node);

  std::string_view operation_;
  std::string_view advice_;
  const OwnReads* outer_;
};

/// Throws UsageError if the node is traced, or if the user reads it while tracing.
void require_readable(std::string_view operation, const Node& node);

}  // namespace ingot::graph
