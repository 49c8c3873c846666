// Advice on large blocks that do not come from the pool.
#pragma once

#include <sys/mman.h>

#include <cstdint>

#include "jit/support/integers.hpp"

namespace ingot {

/// Spares most of the page faults, and of the misses of the TLB.
inline void prefer_huge_pages(void* start, dim_t bytes) {
  constexpr dim_t huge_page = dim_t{2} << 20;
  const auto address = reinterpret_cast<std::intptr_t>(start);
  const dim_t slack = round_up(address, huge_page) - address;
  if (bytes < slack + 2 * huge_page) return;
  madvise(static_cast<std::byte*>(start) + slack, as_size((bytes - slack) / huge_page * huge_page),
          MADV_HUGEPAGE);
}

}  // namespace ingot
