// The code that uses Ingot, linked once into a program and once into a shared library.
// The C header defines the macro I, and FFTW and LAPACKE bring it in.
#include <complex.h>

#include <ingot/ingot.hpp>
#include <iostream>

extern "C" void print_a_sum() {
  try {
    const auto total = ingot::sum(ingot::arange(1'000'000)).item<ingot::dim_t>();
    std::cout << total << ' ' << ingot::history().back().executor << '\n';
  } catch (const ingot::ResourceError& error) {
    std::cout << "ResourceError: " << error.what() << '\n';
  }
}
