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

// The places `first + i * apart`. Each is one addition from an earlier one, since a routine would
// have to spill the multiples. Butterflies go through their numbers in strides of up to four.
class Legs {
 public:
  Legs(Value first, Value apart) : first_(first), apart_(apart) {}

  Value operator[](dim_t i) const {
    if (i == 0) return first_;
    return i < 4 ? (*this)[i - 1] + apart_ : (*this)[i - 4] + apart_ * 4;
  }

 private:
  Value first_;
  Value apart_;
};

class PassBuilder : public ir::Builder {
 public:
  explicit PassBuilder(const PassKind& kind) : kind_(kind), lanes_(lanes_of(kind.type)) {}

  void butterflies() {
    const Value count = INGOT_WORD(count), width = INGOT_WORD(width);
    repeat(count, {}, [&](Value i, const ir::Values&) {
      const auto entry = [&](std::size_t byte) {
        const Value place = (row() * INGOT_WORD(list_row) + i) * (sizeof(Butterfly) / 8) + byte / 8;
        return load({INGOT_BUFFER(list), ir::Storage::i64, place, index(0)});
      };
      const Legs from(
          row() * INGOT_WORD(from.row) + entry(offsetof(Butterfly, from)) * INGOT_WORD(from.unit),
          INGOT_WORD(from.leg));
      const Legs to(
          row() * INGOT_WORD(to.row) + entry(offsetof(Butterfly, to)) * INGOT_WORD(to.unit),
          INGOT_WORD(to.leg));
      const Value shared = entry(offsetof(Butterfly, shared));
      const Legs by_lane(entry(offsetof(Butterfly, by_lane)), width * 2);
      const Legs runs((row() * count + i) * (width * kind_.radix), width);
      fourier::butterfly(
          kind_.radix,
          [&](dim_t p) {
            if (kind_.fetch == Fetch::like_source) fetch(from[p], kind_.source);
            const Complex a = read(from[p]);
            return p == 0 ? a : twiddled(a, by_lane[p - 1], shared + 2 * (p - 1));
          },
          [&](dim_t q, Complex a) {
            write(to[q], a);
            if (kind_.fetch == Fetch::like_target) fetch(to[q], kind_.target.form);
            if (kind_.fetch == Fetch::two_runs) fetch(runs[q], Form::planes);
            if (kind_.fetch == Fetch::one_run) prefetch(at(INGOT_BUFFER(ahead), runs[q], 1));
          });
      return ir::Values{};
    });
  }

  void prime_terms() {
    const auto leg = [&](Value p) {
      const Value twiddle = (p - 1) * 2;
      return twiddled(read(INGOT_WORD(from.leg) * p), twiddle * INGOT_WORD(width), twiddle);
    };
    const Complex a = leg(row() + 1), b = leg(INGOT_WORD(count) - 1 - row());
    const std::array parts{a.re + b.re, a.im + b.im, a.re - b.re, a.im - b.im};
    for (dim_t i = 0; const Value part : parts)
      store(at(to_re, row() * (4 * lanes_) + i++ * lanes_, 1), part);
  }

  // The factors are the same if p and q are exchanged, so lanes can be either lines or q.
  void prime_sums(bool lanes_are_q) {
    constexpr dim_t at_once = fourier::terms_at_once;
    const Value prime = INGOT_WORD(count), zero = real(kind_.type, 0);
    const Value groups = ((prime >> 1) + (at_once - 1)) / at_once;
    const Value pitch = (groups * at_once + 1) * 2;
    const auto term = [&](int buffer, Value offset) {
      return load(lanes_are_q ? at(buffer, row() + offset, 0) : at(buffer, offset, 1));
    };
    const auto factor = [&](Value p) {
      const Value offset = lanes_are_q ? p * pitch + 2 : row() * pitch + p * 2;
      const ir::Address first = at(INGOT_BUFFER(shared), offset, lanes_are_q ? 2 : 0);
      const ir::Address second = at(INGOT_BUFFER(shared), offset + 1, lanes_are_q ? 2 : 0);
      return std::array{load(first), load(second)};
    };
    const ir::Values start{term(from_re, index(0)), term(from_re, index(lanes_)), zero, zero};
    const ir::Values sums = repeat(groups, start, [&](Value group, const ir::Values& totals) {
      std::array<std::array<Value, at_once>, 2> factors;
      for (std::size_t i = 0; i < at_once; ++i) {
        const auto [re, im] = factor(group * at_once + (i + 1));
        factors[0][i] = re;
        factors[1][i] = im;
      }
      ir::Values next;
      for (const std::size_t side : {0U, 1U}) {
        std::array<Complex, at_once> terms;
        for (std::size_t i = 0; i < at_once; ++i) {
          const Value first = group * (4 * at_once * lanes_);
          const dim_t offset = static_cast<dim_t>(4 * i + 2 * side) * lanes_;
          terms[i] = {term(from_im, first + offset), term(from_im, first + (offset + lanes_))};
        }
        const auto [re, im] =
            fourier::add_terms({totals[2 * side], totals[2 * side + 1]}, factors[side], terms);
        next.insert(next.end(), {re, im});
      }
      return next;
    });
    const Value leg = INGOT_WORD(to.leg);
    const auto give = [&](bool is_mirrored, Complex a) {
      // Row 0 writes one place twice, and the second counts.
      if (!lanes_are_q)
        return write(leg * (is_mirrored ? min(row(), 1) * (prime - row()) : row()), a);
      const Value offset = row() + (is_mirrored ? leg * (prime - 1) : leg),
                  apart = is_mirrored ? -leg : leg;
      store({to_re, natural_storage(kind_.type), offset, apart}, a.re);
      store({to_im, natural_storage(kind_.type), offset, apart}, a.im);
    };
    give(true, {sums[0] + sums[3], sums[1] - sums[2]});
    give(false, {sums[0] - sums[3], sums[1] + sums[2]});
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
    if (kind_.source == Form::reals) return {load(at(from_re, offset, 1)), real(kind_.type, 0)};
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

  void fetch(Value offset, Form form) {
    prefetch(at(INGOT_BUFFER(ahead), offset, form == Form::planes || form == Form::reals ? 1 : 2));
    if (form == Form::planes) prefetch(at(INGOT_BUFFER(ahead) + 1, offset, 1));
  }

  Complex twiddled(Complex a, Value by_lane, Value shared) {
    if (kind_.twiddles == Twiddles::none) return a;
    const Complex own{load(at(INGOT_BUFFER(by_lane_re), by_lane, 1)),
                      load(at(INGOT_BUFFER(by_lane_im), by_lane, 1))};
    if (kind_.twiddles == Twiddles::by_lane) return times(a, own);
    const Complex common{load(at(INGOT_BUFFER(shared), shared, 0)),
                         load(at(INGOT_BUFFER(shared), shared + 1, 0))};
    return times(a, kind_.twiddles == Twiddles::shared ? common : times(own, common));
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

RoutinePtr build_prime_sums(const jit::Kernel& /*kernel*/, Type type, bool lanes_are_q) {
  PassBuilder b({type});
  b.prime_sums(lanes_are_q);
  return b.build("prime_sums");
}

}  // namespace ingot::cpu::transforms
