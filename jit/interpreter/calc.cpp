#include "jit/interpreter/calc.hpp"

#include <cstring>
#include <utility>

#include "jit/ir/semantics.hpp"
#include "jit/support/check.hpp"

namespace ingot::interpreter {
namespace {

using ir::MaskLane;
using ir::Op;
using ir::Rule;
using ir::Storage;
using ir::Type;

// A node's view of its registers and buffer.
struct Block {
  const Node& node;
  const Frame& frame;
  dim_t first;
  dim_t count;

  template <class T>
  const T* in(std::size_t i) const {
    return reinterpret_cast<const T*>(frame.registers + node.in[i]);
  }
  template <class T>
  T* buffer() const {
    return static_cast<T*>(frame.call.buffers[node.imm]);
  }
  template <class T>
  T* out() const {
    return reinterpret_cast<T*>(frame.registers + node.out);
  }

  // No node's result shares a register with its operands.
  template <class T, class Lane>
  [[gnu::always_inline]] static void fill(T* __restrict to, dim_t lanes, Lane lane) {
    for (dim_t i = 0; i < lanes; ++i) to[i] = lane(i);
  }
  template <class Lane>
  [[gnu::always_inline]] void produce(Lane lane) const {
    fill(out<decltype(lane(0))>(), count, lane);
  }
};

template <class Work>
[[gnu::flatten]] void portable(const Node& node, const Frame& frame, dim_t first, dim_t count) {
  Work{}(Block{node, frame, first, count});
}

#ifdef __x86_64__
// Baseline x86-64 has no FMA or rounding instructions, and half the vector width.
template <class Work>
[[gnu::flatten, gnu::target("avx2,fma")]] void with_avx2(const Node& node, const Frame& frame,
                                                         dim_t first, dim_t count) {
  Work{}(Block{node, frame, first, count});
}
#endif

template <class Work>
Calc calc(Work /*stateless*/) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2<Work>;
#endif
  return portable<Work>;
}

template <class Choose>
Calc by_type(Type type, Choose choose) {
  switch (type) {
    case Type::mask: return choose(MaskLane{});
    case Type::i32: return choose(std::uint32_t{});
    case Type::i64: return choose(std::uint64_t{});
    case Type::f32: return choose(float{});
    default: return choose(double{});
  }
}

// For nodes that only move bits, the width is all that matters.
template <class Choose>
Calc by_width(Type type, Choose choose) {
  if (type == Type::mask) return choose(MaskLane{});
  return bit_width(type) == 32 ? choose(std::uint32_t{}) : choose(std::uint64_t{});
}

// Passes the element's type in memory and in a register.
template <class Choose>
Calc by_storage(Storage storage, Choose choose) {
  switch (storage) {
    case Storage::i8: return choose(std::int8_t{}, std::uint32_t{});
    case Storage::u8: return choose(std::uint8_t{}, std::uint32_t{});
    case Storage::i16: return choose(std::int16_t{}, std::uint32_t{});
    case Storage::u16: return choose(std::uint16_t{}, std::uint32_t{});
    case Storage::i32:
    case Storage::f32: return choose(std::uint32_t{}, std::uint32_t{});
    default: return choose(std::uint64_t{}, std::uint64_t{});
  }
}

template <class T>
constexpr bool admits(Rule rule) {
  constexpr bool real = std::is_floating_point_v<T>;
  constexpr bool mask = std::is_same_v<T, MaskLane>;
  switch (rule) {
    case Rule::number:
    case Rule::compare: return !mask;
    case Rule::integer:
    case Rule::wide: return !mask && !real;
    case Rule::real: return real;
    case Rule::logic: return !real;
    default: return false;
  }
}

template <Op op, class T>
Calc arithmetic() {
  if constexpr (!admits<T>(info(op).rule)) {
    return nullptr;
  } else {
    return calc([](const Block& block) {
      block.produce([a = block.in<T>(0), b = block.in<T>(1), c = block.in<T>(2)](dim_t i) {
        if constexpr (info(op).operands == 1) return ir::apply<op>(a[i]);
        if constexpr (info(op).operands == 2) return ir::apply<op>(a[i], b[i]);
        if constexpr (op == Op::fma) return std::fma(a[i], b[i], c[i]);
      });
    });
  }
}

Calc arithmetic_for(Op op, Type type) {
  return by_type(type, [&]<class T>(T) {
    return [&]<std::size_t... ops>(std::index_sequence<ops...>) {
      return std::array{&arithmetic<static_cast<Op>(ops), T>...}[static_cast<std::size_t>(op)]();
    }(std::make_index_sequence<ir::op_table.size()>{});
  });
}

Calc convert_for(Type from, Type to) {
  return by_type(from, [&]<class From>(From) {
    return by_type(to, []<class To>(To) {
      return calc([](const Block& block) {
        block.produce([a = block.in<From>(0)](dim_t i) { return ir::apply_convert<To>(a[i]); });
      });
    });
  });
}

// Nodes that move bits of the width of T.
template <class T>
Calc mover(Op op) {
  switch (op) {
    case Op::constant:
      return calc([](const Block& b) { *b.out<T>() = static_cast<T>(b.node.imm); });
    case Op::argument:
      return calc(
          [](const Block& b) { *b.out<T>() = static_cast<T>(b.frame.call.arguments[b.node.imm]); });
    case Op::row: return calc([](const Block& b) { *b.out<T>() = static_cast<T>(b.frame.row); });
    case Op::lane:
      return calc([](const Block& b) {
        b.produce([first = b.first](dim_t i) { return static_cast<T>(first + i); });
      });
    case Op::select:
      return calc([](const Block& b) {
        b.produce([mask = b.in<MaskLane>(0), yes = b.in<T>(1), no = b.in<T>(2)](dim_t i) {
          const T chosen = yes[i];
          const T other = no[i];
          return mask[i] != 0 ? chosen : other;
        });
      });
    case Op::lookup:
      return calc([](const Block& b) {
        b.produce([table = b.node.table, at = b.in<std::uint32_t>(0)](dim_t i) {
          return static_cast<T>(table[at[i]]);
        });
      });
    default:
      return calc([](const Block& b) { b.produce([a = b.in<T>(0)](dim_t i) { return a[i]; }); });
  }
}

template <class Stored, class Held>
Calc accessor(Op op) {
  if (op == Op::gather) {
    return calc([](const Block& b) {
      b.produce([from = b.buffer<Stored>(), at = b.in<dim_t>(0)](dim_t i) {
        return static_cast<Held>(from[at[i]]);
      });
    });
  }
  if (op == Op::load) {
    return calc([](const Block& b) {
      const dim_t stride = *b.in<dim_t>(1);
      const Stored* from = b.buffer<Stored>() + (*b.in<dim_t>(0) + b.first * stride);
      if (stride == 1) {
        b.produce([=](dim_t i) { return static_cast<Held>(from[i]); });
      } else {
        b.produce([=](dim_t i) { return static_cast<Held>(from[i * stride]); });
      }
    });
  }
  return calc([](const Block& b) {
    const dim_t stride = *b.in<dim_t>(1);
    Stored* to = b.buffer<Stored>() + (*b.in<dim_t>(0) + b.first * stride);
    const auto lane = [from = b.in<Held>(2)](dim_t i) { return static_cast<Stored>(from[i]); };
    if (stride == 1) {
      Block::fill(to, b.count, lane);
    } else {
      for (dim_t i = 0; i < b.count; ++i) to[i * stride] = lane(i);
    }
  });
}

}  // namespace

Calc calc_for(const ir::Instr& instr, Type source) {
  switch (instr.op) {
    case Op::constant:
    case Op::argument:
    case Op::row:
    case Op::lane:
    case Op::select:
    case Op::lookup:
    case Op::bitcast: return by_width(instr.type, [&]<class T>(T) { return mover<T>(instr.op); });
    case Op::gather:
    case Op::load:
    case Op::store:
      return by_storage(instr.storage, [&]<class Stored, class Held>(Stored, Held) {
        return accessor<Stored, Held>(instr.op);
      });
    case Op::convert: return convert_for(source, instr.type);
    default: {
      const Calc found = arithmetic_for(instr.op, source);
      check(found != nullptr, "the interpreter was given a function, not a routine");
      return found;
    }
  }
}

Calc copy_for(Type type) { return calc_for({.op = Op::bitcast, .type = type}, type); }

Calc splat_for(Type type) {
  return by_width(type, []<class T>(T) {
    return calc([](const Block& b) { b.produce([value = *b.in<T>(0)](dim_t) { return value; }); });
  });
}

}  // namespace ingot::interpreter
