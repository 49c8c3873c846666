#include "jit/cpu/caches.hpp"

#include <unistd.h>

namespace ingot::cpu {

const Caches& caches() {
  const auto size_of_level = [](int name, dim_t otherwise) {
    const dim_t bytes = sysconf(name);
    return bytes > 0 ? bytes : otherwise;
  };
  static const Caches sizes{size_of_level(_SC_LEVEL1_DCACHE_SIZE, 32 << 10),
                            size_of_level(_SC_LEVEL2_CACHE_SIZE, 512 << 10),
                            size_of_level(_SC_LEVEL3_CACHE_SIZE, 8 << 20)};
  return sizes;
}

}  // namespace ingot::cpu
