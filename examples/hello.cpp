// The smallest Ingot program: an expression, fused into one kernel when its value is printed.
#include <ingot/ingot.hpp>
#include <iostream>
namespace ig = ingot;

int main() {
  auto x = ig::linspace(0, 1, 1001);
  auto y = 4 * x * (1 - x);
  std::cout << y << "\nmean " << ig::mean(y) << '\n';
}
