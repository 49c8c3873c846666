#include "jit/kernel/fourier/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

namespace ingot::jit::fourier {
namespace {

using Kind = Transform::Kind;

constexpr dim_t largest_radix = 1024;
constexpr dim_t longest_unsplit = 16384;
// Untangling rounds twice more than a pass, which counts where the passes are few.
constexpr dim_t longest_unpacked = 32;

// The largest first, unless one is too large for a radix.
std::optional<std::vector<dim_t>> prime_factors(dim_t n) {
  std::vector<dim_t> primes;
  for (dim_t p = 2; p <= largest_radix && n > 1; ++p) {
    for (; n % p == 0; n /= p) primes.insert(primes.begin(), p);
  }
  return n == 1 ? std::optional(primes) : std::nullopt;
}

// Multiplies the primes together into few radices of about one size, the largest first.
std::vector<dim_t> grouped(const std::vector<dim_t>& primes) {
  for (std::size_t count = 0;; ++count) {
    std::vector<dim_t> radices(count, 1);
    const auto place = [&](dim_t prime) {
      const auto least = std::ranges::min_element(radices);
      if (least == radices.end() || (*least > 1 && *least * prime > largest_butterfly))
        return false;
      *least *= prime;
      return true;
    };
    if (!std::ranges::all_of(primes, place)) continue;
    std::ranges::sort(radices, std::greater());
    return radices;
  }
}

// A prime's own pass is the slower the larger it is, but a convolution rounds three times as often
// as the passes do. That counts for more in a longer line, and beside a real line's few roundings.
bool has_passes(dim_t core, dim_t length, bool is_real) {
  const auto primes = prime_factors(core);
  if (!primes || primes->empty()) return primes.has_value();
  const dim_t prime = primes->front();
  const auto fourth_power = [](dim_t n) { return n * n * n * n; };
  return (fourth_power(prime) - 1) / fourth_power(is_real ? 272 : 128) < length / prime;
}

Dft dft_of(dim_t length) {
  // After a first pass of 16, the transforms that are done fill a vector.
  const dim_t first = length % largest_butterfly == 0 && length > 64 ? largest_butterfly : 1;
  std::vector<dim_t> radices = grouped(*prime_factors(length / first));
  if (first > 1) radices.insert(radices.begin(), first);
  Dft dft{.length = length, .split = length};
  const auto longer_side = [&](dim_t side) { return std::max(side, length / side); };
  for (dim_t done = 1; const dim_t radix : radices) {
    dft.passes.push_back({radix, done, length / done / radix});
    if (length > longest_unsplit && longer_side(done) <= longer_side(dft.split)) dft.split = done;
    done *= radix;
  }
  return dft;
}

// The least length from there on that has one small odd factor at most.
dim_t padded_length(dim_t least) {
  const auto multiple = [&](dim_t odd) {
    return odd *
           static_cast<dim_t>(std::bit_ceil(static_cast<std::uint64_t>((least - 1) / odd + 1)));
  };
  return std::min({multiple(1), multiple(3), multiple(5), multiple(7)});
}

}  // namespace

Plan plan_for(Kind kind, dim_t length) {
  const bool is_real = kind == Kind::from_real || kind == Kind::to_real;
  const bool is_packed = is_real && length % 2 == 0 && length > longest_unpacked;
  const dim_t core = is_packed ? length / 2 : length;
  const auto used = [&](Kind halved) { return kind == halved && !is_packed ? core / 2 + 1 : core; };
  const dim_t inputs = used(Kind::to_real), outputs = used(Kind::from_real);
  const Dft dft =
      dft_of(has_passes(core, length, is_real) ? core : padded_length(inputs + outputs - 1));
  return {kind, length, is_packed, core, inputs, outputs, dft};
}

Plan plan_for(const Kernel& kernel, const Geometry& geometry) {
  const Kind kind = kernel.transform.kind;
  if (kind != Kind::from_real) return plan_for(kind, geometry.output_end);
  return plan_for(kind, std::max(volume(geometry.inner), 2 * (geometry.output_end - 1)));
}

double scale_of(const Plan& plan, Transform::Scale scale) {
  const double untangled = plan.is_packed && plan.kind == Kind::from_real ? 0.5 : 1;
  const auto length = static_cast<double>(plan.length);
  if (scale == Transform::Scale::none) return untangled;
  return untangled * (scale == Transform::Scale::by_length ? 1 / length : std::sqrt(1 / length));
}

}  // namespace ingot::jit::fourier
