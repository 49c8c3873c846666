// The kernel IR: a flat SSA array of exact instructions.
//
// A program is used in two ways. A *function* maps `param`s to `results` and is inlined into other
// programs. A *routine* has no params or results; a CPU executor runs it once for every
// `row` < rows and `lane` < lanes, in any order and at any vector width.
//
// A *pair* is two reals that lie side by side in memory. It can only be made, taken apart and
// moved, and a finished routine has none: see pairs.hpp.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::ir {

/// What a value is computed in. Integers carry no sign: the operation supplies it.
enum class Type : std::uint8_t { none, mask, i32, i64, f32, f64, f32x2, f64x2 };

/// What an element is in memory. Narrow integers are extended to i32 on load, truncated on store.
enum class Storage : std::uint8_t { i8, u8, i16, u16, i32, i64, f32, f64, f32x2, f64x2 };

// Every instruction: name, operand count, and the typing rule that the verifier applies.
// Floating-point results are correctly rounded; which NaN an arithmetic instruction gives is
// unspecified. Integers wrap. semantics.hpp defines the pure ones exactly.
#define INGOT_IR_OPS(X)                                                                           \
  X(constant, 0, leaf) /* imm holds the bits */                                                   \
  X(argument, 0, leaf) /* the low bits of argument word imm */                                    \
  X(param, 0, leaf)    /* a function's parameter imm */                                           \
  X(row, 0, leaf)                                                                                 \
  X(lane, 0, leaf)                                                                                \
  X(add, 2, number)                                                                               \
  X(sub, 2, number)                                                                               \
  X(mul, 2, number)                                                                               \
  X(min, 2, number)    /* a < b ? a : b, signed */                                                \
  X(max, 2, number)    /* a > b ? a : b, signed */                                                \
  X(div, 2, number)    /* integers: signed, truncating; never given 0 or MIN / -1 */              \
  X(div_u, 2, integer) /* never given 0 */                                                        \
  X(mul_wide, 2, wide) /* the unsigned product of the low halves of two i64 */                    \
  X(fma, 3, real)                                                                                 \
  X(sqrt, 1, real)                                                                                \
  X(neg, 1, real) /* flips the sign bit */                                                        \
  X(abs, 1, real) /* clears the sign bit */                                                       \
  X(floor, 1, real)                                                                               \
  X(ceil, 1, real)                                                                                \
  X(trunc, 1, real)                                                                               \
  X(rint, 1, real) /* to nearest, ties to even */                                                 \
  X(bit_and, 2, logic)                                                                            \
  X(bit_or, 2, logic)                                                                             \
  X(bit_xor, 2, logic)                                                                            \
  X(shl, 2, integer) /* shifts: a count outside [0, width) gives an unspecified value */          \
  X(shr_s, 2, integer)                                                                            \
  X(shr_u, 2, integer)                                                                            \
  X(eq, 2, compare)                                                                               \
  X(ne, 2, compare) /* the only comparison that holds for a NaN */                                \
  X(lt, 2, compare) /* signed */                                                                  \
  X(le, 2, compare)                                                                               \
  X(select, 3, choose) /* mask ? b : c, moving bits */                                            \
  X(convert, 1, cast)  /* signed; float to integer truncates, unspecified when out of range */    \
  X(bitcast, 1, cast)                                                                             \
  X(pair, 2, pairing)                                                                             \
  X(part, 1, pairing)    /* the first or second real, as imm is 0 or 1 */                         \
  X(lookup, 1, memory)   /* tables[imm][a]; the i32 index is in range in every lane */            \
  X(gather, 1, memory)   /* buffer imm at a; the i64 index is in range in every existing lane */  \
  X(load, 2, memory)     /* buffer imm at a + lane * b; a and b are uniform */                    \
  X(store, 3, memory)    /* writes c there */                                                     \
  X(prefetch, 2, memory) /* a hint that this element, which need not exist, is loaded soon */     \
  X(loop, 1, control)    /* repeats up to `end` a times (uniform i64); its value counts from 0 */ \
  X(region, 1, control)  /* runs up to `end` once, unless mask a is false in all lanes at hand */ \
  X(carry, 1, control)   /* follows its opener; starts as a, and is visible after `end` */        \
  X(next, 2, control)    /* precedes `end`; all carries a take their values b at once */          \
  X(end, 2, control) /* closes a; a loop stops once the optional mask b is false in those lanes */

enum class Op : std::uint8_t {
#define INGOT_IR_ENUMERATOR(name, operands, rule) name,
  INGOT_IR_OPS(INGOT_IR_ENUMERATOR)
#undef INGOT_IR_ENUMERATOR
};

