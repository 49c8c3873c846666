#include "jit/opencl/patterns/sort/merging.hpp"

namespace ingot::opencl::sorting {
namespace {

// Keys are signed, and entries compare as unsigned.
constexpr std::string_view narrow_entries = R"(typedef ulong entry;
static entry make_entry(uint key, long position) { return (ulong)(key ^ 0x80000000u) << 32 | position; }
static long position_of(entry e) { return (uint)e; }
static bool before(entry a, entry b) { return a < b; })";

constexpr std::string_view wide_entries = R"(typedef ulong2 entry;
static entry make_entry(ulong key, long position) { return (entry)(key ^ 1ul << 63, position); }
static long position_of(entry e) { return e.y; }
static bool before(entry a, entry b) { return a.x < b.x || (a.x == b.x && a.y < b.y); })";

// A gap after each work-item's entries spreads them over the memory banks. A merge is split where
// the next entry of one run would follow the last one taken of the other.
constexpr std::string_view functions = R"(#define PADDING ((entry)(~0ul))
#define CELL(i) ((i) + (uint)(i) / OWN)
#define SPLIT(type, a_at, b_at)                                     \
  type low = max(taken - b_count, (type)0), high = min(taken, a_count); \
  while (low < high) {                                              \
    const type i = (low + high) >> 1, j = taken - 1 - i;            \
    if (before(a_at, b_at)) low = i + 1; else high = i;             \
  }

static long split_global(__global const entry* a, long a_count, __global const entry* b,
                         long b_count, long taken) {
  SPLIT(long, a[i], b[j])
  return low;
}

static inline __attribute__((always_inline)) void sort_own(entry* own) {
  #pragma unroll
  for (int pass = 0; pass < OWN; ++pass) {
    #pragma unroll
    for (int i = pass & 1; i + 1 < OWN; i += 2) {
      const entry x = own[i], y = own[i + 1];
      const bool swaps = before(y, x);
      own[i] = swaps ? y : x;
      own[i + 1] = swaps ? x : y;
    }
  }
}

static inline __attribute__((always_inline)) void merge_own(entry* own, __local const entry* tile,
                                                            int a, int b, int end, int skipped) {
  const int a_count = b - a, b_count = end - b, taken = min(skipped, end - a);
  SPLIT(int, tile[CELL(a + i)], tile[CELL(b + j)])
  int next_a = a + low, next_b = b + taken - low;
  entry x = next_a < b ? tile[CELL(next_a)] : PADDING, y = next_b < end ? tile[CELL(next_b)] : PADDING;
  #pragma unroll
  for (int i = 0; i < OWN; ++i) {
    const bool takes_b = before(y, x);
    own[i] = takes_b ? y : x;
    next_a += !takes_b;
    next_b += takes_b;
    const int next = takes_b ? next_b : next_a;
    const entry fresh = next < (takes_b ? end : b) ? tile[CELL(next)] : PADDING;
    x = takes_b ? x : fresh;
    y = takes_b ? fresh : y;
  }
})";

}  // namespace

void write_functions(Text& text, dim_t words) {
  text.line("#define OWN {}", item_entries);
  text.line("{}\n{}", words == 1 ? narrow_entries : wide_entries, functions);
}

}  // namespace ingot::opencl::sorting
