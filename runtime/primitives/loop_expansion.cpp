#include "runtime/primitives/loop_expansion.hpp"

#include "jit/ir/arithmetic.hpp"
#include "jit/math/float_bits.hpp"
#include "jit/math/formats.hpp"
#include "jit/support/integers.hpp"

namespace ingot::primitives {
namespace {

using ir::Builder;
using ir::Type;
using ir::Value;
using ir::Values;
using Elements = std::vector<Element>;

// Each field of the state and each feed is at most one word, so that any schedule can store it.
Values without_pairs(const Values& values) {
  Values words;
  for (const Value value : values) {
    words.push_back(is_pair(value.type()) ? part(value, 0) : value);
    if (is_pair(value.type())) words.push_back(part(value, 1));
  }
  return words;
}

Value take_words(Builder& b, Type type) {
  if (!is_pair(type)) return b.param(type);
  return ir::each_part([&](int /*part*/) { return b.param(part_type(type)); });
}

// The state has two fields for a member whose forms differ, so that a chain of arithmetic never
// waits for a NaN to be made canonical. What no result reads is dropped afterwards.
class LoopExpansion {
 public:
  LoopExpansion(const ScalarStep& step, const Expansion& expansion,
                std::span<const std::size_t> terms)
      : step_(step), members_(step.next.size()) {
    for (const std::size_t term : terms) {
      const auto [rough, exact] = expansion.element(term);
      feed_of_.emplace_back(feeds.size(), feeds.size() + (rough.id != exact.id ? 1 : 0));
      feeds.push_back(rough);
      if (rough.id != exact.id) feeds.push_back(exact);
    }
    Values numbers;
    for (const Value feed : feeds) {
      is_number_.push_back(expansion.builder.at(feed).rate == ir::Rate::call);
      if (is_number_.back()) numbers.push_back(feed);
    }
    numbers_ = expansion.builder.finish(numbers);
    while (classify_members()) {
    }
  }

  ir::Program start() const {
    Builder b;
    return b.finish(start(take_feeds(b)));
  }

  ir::Program step(std::span<const std::size_t> stored) const {
    Builder b;
    const Elements all = evaluate(b);
    Elements next;
    for (const std::size_t id : step_.next) next.push_back(all[id]);
    Values results = fields_of(next);
    for (const std::size_t id : stored)
      results.push_back(math::encode(step_.function[id].dtype, all[id].exact));
    return b.finish(results);
  }

  ir::Program condition() const {
    Builder b;
    return b.finish({evaluate(b)[*step_.condition].exact});
  }

  ir::Program finish(std::span<const std::size_t> wanted) const {
    Builder b;
    const Elements state = take_state(b);
    const Values fed = step_.condition ? take_feeds(b) : Values();
    Values results;
    for (const std::size_t member : wanted) {
      const Value value = !members_[member].is_computed ? state[member].exact
                          : step_.condition             ? settled(member, state[member].rough, fed)
                                                        : math::canonical(state[member].rough);
      results.push_back(math::encode(dtype_of(member), value));
    }
    return b.finish(results);
  }

  Values feeds;

 private:
  struct Member {
    bool has_two_forms = false;
    // Whether its exact form after a step follows from the rough one.
    bool is_computed = false;
  };

  DType dtype_of(std::size_t member) const { return step_.function[step_.tables + member].dtype; }

  // Gives whether any has turned out to have two forms, which those that copy it then have too.
  bool classify_members() {
    Builder b;
    const Elements all = evaluate(b);
    bool has_changed = false;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const auto [rough, exact] = all[step_.next[i]];
      if (rough.id == exact.id || !is_floating(real_type(dtype_of(i)))) continue;
      has_changed |= !members_[i].has_two_forms;
      members_[i] = {true, math::canonical(rough).id == exact.id};
    }
    return has_changed;
  }

  // Those that come from scalars alone are computed in place, where they are known to be the same
  // in every lane, as the count of an inner loop must be.
  Values take_feeds(Builder& b) const {
    Values unread, fed;
    for (const Type type : numbers_.params) unread.push_back(b.bits(type, 0));
    const Values numbers = b.call(numbers_, unread);
    auto number = numbers.begin();
    for (std::size_t i = 0; i < feeds.size(); ++i) {
      const Value param = take_words(b, feeds[i].type());
      fed.push_back(is_number_[i] ? *number++ : param);
    }
    return fed;
  }

