#include "runtime/plan/fusion.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "jit/support/integers.hpp"
#include "runtime/plan/assemblies.hpp"
#include "runtime/plan/eager.hpp"
#include "runtime/plan/outline.hpp"
#include "runtime/plan/passes.hpp"
#include "runtime/plan/questions.hpp"
#include "runtime/plan/writes.hpp"
#include "runtime/primitives/map.hpp"

namespace ingot::plan {
namespace {

// Kernels beyond these sizes compile slowly and run out of registers and prefetch streams.
constexpr dim_t most_inputs = 40;
constexpr dim_t most_cost = 1500;
constexpr std::size_t most_siblings = 32;
constexpr std::size_t most_candidates = 8;
// A value read in more ways than this would make stencil loops grow exponentially.
constexpr std::size_t most_uses = 8;

// One way in which a kernel reads a value: through some chain of views, numbered from 1, or at the
// kernel's own position.
struct Use {
  std::size_t group;
  std::size_t route;
  // Of the kernel's positions, which is less than all for a part of an assembly.
  double share = 1;

  bool operator==(const Use& other) const { return group == other.group && route == other.route; }
};

constexpr std::size_t own_position = 0;

struct Facts {
  int level = 0;
  // Of one element, down to stored values, counting shared operands each time.
  dim_t cost = 0;
  dim_t loads = 0;
  // The largest stored value that it reads.
  std::optional<std::size_t> largest_input;
  // Its share of the kernel it would be fused into, counting shared operands once.
  dim_t own_cost = 0;
  dim_t own_inputs = 0;
  bool counted = false;
  // Whether it has a kernel to itself, as when it is too much for one with what reads it.
  bool stands_alone = false;
  bool reads_external = false;
  // Which of those it reads, by their numbers modulo 64.
  std::uint64_t externals = 0;
  // Whether it is a link of a fused assembly, and whether it is one of several parts of that which
  // are views of one array.
  bool is_link = false;
  bool is_shared_part = false;
  std::size_t assembly = 0;
  std::vector<Use> uses;
  bool has_more_uses = false;
  std::vector<std::size_t> consumers;
  bool is_gathered = false;
};

bool has_base(const Value& value) {
  return value.kind() == Kind::primitive && value.recipe.primitive->has_base();
}

// Whether the function may free or overwrite it. Borrowed memory is neither, and a view of that
// must go on showing changes.
bool is_disposable(const Value& value) {
  return value.kind() == Kind::stored ? value.usage.donated : !value.usage.escapes;
}

// Whether the operand is needed as a buffer, and not element by element.
bool is_whole_operand(const Value& value, std::size_t i) {
  return has_base(value) ? i == 0 : is_table(value, i);
}

std::string_view why_whole(const Value& reader) {
  if (has_base(reader)) return "assigned to";
  return reader.body != nullptr ? "read whole by a loop" : "searched as a table";
}

// It reads extents and offsets only through `ask`, so that its guards are complete.
class Fuser {
 public:
  Fuser(const Function& function, const Options& options, const Constraints& constraints)
      : function_(function),
        options_(options),
        outlines_(ask([options](const Function& f) { return outlines_of(f, options); })),
        writes_(writes_of(function)),
        fences_(constraints.fences),
        unfused_(constraints.unfused),
        last_uses_(fences_.empty() ? std::vector<std::size_t>() : last_uses(function)),
        facts_(function.size()) {
    fusion_.placements.resize(function.size());
    for (std::size_t id = 0; id < function.size(); ++id) {
      for (const std::size_t operand : function[id].operands)
        facts_[operand].consumers.push_back(id);
    }
  }

  // The values that are stored because they would be computed too often, and why.
  using Repeated = std::map<std::size_t, std::string_view>;

