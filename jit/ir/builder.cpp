#include "jit/ir/builder.hpp"

#include <algorithm>
#include <bit>

#include "jit/ir/pairs.hpp"
#include "jit/ir/tidy.hpp"
#include "jit/ir/verify.hpp"
#include "jit/support/check.hpp"

namespace ingot::ir {
namespace {

std::uint64_t real_bits(Type type, double value) {
  return type == Type::f32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<std::uint64_t>(value);
}

bool is_numbered(Op op) { return info(op).rule != Rule::control && op != Op::store; }

}  // namespace

std::size_t Builder::InstrHash::operator()(const Instr& instr) const {
  std::uint64_t hash = instr.imm * 64 + static_cast<std::uint64_t>(instr.op);
  for (const Id id : instr.in) hash = std::rotl(hash * 0x9E3779B97F4A7C15, 23) + id;
  return hash;
}

Rate Builder::rate_of(const Instr& instr) const {
  Rate rate = Rate::call;
  for (const Id id : instr.in) {
    if (id != no_id) rate = std::max(rate, code_[id].rate);
  }
  switch (instr.op) {
    case Op::row: return Rate::row;
    case Op::loop: return Rate::step;
    case Op::load: {
      const Instr& stride = code_[instr.in[1]];
      return stride.op == Op::constant && stride.imm == 0 ? rate : Rate::lane;
    }
    case Op::param:
    case Op::lane:
    case Op::store:
    case Op::prefetch:
    case Op::region:
    case Op::carry:
    case Op::next:
    case Op::end: return Rate::lane;
    default: return rate;
  }
}

// Only integer and mask identities: x + 0 and x * 1 are not exact for floats.
Id Builder::simplified(const Instr& instr) const {
  const auto is = [&](Id id, std::uint64_t bits) {
    return code_[id].op == Op::constant && code_[id].imm == bits;
  };
  const auto [a, b, c] = instr.in;
  if (instr.op == Op::select) {
    if (is(a, 1) || b == c) return b;
    return is(a, 0) ? c : no_id;
  }
  if (instr.op == Op::part) return code_[a].op == Op::pair ? code_[a].in[instr.imm] : no_id;
  if (info(instr.op).rule == Rule::cast) {
    if (code_[a].type == instr.type) return a;
    return instr.op == Op::bitcast && code_[a].op == Op::bitcast ? code_[a].in[0] : no_id;
  }
  if (is_real(instr.type)) return no_id;
  switch (instr.op) {
    case Op::add:
    case Op::bit_or:
    case Op::bit_xor:
      if (is(a, 0)) return b;
      [[fallthrough]];
    case Op::sub:
    case Op::shl:
    case Op::shr_s:
    case Op::shr_u: return is(b, 0) ? a : no_id;
    case Op::mul:
      if (is(a, 0) || is(b, 1)) return a;
      return is(b, 0) || is(a, 1) ? b : no_id;
    default: return no_id;
  }
}

Value Builder::append(Instr instr) {
  if (const Id same = simplified(instr); same != no_id) return {this, same};
  instr.rate = rate_of(instr);
  const auto id = static_cast<Id>(code_.size());
  if (is_numbered(instr.op)) {
    const auto [entry, fresh] = numbered_.try_emplace(instr, id);
    if (!fresh) return {this, entry->second};
  }
  code_.push_back(instr);
  if (instr.op == Op::end) {
    // What a block computed is out of scope after it, unless it will be hoisted.
    for (Id inner = instr.in[0]; inner < id; ++inner) {
      if (code_[inner].rate > Rate::row) numbered_.erase(code_[inner]);
    }
  }
  return {this, id};
}

Value Builder::bits(Type type, std::uint64_t bits) {
  if (is_pair(type)) {
    const Value first = this->bits(part_type(type), bits);
    return emit(Op::pair, type, first, real(part_type(type), 0));
  }
  return append(
      {.op = Op::constant, .type = type, .imm = bit_width(type) == 64 ? bits : bits & 0xFFFFFFFF});
}

Value Builder::integer(Type type, std::int64_t value) {
  return is_real(part_type(type)) ? real(type, static_cast<double>(value))
                                  : bits(type, static_cast<std::uint64_t>(value));
}

Value Builder::real(Type type, double value) {
  check(is_real(part_type(type)), "a real constant needs a real type");
  return bits(type, real_bits(part_type(type), value));
}

Value Builder::argument(Type type, int word) {
  return append({.op = Op::argument, .type = type, .imm = static_cast<std::uint64_t>(word)});
}

Value Builder::param(Type type) {
  params_.push_back(type);
  return append({.op = Op::param, .type = type, .imm = params_.size() - 1});
}

Values Builder::params(std::span<const Type> types) {
  Values values;
  for (const Type type : types) values.push_back(param(type));
  return values;
}

Value Builder::row() { return append({.op = Op::row, .type = Type::i64}); }
Value Builder::lane() { return append({.op = Op::lane, .type = Type::i64}); }

Value Builder::emit(Op op, Type type, Value a, Value b, Value c) {
  return append({.op = op, .type = type, .in = {a.id, b.id, c.id}});
}

Value Builder::part(Value pair, int which) {
  return append({.op = Op::part,
                 .type = part_type(pair.type()),
                 .in = {pair.id, no_id, no_id},
                 .imm = static_cast<std::uint64_t>(which)});
}

std::uint64_t Builder::table_number(std::span<const std::uint64_t> table) {
  const auto found = std::ranges::find_if(
      tables_, [&](const auto& known) { return std::ranges::equal(known, table); });
  const auto number = static_cast<std::uint64_t>(found - tables_.begin());
  if (found == tables_.end()) tables_.emplace_back(table.begin(), table.end());
  return number;
}

Value Builder::lookup(Type type, std::span<const double> table, Value index) {
  std::vector<std::uint64_t> entries;
  entries.reserve(table.size());
  for (const double entry : table) entries.push_back(real_bits(type, entry));
  return lookup_bits(type, entries, index);
}

Value Builder::lookup_bits(Type type, std::span<const std::uint64_t> table, Value index) {
  return append(
      {.op = Op::lookup, .type = type, .in = {index.id, no_id, no_id}, .imm = table_number(table)});
}

Value Builder::gather(int buffer, Storage storage, Value index) {
  return append({.op = Op::gather,
                 .type = loaded_type(storage),
                 .storage = storage,
                 .in = {index.id, no_id, no_id},
                 .imm = static_cast<std::uint64_t>(buffer)});
}

Value Builder::access(Op op, Type type, const Address& address, Value value) {
  return append({.op = op,
                 .type = type,
                 .storage = address.storage,
                 .in = {address.offset.id, address.stride.id, value.id},
                 .imm = static_cast<std::uint64_t>(address.buffer)});
}

Value Builder::load(const Address& address) {
  return access(Op::load, loaded_type(address.storage), address, {});
}

void Builder::store(const Address& address, Value value) {
  access(Op::store, Type::none, address, value);
}

void Builder::prefetch(const Address& address) { access(Op::prefetch, Type::none, address, {}); }

Values Builder::carry(const Values& initial) {
  Values carries;
  for (const Value value : initial) carries.push_back(emit(Op::carry, value.type(), value));
  return carries;
}

void Builder::close(Value opener, const Values& carries, const Values& next, Value unfinished) {
  check(carries.size() == next.size(), "a block must give one value per carry");
  for (std::size_t i = 0; i < carries.size(); ++i) emit(Op::next, Type::none, carries[i], next[i]);
  emit(Op::end, Type::none, opener, unfinished);
}

Values Builder::repeat(Value count, const Values& state,
                       const std::function<Values(Value, const Values&)>& step) {
  const Value counter = emit(Op::loop, Type::i64, count);
  Values carries = carry(state);
  close(counter, carries, step(counter, carries));
  return carries;
}

Values Builder::repeat_while(dim_t limit, const Values& state,
                             const std::function<Value(const Values&)>& unfinished,
                             const std::function<Values(const Values&)>& step) {
  const Value opener = emit(Op::loop, Type::i64, index(limit));
  Values carries = carry(state);
  const Value active = unfinished(carries);
  Values next = step(carries);
  // A finished lane keeps its state, so that it cannot tell how long its neighbours ran.
  for (std::size_t i = 0; i < next.size(); ++i) {
    next[i] = emit(Op::select, next[i].type(), active, next[i], carries[i]);
  }
  close(opener, carries, next, unfinished(next));
  return carries;
}

Values Builder::when(Value needed, const Values& usual, const std::function<Values()>& rare) {
  const Value opener = emit(Op::region, Type::none, needed);
  Values carries = carry(usual);
  Values next = rare();
  for (std::size_t i = 0; i < next.size(); ++i) {
    next[i] = emit(Op::select, next[i].type(), needed, next[i], carries[i]);
  }
  close(opener, carries, next);
  return carries;
}

Value Builder::when(Value needed, Value usual, const std::function<Value()>& rare) {
  return when(needed, Values{usual}, [&] { return Values{rare()}; })[0];
}

Values Builder::call(const Program& function, const Values& arguments) {
  check(std::ranges::equal(arguments, function.params, {}, &Value::type),
        "a call's arguments must match the function's parameters");
  Values inlined;
  inlined.reserve(function.code.size());
  for (Instr instr : function.code) {
    for (Id& id : instr.in) {
      if (id != no_id) id = inlined[id].id;
    }
    if (instr.op == Op::lookup) instr.imm = table_number(function.tables[instr.imm]);
    inlined.push_back(instr.op == Op::param ? arguments[instr.imm] : append(instr));
  }
  Values results;
  for (const Id id : function.results) results.push_back(inlined[id]);
  return results;
}

Program Builder::finish(const Values& results, Hints hints) const {
  Program program{.code = code_, .params = params_, .tables = tables_, .hints = hints};
  for (const Value result : results) program.results.push_back(result.id);
  tidy(program);
  verify(program);
  const auto has_pair = [](const Instr& instr) {
    return is_pair(instr.type) || is_pair(loaded_type(instr.storage));
  };
  if (!results.empty() || std::ranges::none_of(program.code, has_pair)) return program;
  Builder split;
  split.call(split_pairs(program), {});
  return split.finish({}, hints);
}

}  // namespace ingot::ir
