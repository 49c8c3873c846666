// Builds programs with value numbering, so that equal pure instructions exist once.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "jit/ir/program.hpp"

namespace ingot::ir {

class Builder;

/// A handle to one instruction's result. arithmetic.hpp gives it operators.
struct Value {
  Builder* builder = nullptr;
  Id id = no_id;

  Type type() const;
};

using Values = std::vector<Value>;

/// The elements `offset + lane * stride` of a buffer.
struct Address {
  int buffer;
  Storage storage;
  Value offset;
  Value stride;
};

class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Value bits(Type type, std::uint64_t bits);
  /// `value` wrapped to an integer type, or rounded to a real one. A pair's second part is 0.
  Value integer(Type type, std::int64_t value);
  Value real(Type type, double value);
  Value mask(bool value) { return bits(Type::mask, value ? 1 : 0); }
  Value index(dim_t value) { return integer(Type::i64, value); }

  Value argument(Type type, int word);
  Value param(Type type);
  Values params(std::span<const Type> types);
  Value row();
  Value lane();

  /// A pure instruction.
  Value emit(Op op, Type type, Value a, Value b = {}, Value c = {});
  Value part(Value pair, int which);

  /// `table[index]`, with the entries rounded to the real `type`.
  Value lookup(Type type, std::span<const double> table, Value index);
  Value lookup_bits(Type type, std::span<const std::uint64_t> table, Value index);
  Value gather(int buffer, Storage storage, Value index);
  Value load(const Address& address);
  void store(const Address& address, Value value);
  void prefetch(const Address& address);

  /// `state = step(i, state)` for each i below the uniform `count`.
  Values repeat(Value count, const Values& state,
                const std::function<Values(Value, const Values&)>& step);

  /// `state = step(state)` in the lanes where `unfinished(state)`, at most `limit` times.
  Values repeat_while(dim_t limit, const Values& state,
                      const std::function<Value(const Values&)>& unfinished,
                      const std::function<Values(const Values&)>& step);

  /// `needed ? rare() : usual`, where `rare` is skipped if no lane needs it.
  Values when(Value needed, const Values& usual, const std::function<Values()>& rare);
  Value when(Value needed, Value usual, const std::function<Value()>& rare);

  /// For a block of another form: what follows its opener, and its end.
  Values carry(const Values& initial);
  void close(Value opener, const Values& carries, const Values& next, Value unfinished = {});

  /// Inlines a function and returns its results.
  Values call(const Program& function, const Values& arguments);

  /// Drops dead code, splits a routine's pairs, hoists what is uniform and verifies.
  Program finish(const Values& results = {}, Hints hints = {}) const;

  const Instr& at(Value value) const { return code_[value.id]; }

 private:
  struct InstrHash {
    std::size_t operator()(const Instr& instr) const;
  };

  Value append(Instr instr);
  Rate rate_of(const Instr& instr) const;
  Id simplified(const Instr& instr) const;
  Value access(Op op, Type type, const Address& address, Value value);
  std::uint64_t table_number(std::span<const std::uint64_t> table);

  std::vector<Instr> code_;
  std::vector<Type> params_;
  std::vector<std::vector<std::uint64_t>> tables_;
  std::unordered_map<Instr, Id, InstrHash> numbered_;
};

inline Type Value::type() const { return builder->at(*this).type; }

}  // namespace ingot::ir