  Fusion run(const Repeated& settled = {}) {
    choose_assemblies();
    for (std::size_t id = 0; id < function_.size(); ++id) survey(id);
    for (std::size_t id = 0; id < function_.size(); ++id) placement(id).part = part_to_store(id);
    for (std::size_t id = 0; id < function_.size(); ++id) {
      if (function_[id].usage.is_result) want(id);
    }
    for (const auto& [id, reason] : settled) require(id, reason);
    for (std::size_t id = 0; id < function_.size(); ++id) price(id);
    for (std::size_t id = function_.size(); id-- > 0;) place(id);
    has_needless_stores_ = drop_needless_stores();
    return std::move(fusion_);
  }

  // After a run that stored needlessly: the rest of what it stored for being repeated.
  std::optional<Repeated> settled() const {
    return has_needless_stores_ ? std::optional(repeated_) : std::nullopt;
  }

 private:
  template <class Question>
  std::invoke_result_t<Question, const Function&> ask(const Question& question) {
    return fusion_.guards.ask(function_, question);
  }

  Placement& placement(std::size_t id) { return fusion_.placements[id]; }

  bool is_oversized(std::size_t id, SizeClass size) const {
    const Primitive* const primitive = function_[id].recipe.primitive;
    const bool is_assignment = primitive != nullptr && primitive->aliasing == Aliasing::region;
    const bool streams = (options_.goal == Goal::save && !is_assignment) ||
                         (facts_[id].reads_external && options_.goal != Goal::cut);
    return size.strains_memory || (size.is_long && streams);
  }

  std::optional<std::size_t> larger(std::optional<std::size_t> a, std::optional<std::size_t> b) {
    if (!a || !b) return a ? a : b;
    if (outlines_[*a].shape == outlines_[*b].shape) return a;
    return ask([i = *a, j = *b](const Function& f) { return f[i].size < f[j].size; }) ? b : a;
  }

  // Tiles and ranks take a step as one box, which leaves only the assemblies that select. Those
  // would read every part of a file for each element.
  std::vector<std::vector<std::size_t>> assemblies_to_fuse() {
    const auto is_external = [](const Value& value) { return value.usage.external; };
    fusion_.has_boxes = !options_.low_memory && options_.parts == 0 &&
                        options_.goal != Goal::save && std::ranges::none_of(function_, is_external);
    if (options_.parts > 0) return {};
    auto assemblies = fusable_assemblies(function_);
    if (fusion_.has_boxes || assemblies.empty()) return assemblies;
    const std::vector<bool> is_gathered = only_gathered(function_);
    std::vector<bool> reads_file(function_.size());
    for (std::size_t id = 0; id < function_.size(); ++id) {
      reads_file[id] =
          is_external(function_[id]) ||
          std::ranges::any_of(function_[id].operands,
                              [&](std::size_t operand) -> bool { return reads_file[operand]; });
    }
    std::erase_if(assemblies, [&](const std::vector<std::size_t>& links) {
      return outlines_[links[0]].fits || !is_gathered[links[0]] || reads_file[links[0]];
    });
    return assemblies;
  }

  void choose_assemblies() {
    for (const std::vector<std::size_t>& links : assemblies_to_fuse()) {
      if (unfused_.contains(links[0]) ||
          (!fences_.empty() && epoch_of(links.back()) != epoch_of(last_uses_[links[0]])))
        continue;
      placement(links[0]).may_select = !outlines_[links[0]].fits;
      const auto source = [&](std::size_t link) {
        const Value& part = function_[function_[link].operands[1]];
        return part.kind() == Kind::view ? part.operands[0] : link;
      };
      for (const std::size_t link : links) {
        facts_[link].is_link = true;
        facts_[link].assembly = links[0];
        if (std::ranges::count(links, source(link), source) < std::ssize(links)) continue;
        Facts& part = facts_[function_[link].operands[1]];
        part.is_shared_part = true;
        part.assembly = links[0];
      }
    }
  }

  // Whether it is the result of a kernel of its own.
  bool has_kernel(std::size_t id) const {
    return function_[id].kind() == Kind::primitive && !facts_[id].is_link;
  }

