#include "jit/cpu/sorting/routines.hpp"

namespace ingot::cpu::sorting {
namespace {

const Routines& fastest() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
    return avx512_routines;
  if (__builtin_cpu_supports("avx2")) return avx2_routines;
#endif
  return portable_routines;
}

}  // namespace

std::vector<const Routines*> usable_routines() {
  std::vector all{&portable_routines};
#ifdef __x86_64__
  if (&fastest() != &portable_routines) all.push_back(&avx2_routines);
  if (&fastest() == &avx512_routines) all.push_back(&avx512_routines);
#endif
  return all;
}

template <class Key>
const KeyRoutines<Key>& routines() {
  if constexpr (sizeof(Key) == 4)
    return fastest().narrow;
  else
    return fastest().wide;
}

template const KeyRoutines<std::int32_t>& routines();
template const KeyRoutines<std::int64_t>& routines();

}  // namespace ingot::cpu::sorting
