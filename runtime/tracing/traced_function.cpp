#include "runtime/tracing/traced_function.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <unordered_map>

#include "jit/support/integers.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/graph/body.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/memory/convert.hpp"
#include "runtime/ops/apply.hpp"
#include "runtime/ops/arguments.hpp"
#include "runtime/ops/extremes.hpp"
#include "runtime/ops/generator.hpp"

namespace ingot::tracing {
namespace {

using detail::Argument;
using detail::Internals;
using Generators = detail::GeneratorInternals;
using From = TracedFunction::Origin::From;

// An operand that is not a number is passed on as the array that it is.
const Array* array_in(const Argument& argument) {
  if (argument.kind == Argument::Kind::array || argument.kind == Argument::Kind::moved)
    return static_cast<const Array*>(argument.object);
  if (argument.kind != Argument::Kind::operand) return nullptr;
  const Operand& x = *static_cast<const Operand*>(argument.object);
  if (Internals::masked(x) != nullptr)
    reject("compile", "a selection has no fixed shape; pass Array(a(mask))");
  return Internals::array(x);
}

// Borrowed memory may change, and a view of it or a small part of a file would be read at each
// call.
Array snapshot_of(const Array& a) {
  const Node& node = node_of(a);
  if (node.size == 0 || node.trace != 0 || !ops::may_change(a) ||
      node.bytes() >
          (node.reads_external ? plan::small_bytes : evaluator::room_to_keep(node.device)))
    return a;
  Array copy = graph::copy_of(a);
  Node* const root = &node_of(copy);
  evaluator::evaluate_unasked(std::span(&root, 1), plan::Goal::store);
  return copy;
}

// The arguments that the user's function is called on.
class StandIns {
 public:
  StandIns(graph::Trace& trace, const detail::Call& call, const Given& given) {
    for (const Array* a : given.arrays)
      placeholders.push_back(trace.placeholder(a->shape(), a->dtype(), a->device()));
    std::vector<Scalar> numbers;
    for (const Scalar number : given.numbers) numbers.push_back(trace.number(number));
    auto number = numbers.begin();
    auto placeholder = placeholders.begin();
    for (const Argument& argument : call.arguments) {
      if (array_in(argument) != nullptr) {
        const Array& own = *placeholder++;
        argument.kind == Argument::Kind::operand ? add_operand(own, 0) : arrays_.push_back(own);
      } else if (argument.kind == Argument::Kind::length) {
        lengths_.push_back(static_cast<dim_t>(argument.value.bits()));
      } else if (argument.kind == Argument::Kind::generator) {
        const auto known = as_size(std::ranges::find(given.generators, argument.object) -
                                   given.generators.begin());
        if (known == generators.size()) {
          generators.push_back(
              Generators::of(number[0], number[1], given.generators[known]->engine()));
          number += 2;
        }
        passed_.push_back(&generators[known]);
      } else if (argument.kind != Argument::Kind::fixed) {
        add_operand(*number, *number);
        ++number;
      }
    }
  }

  detail::Placeholders all() {
    return {{arrays_.data(), lengths_.data()}, operands_.data(), values_.data(), passed_.data()};
  }

  std::vector<Array> placeholders;
  std::deque<random::Generator> generators;

 private:
  void add_operand(const Operand& x, Scalar value) {
    operands_.push_back(x);
    values_.push_back(value);
  }

  std::vector<Scalar> values_;
  std::vector<Array> arrays_;
  std::vector<dim_t> lengths_;
  std::vector<Operand> operands_;
  std::vector<random::Generator*> passed_;
};

}  // namespace

[[gnu::flatten]] Given::Given(const detail::Call& call)
    : words_(2 + call.arguments.size() * (1 + max_rank)) {
  dim_t* next = words_.data();
  *next++ = reinterpret_cast<std::intptr_t>(call.types);
  *next++ = default_device().number();
  for (const Argument& argument : call.arguments) {
    if (const Array* const a = array_in(argument)) {
      const Node& node = node_of(*a);
      if (argument.kind == Argument::Kind::moved && arrays.size() < 64)
        moved |= std::uint64_t{1} << arrays.size();
      arrays.push_back(a);
      // Negative, unlike the word of a number's type.
      *next++ = ~(((dim_t{node.device.number()} + 1) * 256 + node.shape.size()) * 256 +
                  static_cast<dim_t>(node.dtype));
      for (const dim_t extent : node.shape) *next++ = extent;
    } else if (argument.kind == Argument::Kind::generator) {
      auto* const generator = static_cast<random::Generator*>(argument.object);
      Generators::require_own("compile", *generator);
      *next++ = std::ranges::find(generators, generator) - generators.begin();
      if (as_size(next[-1]) < generators.size()) continue;
      generators.push_back(generator);
      *next++ = static_cast<dim_t>(generator->engine());
      numbers.push_back(Generators::seed(*generator));
      numbers.push_back(Generators::offset(*generator));
    } else if (argument.kind == Argument::Kind::length || argument.kind == Argument::Kind::fixed) {
      *next++ = static_cast<dim_t>(argument.value.bits());
      if (is_complex(argument.value.dtype()))
        *next++ = static_cast<dim_t>(argument.value.imag_bits());
    } else {
      numbers.push_back(argument.kind == Argument::Kind::operand
                            ? Internals::scalar(*static_cast<const Operand*>(argument.object))
                            : argument.value);
      *next++ = static_cast<dim_t>(numbers.back().dtype());
    }
  }
  signature = {words_.data(), next};
}

TracedFunction::TracedFunction(void* user_function, const detail::Call& call, const Given& given)
    : signature(given.signature.begin(), given.signature.end()),
      given_numbers_(given.numbers.size()) {
  graph::Trace trace("compile");
  StandIns stand_ins(trace, call, given);
  const std::deque<random::Generator> before = stand_ins.generators;
  detail::Leaves returned = call.trace(user_function, call.arguments.data(), stand_ins.all());
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Scalar start = Generators::offset(before[i]);
    const Scalar end = Generators::offset(stand_ins.generators[i]);
    if (Internals::symbol(end) != Internals::symbol(start))
      reject("compile",
             "the function replaced a generator that it was passed; draw from it instead");
    draws_.push_back(end.bits() - start.bits());
  }
  watch_numbers(trace);
  lengths = std::move(returned.lengths);
  keep(trace, stand_ins.placeholders, returned.arrays);
}

