// The routines of a transform's passes. Their lanes are independent transforms, and they know
// nothing of a length: a list tells each butterfly where its numbers are.
#pragma once

#include "jit/cpu/schedules/transform/lines.hpp"

namespace ingot::cpu::transforms {

/// The twiddles of one k are adjacent, each real part before its imaginary part.
enum class Twiddles : std::uint8_t {
  none,
  /// One for all lanes.
  shared,
  /// One for each of `lanes_of` lanes.
  by_lane,
  /// The product of one by lane, which serves every k, and a shared one.
  product,
};

/// Where a pass leaves its results. Pairs are final: scaled, and with canonical NaNs.
struct Target {
  Form form = Form::planes;
  bool scales = false;
  bool streams = false;

  bool operator==(const Target&) const = default;
};

struct PassKind {
  ir::Type type{};
  /// 0 for any prime that has no butterfly.
  dim_t radix = 0;
  Twiddles twiddles = Twiddles::none;
  Form source = Form::planes;
  Target target;
  /// How many walks through other memory it prefetches, each by as much as one of its planes.
  int fetches = 0;

  bool operator==(const PassKind&) const = default;
};

/// One entry of the list. The places count in `PassWords::Side::unit`.
struct Butterfly {
  dim_t from;
  dim_t to;
  dim_t k;
};

/// The arguments of these routines, whose rows are lines. Distances are in reals.
struct PassWords {
  struct Side {
    dim_t unit;
    dim_t leg;
    dim_t row;
  };

  /// Of butterflies, or for a prime its value.
  dim_t count;
  Side from;
  Side to;
  std::uint64_t scale;
  dim_t width;
};

struct PassBuffers {
  Place from_re;
  Place from_im;
  Place to_re;
  Place to_im;
  Place list;
  Place by_lane;
  Place shared;
  std::array<Place, 2> ahead;
};

using RoutinePtr = std::shared_ptr<const Routine>;

/// Use these through `memoised`.
RoutinePtr build_pass(const jit::Kernel& kernel, PassKind kind);

/// A prime's butterfly takes two calls, for up to `lanes_of` lanes of one line. The first has a row
/// for each p, and writes the four parts of its sum and difference side by side to `to_re`. The
/// second has a row for each q. It reads those from `from_im`, the two parts of a[0] from
/// `from_re`, and each row's factors from `shared`.
RoutinePtr build_prime_terms(const jit::Kernel& kernel, PassKind kind);
RoutinePtr build_prime_sums(const jit::Kernel& kernel, ir::Type type);

/// The terms of a prime's sums, with the zeros that follow them.
dim_t terms_of(dim_t prime);

inline void run_pass(const Routine& routine, Executor executor, const PassWords& words,
                     const PassBuffers& buffers, dim_t rows, dim_t lanes) {
  const auto as_words = std::bit_cast<std::array<std::uint64_t, sizeof words / 8>>(words);
  const auto pointers = std::bit_cast<std::array<void*, sizeof buffers / sizeof(void*)>>(buffers);
  routine.run(executor, {as_words.data(), pointers.data(), rows, lanes});
}

}  // namespace ingot::cpu::transforms
