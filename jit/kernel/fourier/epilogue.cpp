#include "jit/kernel/fourier/epilogue.hpp"

#include "jit/ir/arithmetic.hpp"
#include "jit/math/float_bits.hpp"

namespace ingot::jit::fourier {

ir::Program plain_finish(Transform::Kind kind, ir::Type type) {
  ir::Builder b;
  const ir::Value first = b.param(type);
  return b.finish(
      {math::canonical(kind == Transform::Kind::to_real ? first : pair(first, b.param(type)))});
}

std::size_t first_epilogue_input(const Kernel& transform) {
  const std::size_t parts = transform.transform.kind == Transform::Kind::to_real ? 1 : 2;
  return transform.inputs.size() - (transform.transform.finish.params.size() - parts);
}

}  // namespace ingot::jit::fourier
