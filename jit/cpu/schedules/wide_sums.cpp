#include "jit/cpu/schedules/wide_sums.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "ingot/error.hpp"
#include "jit/math/long_accumulator.hpp"
#include "jit/support/huge_pages.hpp"

namespace ingot::cpu {
namespace {

constexpr int fraction_bits = 52;
constexpr int bias = 1023;
constexpr int top_field = 2 * bias + 1;
// A significand shifted by up to 31 leaves room in 128 bits for more than the most terms.
constexpr int band_width = 32;
// A term's *scale* is its exponent field plus this, so that one band spans [2^-20, 2^12).
constexpr int scale_offset = 21;

// Of the last bit of a band's totals.
int exponent_of(std::size_t band) {
  return static_cast<int>(band) * band_width - scale_offset - bias - fraction_bits;
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + bias) << fraction_bits);
}

// value * 2^exponent. It is a sum of doubles, so it is exact if it is subnormal.
[[gnu::always_inline]] inline double rounded(Int128 value, int exponent, bool to_odd) {
  const Int128 magnitude = value < 0 ? -value : value;
  const auto high = static_cast<std::uint64_t>(magnitude >> 64);
  const auto width =
      static_cast<int>(high != 0 ? 64 + std::bit_width(high)
                                 : std::bit_width(static_cast<std::uint64_t>(magnitude)));
  const int dropped = std::max(width - (to_odd ? fraction_bits + 1 : 62), 0);
  // Rounding to odd works alike on both sides of zero in two's complement.
  const Int128 kept = value >> dropped;
  const dim_t odd = static_cast<dim_t>(kept) | (kept << dropped != value ? 1 : 0);
  const int half = (exponent + dropped) / 2;
  return static_cast<double>(odd) * power_of_two(half) * power_of_two(exponent + dropped - half);
}

// The sum of one slot's totals in consecutive bands, of which the first is `lowest`.
double rounded(std::span<Int128* const> rows, std::size_t lowest, dim_t slot, bool to_odd) {
  std::array<std::uint32_t, WideSums::finite_bands> digits;
  std::size_t count = 0;
  Int128 leading = 0;
  for (;; leading >>= band_width) {
    if (rows[count] != nullptr) leading += rows[count][slot];
    if (count + 1 == rows.size()) break;
    digits[count++] = static_cast<std::uint32_t>(leading);
  }
  constexpr Int128 enough = Int128{1} << 64;
  while (count > 0 && leading < enough && leading > -enough)
    leading = leading << band_width | digits[--count];
  for (const std::uint32_t digit : std::span(digits).first(count)) leading |= digit != 0 ? 1 : 0;
  return rounded(leading, exponent_of(lowest + count), to_odd);
}

// Adds value * 2^scale to the digits of a long accumulator.
void add_digits(Int128 value, int scale, std::span<dim_t> digits) {
  constexpr dim_t base = dim_t{1} << math::digit_bits;
  // Whatever lies below the first digit is zeros.
  if (scale < 0) value >>= -std::exchange(scale, 0);
  std::size_t place = as_size(scale / math::digit_bits);
  const int shift = scale % math::digit_bits;
  digits[place++] += static_cast<dim_t>(value & ((base >> shift) - 1)) << shift;
  value >>= math::digit_bits - shift;
  // A sum of terms may reach past the range, and then the top digit takes all the rest.
  for (; place + 1 < digits.size() && (value >= base || value <= -base); value >>= math::digit_bits)
    digits[place++] += static_cast<dim_t>(value & (base - 1));
  digits[place] += static_cast<dim_t>(value);
}

}  // namespace

// What to do with a term, by its *head*: its sign and exponent field. It is filled in as heads
// come.
struct WideSums::Heads {
  static constexpr std::size_t count = std::size_t{2} * (top_field + 1);

  /// Null until then, and always for terms that are not finite.
  std::array<Int128*, count> rows;
  /// The term's bits less this are its significand.
  std::array<std::uint64_t, count> excess;
  /// Gives that its sign and its place within the band.
  std::array<dim_t, count> factors;

  Int128 amount(std::uint64_t bits) const {
    const std::size_t head = bits >> fraction_bits;
    return Int128{static_cast<dim_t>(bits - excess[head])} * factors[head];
  }
};

WideSums::WideSums(dim_t slots, dim_t most_bytes)
    : slots_(slots),
      room_(most_bytes),
      heads_(sizeof(Heads)),
      first_rows_{Scratch(row_bytes()), Scratch(row_bytes())} {
  heads().rows.fill(nullptr);
}

WideSums::Heads& WideSums::heads() const { return *reinterpret_cast<Heads*>(heads_.data()); }

