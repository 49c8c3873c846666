#include "jit/opencl/patterns/transform/arithmetic.hpp"

#include "jit/ir/arithmetic.hpp"
#include "jit/kernel/fourier/butterflies.hpp"

namespace ingot::opencl::transforms {

using jit::fourier::Complex;
using Numbers = std::vector<Complex>;

template <class Emit>
Names Arithmetic::call(const Names& arguments, Emit emit) const {
  ir::Builder builder;
  Numbers given(arguments.size());
  for (Complex& number : given) {
    const ir::Value both = builder.param(pair_type(parts_));
    number = {part(both, 0), part(both, 1)};
  }
  ir::Values results;
  for (const Complex& number : emit(given)) results.push_back(pair(number.re, number.im));
  return source.call(builder.finish(results), arguments);
}

std::string Arithmetic::named(std::string_view value) const {
  std::string name = source.fresh("z");
  source.line("const number {} = {};", name, value);
  return name;
}

std::string Arithmetic::times(const std::string& a, const std::string& b) const {
  return call({a, b},
              [](const Numbers& z) { return std::array{jit::fourier::times(z[0], z[1])}; })[0];
}

Names Arithmetic::butterfly(const Names& inputs) const {
  return call(inputs, [](const Numbers& z) { return jit::fourier::butterfly(z); });
}

std::string Arithmetic::add_terms(const std::string& total, const Names& factors, int part,
                                  const Names& terms) const {
  return call(Names{total} + factors + terms, [&](const Numbers& z) {
    std::array<ir::Value, jit::fourier::terms_at_once> reals;
    std::array<Complex, jit::fourier::terms_at_once> numbers;
    for (std::size_t i = 0; i < reals.size(); ++i) {
      reals[i] = part == 0 ? z[1 + i].re : z[1 + i].im;
      numbers[i] = z[1 + reals.size() + i];
    }
    return std::array{jit::fourier::add_terms(z[0], reals, numbers)};
  })[0];
}

Names Arithmetic::untangle(const std::string& a, const std::string& b, const std::string& w) const {
  return call({a, b, w}, [](const Numbers& z) { return jit::fourier::untangle(z[0], z[1], z[2]); });
}

std::string Arithmetic::scaled(const std::string& real, double factor) const {
  if (factor == 1) return real;
  ir::Builder builder;
  return source.call(builder.finish({builder.param(parts_) * factor}), {real})[0];
}

}  // namespace ingot::opencl::transforms
