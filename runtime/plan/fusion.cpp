#include "runtime/plan/fusion.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "jit/support/integers.hpp"

namespace ingot::plan {
namespace {

// Costs are in primitives per element. Up to these, computing again beats a trip through memory.
constexpr dim_t cheap_to_repeat = 3;
constexpr dim_t cheap_to_reevaluate = 8;
// Copying less than this costs no more than a launch.
constexpr dim_t negligible_copy_bytes = dim_t{1} << 15;
// Kernels beyond these sizes compile slowly and run out of registers and prefetch streams.
constexpr dim_t most_inputs = 40;
constexpr dim_t most_cost = 1500;
constexpr std::size_t most_siblings = 32;
// A value read in more ways than this would make stencil loops grow exponentially.
constexpr std::size_t most_uses = 8;

// Larger intermediates of files, or on the way to one, do not take memory just because there is
// some.
constexpr dim_t most_streamed_elements = dim_t{1} << 22;
// Smaller ones are stored however short memory is.
constexpr dim_t least_unwieldy_elements = 256;

// One way in which a kernel reads an entry: through some chain of views, numbered from 1, or at the
// kernel's own position.
struct Use {
  std::size_t group;
  std::size_t path;

  bool operator==(const Use&) const = default;
};

constexpr std::size_t in_step = 0;

struct Facts {
  int level = 0;
  // Of one element, down to stored entries, counting shared operands each time.
  dim_t cost = 0;
  // The part of that which an earlier evaluation has paid, and no named entry below could save.
  dim_t repeated_cost = 0;
  // The size of the largest stored entry that it reads.
  dim_t largest_source = 0;
  // Its share of the kernel it would be fused into, counting shared operands once.
  dim_t own_cost = 0;
  dim_t own_inputs = 0;
  bool counted = false;
  // Whether it is too much for one kernel together with what reads it.
  bool stands_alone = false;
  bool reads_source = false;
  std::vector<Use> uses;
  bool has_more_uses = false;
  std::vector<std::size_t> consumers;
  // The last entry that assigns to it.
  std::optional<std::size_t> overwriter;
};

class Fuser {
 public:
  Fuser(const std::vector<Entry>& entries, const Conditions& conditions)
      : entries_(entries), conditions_(conditions), facts_(entries.size()) {
    fusion_.placements.resize(entries.size());
  }

  Fusion run() {
    for (std::size_t id = 0; id < entries_.size(); ++id) survey(id);
    for (std::size_t id = 0; id < entries_.size(); ++id) {
      if (entries_[id].kind() == Kind::scan) placement(id).window = scan_window(id);
    }
    for (std::size_t id = 0; id < entries_.size(); ++id) {
      if (entries_[id].standing.root) want(id);
    }
    for (std::size_t id = entries_.size(); id-- > 0;) place(id);
    return std::move(fusion_);
  }

 private:
  Placement& placement(std::size_t id) { return fusion_.placements[id]; }
  bool fits(std::size_t id) const { return !is_burden(entries_[id].bytes(), conditions_.capacity); }

  // By elements, so that all that one kernel stores is treated alike.
  bool is_unwieldy(std::size_t id, dim_t elements) const {
    if (conditions_.frugal && elements > least_unwieldy_elements &&
        is_burden(elements * size_of(f64), conditions_.capacity)) {
      return true;
    }
    const Purpose purpose = conditions_.purpose;
    const bool flows = purpose == Purpose::save && entries_[id].kind() != Kind::update;
    return elements > most_streamed_elements &&
           (flows || (facts_[id].reads_source && purpose != Purpose::cut));
  }

  static bool is_whole_operand(const Entry& entry, std::size_t i) {
    if (entry.kind() == Kind::update || entry.kind() == Kind::scatter) return i == 0;
    return entry.kind() == Kind::elementwise && entry.operation().has_table &&
           i + 1 == entry.operands.size();
  }

