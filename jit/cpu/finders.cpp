#include "jit/cpu/finders.hpp"

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

namespace ingot::cpu {
namespace {

// A line is cut into chunks. Only the extreme of each is kept, and only the winner is read again.
constexpr dim_t chunk_bytes = 2048;
constexpr dim_t fewest_streamed_chunks = 64;

enum class Match : std::uint8_t { equal, unequal, nan };

// Adjacent elements, which are taken in groups of four vectors.
template <class T>
struct Line {
  using Vector [[gnu::vector_size(32)]] = T;
  static constexpr dim_t unit = sizeof(T);
  static constexpr dim_t lanes = 32 / unit;
  static constexpr dim_t group = 4 * lanes;

  const std::byte* origin;
  dim_t length;

  Line part(dim_t first, dim_t most) const {
    return {origin + first * unit, std::min(most, length - first)};
  }

  T operator[](dim_t i) const {
    T x;
    std::memcpy(&x, origin + i * unit, sizeof x);
    return x;
  }

  [[gnu::target("avx2")]] Vector vector(dim_t i) const {
    Vector x;
    std::memcpy(&x, origin + i * unit, sizeof x);
    return x;
  }

  // For one group, a chunk ahead. It may reach into the next line, which usually follows.
  [[gnu::always_inline]] void read_ahead(dim_t i) const {
    const auto soon = std::bit_cast<std::intptr_t>(origin + i * unit) + chunk_bytes;
    __builtin_prefetch(std::bit_cast<const void*>(soon));
    __builtin_prefetch(std::bit_cast<const void*>(soon + 64));
  }

  template <Match match, class X>
  [[gnu::target("avx2")]] static auto matches(X x, T value) {
    if constexpr (match == Match::nan)
      return x != x;  // NOLINT(misc-redundant-expression)
    else
      return match == Match::equal ? x == value : x != value;
  }

  template <class Mask>
  [[gnu::target("avx2")]] static std::uint64_t bit_per_byte(Mask mask) {
    return static_cast<std::uint32_t>(_mm256_movemask_epi8(reinterpret_cast<__m256i>(mask)));
  }

  // The first element that matches, or else the length.
  template <Match match>
  [[gnu::target("avx2")]] dim_t first(T value) const {
    dim_t i = 0;
    if (length < lanes) {
      while (i < length && !matches<match>((*this)[i], value)) ++i;
      return i;
    }
    for (; length < group; i = std::min(i + lanes, length - lanes)) {
      const std::uint64_t hits = bit_per_byte(matches<match>(vector(i), value));
      if (hits != 0) return i + std::countr_zero(hits) / unit;
      if (i == length - lanes) return length;
    }
    for (;; i = std::min(i + group, length - group)) {
      const auto a = matches<match>(vector(i), value);
      const auto b = matches<match>(vector(i + lanes), value);
      const auto c = matches<match>(vector(i + 2 * lanes), value);
      const auto d = matches<match>(vector(i + 3 * lanes), value);
      if (bit_per_byte(a | b | c | d) != 0) {
        const int low = std::countr_zero(bit_per_byte(a) | bit_per_byte(b) << 32);
        const int high = std::countr_zero(bit_per_byte(c) | bit_per_byte(d) << 32);
        return i + (low + low / 64 * high) / unit;
      }
      if (i == length - group) return length;
      read_ahead(i);
    }
  }

  // Whether any element matches, read at four places at once. The length is whole groups.
  template <Match match>
  [[gnu::target("avx2")]] bool holds(T value) const {
    const dim_t quarter = length / 4;
    for (dim_t i = 0; i < quarter; i += lanes) {
      const auto low =
          matches<match>(vector(i), value) | matches<match>(vector(i + quarter), value);
      const auto high = matches<match>(vector(i + 2 * quarter), value) |
                        matches<match>(vector(i + 3 * quarter), value);
      if (bit_per_byte(low | high) != 0) return true;
    }
    return false;
  }

