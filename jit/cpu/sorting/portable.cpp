// Sorting with the vectors of 16 bytes that every processor has.
#include "jit/cpu/sorting/vector_routines.hpp"

namespace ingot::cpu::sorting {
namespace {

template <class K>
struct Portable {
  using Key = K;
  using Vector [[gnu::vector_size(16)]] = Key;
  static constexpr dim_t lanes = 16 / sizeof(Key);

  static Vector load_first(const Key* keys, dim_t count, Key fill) {
    Vector v{};
    for (dim_t i = 0; i < lanes; ++i) v[i] = i < count ? keys[i] : fill;
    return v;
  }

  static void store_first(Key* keys, dim_t count, Vector v) {
    for (dim_t i = 0; i < lanes && i < count; ++i) keys[i] = v[i];
  }

  static unsigned above(Vector v, Key pivot) {
    unsigned bits = 0;
    for (dim_t i = 0; i < lanes; ++i) bits |= unsigned{v[i] > pivot} << i;
    return bits;
  }

  static dim_t split(Vector v, Key pivot, Key* left, Key* right) {
    dim_t high = 0;
    for (dim_t i = 0; i < lanes; ++i) {
      left[i - high] = right[-1 - high] = v[i];
      high += v[i] > pivot;
    }
    return high;
  }
};

}  // namespace

constinit const Routines portable_routines = routines_for<Portable>();

}  // namespace ingot::cpu::sorting