void TracedFunction::keep(const graph::Trace& trace, std::span<const Array> placeholders,
                          const std::vector<Array>& returned) {
  std::unordered_map<const Node*, Origin> origins;
  for (std::size_t i = 0; i < placeholders.size(); ++i)
    origins[&node_of(placeholders[i])] = {From::argument, i};
  const auto origin_of = [&](const Array& a) {
    const auto [known, is_new] = origins.try_emplace(&node_of(a), From::captured, captured.size());
    if (is_new) captured.push_back(snapshot_of(a));
    return known->second;
  };
  std::vector<Array> computed;
  for (const Array& a : returned) {
    if (node_of(a).trace != trace.id() || !origins.try_emplace(&node_of(a)).second) continue;
    if (computed.empty()) device = a.device();
    if (a.device() != device) {
      reject("compile",
             "expected results on one device, got {} and {}; compile a function for each", device,
             a.device());
    }
    computed.push_back(a);
  }
  if (!computed.empty()) {
    Extract all = extract(trace, {}, computed);
    for (std::size_t i = 0; i < computed.size(); ++i)
      origins[&node_of(computed[i])] = {From::computed, all.results[i]};
    for (const Array& parameter : all.parameters) parameters.push_back(origin_of(parameter));
    // So that storing one lasts.
    for (Array& a : captured) a = graph::storable(a);
    function.emplace(std::move(all.function));
    words = std::move(all.words);
    most_work = graph::most_work(*function, words);
    for (std::size_t id = 0; id < words.size(); ++id) {
      const graph::Trace::Number* const number = graph::Trace::owner_of(all.symbols[id]).second;
      if (number == nullptr) continue;
      patches.push_back(
          {id, as_size(number - trace.numbers().data()), words[id] - word_of(number->value, id)});
    }
  }
  for (const Array& a : returned) {
    results.push_back(origin_of(a));
    origins[&node_of(a)] = {From::repeated, results.size() - 1};
  }
}

void TracedFunction::watch_numbers(const graph::Trace& trace) {
  numbers_ = trace.numbers();
  for (std::size_t i = 0; i < numbers_.size(); ++i) {
    graph::Trace::Number& number = numbers_[i];
    if (!number.is_pinned && number.asked == 0 && number.derivation == nullptr) continue;
    Watched& watched = watched_.emplace_back(Watched{i});
    for (std::size_t k = 0; k < 2; ++k) {
      const auto [owner, known] = graph::Trace::owner_of(Internals::symbol(number.operands[k]));
      if (owner == &trace) watched.operands[k] = as_size(known - trace.numbers().data());
      number.operands[k] = Internals::with_symbol(number.operands[k], 0);
    }
  }
}

// In order, since a test may be what makes a later derivation safe. The questions also reach a
// trace around this call, whose numbers they then guard.
bool TracedFunction::serves(Given& given) const {
  if (!std::ranges::equal(signature, given.signature, std::equal_to())) return false;
  const auto holds = [&](const Watched& watched) {
    const auto& [then, asked, is_pinned, derivation, operands] = numbers_[watched.number];
    if (derivation != nullptr) {
      const auto operand = [&](std::size_t k) {
        return watched.operands[k] ? given.numbers[*watched.operands[k]]
                                   : numbers_[watched.number].operands[k];
      };
      given.numbers.push_back(graph::Trace::derive(derivation, operand(0), operand(1)));
    }
    const Scalar now = given.numbers[watched.number];
    if (is_pinned) graph::note_pinned(now);
    // An unsigned number has the type u64 only if it needs it.
    if (now.dtype() != then.dtype()) return false;
    for (std::uint32_t types = asked; types != 0; types &= types - 1) {
      const auto dtype = static_cast<DType>(std::countr_zero(types));
      graph::note_asked(now, dtype);
      if (ops::fits(now, dtype) != ops::fits(then, dtype)) return false;
    }
    return !is_pinned || (now.bits() == then.bits() && now.imag_bits() == then.imag_bits());
  };
  if (std::ranges::all_of(watched_, holds)) return true;
  while (given.numbers.size() > given_numbers_) given.numbers.pop_back();
  return false;
}

// A device's constants are converted beforehand.
std::uint64_t TracedFunction::word_of(Scalar number, std::size_t value) const {
  const DType held = (*function)[value].recipe.word_dtype;
  return held == number.dtype() ? number.bits() : convert_word(number, held);
}

std::uint64_t TracedFunction::word_for(const Patch& patch, const Given& given) const {
  return word_of(given.numbers[patch.number], patch.value) + patch.distance;
}

void TracedFunction::advance_generators(const Given& given) const {
  for (std::size_t i = 0; i < draws_.size(); ++i) given.generators[i]->skip(draws_[i]);
}

}  // namespace ingot::tracing
