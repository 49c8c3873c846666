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
  /// One for each lane of a block's width.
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

/// What a pass prefetches, through `PassBuffers::ahead`.
enum class Fetch : std::uint8_t {
  none,
  /// One or two runs of memory, each as long as a plane of the block.
  one_run,
  two_runs,
  /// The same places as it reads or writes, in other buffers.
  like_source,
  like_target,
};

struct PassKind {
  ir::Type type{};
  /// 0 for any prime that has no butterfly.
  dim_t radix = 0;
  Twiddles twiddles = Twiddles::none;
  Form source = Form::planes;
  Target target;
  Fetch fetch = Fetch::none;

  bool operator==(const PassKind&) const = default;
};

/// One entry of the list. The places count in `PassWords::Side::unit`.
struct Butterfly {
  dim_t from;
  dim_t to;
  /// Where its twiddles start.
  dim_t by_lane;
  dim_t shared;
};

/// The arguments of these routines. Distances are in reals.
struct PassWords {
  struct Side {
    dim_t unit;
    dim_t leg;
    dim_t row;
  };

  /// Of butterflies in each row, or for a prime its value.
  dim_t count;
  Side from;
  Side to;
  dim_t width;
  std::uint64_t scale;
  /// How far each row moves on in the list.
  dim_t list_row;
};

struct PassBuffers {
  Place from_re;
  Place from_im;
  Place to_re;
  Place to_im;
  Place list;
  Place by_lane_re;
  Place by_lane_im;
  Place shared;
  std::array<Place, 2> ahead;
};

using RoutinePtr = std::shared_ptr<const Routine>;

/// Use these through `memoised`.
RoutinePtr build_pass(const jit::Kernel& kernel, PassKind kind);

/// A prime's butterfly takes two calls, for up to `lanes_of` lanes of one line. The first has a row
/// for each p, and writes the four parts of its sum and difference side by side to `to_re`. The
/// second reads those from `from_im` and the two parts of a[0] from `from_re`. `shared` is its
/// square of factors, as pairs, for p and q from 0 to `terms_of`. It has a row for each q, or else
/// a lane for each q from 1 and a row for each of the first call's lanes.
RoutinePtr build_prime_terms(const jit::Kernel& kernel, PassKind kind);
RoutinePtr build_prime_sums(const jit::Kernel& kernel, ir::Type type, bool lanes_are_q);

/// The terms of a prime's sums, with the zeros that follow them.
dim_t terms_of(dim_t prime);

inline void run_pass(const Routine& routine, Executor executor, const PassWords& words,
                     const PassBuffers& buffers, dim_t rows, dim_t lanes) {
  const auto as_words = std::bit_cast<std::array<std::uint64_t, sizeof words / 8>>(words);
  const auto pointers = std::bit_cast<std::array<void*, sizeof buffers / sizeof(void*)>>(buffers);
  routine.run(executor, {as_words.data(), pointers.data(), rows, lanes});
}

}  // namespace ingot::cpu::transforms
