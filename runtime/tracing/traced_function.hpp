// One trace of a compiled function: what it computes, and the arguments that it serves.
#pragma once

#include "ingot/compile.hpp"
#include "jit/support/small_buffer.hpp"
#include "jit/support/small_vector.hpp"
#include "runtime/tracing/extract.hpp"

namespace ingot::tracing {

/// A call's arguments, by kind.
struct Given {
  explicit Given(const detail::Call& call);
  Given(const Given&) = delete;
  Given& operator=(const Given&) = delete;

  /// Equal if a trace of one call can serve the other, as far as the numbers allow.
  std::span<const dim_t> signature;
  SmallVector<const Array*, 16> arrays;
  /// A bit for each of the first arrays that has been moved in.
  std::uint64_t moved = 0;
  /// Each generator adds its seed and its offset. Then follow those that a trace has derived, once
  /// that has been found to serve.
  SmallVector<Scalar, 8> numbers;
  SmallVector<random::Generator*, 2> generators;

 private:
  SmallBuffer<dim_t, 256> words_;
};

class TracedFunction {
 public:
  /// Where a parameter or a result comes from.
  struct Origin {
    enum class From : std::uint8_t { argument, captured, computed, repeated };

    From from;
    /// Among the arrays given, those captured, the function's values, or the earlier results.
    std::size_t number;
  };

  /// A constant that is made of one of the numbers.
  struct Patch {
    std::size_t value;
    std::size_t number;
    std::uint64_t distance;
  };

  /// Calls the user's function.
  TracedFunction(void* user_function, const detail::Call& call, const Given& given);

  /// It leaves its derived numbers among those given.
  bool serves(Given& given) const;
  std::uint64_t word_for(const Patch& patch, const Given& given) const;
  const Array& array_from(Origin origin, const Given& given) const {
    return origin.from == Origin::From::argument ? *given.arrays[origin.number]
                                                 : captured[origin.number];
  }
  void advance_generators(const Given& given) const;

  const std::vector<dim_t> signature;
  /// Missing if no result is computed.
  std::optional<Function> function;
  Device device = Device::cpu();
  std::vector<std::uint64_t> words;
  std::vector<Patch> patches;
  std::vector<Array> captured;
  std::vector<Origin> parameters;
  std::vector<Origin> results;
  /// Of the vectors among the results.
  std::vector<dim_t> lengths;
  double most_work = 0;

 private:
  void keep(const graph::Trace& trace, std::span<const Array> placeholders,
            const std::vector<Array>& returned);
  void watch_numbers(const graph::Trace& trace);
  std::uint64_t word_of(Scalar number, std::size_t value) const;

  std::vector<graph::Trace::Number> numbers_;
  // Those that are derived or whose values matter, with where a derivation's operands are.
  struct Watched {
    std::size_t number;
    std::array<std::optional<std::size_t>, 2> operands;
  };
  std::vector<Watched> watched_;
  std::size_t given_numbers_;
  // The positions that each generator moves on.
  std::vector<std::uint64_t> draws_;
};

}  // namespace ingot::tracing