  // As `first`. Beyond its start, a long line is passed over in parts as long as all before them.
  template <Match match>
  [[gnu::target("avx2")]] dim_t first_of_many(T value) const {
    dim_t done = fewest_streamed_chunks * chunk_bytes / unit;
    const dim_t early = part(0, done).template first<match>(value);
    if (early < done) return early;
    while (length - done >= group) {
      const dim_t count = std::min(done, (length - done) / group * group);
      if (part(done, count).template holds<match>(value)) break;
      done += count;
    }
    return done + part(done, length).template first<match>(value);
  }
};

// A NaN counts as beyond every number.
template <class T, bool greatest>
struct Order {
  using Vector = Line<T>::Vector;
  static constexpr dim_t lanes = Line<T>::lanes;
  static constexpr dim_t group = Line<T>::group;
  static constexpr dim_t chunk = chunk_bytes / Line<T>::unit;

  static bool is_nan(T x) { return Line<T>::template matches<Match::nan>(x, x); }
  static bool beats(T x, T best) { return !(greatest ? x <= best : x >= best) && !is_nan(best); }

  [[gnu::target("avx2")]] static Vector pick(Vector best, Vector x) {
    const Vector chosen = greatest ? (best < x ? x : best) : (x < best ? x : best);
    if constexpr (std::is_integral_v<T>) return chosen;
    const auto nans = Line<T>::template matches<Match::nan>(x, 0);
    return reinterpret_cast<Vector>(reinterpret_cast<decltype(nans)>(chosen) | nans);
  }

  // The extreme of the lanes in the first 2 * `bytes` bytes.
  template <int bytes = 16>
  [[gnu::target("avx2")]] static T across(Vector x) {
    using Words [[gnu::vector_size(32)]] = std::uint64_t;
    const auto bits = reinterpret_cast<Words>(x);
    if constexpr (bytes < Line<T>::unit) {
      return x[0];
    } else {
      constexpr int word = bytes / 8;
      const Words upper =
          __builtin_shufflevector(bits, bits, word, word + 1, 2, 3) >> bytes % 8 * 8;
      return across<bytes / 2>(pick(x, reinterpret_cast<Vector>(upper)));
    }
  }

  // The extremes of four runs of vectors, which start `gap` apart.
  struct Runs {
    Vector best[4];

    [[gnu::target("avx2")]] Runs(Line<T> line, dim_t gap)
        : best{line.vector(0), line.vector(gap), line.vector(2 * gap), line.vector(3 * gap)} {}

    [[gnu::target("avx2")]] void take(Line<T> line, dim_t i, dim_t gap) {
#pragma GCC unroll 4
      for (dim_t run = 0; run < 4; ++run) best[run] = pick(best[run], line.vector(i + run * gap));
    }
  };

  [[gnu::target("avx2")]] static T extreme(Line<T> line) {
    if (line.length < lanes) {
      T best = line[0];
      for (dim_t i = 1; i < line.length; ++i) best = beats(line[i], best) ? line[i] : best;
      return best;
    }
    if (line.length < group) {
      Vector best = line.vector(line.length - lanes);
      for (dim_t i = 0; i < line.length - lanes; i += lanes) best = pick(best, line.vector(i));
      return across(best);
    }
    Runs runs(line, lanes);
    line.read_ahead(0);
    for (dim_t i = group; i < line.length - group; i += group) {
      line.read_ahead(i);
      runs.take(line, i, lanes);
    }
    line.read_ahead(line.length - group);
    runs.take(line, line.length - group, lanes);
    return across(pick(pick(runs.best[0], runs.best[1]), pick(runs.best[2], runs.best[3])));
  }

  struct Winner {
    T value;
    Line<T> part;

    void consider(T other, Line<T> other_part) {
      if (beats(other, value) || (other_part.origin < part.origin && !beats(value, other)))
        *this = {other, other_part};
    }
  };