Int128* WideSums::row(std::size_t band) {
  if (rows_[band] != nullptr) return rows_[band];
  room_ -= row_bytes();
  if (room_ < 0) throw ResourceError("eval: no memory is left for exact sums of so wide a range");
  Int128* const fresh =
      rows_made_ < first_rows_.size()
          ? reinterpret_cast<Int128*>(first_rows_[rows_made_].data())
          : later_rows_.emplace_back(std::make_unique_for_overwrite<Int128[]>(as_size(slots_)))
                .get();
  ++rows_made_;
  prefer_huge_pages(fresh, row_bytes());
  std::fill_n(fresh, slots_, 0);
  return rows_[band] = fresh;
}

[[gnu::noinline]] void WideSums::add_slowly(dim_t slot, std::uint64_t bits) {
  const auto x = std::bit_cast<double>(bits);
  if (!std::isfinite(x)) {
    row(std::isnan(x) ? unordered : x < 0 ? below : above)[slot] += 1;
    return;
  }
  const std::size_t head = bits >> fraction_bits;
  const std::size_t field = head & top_field;
  const std::size_t scale = std::max<std::size_t>(field, 1) + scale_offset;
  Heads& known = heads();
  known.rows[head] = row(scale / band_width);
  known.excess[head] = (head - (field != 0 ? 1 : 0)) << fraction_bits;
  known.factors[head] = dim_t{std::signbit(x) ? -1 : 1} << (scale % band_width);
  known.rows[head][slot] += known.amount(bits);
}

void WideSums::add(Chunks::Chunk& chunk, std::size_t feed) {
  const auto* const slots = chunk.feed<dim_t>(feed);
  const auto* const terms = chunk.feed<std::uint64_t>(feed + 1);
  const auto add_all = [&](auto is_scattered) {
    chunk.in_any_order([=, this, &known = heads(), last = chunk.count - 1](dim_t i) {
      const std::uint64_t bits = terms[i];
      if (Int128* const totals = known.rows[bits >> fraction_bits]) [[likely]] {
        // A later term is likely to be of the same band.
        if (is_scattered)
          __builtin_prefetch(totals + slots[std::min(i + Chunks::slots_ahead, last)]);
        totals[slots[i]] += known.amount(bits);
      } else {
        add_slowly(slots[i], bits);
      }
    });
  };
  if (chunk.is_scattered(feed, slots_, sizeof(Int128))) {
    add_all(std::true_type{});
  } else {
    add_all(std::false_type{});
  }
}

void WideSums::adopt(WideSums& other) {
  for (std::size_t band = 0; band < bands; ++band) {
    if (rows_[band] == nullptr) std::swap(rows_[band], other.rows_[band]);
  }
}

void WideSums::absorb(Block block, const WideSums& other) {
  for (std::size_t band = 0; band < bands; ++band) {
    if (other.rows_[band] == nullptr) continue;
    Int128* const own = rows_[band] + block.first;
    std::transform(own, own + block.count, other.rows_[band] + block.first, own, std::plus{});
  }
}

bool WideSums::is_reached(std::size_t band, Block block) const {
  return rows_[band] != nullptr &&
         std::ranges::any_of(std::span(rows_[band] + block.first, as_size(block.count)),
                             [](Int128 total) { return total != 0; });
}

void WideSums::add_to(Block block, DType dtype, dim_t* accumulators) const {
  const dim_t limbs = math::digit_range(dtype).limbs;
  const int unit = math::unit_exponent(dtype);
  for (std::size_t band = 0; band < bands; ++band) {
    if (rows_[band] == nullptr) continue;
    for (dim_t slot = block.first; slot < block.first + block.count; ++slot) {
      if (rows_[band][slot] == 0) continue;
      const std::span own(accumulators + slot * limbs, as_size(limbs));
      if (band < finite_bands) {
        add_digits(rows_[band][slot], exponent_of(band) - unit, own.subspan(math::counters));
      } else {
        own[0] += band != below ? 1 : 0;
        own[1] += band != above ? 1 : 0;
      }
    }
  }
}

void WideSums::round(Block block, bool to_odd, double* sums) const {
  std::size_t low = 0;
  std::size_t high = finite_bands;
  while (low < high && !is_reached(low, block)) ++low;
  while (low < high && !is_reached(high - 1, block)) --high;
  const std::span reached = std::span(rows_).subspan(low, high - low);
  const dim_t end = block.first + block.count;
  if (reached.size() == 1) {
    for (dim_t slot = block.first; slot < end; ++slot)
      sums[slot] = rounded(reached[0][slot], exponent_of(low), to_odd);
  } else {
    for (dim_t slot = block.first; slot < end; ++slot)
      sums[slot] = reached.empty() ? 0 : rounded(reached, low, slot, to_odd);
  }
  if (!is_reached(above, block) && !is_reached(below, block) && !is_reached(unordered, block))
    return;
  for (dim_t slot = block.first; slot < end; ++slot) {
    const auto has = [&](Band band) { return is_reached(band, {slot, 1}); };
    if (has(unordered) || (has(above) && has(below))) {
      sums[slot] = std::numeric_limits<double>::quiet_NaN();
    } else if (has(above) || has(below)) {
      sums[slot] = has(above) ? math::infinity : -math::infinity;
    }
  }
}

}  // namespace ingot::cpu