  // From the leaves up: the size of each kernel, and what must be stored whoever reads it.
  void survey(std::size_t id) {
    const Value& value = function_[id];
    Facts& facts = facts_[id];
    facts.cost = facts.own_cost = own_cost_of(value);
    for (std::size_t i = 0; i < value.operands.size(); ++i) add_operand(id, i);
    facts.reads_external |= value.usage.external;
    if (value.usage.external) facts.externals = std::uint64_t{1} << id % 64;
    placement(id).oversized = is_oversized(id, outlines_[id].size);
    if (facts.is_link) return;
    if (value.kind() == Kind::primitive) {
      add_primitive(id);
      ++facts.level;
    } else if (unfused_.contains(id) && outlines_[id].fits) {
      require(id, "made in boxes, for a kernel that must run as one");
      facts.stands_alone = true;
    } else if ((facts.own_inputs > most_inputs || facts.own_cost > most_cost) &&
               (outlines_[id].fits || placement(id).oversized)) {
      require(id, "keeps the kernel small");
      facts.stands_alone = true;
    } else if (value.kind() != Kind::stored) {
      return;
    }
    facts = {.level = facts.level,
             .own_inputs = 1,
             .stands_alone = facts.stands_alone,
             .reads_external = facts.reads_external,
             .externals = facts.externals,
             .consumers = std::move(facts.consumers)};
  }

  void add_operand(std::size_t id, std::size_t i) {
    const Value& value = function_[id];
    const std::size_t operand = value.operands[i];
    Facts &facts = facts_[id], &below = facts_[operand];
    if (is_whole_operand(value, i) && !facts.is_link &&
        function_[operand].kind() != Kind::undefined)
      require(operand, why_whole(value));
    below.is_shared_part &= facts.is_link;
    facts.level = std::max(facts.level, below.level);
    facts.reads_external |= below.reads_external;
    facts.externals |= below.externals;
    if (!std::exchange(below.counted, true)) {
      facts.own_cost += below.own_cost;
      facts.own_inputs += below.own_inputs;
    }
  }

  void require(std::size_t id, std::string_view reason) {
    if (placement(id).reason.empty()) placement(id).reason = reason;
  }

  // The number of fences before the value.
  std::size_t epoch_of(std::size_t id) const {
    return as_size(std::ranges::lower_bound(fences_, id) - fences_.begin());
  }

  bool crosses_fence(std::size_t id) const {
    const Facts& facts = facts_[id];
    const bool is_free = facts.loads == 0 && facts.cost <= cheap_to_repeat;
    return !fences_.empty() && epoch_of(id) != epoch_of(last_uses_[id]) && !is_free &&
           takes_memory(function_, id) && outlines_[id].fits && !fusion_.placements[id].oversized;
  }

  // From the leaves up: what an element costs, down to the values that are known to be stored.
  void price(std::size_t id) {
    Facts& facts = facts_[id];
    for (const std::size_t operand : function_[id].operands) {
      const Facts& below = facts_[operand];
      const bool is_read =
          function_[operand].kind() == Kind::stored || !placement(operand).reason.empty();
      // An element of an assembly comes from one of its parts.
      const auto add = [&](dim_t own, dim_t more) {
        return std::min(facts.is_link ? std::max(own, more) : own + more, most_cost);
      };
      facts.cost = add(facts.cost, is_read ? 0 : below.cost);
      facts.loads = add(facts.loads, is_read ? 1 : below.loads);
      if (!has_kernel(id))
        facts.largest_input = larger(facts.largest_input, is_read ? operand : below.largest_input);
    }
    if (function_[id].kind() != Kind::stored && !facts.is_link && crosses_fence(id))
      require(id, "lets go of older arrays");
  }

