// The host's widest vectors, for the hand-written loops.
#pragma once

#include <sleef.h>

#include <bit>
#include <cmath>
#include <cstring>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "ingot/dtype.hpp"

namespace ingot::bench::vectors {

#ifdef __AVX512F__
inline constexpr dim_t vector_bytes = 64;
#define INGOT_SLEEF_F32(name, error) Sleef_##name##f16_##error##avx512f
#define INGOT_SLEEF_F64(name, error) Sleef_##name##d8_##error##avx512f
#elif defined(__AVX2__)
inline constexpr dim_t vector_bytes = 32;
#define INGOT_SLEEF_F32(name, error) Sleef_##name##f8_##error##avx2
#define INGOT_SLEEF_F64(name, error) Sleef_##name##d4_##error##avx2
#else
inline constexpr dim_t vector_bytes = 16;
#define INGOT_SLEEF_F32(name, error) Sleef_##name##f4_##error
#define INGOT_SLEEF_F64(name, error) Sleef_##name##d2_##error
#endif

using Floats = float __attribute__((vector_size(vector_bytes)));
using Doubles = double __attribute__((vector_size(vector_bytes)));
template <class T>
using Vector = std::conditional_t<std::is_same_v<T, float>, Floats, Doubles>;
template <class T>
inline constexpr dim_t lanes = vector_bytes / dim_t{sizeof(T)};

#define INGOT_SLEEF(name)                                                \
  inline Floats name(Floats x) { return INGOT_SLEEF_F32(name, u10)(x); } \
  inline Doubles name(Doubles x) { return INGOT_SLEEF_F64(name, u10)(x); }
INGOT_SLEEF(exp)
INGOT_SLEEF(log)
INGOT_SLEEF(sin)
INGOT_SLEEF(erf)
INGOT_SLEEF(lgamma)
inline Floats pow(Floats x, Floats y) { return INGOT_SLEEF_F32(pow, u10)(x, y); }
inline Doubles pow(Doubles x, Doubles y) { return INGOT_SLEEF_F64(pow, u10)(x, y); }

template <class V>
V sqrt(V x) {
  for (std::size_t lane = 0; lane < sizeof x / sizeof x[0]; ++lane) x[lane] = std::sqrt(x[lane]);
  return x;
}

template <class T>
Vector<T> load(const T* from) {
  Vector<T> v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

/// To an aligned address. If `past_cache`, the line is not read first.
template <class T>
void store(T* to, Vector<T> v, [[maybe_unused]] bool past_cache = false) {
#ifdef __AVX512F__
  if (past_cache) return _mm512_stream_ps(reinterpret_cast<float*>(to), std::bit_cast<Floats>(v));
#elif defined(__AVX2__)
  if (past_cache) return _mm256_stream_ps(reinterpret_cast<float*>(to), std::bit_cast<Floats>(v));
#endif
  *reinterpret_cast<Vector<T>*>(to) = v;
}

template <class T>
T sum_of_lanes(Vector<T> v) {
  T result = 0;
  for (dim_t lane = 0; lane < lanes<T>; ++lane) result += v[lane];
  return result;
}

}  // namespace ingot::bench::vectors
