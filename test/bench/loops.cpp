#include "test/bench/loops.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <numeric>

#ifdef __AVX2__
#include <immintrin.h>
#include <sleef.h>
#endif

#include "ingot/settings.hpp"
#include "jit/support/integers.hpp"

namespace ingot::bench {
namespace {

#ifdef __AVX512F__
constexpr dim_t lanes = 16;
#elif defined(__AVX2__)
constexpr dim_t lanes = 8;
#else
constexpr dim_t lanes = 4;
#endif
using Vector = float __attribute__((vector_size(lanes * sizeof(float))));

constexpr dim_t line = 16;    // floats in a cache line
constexpr dim_t streams = 4;  // that each thread of a sum reads at once

template <class V = Vector>
V load(const float* from) {
  V v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

template <class V>
void store(float* to, V v) {
  std::memcpy(to, &v, sizeof v);
}

// Past the cache, so that the line is not read first. The address is aligned.
void stream(float* to, Vector v) {
#ifdef __AVX512F__
  _mm512_stream_ps(to, v);
#elif defined(__AVX2__)
  _mm256_stream_ps(to, v);
#else
  store(to, v);
#endif
}

// Gives each of Ingot's number of threads one stretch of [0, count), cut at multiples of `unit`.
void split(dim_t count, dim_t unit, const std::function<void(dim_t, dim_t, dim_t)>& body) {
  const dim_t parts = threads();
  const dim_t share = round_up(ceil_div(count, parts), unit);
  const auto run_part = [&](dim_t part) {
    body(part, std::min(part * share, count), std::min((part + 1) * share, count));
#ifdef __AVX2__
    _mm_sfence();
#endif
  };
  tbb::parallel_for(dim_t{0}, parts, run_part, tbb::static_partitioner());
}

// A block from each of several places `gap` apart. The processor prefetches each stream, and does
// that better than prefetch instructions would.
float sum_of_blocks(const float* x, dim_t count, dim_t gap) {
  std::array<Vector, 2 * streams> sums{};
  for (dim_t i = 0; i < count; i += 2 * lanes) {
    for (dim_t k = 0; k < 2 * streams; ++k) {
      sums[as_size(k)] += load(x + k / 2 * gap + i + k % 2 * lanes);
    }
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  float result = 0;
  for (dim_t lane = 0; lane < lanes; ++lane) result += total[lane];
  return result;
}

void heat_row(const float* from, float* to, dim_t columns) {
  const auto at = [&](dim_t j) {
    const float* p = from + j;
    return 0.25F * (load(p - columns) + load(p + columns) + load(p - 1) + load(p + 1));
  };
  Vector first = at(0), last = at(columns - lanes);
  first[0] = from[0];
  last[lanes - 1] = from[columns - 1];
  stream(to, first);
  for (dim_t j = lanes; j < columns - lanes; j += lanes) stream(to + j, at(j));
  stream(to + columns - lanes, last);
}

#ifdef __AVX2__
template <auto function, int... operand>
void sleef_loop(const Grids& in, Grids& out) {
  split(out[0].size(), line, [&](dim_t, dim_t begin, dim_t stop) {
    const std::array<const float*, sizeof...(operand)> from{in[operand].data()...};
    float* to = out[0].data();
    for (dim_t i = begin; i < stop; i += 8)
      store(to + i, function(load<__m256>(from[operand] + i)...));
  });
}
#endif

}  // namespace

void sum_loop(const Grids& in, Grids& out) {
  constexpr dim_t block = 1 << 12;  // a float accumulator would stop growing over a whole stream
  std::vector<double> totals(as_size(threads()));
  split(in[0].size(), streams * block, [&](dim_t part, dim_t begin, dim_t stop) {
    double total = 0;
    const dim_t gap = (stop - begin) / streams;
    for (dim_t i = begin; i < begin + gap; i += block) {
      total += sum_of_blocks(in[0].data() + i, block, gap);
    }
    totals[as_size(part)] = total;
  });
  *out[0].data() = static_cast<float>(std::reduce(totals.begin(), totals.end()));
}

void triad_loop(const Grids& in, Grids& out) {
  split(out[0].size(), line, [&](dim_t, dim_t begin, dim_t stop) {
    const float *a = in[0].data(), *b = in[1].data(), *c = in[2].data();
    float* to = out[0].data();
    for (dim_t i = begin; i < stop; i += lanes) {
      stream(to + i, load(a + i) * load(b + i) + load(c + i));
    }
  });
}

void column_sum_loop(const Grids& in, Grids& out) {
  const dim_t columns = in[0].shape()[1];
  std::vector<float> partial(as_size(threads() * columns));
  split(in[0].shape()[0], streams, [&](dim_t part, dim_t begin, dim_t stop) {
    float* sums = partial.data() + part * columns;
    for (dim_t row = begin; row < stop; row += streams) {
      const float* x = in[0].data() + row * columns;
      for (dim_t j = 0; j < columns; j += lanes) {
        Vector sum = load(sums + j);
        for (dim_t k = 0; k < streams; ++k) sum += load(x + k * columns + j);
        store(sums + j, sum);
      }
    }
  });
  std::fill_n(out[0].data(), columns, 0.0F);
  for (dim_t i = 0; i < std::ssize(partial); ++i) out[0].data()[i % columns] += partial[as_size(i)];
}

void heat_loop(const Grids& in, Grids& out) {
  const dim_t rows = in[0].shape()[0], columns = in[0].shape()[1];
  const float* from = in[0].data();
  for (int steps_left = heat_steps - 1; steps_left >= 0; --steps_left) {
    float* to = out[as_size(steps_left % 2)].data();
    split(rows, 1, [&](dim_t, dim_t begin, dim_t stop) {
      for (dim_t row = begin; row < stop; ++row) {
        if (row == 0 || row == rows - 1) {
          std::copy_n(from + row * columns, columns, to + row * columns);
        } else {
          heat_row(from + row * columns, to + row * columns, columns);
        }
      }
    });
    from = to;
  }
}

#ifdef __AVX2__
const Loop sleef_exp = sleef_loop<Sleef_expf8_u10avx2, 0>;
const Loop sleef_log = sleef_loop<Sleef_logf8_u10avx2, 0>;
const Loop sleef_sin = sleef_loop<Sleef_sinf8_u10avx2, 0>;
const Loop sleef_pow = sleef_loop<Sleef_powf8_u10avx2, 0, 1>;
#else
const Loop sleef_exp = nullptr, sleef_log = nullptr, sleef_sin = nullptr, sleef_pow = nullptr;
#endif

}  // namespace ingot::bench
