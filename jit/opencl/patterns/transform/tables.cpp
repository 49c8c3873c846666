#include "jit/opencl/patterns/transform/tables.hpp"

#include <cstring>

#include "jit/kernel/fourier/roots.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl::transforms {
namespace {

using jit::fourier::Chirp;
using jit::fourier::Root;
using jit::fourier::Roots;

// Complex numbers as the device stores them. They start as zeros.
class Stored {
 public:
  Stored(dim_t count, ir::Type parts)
      : width_(as_size(bit_width(parts) / 4)), bytes_(as_size(count) * width_) {}

  void set(dim_t place, Root value) {
    const std::array single{static_cast<float>(value.re), static_cast<float>(value.im)};
    const void* const from = width_ == sizeof single ? static_cast<const void*>(&single) : &value;
    std::memcpy(&bytes_[as_size(place) * width_], from, width_);
  }

  std::vector<std::byte> take() { return std::move(bytes_); }

 private:
  std::size_t width_;
  std::vector<std::byte> bytes_;
};

std::string table_entry(dim_t start, std::string_view index) {
  return fmt::format("((__global const number*)tables + {})[{}]", start, index);
}

dim_t untangling_roots(const Plan& plan) { return plan.is_packed ? plan.core / 2 + 1 : 0; }

}  // namespace

Tables::Tables(const Plan& plan) : plan_(plan) {
  const auto take = [&](dim_t count) { return std::exchange(size_, size_ + count); };
  const dim_t split = plan.dft.split;
  for (const auto& [radix, done, rest] : plan.dft.passes) {
    const dim_t fine = done > 1 ? std::min(done, split) : 0,
                coarse = done > split ? done / split : 0;
    passes_.push_back({take((radix - 1) * fine), fine, take((radix - 1) * coarse), coarse,
                       take(radix > jit::fourier::largest_butterfly ? radix : 0)});
  }
  untangling_ = take(untangling_roots(plan));
  chirp_ = take(plan.convolves() ? plan.core : 0);
}

std::vector<std::byte> Tables::contents(ir::Type parts) const {
  Stored all(size_, parts);
  const Roots roots(plan_.dft.length);
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    const jit::fourier::Pass& pass = plan_.dft.passes[i];
    const auto fill = [&](dim_t start, dim_t width, dim_t step) {
      for (dim_t p = 1; p < pass.radix; ++p) {
        for (dim_t k = 0; k < width; ++k) all.set(start++, roots(p * pass.rest * k * step));
      }
    };
    fill(passes_[i].fine, passes_[i].fine_width, 1);
    fill(passes_[i].coarse, passes_[i].coarse_width, plan_.dft.split);
    if (pass.radix <= jit::fourier::largest_butterfly) continue;
    for (dim_t power = 0; power < pass.radix; ++power)
      all.set(passes_[i].roots + power, roots(power * pass.rest * pass.done));
  }
  const Roots of_length(plan_.length);
  for (dim_t k = 0; k < untangling_roots(plan_); ++k) all.set(untangling_ + k, of_length(k));
  if (plan_.convolves())
    Chirp(plan_).each(0, plan_.core, [&](dim_t j, Root value) { all.set(chirp_ + j, value); });
  return all.take();
}

std::vector<std::byte> Tables::taps(ir::Type parts) const {
  Stored all(plan_.dft.length, parts);
  const Chirp chirp(plan_);
  for (dim_t j = 0; j < plan_.dft.length; ++j) all.set(j, chirp.tap(j));
  return all.take();
}

std::string Tables::twiddle(const Arithmetic& math, std::size_t pass, std::string_view p,
                            std::string_view k) const {
  const OfPass& own = passes_[pass];
  const auto entry = [&](dim_t start, dim_t width, std::string_view column) {
    return fmt::format("(&{})[({} - 1) * {}]", table_entry(start, column), p, width);
  };
  if (own.coarse_width == 0) return entry(own.fine, own.fine_width, k);
  return math.times(
      entry(own.fine, own.fine_width, fmt::format("{} % {}", k, plan_.dft.split)),
      entry(own.coarse, own.coarse_width, fmt::format("{} / {}", k, plan_.dft.split)));
}

std::string Tables::root_of_radix(std::size_t pass, std::string_view power) const {
  return table_entry(passes_[pass].roots, power);
}

std::string Tables::untangling_root(std::string_view k) const {
  return table_entry(untangling_, k);
}

std::string Tables::chirp(std::string_view j) const { return table_entry(chirp_, j); }

}  // namespace ingot::opencl::transforms
