// The Fourier transforms that are timed beside SciPy, ducc0 and FFTW.
#pragma once

#include "ingot/array.hpp"
#include "test/bench/measure.hpp"

namespace ingot::bench {

struct Transform {
  std::string name;
  /// "fft" or "rfft" along the last axis, or "rfftn" along all.
  std::string function;
  Shape shape;
};

const std::vector<Transform>& transforms();

/// `transforms/NAME/TYPE`: each of those, beside the peers unless `python` is empty.
/// `transforms/first`: what the first call takes more than later ones, as a figure for each length.
void add_transforms(const std::string& executor, const Python& python);

}  // namespace ingot::bench
