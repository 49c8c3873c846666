#include "jit/cpu/schedules/transform/lines.hpp"

#include "jit/support/huge_pages.hpp"

namespace ingot::cpu::transforms {

Table::Table(ir::Type type, dim_t reals)
    : type_(type),
      lines_(std::make_unique_for_overwrite<Scratch::Line[]>(
          as_size(ceil_div(reals, lanes_of(type))))) {
  prefer_huge_pages(lines_.get(), reals * unit_of(type));
}

}  // namespace ingot::cpu::transforms
