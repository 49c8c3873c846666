#include "runtime/tracing/compiled_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ingot/error.hpp"
#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/small_buffer.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/device/work.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/exec/history.hpp"
#include "runtime/graph/capture.hpp"
#include "runtime/graph/inline.hpp"
#include "runtime/ops/nodes.hpp"

namespace ingot::tracing {
namespace {

using From = TracedFunction::Origin::From;

// Some tens of milliseconds. Beside more, building a graph costs nothing, and the caller may want
// to watch or stop it.
constexpr double most_work_at_once = 0x1p30;
// Under a microsecond, to which reading the clock would add too much.
constexpr double most_untimed_work = 0x1p14;

bool has_bit(std::uint64_t bits, std::size_t i) { return i < 64 && ((bits >> i) & 1U) != 0; }

void let_go(const Given& given, std::uint64_t arrays) {
  for (; arrays != 0; arrays &= arrays - 1)
    *const_cast<Array*>(given.arrays[as_size(std::countr_zero(arrays))]) = {};
}

template <class Computed>
void deliver(const TracedFunction& traced, const Given& given, const detail::Call& call,
             Computed computed) {
  SmallBuffer<Array, 8> results(traced.results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto [from, number] = traced.results[i];
    if (from == From::computed) {
      results[i] = computed(number);
    } else {
      results[i] =
          from == From::repeated ? results[number] : traced.array_from({from, number}, given);
    }
  }
  call.receive(call.result, {results.data(), traced.lengths.data()});
}

[[gnu::noinline]] double pending_work(Node& node) {
  Node* const root = &node;
  graph::Capture capture(std::span(&root, 1));
  return graph::most_work(Function(capture.encoding()), capture.arguments().words);
}

bool is_in_memory(const Node& node) {
  return node.is_stored() && node.buffer.memory()->overwritten_in < 0;
}

}  // namespace

void call_lazily(const TracedFunction& traced, const Given& given, const detail::Call& call) {
  std::vector<Array> values;
  if (traced.function) {
    std::vector<std::uint64_t> words = traced.words;
    std::vector<std::uint32_t> symbols(words.size());
    for (const TracedFunction::Patch& patch : traced.patches) {
      words[patch.value] = traced.word_for(patch, given);
      symbols[patch.value] = detail::Internals::symbol(given.numbers[patch.number]);
    }
    graph::InlineArguments arguments{{}, traced.device, words, symbols, &nodes::added};
    for (const auto origin : traced.parameters)
      arguments.parameters.push_back(traced.array_from(origin, given));
    values = inline_call(*traced.function, std::move(arguments));
  }
  deliver(traced, given, call, [&](std::size_t id) { return std::move(values[id]); });
  let_go(given, given.moved);
}

bool can_run_at_once(const TracedFunction& traced, const Given& given) {
  if (!traced.function || traced.most_work > most_work_at_once ||
      graph::Trace::innermost() != nullptr || evaluator::is_delegated())
    return false;
  return std::ranges::all_of(traced.parameters, [&](auto origin) {
    Node& node = node_of(traced.array_from(origin, given));
    if (node.is_stored()) return is_in_memory(node);
    // What it captured is computed once for all calls.
    const dim_t most =
        origin.from == From::argument ? plan::small_bytes : evaluator::room_to_keep(node.device);
    return node.trace == 0 && !node.reads_external && node.bytes() <= most &&
           pending_work(node) <= most_work_at_once;
  });
}

std::uint64_t donated_arrays(const Given& given) {
  std::uint64_t donated = 0;
  for (std::uint64_t rest = given.moved; rest != 0; rest &= rest - 1) {
    const Array* const a = given.arrays[as_size(std::countr_zero(rest))];
    const Node& node = node_of(*a);
    if (node.is_stored() && node.references() == 1 && !node.borrowed &&
        node.buffer.is_sole_owner() && std::ranges::count(given.arrays, a) == 1)
      donated |= rest & -rest;
  }
  return donated;
}

PreparedCall::PreparedCall(std::shared_ptr<const TracedFunction> function, std::uint64_t donated)
    : traced(std::move(function)),
      donations(donated),
      backend_(backend_of(traced->device)),
      replay_(planned_function(), backend_),
      needed_bytes_(replay_.working_bytes()),
      memory_(replay_.slots().all.size()) {
  const exec::Slots& slots = replay_.slots();
  for (std::size_t slot = slots.parameters; slot < slots.all.size(); ++slot) {
    if (!slots.all[slot].holds_result) continue;
    fresh_.push_back(slot);
    needed_bytes_ = slots.plus(needed_bytes_, slot);
  }
  for (std::size_t id = 0; id < traced->words.size(); ++id) replay_.set_word(id, traced->words[id]);
  const std::vector<plan::Stage>& stages = replay_.executable().stages;
  name_ = std::make_shared<const std::string>(
      stages.size() == 1 ? *stages[0].steps[0].name
                         : fmt::format("compiled function of {} stages", stages.size()));
}

// A function that checks its data may throw, and must then have left its arguments as they were.
Function PreparedCall::planned_function() {
  const bool may_throw = std::ranges::any_of(*traced->function, [](const graph::Value& value) {
    return value.kind() == Kind::primitive && value.recipe.primitive->runs_on_host();
  });
  return with_usage(*traced->function, [&](std::size_t id, graph::Usage& usage) {
    if (may_throw || id >= traced->parameters.size()) return;
    const auto [from, number] = traced->parameters[id];
    const auto is_this = [&](auto result) {
      return result.from == From::argument && result.number == number;
    };
    if (from != From::argument || !has_bit(donations, number) ||
        std::ranges::any_of(traced->results, is_this))
      return;
    usage = {.donated = true};
    overwritten_.push_back(id);
  });
}

bool PreparedCall::run(const Given& given, const detail::Call& call) {
  const bool is_large = needed_bytes_ > plan::small_bytes;
  if (is_large && needed_bytes_ > backend_.capacity() - backend_.used()) return false;
  const DefaultFloatMode mode;
  const std::size_t parameters = traced->parameters.size();
  for (std::size_t i = 0; i < parameters; ++i) {
    const Array& a = traced->array_from(traced->parameters[i], given);
    if (!node_of(a).is_stored()) memory_[i] = evaluator::stored_memory(graph::storable(a));
    replay_.place(i, memory_[i] != nullptr ? *memory_[i] : *node_of(a).buffer.memory());
  }
  try {
    replay_.take_temporaries();
    for (const std::size_t slot : fresh_) {
      memory_[slot] = backend_.allocate(replay_.slots().all[slot].bytes);
      replay_.place(slot, *memory_[slot]);
    }
  } catch (const ResourceError&) {
    release_memory();
    return false;
  }
  for (const TracedFunction::Patch& patch : traced->patches)
    replay_.set_word(patch.value, traced->word_for(patch, given));
  for (const std::size_t i : overwritten_)
    memory_[i] = node_of(*given.arrays[traced->parameters[i].number]).buffer.shared();
  // All that can fail comes before the first write, as far as it can.
  deliver(*traced, given, call, [&](std::size_t id) {
    const graph::Value& value = (*traced->function)[id];
    return graph::stored(std::move(memory_[replay_.slots().of_value[id]]), value.shape, value.dtype,
                         traced->device);
  });
  try {
    run_and_record();
  } catch (...) {
    if (replay_.has_overwritten()) let_go(given, donations);
    throw;
  }
  if (is_large) replay_.release_temporaries();
  for (std::size_t i = 0; i < parameters; ++i) memory_[i] = nullptr;
  let_go(given, given.moved);
  return true;
}

void PreparedCall::release_memory() {
  replay_.release_temporaries();
  std::ranges::fill(memory_, nullptr);
}

void PreparedCall::run_and_record() {
  using exec::Clock;
  const bool is_first = !std::exchange(has_run_, true);
  const bool is_timed = is_first || replay_.work() > most_untimed_work;
  const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
  if (is_first) replay_.compile();
  replay_.run(nullptr);
  exec::record_launch(name_, replay_.executor_name(), replay_.elements(), start,
                      is_timed ? Clock::now() - start : Clock::duration());
  count_work(replay_.work());
}

}  // namespace ingot::tracing