  // A kernel that waited for an assignment would keep its earlier values from running before that.
  bool may_join(std::size_t id, const Group& group) const {
    const std::size_t needs = std::max(group.needs, writes_[id].needs);
    return epoch_of(id) == epoch_of(group.first) &&
           (needs == 0 || needs < std::min(group.first, id));
  }

  void join(std::size_t id, std::size_t number) {
    Group& group = fusion_.groups[number];
    const bool is_new = group.results.empty() && group.stores.empty();
    (function_[id].kind() == Kind::primitive ? group.results : group.stores).push_back(id);
    group.first = is_new ? id : std::min(group.first, id);
    group.last = std::max(group.last, id);
    group.needs = std::max(group.needs, writes_[id].needs);
    placement(id).group = number;
  }

  Pass pass_of(std::size_t reduction) const {
    const auto has_buffer = [&](std::size_t id) {
      return function_[id].kind() == Kind::stored || has_kernel(id) || facts_[id].stands_alone;
    };
    return {function_, reduction, outlines_, has_buffer};
  }

  const Pass& pass_of(const Group& group) {
    const std::size_t first = group.results[0];
    if (!passes_.contains(first)) passes_.emplace(first, pass_of(first));
    Pass& pass = passes_.at(first);
    while (pass.results() < group.results.size()) pass.add(pass_of(group.results[pass.results()]));
    return pass;
  }

  // Reading a file again costs more than any crowded pass.
  bool gains_by_joining(std::size_t id, const Group& group) {
    // Reading a file once outweighs all else, and passes over different files gain nothing.
    if (facts_[id].reads_external) {
      return std::ranges::any_of(group.results, [&](std::size_t other) {
        return (facts_[other].externals & facts_[id].externals) != 0;
      });
    }
    const Pass own = pass_of(id);
    Pass shared = pass_of(group);
    const Pass::Load theirs = shared.load();
    shared.add(own);
    const Pass::Load both = shared.load();
    return std::ssize(both.inputs) <= most_inputs && both.instructions <= most_cost &&
           ask([both, theirs, alone = own.load(), on_host = options_.on_host](const Function& f) {
             return both.time(f, on_host) <= theirs.time(f, on_host) + alone.time(f, on_host);
           });
  }

  bool can_host(std::size_t id, const Group& group) {
    if (!group.primitive->hosts_stores || !may_join(id, group)) return false;
    if (!group.results.empty() && facts_[group.results[0]].stands_alone) return false;
    return group.results.empty() || !options_.on_host || facts_[id].reads_external ||
           !ask([load = pass_of(group).load()](const Function& f) {
             return load.runs_in_registers(f);
           });
  }

  // A kernel's outputs have one length, if the data decides where it writes.
  bool has_same_slots(std::size_t id, const Group& group) {
    return group.inputs + facts_[id].own_inputs <= most_inputs &&
           ask([id, other = group.results[0], primitive = group.primitive](const Function& f) {
             return primitive->output_length(f[id]) == primitive->output_length(f[other]);
           });
  }

  // Such a reduction keeps its kernel to itself, which can then run on demand.
  bool is_read_in_part(std::size_t id) {
    if (!function_[id].recipe.primitive->removes_inner) return false;
    std::vector<std::size_t> views, above{id};
    for (std::size_t i = 0; i < above.size(); ++i) {
      if (function_[above[i]].usage.is_result || i == most_uses) return false;
      for (const std::size_t reader : facts_[above[i]].consumers) {
        const Kind kind = function_[reader].kind();
        if (kind != Kind::view && kind != Kind::elementwise) return false;
        (kind == Kind::view ? views : above).push_back(reader);
      }
    }
    return ask([id, views](const Function& f) { return reads_few_results(f, id, views); });
  }

