// A complex a * b + c beside a loop that only moves as many bytes.
#include <fmt/core.h>

#include <stdexcept>

#include "ingot/ingot.hpp"
#include "jit/support/integers.hpp"
#include "test/bench/job.hpp"
#include "test/bench/turns.hpp"

namespace ingot::bench {
namespace {

template <class T>
Figures time_triad(dim_t count) {
  using Complex = std::complex<T>;
  Job job{dtype_of<T>, {2 * count}, 2 * count};
  std::vector<Array> in;
  for (const std::uint64_t seed : {1U, 2U, 3U}) {
    const Grid& grid = job.in.emplace_back(Grid::uniform(job.shape, job.dtype, seed));
    in.push_back(borrow(std::span(grid.data<Complex>(), as_size(count))));
  }
  job.out.emplace_back(job.shape, job.dtype);
  const auto triad = [&] { return eval(in[0] * in[1] + in[2]); };
  triad();
  wait_for_compiler();
  const Array result = triad();
  for (const dim_t i : {dim_t{0}, count / 3, count - 1}) {
    const auto at = [&](std::size_t k) { return job.in[k].data<Complex>()[i]; };
    if (std::abs(result(i).item<Complex>() - (at(0) * at(1) + at(2))) >
        16 * std::numeric_limits<T>::epsilon())
      throw std::runtime_error(fmt::format("element {} is wrong", i));
  }
  return take_turns({contender("ingot", triad), contender("memory", [&] { move_bytes(job); })});
}

}  // namespace

void add_complex_triad() {
  add_figures("complex_triad/c64", [] { return time_triad<float>(dim_t{1} << 25); });
  add_figures("complex_triad/c128", [] { return time_triad<double>(dim_t{1} << 24); });
}

}  // namespace ingot::bench
