#include "jit/cpu/schedules/transform/passes.hpp"

#include <fmt/core.h>

#include <cstddef>

#include "jit/ir/arithmetic.hpp"
#include "jit/kernel/fourier/butterflies.hpp"
#include "jit/math/float_bits.hpp"

namespace ingot::cpu::transforms {
namespace {

using fourier::Complex;
using ir::Type;
using ir::Value;

#define INGOT_WORD(name) word(offsetof(PassWords, name))
#define INGOT_BUFFER(name) static_cast<int>(offsetof(PassBuffers, name) / sizeof(Place))

constexpr int from_re = INGOT_BUFFER(from_re), from_im = INGOT_BUFFER(from_im);
constexpr int to_re = INGOT_BUFFER(to_re), to_im = INGOT_BUFFER(to_im);

class PassBuilder : public ir::Builder {
 public:
  explicit PassBuilder(const PassKind& kind) : kind_(kind), lanes_(lanes_of(kind.type)) {}

  void butterflies() {
    const Value count = INGOT_WORD(count);
    repeat(count, {}, [&](Value i, const ir::Values&) {
      const auto entry = [&](std::size_t byte) {
        const Value at = i * (sizeof(Butterfly) / 8) + byte / 8;
        return load({INGOT_BUFFER(list), ir::Storage::i64, at, index(0)});
      };
      const Value from =
          row() * INGOT_WORD(from.row) + entry(offsetof(Butterfly, from)) * INGOT_WORD(from.unit);
      const Value to =
          row() * INGOT_WORD(to.row) + entry(offsetof(Butterfly, to)) * INGOT_WORD(to.unit);
      const Value k = entry(offsetof(Butterfly, k)) * (2 * (kind_.radix - 1));
      const Value ahead = (row() * count + i) * (INGOT_WORD(width) * kind_.radix);
      fourier::butterfly(
          kind_.radix,
          [&](dim_t p) {
            const Complex a = read(from + INGOT_WORD(from.leg) * p);
            return p == 0 ? a : twiddled(a, k, [&](dim_t part, dim_t apart) {
              return index((2 * (p - 1) + part) * apart);
            });
          },
          [&](dim_t q, Complex a) {
            write(to + INGOT_WORD(to.leg) * q, a);
            for (int walk = 0; walk < kind_.fetches; ++walk)
              prefetch(at(INGOT_BUFFER(ahead) + walk, ahead + INGOT_WORD(width) * q, 1));
          });
      return ir::Values{};
    });
  }

  void prime_terms() {
    const auto leg = [&](Value p) {
      return twiddled(read(INGOT_WORD(from.leg) * p), index(0), [&](dim_t part, dim_t apart) {
        return (p - 1) * (2 * apart) + part * apart;
      });
    };
    const Complex a = leg(row() + 1), b = leg(INGOT_WORD(count) - 1 - row());
    const std::array parts{a.re + b.re, a.im + b.im, a.re - b.re, a.im - b.im};
    for (dim_t i = 0; const Value part : parts)
      store(at(to_re, row() * (4 * lanes_) + i++ * lanes_, 1), part);
  }

  void prime_sums() {
    const Value prime = INGOT_WORD(count), zero = real(kind_.type, 0);
    const Value groups = ((prime >> 1) + (fourier::terms_at_once - 1)) >> 2;
    static_assert(fourier::terms_at_once == 4);
    const ir::Values start{load(at(from_re, index(0), 1)), load(at(from_re, index(lanes_), 1)),
                           zero, zero};
    const ir::Values sums = repeat(groups, start, [&](Value group, const ir::Values& totals) {
      ir::Values next;
      for (const dim_t side : {0, 1}) {
        std::array<Value, fourier::terms_at_once> factors;
        std::array<Complex, fourier::terms_at_once> terms;
        for (dim_t i = 0; i < fourier::terms_at_once; ++i) {
          const auto part = [&](dim_t which) {
            return load(
                at(from_im, group * (16 * lanes_) + (4 * i + 2 * side + which) * lanes_, 1));
          };
          factors[as_size(i)] =
              load(at(INGOT_BUFFER(shared), row() * groups * 8 + group * 8 + (2 * i + side), 0));
          terms[as_size(i)] = {part(0), part(1)};
        }
        const auto [re, im] = fourier::add_terms(
            {totals[as_size(2 * side)], totals[as_size(2 * side + 1)]}, factors, terms);
        next.insert(next.end(), {re, im});
      }
      return next;
    });
    // Row 0 writes one place twice, and the second counts.
    const Value mirrored = min(row(), 1) * (prime - row());
    write(INGOT_WORD(to.leg) * mirrored, {sums[0] + sums[3], sums[1] - sums[2]});
    write(INGOT_WORD(to.leg) * row(), {sums[0] - sums[3], sums[1] + sums[2]});
  }

