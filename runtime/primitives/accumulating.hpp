// What reductions and scans have in common: each value's operation is a graph::Reduction.
#pragma once

#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {

class Accumulating : public Primitive {
 public:
  std::string_view name_of(const void* operation) const override;
  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override;

 protected:
  using Primitive::Primitive;
  ~Accumulating() = default;
};

}  // namespace ingot::primitives
