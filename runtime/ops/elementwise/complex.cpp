// Complex numbers from their parts, and the parts of complex numbers.
#include "ingot/complex.hpp"

#include "ingot/create.hpp"
#include "ingot/math.hpp"
#include "jit/math/complex/number.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/ops/elementwise/define.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot {

using graph::NanBits;

Array functions::complex(const Operand& re, const Operand& im) {
  const DType parts = ops::promote("complex", ops::Domain::floating, {re, im});
  if (is_complex(parts)) reject("complex", "expected real parts, but they promote to {}", parts);
  const DType dtype = complex_type(parts);
  return ops::apply_typed(graph::complex_of_parts, dtype,
                          {{re, real_type(dtype)}, {im, real_type(dtype)}});
}

Array functions::real(const Array& a) {
  INGOT_OPERATION(real, part(x[0], 0), .cost = 0, .nan_bits = NanBits::moves);
  return is_complex(a.dtype()) ? nodes::elementwise(operation, real_type(a.dtype()), {a}) : a;
}

Array functions::imag(const Array& a) {
  INGOT_OPERATION(imag, part(x[0], 1), .cost = 0, .nan_bits = NanBits::moves);
  return is_complex(a.dtype()) ? nodes::elementwise(operation, real_type(a.dtype()), {a})
                               : zeros_like(a);
}

Array functions::conj(const Array& a) {
  INGOT_OPERATION(conj, pair(conj(math::parts(x[0]))), .nan_bits = NanBits::moves);
  return is_complex(a.dtype()) ? nodes::elementwise(operation, a.dtype(), {a}) : a;
}

Array functions::angle(const Array& a) { return atan2(imag(a), real(a)); }

}  // namespace ingot