  // The results of a loop share a kernel. Those that are better computed on demand share one only
  // with their like, since each box of that kernel must write a box of them all.
  std::optional<std::size_t> group_of_loop(std::size_t id) const {
    const auto streams = [&](std::size_t result) {
      const Primitive* const primitive = function_[result].recipe.primitive;
      const bool stays = function_[result].usage.is_result || primitive->runs_on_host();
      return fusion_.placements[result].oversized && !stays ? primitive : nullptr;
    };
    for (std::size_t other = id;
         other > 0 && follows_in_loop(function_[other], function_[other - 1]);) {
      if (streams(--other) == streams(id)) return fusion_.placements[other].group;
    }
    return std::nullopt;
  }

  void add_primitive(std::size_t id) {
    const Value& value = function_[id];
    const Primitive& primitive = *value.recipe.primitive;
    const Group own{&primitive, value.operands.back(), value.recipe.axes, facts_[id].level};
    const auto is_sibling = [&](const Group& other) {
      return other.primitive == &primitive && other.axes == own.axes && may_join(id, other) &&
             (primitive.dependence == Dependence::data ? has_same_slots(id, other)
                                                       : gains_by_joining(id, other));
    };
    facts_[id].stands_alone =
        primitive.shares_pass && !facts_[id].reads_external && is_read_in_part(id);
    const bool shares = primitive.shares_pass && !facts_[id].stands_alone;
    const auto sibling = shares ? find_open(is_sibling, own) : group_of_loop(id);
    const std::size_t number = sibling ? *sibling : add_group(own, shares);
    Group& group = fusion_.groups[number];
    join(id, number);
    group.inputs += facts_[id].own_inputs;
    require(id, primitive.reason);
  }

  // An open group is one that nothing of its own level reads, so joining it cannot form a cycle.
  std::size_t add_group(const Group& group, bool open) {
    fusion_.groups.push_back(group);
    if (open) open_like(group).push_back(fusion_.groups.size() - 1);
    return fusion_.groups.size() - 1;
  }

  std::vector<std::size_t>& open_like(const Group& group) {
    return open_[{outlines_[group.domain].shape, group.level}];
  }

  template <class Accept>
  std::optional<std::size_t> find_open(Accept accept, const Group& like) {
    const std::vector<std::size_t>& alike = open_like(like);
    // Only the latest few, so that many groups that accept no more cost little.
    for (const std::size_t number :
         std::span(alike).last(std::min(alike.size(), most_candidates))) {
      const Group& group = fusion_.groups[number];
      if (group.results.size() + group.stores.size() < most_siblings && accept(group))
        return number;
    }
    return std::nullopt;
  }

  std::optional<Range> part_to_store(std::size_t id) {
    const Value& value = function_[id];
    if (value.kind() != Kind::primitive || value.body != nullptr ||
        value.recipe.primitive->dependence != Dependence::prefix)
      return std::nullopt;
    const bool worth_keeping =
        value.usage.escapes && outlines_[id].fits && !placement(id).oversized;
    const std::vector<std::size_t>& views = facts_[id].consumers;
    const auto is_view = [&](std::size_t reader) { return function_[reader].kind() == Kind::view; };
    if (value.usage.is_result || worth_keeping || !std::ranges::all_of(views, is_view))
      return std::nullopt;
    const auto part = ask([id, views](const Function& f) { return part_read(f, id, views); });
    if (!part) return std::nullopt;
    const SizeClass size = ask([id, count = part->count(), options = options_](const Function& f) {
      return size_class(f[id].size / f[id].shape[std::countr_zero(f[id].recipe.axes)] * count,
                        options);
    });
    return is_oversized(id, size) ? std::nullopt : part;
  }

  // Whether a view would keep a much larger array alive that the function is otherwise done with.
  bool would_pin(std::size_t view, std::size_t base) {
    const Value& array = function_[base];
    const bool is_at_rest = array.kind() == Kind::stored && facts_[base].consumers.size() == 1;
    return is_disposable(array) && !placement(base).wanted && !is_at_rest &&
           ask([view, base](const Function& f) { return f[view].size <= f[base].size / 4; });
  }

