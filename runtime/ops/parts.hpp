// For functions that take the two parts of complex numbers alike, or take none.
#pragma once

#include "ingot/complex.hpp"
#include "runtime/graph/reject.hpp"

namespace ingot::ops {

/// `function` of a real array, or of each part of a complex one.
template <class Function>
Array part_by_part(const Array& a, const Function& function) {
  if (!is_complex(a.dtype())) return function(a);
  const Array re = function(real(a));
  return complex(re, function(imag(a)));
}

inline void refuse_complex(std::string_view operation, DType dtype) {
  if (!is_complex(dtype)) return;
  reject(operation,
         "it has no meaning for complex numbers, and got {}; take real, imag or abs first", dtype);
}

}  // namespace ingot::ops