  Element operand(std::size_t i, const Values& fed) const {
    return {fed[feed_of_[i].first], fed[feed_of_[i].second]};
  }

  Elements take_state(Builder& b) const {
    Elements state;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      const Value first = dtype_of(i) == boolean ? b.param(Type::i32) != 0
                                                 : take_words(b, math::compute_type(dtype_of(i)));
      state.push_back({first, members_[i].has_two_forms ? take_words(b, first.type()) : first});
    }
    return state;
  }

  Values fields_of(const Elements& state) const {
    Values fields;
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (members_[i].has_two_forms) fields.push_back(state[i].rough);
      const Value exact = state[i].exact;
      fields.push_back(exact.type() == Type::mask ? from_mask(exact, Type::i32) : exact);
    }
    return without_pairs(fields);
  }

  Values start(const Values& fed) const {
    Elements state;
    for (std::size_t i = 0; i < members_.size(); ++i) state.push_back(operand(i, fed));
    return fields_of(state);
  }

  // Every value of the step, in a function that takes the state and the feeds.
  Elements evaluate(Builder& b) const {
    const Elements state = take_state(b);
    const Values fed = take_feeds(b);
    Elements all(step_.tables);
    for (std::size_t i = 0; i < feed_of_.size(); ++i)
      all.push_back(i < state.size() ? state[i] : operand(i, fed));
    while (all.size() < step_.function.size())
      all.push_back(computed(step_.function[all.size()], all));
    return all;
  }

  Element computed(const graph::Value& value, const Elements& all) const {
    Term term{.kind = Term::Kind::operation, .dtype = value.dtype, .operation = &value.operation()};
    Elements operands;
    std::vector<DType> dtypes;
    for (std::size_t i = 0; i < value.operands.size(); ++i) {
      const std::size_t id = value.operands[i];
      if (is_table(value, i)) {
        term.slot = static_cast<int>(id);
        term.source = step_.function[id].dtype;
      } else {
        operands.push_back(all[id]);
        dtypes.push_back(step_.function[id].dtype);
      }
    }
    return apply(term, operands, dtypes);
  }

  // A NaN keeps its bits if no step was taken.
  Value settled(std::size_t member, Value rough, const Values& fed) const {
    Builder& b = *rough.builder;
    return b.when(math::has_nan(rough), rough, [&] {
      Values first = start(fed);
      std::ranges::copy(without_pairs(fed), std::back_inserter(first));
      const Value has_stepped = b.call(condition(), first)[0];
      const Value made = is_pair(rough.type()) ? math::canonical(rough) : math::quiet_nan(rough);
      return select(has_stepped, made, operand(member, fed).exact);
    });
  }

  const ScalarStep& step_;
  std::vector<Member> members_;
  std::vector<bool> is_number_;
  ir::Program numbers_;
  // The feeds that are each operand's rough and exact forms.
  std::vector<std::pair<std::size_t, std::size_t>> feed_of_;
};

}  // namespace

Values expand_loop(const ScalarStep& step, Expansion& expansion,
                   std::span<const Application> applications) {
  const std::vector<std::size_t>& terms = applications[0].operands;
  jit::Kernel& kernel = expansion.kernel;
  std::vector<std::size_t> stored, members;
  for (const Application& each : applications) {
    const std::size_t result = as_size(each.word);
    const bool is_output = result < step.outputs.size();
    (is_output ? stored : members)
        .push_back(is_output ? step.outputs[result] : result - step.outputs.size());
    (is_output || step.condition ? kernel.stores : kernel.outputs)
        .push_back(math::storage_of(each.dtype));
  }
  const LoopExpansion loop(step, expansion, terms);
  kernel.loop.start = loop.start();
  kernel.loop.step = loop.step(stored);
  kernel.loop.finish = loop.finish(members);
  if (step.condition) {
    kernel.loop.condition = loop.condition();
    kernel.loop.limit = expansion.formula().terms[terms.back()].slot;
  }
  return without_pairs(loop.feeds);
}

}  // namespace ingot::primitives