  // From the leaves up: what each entry costs, and what must be stored whoever reads it.
  void survey(std::size_t id) {
    const Entry& entry = entries_[id];
    Facts& facts = facts_[id];
    if (entry.kind() == Kind::elementwise) facts.cost = facts.own_cost = entry.operation().cost;
    if (entry.kind() == Kind::gather) facts.cost = facts.own_cost = cheap_to_repeat;
    for (std::size_t i = 0; i < entry.operands.size(); ++i) {
      const std::size_t operand = entry.operands[i];
      if (is_whole_operand(entry, i) && entries_[operand].kind() != Kind::undefined) {
        require(operand, entry.kind() == Kind::elementwise ? "searched as a table" : "assigned to");
      }
      Facts& below = facts_[operand];
      below.consumers.push_back(id);
      if (is_whole_operand(entry, i) && is_barrier(entry.kind())) below.overwriter = id;
      if (!entries_[operand].standing.held)
        facts.repeated_cost = std::max(facts.repeated_cost, below.repeated_cost);
      facts.level = std::max(facts.level, below.level);
      facts.reads_source |= below.reads_source;
      facts.cost = std::min(facts.cost + below.cost, most_cost);
      facts.largest_source = std::max(facts.largest_source, below.largest_source);
      if (!std::exchange(below.counted, true)) {
        facts.own_cost += below.own_cost;
        facts.own_inputs += below.own_inputs;
      }
    }
    if (entry.standing.reached) facts.repeated_cost = facts.cost;
    facts.reads_source |= entry.standing.source;
    placement(id).unwieldy = is_unwieldy(id, entry.size);
    if (is_barrier(entry.kind())) {
      add_barrier(id);
      ++facts.level;
    } else if ((facts.own_inputs > most_inputs || facts.own_cost > most_cost) &&
               (fits(id) || placement(id).unwieldy)) {
      require(id, "keeps the kernel small");
      facts.stands_alone = true;
    } else if (entry.kind() != Kind::stored) {
      return;
    }
    facts = {.level = facts.level,
             .largest_source = entry.size,
             .own_inputs = 1,
             .stands_alone = facts.stands_alone,
             .reads_source = facts.reads_source};
  }

  void require(std::size_t id, std::string_view reason) {
    if (placement(id).reason.empty()) placement(id).reason = reason;
  }

  void add_barrier(std::size_t id) {
    const Entry& entry = entries_[id];
    const Group group{entry.kind(), entries_[entry.operands.back()].shape, entry.recipe.axes,
                      facts_[id].level};
    const auto sibling = entry.kind() != Kind::reduce
                             ? std::nullopt
                             : find_open(
                                   [&](const Group& other) {
                                     return other.kind == Kind::reduce && other.axes == group.axes;
                                   },
                                   group);
    const std::size_t number = sibling ? *sibling : add_group(group, entry.kind() == Kind::reduce);
    fusion_.groups[number].barriers.push_back(id);
    placement(id).group = number;
    switch (entry.kind()) {
      case Kind::reduce: return require(id, "the result of a reduction");
      case Kind::scan: return require(id, "the result of a scan");
      case Kind::bins:
      case Kind::compact: return require(id, "its layout depends on the data");
      default: return require(id, "the result of an assignment");
    }
  }

  // An open group is one that nothing of its own level reads, so joining it cannot form a cycle.
  std::size_t add_group(const Group& group, bool open) {
    fusion_.groups.push_back(group);
    if (open) open_[shape_and_level(group)].push_back(fusion_.groups.size() - 1);
    return fusion_.groups.size() - 1;
  }

  static std::vector<dim_t> shape_and_level(const Group& group) {
    std::vector<dim_t> key(group.shape.begin(), group.shape.end());
    key.push_back(group.level);
    return key;
  }

  template <class Accept>
  std::optional<std::size_t> find_open(Accept accept, const Group& like) {
    std::vector<std::size_t>& alike = open_[shape_and_level(like)];
    std::erase_if(alike, [&](std::size_t number) {
      const Group& group = fusion_.groups[number];
      return group.barriers.size() + group.stores.size() >= most_siblings;
    });
    for (const std::size_t number : alike) {
      if (accept(fusion_.groups[number])) return number;
    }
    return std::nullopt;
  }

