// Sorting with AVX-512, for which this file is compiled.
#ifdef __x86_64__
#include <immintrin.h>

#include "jit/cpu/sorting/vector_routines.hpp"

namespace ingot::cpu::sorting {
namespace {

constexpr SplitOrders<8, 1> wide_orders;

template <class K>
struct Avx512 {
  using Key = K;
  using Vector [[gnu::vector_size(64)]] = Key;
  static constexpr dim_t lanes = 64 / sizeof(Key);

  static __m512i raw(Vector v) { return reinterpret_cast<__m512i>(v); }

  // A bit for each four bytes.
  static __mmask16 first_lanes(dim_t count) {
    const dim_t clamped = count < 0 ? 0 : count < lanes ? count : lanes;
    return static_cast<__mmask16>((1U << clamped * (16 / lanes)) - 1);
  }

  static Vector load_first(const Key* keys, dim_t count, Key fill) {
    return reinterpret_cast<Vector>(
        _mm512_mask_loadu_epi32(raw(Vector{} + fill), first_lanes(count), keys));
  }

  static void store_first(Key* keys, dim_t count, Vector v) {
    _mm512_mask_storeu_epi32(keys, first_lanes(count), raw(v));
  }

  static unsigned above(Vector v, Key pivot) {
    const __m512i pivots = raw(Vector{} + pivot);
    return lanes == 16 ? _mm512_cmpgt_epi32_mask(raw(v), pivots)
                       : _mm512_cmpgt_epi64_mask(raw(v), pivots);
  }

  // On Zen 4, compressing into memory is very slow, and into zeros waits for the old register.
  static dim_t split(Vector v, Key pivot, Key* left, Key* right) {
    const unsigned high = above(v, pivot);
    const dim_t count = __builtin_popcount(high);
    const __m512i all = raw(v);
    if constexpr (lanes == 16) {
      const auto mask = static_cast<__mmask16>(high);
      _mm512_storeu_si512(left, _mm512_mask_compress_epi32(all, _knot_mask16(mask), all));
      _mm512_mask_storeu_epi32(right - count, static_cast<__mmask16>((1U << count) - 1),
                               _mm512_mask_compress_epi32(all, mask, all));
    } else {
      const __m512i order = _mm512_maskz_cvtepu8_epi64(0xFF, _mm_loadu_si64(wide_orders.of[high]));
      const __m512i moved = _mm512_maskz_permutexvar_epi64(0xFF, order, all);
      _mm512_storeu_si512(left, moved);
      _mm512_storeu_si512(right - lanes, moved);
    }
    return count;
  }
};

}  // namespace

constinit const Routines avx512_routines = routines_for<Avx512>();

}  // namespace ingot::cpu::sorting
#endif