  // Whether a view is at most half of a pending result that may take long, and so be computed in
  // part.
  bool may_spare_work(std::size_t view, std::size_t base) {
    return has_kernel(base) && !placement(base).wanted && ask([view, base](const Function& f) {
             const auto is_long = [](const Value& value) { return value.bytes() > small_bytes; };
             return f[view].size <= f[base].size / 2 && std::ranges::any_of(f, is_long);
           });
  }

  // A view exists once something below it has a buffer.
  void want(std::size_t result) {
    std::size_t base = result;
    const bool may_share = options_.goal == Goal::exist && !function_[result].usage.detaches;
    while (may_share && function_[base].kind() == Kind::view) {
      base = function_[base].operands[0];
      const Kind kind = function_[base].kind();
      const bool has_buffer = kind == Kind::stored || placement(base).wanted ||
                              (has_kernel(base) && !placement(base).oversized);
      if (has_buffer && !placement(base).part) {
        if (!would_pin(result, base) && !may_spare_work(result, base)) result = base;
        break;
      }
    }
    placement(result).wanted = true;
    placement(result).reason = "requested";
  }

  std::vector<std::size_t> domains_of(std::size_t id) const {
    std::vector<std::size_t> domains;
    domains.reserve(facts_[id].uses.size());
    for (const Use& use : facts_[id].uses) domains.push_back(fusion_.groups[use.group].domain);
    return domains;
  }

  // Whether it is neither gathered nor broadcast. Then its tiles serve if there is no room for it.
  bool is_read_by_boxes(std::size_t id) {
    return !facts_[id].is_gathered && ask([id, domains = domains_of(id)](const Function& f) {
      return std::ranges::all_of(
          domains, [&](std::size_t domain) { return f[domain].size / 2 <= f[id].size; });
    });
  }

  // A view of most of an array leaves it to that array to be stored, which then serves all readers.
  bool shows_most_of_base(std::size_t id) {
    const Value& value = function_[id];
    return value.kind() == Kind::view &&
           (outlines_[value.operands[0]].fits || is_read_by_boxes(id)) &&
           (facts_[id].is_shared_part ||
            ask([id](const Function& f) { return !takes_memory(f, id); }));
  }

  // Why a fusable value is better stored than computed wherever it is read, if it is.
  std::string_view reason_to_store(std::size_t id) {
    const Facts& facts = facts_[id];
    if (facts.cost == 0 || !(outlines_[id].fits || is_read_by_boxes(id))) return {};
    const bool is_reevaluated =
        function_[id].usage.keep_if_whole && outlines_[id].fits && !placement(id).oversized;
    const bool is_read_once =
        facts.uses.size() == 1 && facts.uses[0].route == own_position && !facts.has_more_uses;
    if (!is_reevaluated && (facts.cost <= cheap_to_repeat || is_read_once)) return {};
    std::vector<std::pair<std::size_t, double>> domains;
    domains.reserve(facts.uses.size());
    for (const Use& use : facts.uses)
      domains.emplace_back(fusion_.groups[use.group].domain, use.share);
    const Repetition repetition =
        ask([id, domains, work = static_cast<double>(facts.cost + facts.loads),
             input = facts.largest_input](const Function& f) {
          return repetition_of(f, id, domains, work, input);
        });
    if (is_reevaluated && (repetition.is_read_whole || function_[id].usage.keep))
      return "computing it again has cost as much as storing it";
    if (facts.cost <= cheap_to_repeat || shows_most_of_base(id)) return {};
    if (facts.has_more_uses) return "read in many ways";
    if (!repetition.costs_more_than_storing) return {};
    return facts.uses.size() > 1 ? "costly, and read in several ways" : "costly, and broadcast";
  }

  // When the last kernel that reads the value runs, at the latest.
  std::size_t last_read(std::size_t id) const {
    std::size_t last = 0;
    for (const Use& use : facts_[id].uses) last = std::max(last, fusion_.groups[use.group].first);
    return last;
  }

