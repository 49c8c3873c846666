// Chooses a way of sorting.
#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/schedules/sort/launch.hpp"

namespace ingot::cpu {
namespace {

constexpr dim_t longest_short_line = dim_t{1} << 14;
// Selecting is faster than sorting if at most one element in so many is wanted.
constexpr dim_t least_selectivity = 32;

}  // namespace

std::unique_ptr<jit::Launch> schedule_sort(const jit::Kernel& kernel,
                                           const jit::Geometry& geometry) {
  const dim_t length = geometry.inner[0].extent;
  if (geometry.output_end + 2 <= length / least_selectivity)
    return sorting::select_from_lines(kernel, geometry);
  return length <= longest_short_line ? sorting::sort_short_lines(kernel, geometry)
                                      : sorting::sort_long_lines(kernel, geometry);
}

}  // namespace ingot::cpu
