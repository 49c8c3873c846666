#include "jit/kernel/fourier/epilogue.hpp"

namespace ingot::jit::fourier {

std::size_t first_epilogue_input(const Kernel& transform) {
  const std::size_t parts = transform.transform.kind == Transform::Kind::to_real ? 1 : 2;
  return transform.inputs.size() - (transform.transform.finish.params.size() - parts);
}

}  // namespace ingot::jit::fourier
