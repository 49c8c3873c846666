// A fused kernel before its operations are expanded into IR. It is cheap to build and to compare,
// so it is the key under which kernels are cached.
#pragma once

#include <memory>
#include <vector>

#include "jit/kernel/kernel.hpp"
#include "runtime/graph/body.hpp"

namespace ingot::primitives {

class Primitive;

struct Term {
  enum class Kind : std::uint8_t {
    input,      // the next input, an element in memory
    index,      // the next input, a position
    scalar,     // scalar `slot`, converted from `source`
    operation,  // of the operands, and of table `slot`, of type `source`, if it has one
    gather,     // table `slot` at the operand
    clamp,      // the first operand, kept within [0, the second]
    // The first operand's coordinates times strides, plus an offset. The other operands are that
    // offset, then (extent, stride) for each axis from the last. None means one of stride 1.
    unravel,
  };

  Kind kind;
  DType dtype;
  DType source{};
  int slot = 0;
  const graph::Operation* operation = nullptr;
  std::vector<std::size_t> operands;
};

/// One result of the formula's primitive.
struct Application {
  /// As in the value's recipe.
  const void* operation;
  DType dtype;
  /// The scalar that holds the value's word, if the primitive asked for one.
  int word = 0;
  std::vector<std::size_t> operands;
};

struct Formula {
  const Primitive* primitive = nullptr;
  /// Operands come before the terms that use them.
  std::vector<Term> terms;
  std::vector<std::size_t> stores;
  std::vector<Application> applications;
  int scalars = 0;
  int tables = 0;
  /// If the applications are results of a loop.
  std::shared_ptr<const graph::Body> body;
};

/// Arithmetic may give any NaN, and canonicalising costs two instructions. So each value has both
/// forms, arithmetic reads `rough`, and whichever goes unused is dropped as dead code.
struct Element {
  ir::Value rough;
  ir::Value exact;
};

/// The term's operation on elements of these types.
Element apply(const Term& term, std::span<const Element> operands, std::span<const DType> dtypes);

/// A formula's terms in IR, for its primitive to complete the kernel from.
class Expansion {
 public:
  explicit Expansion(const Formula& formula);

  const Formula& formula() const { return formula_; }
  Element element(std::size_t term) const { return elements_[term]; }
  DType dtype(std::size_t term) const { return formula_.terms[term].dtype; }
  /// For arithmetic: a NaN may have any bits.
  ir::Values values(std::span<const std::size_t> terms) const;
  /// As it is stored.
  ir::Value encoded(std::size_t term) const;

  jit::Kernel kernel;
  ir::Builder builder;

 private:
  Element expand(const Term& term);
  Element scalar(const Term& term);
  Element operation(const Term& term) const;

  const Formula& formula_;
  std::vector<Element> elements_;
};

/// The formula's kernel, expanded unless the cache has it.
std::shared_ptr<const jit::Kernel> kernel_of(const Formula& formula);

}  // namespace ingot::primitives