  // Whether it is a small part of an array, and still needed once that has a new state, as the
  // saved row of a swap is. Storing it beforehand lets the new state be written in place.
  bool outlives_array(std::size_t id) {
    const Value& value = function_[id];
    const Facts& facts = facts_[id];
    const std::size_t read = value.usage.escapes || facts.has_more_uses ? forever : last_read(id);
    // The edge of a roll is small, but the rest of it reads the array too.
    const std::size_t part = facts.is_shared_part ? facts.assembly : id;
    const auto is_small_in = [&](std::size_t array) {
      return outlines_[id].fits &&
             ask([part, array](const Function& f) { return is_small_part(f[part], f[array]); });
    };
    if (const auto write = writes_[id].assignment; write && write->writer > id) {
      // A scatter cannot tell which elements it may still read.
      const bool scatters =
          function_[write->writer].recipe.primitive->aliasing == Aliasing::indexed;
      if ((read > write->writer || (scatters && read == write->writer)) &&
          is_disposable(function_[write->array]) && is_small_in(write->array))
        return true;
    }
    const auto successor = writes_[id].successor;
    return successor && *successor > id && value.kind() != Kind::elementwise &&
           facts.largest_input && is_disposable(function_[*facts.largest_input]) &&
           read > last_read(*successor) && is_small_in(*facts.largest_input);
  }

  // A kernel that computes the value anyway can store it, if all other readers come later. Groups
  // need only those that come before them in this order.
  std::optional<std::size_t> host_for(std::size_t id) {
    const Facts& facts = facts_[id];
    if (facts.uses.empty() || facts.has_more_uses) return std::nullopt;
    const auto order = [&](const Use& use) {
      return std::pair(fusion_.groups[use.group].level, fusion_.groups[use.group].last);
    };
    const Use first = *std::ranges::min_element(facts.uses, {}, order);
    const bool leads = std::ranges::count(facts.uses, first.group, &Use::group) == 1;
    return first.route == own_position && leads && can_host(id, fusion_.groups[first.group])
               ? std::optional(first.group)
               : std::nullopt;
  }

  Group map_of(std::size_t id) const { return {&primitives::map(), id, 0, facts_[id].level}; }

  std::size_t group_for(std::size_t id) {
    if (options_.parts > 0 || (placement(id).oversized && !placement(id).wanted))
      return add_group(map_of(id), false);
    if (const auto host = host_for(id)) return *host;
    // How many results come along unasked varies, and each number would be another kernel.
    const bool unread = facts_[id].uses.empty() && !function_[id].usage.detaches;
    const auto is_host = [&](const Group& group) { return can_host(id, group); };
    const auto sibling = unread ? find_open(is_host, map_of(id)) : std::nullopt;
    return sibling ? *sibling : add_group(map_of(id), unread);
  }

  // From the results down: every reader of the value has been placed.
  void place(std::size_t id) {
    const Value& value = function_[id];
    Placement& place = placement(id);
    if (value.kind() == Kind::stored) return;
    if (!place.group && !facts_[id].is_link) {
      const bool early = outlives_array(id);
      if (early) require(id, "read after its array is assigned to");
      if (place.reason.empty()) {
        place.reason = reason_to_store(id);
        if (!place.reason.empty()) repeated_[id] = place.reason;
      }
      if (!place.reason.empty()) {
        join(id, early || facts_[id].stands_alone ? add_group(map_of(id), false) : group_for(id));
      }
    }
    if (place.group) {
      facts_[id].uses = {{*place.group, own_position}};
      facts_[id].has_more_uses = false;
    } else if (value.usage.escapes || facts_[id].consumers.size() > 1) {
      place.cost = facts_[id].cost;
      place.domains = domains_of(id);
    }
    for (std::size_t i = 0; i < value.operands.size(); ++i) {
      Facts& below = facts_[value.operands[i]];
      below.has_more_uses |= facts_[id].has_more_uses;
      below.is_gathered |=
          (facts_[id].is_gathered && !place.group) || (value.kind() == Kind::gather && i == 0);
      const double share = facts_[id].is_link && i == 1 ? share_of_part(id) : 1;
      for (const Use& use : facts_[id].uses)
        add_use(below, {use.group, route_below(id, i, use.route), use.share * share});
    }
  }