enum class Rule : std::uint8_t {
  leaf,
  number,
  integer,
  wide,
  real,
  logic,
  compare,
  choose,
  cast,
  pairing,
  memory,
  control
};

struct OpInfo {
  std::string_view name;
  int operands;
  Rule rule;
};

inline constexpr std::array op_table{
#define INGOT_IR_ROW(name, operands, rule) OpInfo{#name, operands, Rule::rule},
    INGOT_IR_OPS(INGOT_IR_ROW)
#undef INGOT_IR_ROW
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

/// How often a value changes. All but `lane` are uniform: the same in every lane.
enum class Rate : std::uint8_t { call, row, step, lane };

/// An instruction's position in its program, which also names its value.
using Id = std::uint32_t;
inline constexpr Id no_id = ~Id{0};

struct Instr {
  Op op{};
  Type type = Type::none;
  Storage storage{};  // of gather, load, store and prefetch
  Rate rate = Rate::call;
  std::array<Id, 3> in{no_id, no_id, no_id};
  std::uint64_t imm = 0;

  bool uniform() const { return rate != Rate::lane; }
  bool operator==(const Instr&) const = default;
};

/// Advice to an executor. Ignoring it changes no result.
struct Hints {
  int lanes = 0;           // nearly every call has exactly this many lanes; 0 if unknown
  bool streaming = false;  // what is stored with stride 1 will leave the cache before it is read
  /// The innermost loops' carries are a tile of sums, which should fill the registers; other values
  /// may wait in memory. `lanes` is then the most that are worth taking side by side.
  bool register_tile = false;
  /// A loop takes most of the time, and each of its steps waits for the one before.
  bool recurrent = false;

  bool operator==(const Hints&) const = default;
};

struct Program {
  /// Sorted so that executors hoist nothing themselves: instructions of Rate::call come first,
  /// those of Rate::row from `row_start`, and the rest from `lane_start`.
  std::vector<Instr> code;
  Id row_start = 0;
  Id lane_start = 0;
  std::vector<Type> params;
  std::vector<Id> results;
  std::vector<std::vector<std::uint64_t>> tables;  // each entry holds one value's bits
  Hints hints;

  std::vector<Type> result_types() const;
  bool operator==(const Program&) const = default;
};

constexpr bool is_real(Type type) { return type == Type::f32 || type == Type::f64; }
constexpr bool is_integer(Type type) { return type == Type::i32 || type == Type::i64; }
constexpr bool is_pair(Type type) { return type == Type::f32x2 || type == Type::f64x2; }

/// The type of a pair's parts. Any other type is its own.
constexpr Type part_type(Type type) {
  if (!is_pair(type)) return type;
  return type == Type::f32x2 ? Type::f32 : Type::f64;
}
constexpr Type pair_type(Type real) { return real == Type::f32 ? Type::f32x2 : Type::f64x2; }

constexpr int bit_width(Type type) {
  if (type == Type::f64x2) return 128;
  return type == Type::i64 || type == Type::f64 || type == Type::f32x2 ? 64 : 32;
}

/// The top bit of a value of a numeric `type`.
constexpr std::uint64_t sign_mask(Type type) { return std::uint64_t{1} << (bit_width(type) - 1); }

/// The integer type as wide as `type`, which has at most 64 bits.
constexpr Type bits_type(Type type) { return bit_width(type) == 64 ? Type::i64 : Type::i32; }

constexpr Type loaded_type(Storage storage) {
  switch (storage) {
    case Storage::i64: return Type::i64;
    case Storage::f32: return Type::f32;
    case Storage::f64: return Type::f64;
    case Storage::f32x2: return Type::f32x2;
    case Storage::f64x2: return Type::f64x2;
    default: return Type::i32;
  }
}

/// The storage that holds a value of a numeric `type` unchanged.
constexpr Storage natural_storage(Type type) {
  switch (type) {
    case Type::i64: return Storage::i64;
    case Type::f32: return Storage::f32;
    case Type::f64: return Storage::f64;
    case Type::f32x2: return Storage::f32x2;
    case Type::f64x2: return Storage::f64x2;
    default: return Storage::i32;
  }
}

constexpr dim_t size_of(Storage storage) {
  constexpr std::array<dim_t, 10> sizes{1, 1, 2, 2, 4, 8, 4, 8, 8, 16};
  return sizes[static_cast<std::size_t>(storage)];
}

/// Bytes that are equal exactly when the programs are: the key of every kernel cache.
std::string serialize(const Program& program);

}  // namespace ingot::ir
