// Sorting with AVX2, for which this file is compiled.
#ifdef __x86_64__
#include <immintrin.h>

#include "jit/cpu/sorting/vector_routines.hpp"

namespace ingot::cpu::sorting {
namespace {

template <class K>
struct Avx2 {
  using Key = K;
  using Vector [[gnu::vector_size(32)]] = Key;
  static constexpr dim_t lanes = 32 / sizeof(Key);
  static constexpr int parts = sizeof(Key) / 4;
  static constexpr SplitOrders<lanes, parts> orders{};

  static __m256i first_lanes(dim_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(static_cast<int>(count) * parts),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  }

  static Vector load_first(const Key* keys, dim_t count, Key fill) {
    const __m256i mask = first_lanes(count);
    const __m256i loaded = _mm256_maskload_epi32(reinterpret_cast<const int*>(keys), mask);
    return reinterpret_cast<Vector>(loaded) | (fill & ~reinterpret_cast<Vector>(mask));
  }

  // Masked stores are slow on AMD's processors.
  static void store_first(Key* keys, dim_t count, Vector v) {
    if (count >= lanes) {
      __builtin_memcpy(keys, &v, sizeof v);
    } else if (count > 0) {
      _mm256_maskstore_epi32(reinterpret_cast<int*>(keys), first_lanes(count),
                             reinterpret_cast<__m256i>(v));
    }
  }

  static unsigned above(Vector v, Key pivot) {
    const auto mask = v > pivot;
    return static_cast<unsigned>(parts == 1 ? _mm256_movemask_ps(reinterpret_cast<__m256>(mask))
                                            : _mm256_movemask_pd(reinterpret_cast<__m256d>(mask)));
  }

  static dim_t split(Vector v, Key pivot, Key* left, Key* right) {
    const unsigned high = above(v, pivot);
    const __m256i moved = _mm256_permutevar8x32_epi32(
        reinterpret_cast<__m256i>(v), _mm256_cvtepu8_epi32(_mm_loadu_si64(orders.of[high])));
    __builtin_memcpy(left, &moved, sizeof moved);
    __builtin_memcpy(right - lanes, &moved, sizeof moved);
    return __builtin_popcount(high);
  }
};

}  // namespace

constinit const Routines avx2_routines = routines_for<Avx2>();

}  // namespace ingot::cpu::sorting
#endif