  // Rounded down, so that a form serves parts of nearby sizes.
  double share_of_part(std::size_t link) {
    const std::size_t part = function_[link].operands[1];
    if (facts_[part].is_shared_part || facts_[part].cost <= cheap_to_repeat) return 1;
    return ask([link, part](const Function& f) {
      const double share = static_cast<double>(f[part].size) / static_cast<double>(f[link].size);
      return std::exp2(std::floor(4 * std::log2(share)) / 4);
    });
  }

  // A value is judged before those below it. If they were then stored, it may be no more than a
  // view of one, or the product of two.
  bool drop_needless_stores() {
    const std::size_t count = repeated_.size();
    std::vector<dim_t> work(count > 0 ? function_.size() : 0);
    for (std::size_t id = 0; id < work.size(); ++id) {
      const Value& value = function_[id];
      work[id] = own_cost_of(value);
      for (const std::size_t operand : value.operands)
        work[id] = std::min(work[id] + work[operand], most_cost);
      const bool is_needless =
          work[id] <= cheap_to_repeat && !value.usage.keep_if_whole && repeated_.erase(id) > 0;
      if (!is_needless && (value.kind() == Kind::stored || placement(id).group)) work[id] = 1;
    }
    return repeated_.size() < count;
  }

  static void add_use(Facts& facts, const Use& use) {
    if (std::ranges::find(facts.uses, use) != facts.uses.end()) return;
    if (facts.uses.size() == most_uses) {
      facts.has_more_uses = true;
    } else {
      facts.uses.push_back(use);
    }
  }

  // Equal views make the same hop. A table, a base or a gather makes one of its own.
  std::size_t route_below(std::size_t id, std::size_t operand, std::size_t route) {
    const Value& value = function_[id];
    const Facts& facts = facts_[id];
    if ((facts.is_link && operand == 0) || (facts.is_shared_part && !placement(id).group))
      return route;
    const bool is_unique = facts.is_link || is_whole_operand(value, operand) ||
                           (value.kind() == Kind::gather && operand == 0);
    // The parts of a roll or a pad read their array in one way between them.
    const bool is_shared = facts.is_link && facts_[value.operands[1]].is_shared_part;
    const std::size_t hop =
        is_unique ? function_.size() + 1 + (is_shared ? facts.assembly : id) : outlines_[id].view;
    return hop == 0 ? route : routes_.try_emplace({route, hop}, routes_.size() + 1).first->second;
  }

  const Function& function_;
  Options options_;
  Fusion fusion_;
  std::vector<Outline> outlines_;
  std::vector<Writes> writes_;
  const std::vector<std::size_t>& fences_;
  const std::set<std::size_t>& unfused_;
  std::vector<std::size_t> last_uses_;
  std::vector<Facts> facts_;
  // Of groups of reductions, by their first result.
  std::map<std::size_t, Pass> passes_;
  Repeated repeated_;
  bool has_needless_stores_ = false;
  // The open groups, by their shape and level.
  std::map<std::pair<std::size_t, int>, std::vector<std::size_t>> open_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> routes_;
};

}  // namespace

Fusion fuse(const Function& function, const Options& options, const Constraints& constraints) {
  Fuser first(function, options, constraints);
  Fusion fusion = first.run();
  const auto settled = first.settled();
  if (!settled) return fusion;
  Fusion leaner = Fuser(function, options, constraints).run(*settled);
  leaner.guards.add(std::move(fusion.guards));
  return leaner;
}

}  // namespace ingot::plan