  std::optional<Range> scan_window(std::size_t id) const {
    const Entry& scan = entries_[id];
    const bool worth_keeping = scan.standing.held && fits(id) && !fusion_.placements[id].unwieldy;
    if (scan.standing.root || worth_keeping) return std::nullopt;
    const int axis = std::countr_zero(scan.recipe.axes);
    Range window{scan.shape[axis], 0};
    for (const std::size_t consumer : facts_[id].consumers) {
      if (entries_[consumer].kind() != Kind::view) return std::nullopt;
      const graph::Strided& view = entries_[consumer].view;
      const Extents extents(view.shape.begin(), view.shape.end());
      const auto along = coordinates(affine_of(view), extents, scan.shape);
      if (!along) return std::nullopt;
      const Range read = range_of((*along)[as_size(axis)], extents);
      window = {std::min(window.low, read.low), std::max(window.high, read.high)};
    }
    if (is_unwieldy(id, scan.size / scan.shape[axis] * window.count())) return std::nullopt;
    return window.count() <= scan.shape[axis] / 2 ? std::optional(window) : std::nullopt;
  }

  // A view exists once something below it has a buffer.
  void want(std::size_t root) {
    std::size_t base = root;
    while (conditions_.purpose == Purpose::exist && entries_[base].kind() == Kind::view) {
      base = entries_[base].operands[0];
      const Kind kind = entries_[base].kind();
      const bool has_buffer = kind == Kind::stored || placement(base).wanted ||
                              (is_barrier(kind) && !placement(base).unwieldy);
      if (has_buffer && !placement(base).window) {
        root = base;
        break;
      }
    }
    placement(root).wanted = true;
    placement(root).reason = "requested";
  }

  // Why a fusable entry is better stored than computed wherever it is read, if it is.
  std::string_view reason_to_store(std::size_t id) const {
    const Entry& entry = entries_[id];
    const Facts& facts = facts_[id];
    if (facts.cost == 0 || !fits(id)) return {};
    double times = 0;
    for (const Use& use : facts.uses) {
      times += static_cast<double>(graph::volume(fusion_.groups[use.group].shape)) /
               static_cast<double>(entry.size);
    }
    // What is generated, or blown up by broadcasting, was written not to take memory.
    const bool modest = entry.bytes() <= small_bytes || entry.size <= 2 * facts.largest_source;
    if (times >= 1 && entry.standing.variable && conditions_.purpose == Purpose::cut) {
      return "a variable of the loop being cut";
    }
    if (times >= 1 && entry.standing.held && modest && !fusion_.placements[id].unwieldy &&
        facts.repeated_cost > cheap_to_reevaluate) {
      return "named, and needed by a second evaluation";
    }
    if (facts.cost <= cheap_to_repeat) return {};
    if (facts.has_more_uses) return "read in many ways";
    // A kernel computes a lone element once, outside its loops.
    if (entry.size == 1 || times < (modest ? 1.5 : double{most_uses})) return {};
    return facts.uses.size() > 1 ? "costly, and read in several ways" : "costly, and broadcast";
  }

  // Whether it is a small view that is still needed after an assignment to its base, as the saved
  // row of a swap is. Storing it beforehand lets the assignment write in place.
  bool outlives_base(std::size_t id) const {
    const Entry& entry = entries_[id];
    if (entry.kind() != Kind::view) return false;
    const Entry& base = entries_[entry.operands[0]];
    const auto overwriter = facts_[entry.operands[0]].overwriter;
    if (!overwriter || *overwriter < id || base.standing.held) return false;
    if (base.bytes() <= negligible_copy_bytes || entry.size > base.size / 4) return false;
    return entry.standing.held || std::ranges::any_of(facts_[id].uses, [&](const Use& use) {
             const Group& reader = fusion_.groups[use.group];
             return (reader.barriers.empty() ? reader.stores : reader.barriers).front() >
                    *overwriter;
           });
  }