  // Memory serves the four quarters of a long line at once faster than one after the other.
  [[gnu::target("avx2")]] static Winner winner(Line<T> line) {
    if (line.length <= 2 * chunk) return {extreme(line), line};
    const bool is_long = line.length >= fewest_streamed_chunks * chunk;
    const dim_t quarter = is_long ? line.length / (4 * chunk) * chunk : 0;
    Winner best{line[0], line.part(0, 1)};
    for (dim_t first = 0; first < quarter; first += chunk) {
      const Line<T> rest = line.part(first, line.length);
      Runs runs(rest, quarter);
      for (dim_t i = lanes; i < chunk; i += lanes) runs.take(rest, i, quarter);
#pragma GCC unroll 4
      for (dim_t run = 0; run < 4; ++run)
        best.consider(across(runs.best[run]), rest.part(run * quarter, chunk));
    }
    for (dim_t first = 4 * quarter; first < line.length; first += chunk)
      best.consider(extreme(line.part(first, chunk)), line.part(first, chunk));
    return best;
  }
};

template <class T, bool greatest, bool locates>
[[gnu::target("avx2"), gnu::flatten]] Finding find_extreme(const std::byte* line, dim_t length,
                                                           std::byte* element) {
  const auto [value, part] = Order<T, greatest>::winner({line, length});
  std::memcpy(element, &value, sizeof value);
  const bool is_nan = Order<T, greatest>::is_nan(value);
  if (!locates) return {0, is_nan};
  const dim_t within =
      is_nan ? part.template first<Match::nan>(value) : part.template first<Match::equal>(value);
  return {(part.origin - line) / Line<T>::unit + within, is_nan};
}

template <class T, bool truth>
[[gnu::target("avx2"), gnu::flatten]] Finding find_truth(const std::byte* line, dim_t length,
                                                         std::byte* element) {
  const dim_t first =
      Line<T>{line, length}.template first_of_many<truth ? Match::unequal : Match::equal>(0);
  const dim_t position = first < length ? first : 0;
  std::memcpy(element, line + position * Line<T>::unit, sizeof(T));
  return {position, first < length};
}

template <class T, bool greatest>
Finder finder_of(const jit::Selection& selection) {
  if (selection.dtype == boolean) return find_truth<T, greatest>;
  return selection.needs_position ? find_extreme<T, greatest, true>
                                  : find_extreme<T, greatest, false>;
}

template <class T>
Finder finder_of(const jit::Selection& selection) {
  return selection.is_greatest ? finder_of<T, true>(selection) : finder_of<T, false>(selection);
}

// What is loaded with its sign may still be compared without.
template <class T>
Finder finder_of_signed(const jit::Selection& selection) {
  return is_unsigned_integer(selection.dtype) ? finder_of<std::make_unsigned_t<T>>(selection)
                                              : finder_of<T>(selection);
}

}  // namespace

Finder finder_for(const jit::Selection& selection, ir::Storage storage) {
  if (!__builtin_cpu_supports("avx2")) return nullptr;
  switch (storage) {
    case ir::Storage::i8: return finder_of_signed<std::int8_t>(selection);
    case ir::Storage::u8: return finder_of<std::uint8_t>(selection);
    case ir::Storage::i16: return finder_of_signed<std::int16_t>(selection);
    case ir::Storage::u16: return finder_of<std::uint16_t>(selection);
    case ir::Storage::i32: return finder_of_signed<std::int32_t>(selection);
    case ir::Storage::i64: return finder_of_signed<std::int64_t>(selection);
    case ir::Storage::f32: return finder_of<float>(selection);
    case ir::Storage::f64: return finder_of<double>(selection);
    case ir::Storage::f32x2:
    case ir::Storage::f64x2: break;
  }
  return nullptr;
}

}  // namespace ingot::cpu
#else
ingot::cpu::Finder ingot::cpu::finder_for(const jit::Selection&, ir::Storage) { return nullptr; }
#endif