  RoutinePtr build(std::string_view role) const {
    return Routine::of(
        role, finish({}, {.lanes = static_cast<int>(lanes_), .streaming = kind_.target.streams}));
  }

 private:
  Value word(std::size_t byte, Type type = Type::i64) {
    return argument(type, static_cast<int>(byte / 8));
  }

  ir::Address at(int buffer, Value offset, dim_t stride) {
    return {buffer, natural_storage(kind_.type), offset, index(stride)};
  }

  Complex read(Value offset) {
    if (kind_.source == Form::planes)
      return {load(at(from_re, offset, 1)), load(at(from_im, offset, 1))};
    const ir::Address first = at(from_re, offset, 2), second = at(from_re, offset + 1, 2);
    const Complex a{load(first), load(second)};
    return kind_.source == Form::pairs ? a : swapped(a);
  }

  void write(Value offset, Complex a) {
    if (kind_.target.form == Form::planes) {
      store(at(to_re, offset, 1), a.re);
      return store(at(to_im, offset, 1), a.im);
    }
    const auto final = [&](Value part) {
      return math::canonical(
          kind_.target.scales ? part * word(offsetof(PassWords, scale), kind_.type) : part);
    };
    if (kind_.target.form == Form::swapped_pairs) a = swapped(a);
    a = {final(a.re), final(a.im)};
    const ir::Address first = at(to_re, offset, 2), second = at(to_re, offset + 1, 2);
    store(first, a.re);
    store(second, a.im);
  }

  // `k` is where a shared twiddle of that k starts. `within` gives the place of a part after that,
  // if parts lie so far apart.
  template <class Within>
  Complex twiddled(Complex a, Value k, Within within) {
    const auto from_table = [&](int table, Value first, dim_t apart) {
      const dim_t stride = apart > 1 ? 1 : 0;
      return Complex{load(at(table, first + within(0, apart), stride)),
                     load(at(table, first + within(1, apart), stride))};
    };
    switch (kind_.twiddles) {
      case Twiddles::none: return a;
      case Twiddles::shared: return times(a, from_table(INGOT_BUFFER(shared), k, 1));
      case Twiddles::by_lane:
        return times(a, from_table(INGOT_BUFFER(by_lane), k * lanes_, lanes_));
      case Twiddles::product: break;
    }
    const Complex by_lane = from_table(INGOT_BUFFER(by_lane), index(0), lanes_);
    return times(a, times(by_lane, from_table(INGOT_BUFFER(shared), k, 1)));
  }

  PassKind kind_;
  dim_t lanes_;
};

#undef INGOT_WORD
#undef INGOT_BUFFER

}  // namespace

dim_t terms_of(dim_t prime) { return round_up(prime / 2, fourier::terms_at_once); }

RoutinePtr build_pass(const jit::Kernel& /*kernel*/, PassKind kind) {
  PassBuilder b(kind);
  b.butterflies();
  return b.build(fmt::format("radix_{}", kind.radix));
}

RoutinePtr build_prime_terms(const jit::Kernel& /*kernel*/, PassKind kind) {
  PassBuilder b(kind);
  b.prime_terms();
  return b.build("prime_terms");
}

RoutinePtr build_prime_sums(const jit::Kernel& /*kernel*/, Type type) {
  PassBuilder b({type});
  b.prime_sums();
  return b.build("prime_sums");
}

}  // namespace ingot::cpu::transforms