  // A kernel that computes the entry anyway can store it, if all other readers come later.
  std::optional<std::size_t> host_for(std::size_t id) const {
    const Facts& facts = facts_[id];
    if (facts.uses.empty() || facts.has_more_uses) return std::nullopt;
    const auto level = [&](const Use& use) { return fusion_.groups[use.group].level; };
    const Use first = *std::ranges::min_element(facts.uses, {}, level);
    const Kind kind = fusion_.groups[first.group].kind;
    const bool can_store =
        first.path == in_step && (kind == Kind::elementwise || kind == Kind::reduce);
    const bool leads = std::ranges::count(facts.uses, level(first), level) == 1;
    return can_store && leads ? std::optional(first.group) : std::nullopt;
  }

  std::size_t group_for(std::size_t id) {
    const Group own{.shape = entries_[id].shape, .level = facts_[id].level};
    if (conditions_.parts > 0 || (placement(id).unwieldy && !placement(id).wanted))
      return add_group(own, false);
    if (const auto host = host_for(id)) return *host;
    const bool unread = facts_[id].uses.empty();
    const auto sibling = unread ? find_open([](const Group&) { return true; }, own) : std::nullopt;
    return sibling ? *sibling : add_group(own, unread);
  }

  // From the roots down: every reader of the entry has been placed.
  void place(std::size_t id) {
    const Entry& entry = entries_[id];
    Placement& place = placement(id);
    if (entry.kind() == Kind::stored) return;
    if (!place.group) {
      const bool early = outlives_base(id);
      if (early) require(id, "read after its array is assigned to");
      if (place.reason.empty()) place.reason = reason_to_store(id);
      if (!place.reason.empty()) {
        place.group = early || facts_[id].stands_alone
                          ? add_group({.shape = entry.shape, .level = facts_[id].level}, false)
                          : group_for(id);
        fusion_.groups[*place.group].stores.push_back(id);
      }
    }
    if (place.group) {
      facts_[id].uses = {{*place.group, in_step}};
      facts_[id].has_more_uses = false;
    }
    for (std::size_t i = 0; i < entry.operands.size(); ++i) {
      Facts& below = facts_[entry.operands[i]];
      below.has_more_uses |= facts_[id].has_more_uses;
      for (const Use& use : facts_[id].uses)
        add_use(below, {use.group, path_below(id, i, use.path)});
    }
  }

  static void add_use(Facts& facts, const Use& use) {
    if (std::ranges::find(facts.uses, use) != facts.uses.end()) return;
    if (facts.uses.size() == most_uses) {
      facts.has_more_uses = true;
    } else {
      facts.uses.push_back(use);
    }
  }

  std::size_t path_below(std::size_t id, std::size_t operand, std::size_t path) {
    const Entry& entry = entries_[id];
    std::vector<dim_t> turn{static_cast<dim_t>(path)};
    if (entry.kind() == Kind::view) {
      if (entry.view.is_sequential() && entry.size == entries_[entry.operands[0]].size) return path;
      const graph::Strided view = simplified(entry.view);
      turn.push_back(view.offset);
      turn.insert(turn.end(), view.shape.begin(), view.shape.end());
      turn.insert(turn.end(), view.strides.begin(), view.strides.end());
    } else if (is_whole_operand(entry, operand) || (entry.kind() == Kind::gather && operand == 0)) {
      turn.push_back(-1 - static_cast<dim_t>(id));
    } else {
      return path;
    }
    return paths_.try_emplace(turn, paths_.size() + 1).first->second;
  }

  const std::vector<Entry>& entries_;
  Conditions conditions_;
  std::vector<Facts> facts_;
  Fusion fusion_;
  // The open groups, by their shape and level.
  std::map<std::vector<dim_t>, std::vector<std::size_t>> open_;
  std::map<std::vector<dim_t>, std::size_t> paths_;
};

}  // namespace

Fusion fuse(const std::vector<Entry>& entries, const Conditions& conditions) {
  return Fuser(entries, conditions).run();
}

}  // namespace ingot::plan
