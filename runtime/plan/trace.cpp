#include "runtime/plan/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "jit/support/check.hpp"
#include "jit/support/integers.hpp"
#include "runtime/plan/assemblies.hpp"
#include "runtime/plan/outline.hpp"
#include "runtime/plan/selects.hpp"

namespace ingot::plan {
namespace {

using graph::Strided;
using primitives::Formula;
using primitives::Term;

constexpr std::size_t most_named_operations = 8;
// A kernel tests for each of them at every position, and nested assemblies multiply them.
constexpr std::size_t most_selected_parts = 64;
// Shorter steps read enough of a run of elements to repay computing all of it.
constexpr dim_t least_scattered_stride = 16;

bool is_scattered(const Route& route) {
  return !route.indices.empty() || std::ranges::all_of(route.walk.strides, [](dim_t stride) {
    return stride == 0 || std::abs(stride) >= least_scattered_stride;
  });
}

// Such as "sum, max of subtract, square".
std::string name_of(const Formula& formula) {
  std::vector<std::string_view> results;
  results.reserve(formula.applications.size());
  for (const auto& each : formula.applications)
    results.push_back(formula.primitive->name_of(each.operation));
  if (results.empty()) results = {formula.primitive->name};
  if (formula.body != nullptr) results = {formula.body->name};
  std::vector<std::string_view> operations;
  const auto add = [&](std::string_view name) {
    if (operations.size() <= most_named_operations && std::ranges::count(operations, name) == 0)
      operations.push_back(operations.size() < most_named_operations ? name : "...");
  };
  for (const Term& term : formula.terms) {
    if (term.operation != nullptr) add(term.operation->name);
  }
  if (formula.body != nullptr && !formula.primitive->runs_on_host()) {
    for (const Value& value : formula.body->function) {
      if (value.kind() == Kind::elementwise) add(value.operation().name);
    }
  }
  return fmt::format("{}{}{}", fmt::join(results, ", "), operations.empty() ? "" : " of ",
                     fmt::join(operations, ", "));
}

Addressing origin_of(const Function& function, const Group& group, const Space& space) {
  return {space, {{space.walk(Strided::whole(function[group.domain].shape))}}};
}

// The space with an axis split so that strides can follow a hop, if there is one.
std::optional<Space> finer_for(const Hop& hop, const Function& function,
                               const Addressing& addressing) {
  Space finer = addressing.space;
  if (!finer.split_for(addressing.routes[hop.from].walk, map_of(hop, function).shape))
    return std::nullopt;
  return finer;
}

// What dividing needs of a hop's map: its offset, then the extent and stride of each axis from the
// last.
std::vector<Trace::Number> numbers_of(const Hop& hop, dim_t rank) {
  std::vector<Trace::Number> numbers{
      [hop](const Function& f, auto&) { return map_of(hop, f).offset; }};
  for (dim_t axis = rank; axis-- > 0;) {
    numbers.emplace_back(
        [hop, axis](const Function& f, auto&) { return map_of(hop, f).shape[axis]; });
    numbers.emplace_back(
        [hop, axis](const Function& f, auto&) { return map_of(hop, f).strides[axis]; });
  }
  return numbers;
}

class Tracer final : public primitives::Lowering {
 public:
  Tracer(const Function& function, const Fusion& fusion, std::size_t group, const Space& space)
      : function_(function),
        fusion_(fusion),
        group_(group),
        addressing_(origin_of(function, fusion.groups[group], space)),
        routes_{{addressing_.routes[0], 0}} {
    const Group& traced = fusion.groups[group];
    formula.primitive = traced.primitive;
    for (const std::size_t id : traced.stores) formula.stores.push_back(trace(id));
    for (const std::size_t id : traced.results) {
      result_ = id;
      traced.primitive->lower(*this, function, id);
    }
  }

  // A space in which a view that had to divide would be affine, if one was found.
  std::optional<Space> finer;
  // Where the space meets another part of an assembly, and the assemblies that no cut would help.
  // With either, the formula is not complete.
  std::optional<Cut> cut;
  std::vector<std::size_t> refused;
  bool can_follow_all = true;

  const std::vector<std::size_t>& assemblies() const { return trace_.assemblies; }
  bool selects() const { return selected_parts_ > 0; }

  std::pair<Trace, Addressing> finish() {
    trace_.kernel = kernel_of(formula);
    trace_.name = std::make_shared<const std::string>(name_of(formula));
    Computed computed;
    for (const auto& [visit, term] : terms_) {
      const auto owner = fusion_.placements[visit.first].group;
      if (own_cost_of(function_[visit.first]) == 0 || (owner && *owner != group_)) continue;
      if (computed.empty() || computed.back().first != visit.first)
        computed.emplace_back(visit.first, 0);
      ++computed.back().second;
    }
    trace_.computed = std::make_shared<const Computed>(std::move(computed));
    return {std::move(trace_), std::move(addressing_)};
  }

  std::size_t trace(std::size_t value) override {
    const Visit goal{value, {}};
    pending_ = {goal};
    while (!pending_.empty()) {
      const Visit visit = pending_.back();
      if (terms_.contains(visit)) {
        pending_.pop_back();
      } else if (const auto term = resolve(visit.first, visit.second)) {
        terms_.emplace(visit, *term);
      }
    }
    return terms_.at(goal);
  }

  std::size_t clamped(std::size_t term, dim_t size) override {
    const Trace::Number last = [id = result_](const Function& f, auto&) {
      return f[id].recipe.primitive->output_length(f[id]) - 1;
    };
    check(last(function_, addressing_.routes) == size - 1, "an index is not one into the result");
    return helper(Term::Kind::clamp, {term}, {last});
  }

  int table_of(std::size_t value) override {
    trace_.is_general = false;
    trace_.tables.push_back(value);
    return formula.tables++;
  }

  int word_of(std::size_t value) override { return add_scalar({value}); }

 private:
  // Which element is meant at each position: that of a route, with a term for each of its indices.
  struct Access {
    std::size_t route = 0;
    std::vector<std::size_t> indices;

    auto operator<=>(const Access&) const = default;
  };
  using Visit = std::pair<std::size_t, Access>;

  // An element of an assembly, and where it would be in each source.
  struct Choice {
    Selects::Point point;
    std::vector<PartSource> sources;
    std::vector<Access> reads;
  };

  // Asks for the term if it is still to be made; the caller is then tried again.
  std::optional<std::size_t> known(std::size_t value, const Access& access) {
    if (const auto found = terms_.find({value, access}); found != terms_.end())
      return found->second;
    pending_.emplace_back(value, access);
    return std::nullopt;
  }

  std::optional<std::size_t> resolve(std::size_t id, const Access& access) {
    const Value& value = function_[id];
    const auto owner = fusion_.placements[id].group;
    if (owner && *owner != group_) return read(id, access);
    switch (value.kind()) {
      case Kind::stored: return read(id, access);
      case Kind::primitive: return owner ? read(id, access) : resolve_assembly(id, access);
      case Kind::positions: return position(access);
      case Kind::elementwise: return resolve_operation(value, access);
      case Kind::view: return known(value.operands[0], through({access.route, id}, access));
      case Kind::gather: return resolve_gather(id, access);
      case Kind::undefined:
      case Kind::placeholder:
      case Kind::constant: break;
    }
    // However it is read, a constant is one scalar.
    if (access != Access{}) return known(id, {});
    return add({Term::Kind::scalar, value.dtype, value.recipe.word_dtype, word_of(id)});
  }

  std::optional<std::size_t> resolve_operation(const Value& value, const Access& access) {
    Term term{.kind = Term::Kind::operation, .dtype = value.dtype, .operation = &value.operation()};
    const std::size_t count = value.operands.size() - (value.operation().has_table ? 1 : 0);
    for (std::size_t i = 0; i < count; ++i) {
      const auto operand = known(value.operands[i], access);
      if (!operand) return std::nullopt;
      term.operands.push_back(*operand);
    }
    if (value.operation().has_table) {
      term.slot = table(value.operands.back());
      term.source = function_[value.operands.back()].dtype;
    }
    return add(std::move(term));
  }

  std::optional<std::size_t> resolve_gather(std::size_t id, Access access) {
    const Value& value = function_[id];
    const auto at = known(value.operands[1], access);
    if (!at) return std::nullopt;
    if (value.recipe.axes != 0)
      access = through({access.route, id, 0, Hop::Through::line_starts}, access);
    return known(value.operands[0],
                 through({access.route, id, 0, Hop::Through::index}, access, *at));
  }

  std::optional<std::size_t> resolve_assembly(std::size_t id, const Access& access) {
    trace_.is_general = false;
    if (std::ranges::count(trace_.assemblies, id) == 0) trace_.assemblies.push_back(id);
    const auto [walk, extents] = addressing_.routes[access.route].with_indices(addressing_.space);
    auto found = locate(function_, id, walk, extents);
    if (auto* const part = std::get_if<InPart>(&found)) {
      auto [route, kept] = addressing_.routes[access.route].along(std::move(part->walk));
      return known(function_[part->link].operands[1],
                   {number_of(std::move(route)), kept_of(access, kept)});
    }
    const Cut* const needed = std::get_if<Cut>(&found);
    const bool can_follow = needed != nullptr && needed->axis < addressing_.space.extents().size();
    const bool can_cut = can_follow && may_cut(needed->axis);
    if (!can_cut && fusion_.placements[id].may_select &&
        is_scattered(addressing_.routes[access.route]))
      return select_part(id, access);
    can_follow_all &= can_follow && fusion_.has_boxes;
    if (!can_cut) {
      refused.push_back(id);
    } else if (!cut || needed->axis < cut->axis) {
      cut = *needed;
    }
    return add({Term::Kind::input, function_[id].dtype});
  }

  std::optional<std::size_t> select_part(std::size_t id, const Access& access) {
    if (!choices_.contains({id, access}))
      choices_.emplace(Visit(id, access), choice_of(id, access));
    if (selected_parts_ > most_selected_parts) {
      can_follow_all = false;
      refused = trace_.assemblies;
      return add({Term::Kind::input, function_[id].dtype});
    }
    const auto& [point, sources, reads] = choices_.at({id, access});
    std::vector<std::size_t> elements;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto element = known(sources[i].value, reads[i]);
      if (!element) return std::nullopt;
      elements.push_back(*element);
    }
    std::size_t chosen = elements[0];
    for (std::size_t i = 1; i < sources.size(); ++i) {
      for (const PartSource::Part& part : sources[i].parts)
        chosen = selects_.choose(part, point, elements[i], chosen);
    }
    return chosen;
  }

  Choice choice_of(std::size_t id, const Access& access) {
    Choice choice{point_of(access, function_[id].shape), sources_of(function_, fusion_, id)};
    for (const PartSource& source : choice.sources) {
      selected_parts_ += source.parts.size();
      const dim_t size = function_[source.value].size;
      choice.reads.push_back({number_of(at_index(size, addressing_.space)),
                              {selects_.position_in(source, size, choice.point)}});
    }
    return choice;
  }

  // It divides only if the walk does not follow the shape's axes.
  Selects::Point point_of(const Access& access, const Shape& shape) {
    const Route route = addressing_.routes[access.route];
    const auto [walk, extents] = route.with_indices(addressing_.space);
    const auto along = regions::coordinates(walk, extents, shape);
    if (!along) return selects_.point_at(position(access), shape);
    Selects::Point point{shape};
    for (const Affine& coordinate : *along) {
      auto [own, kept] = route.along(coordinate);
      point.coordinates.push_back(position({number_of(std::move(own)), kept_of(access, kept)}));
    }
    return point;
  }

  // The order of a reduction or a scatter must not depend on what it reads.
  bool may_cut(std::size_t axis) const {
    return fusion_.has_boxes && !addressing_.space.is_inner(axis) &&
           formula.primitive->dependence != Dependence::data;
  }

  std::size_t read(std::size_t id, Access access) {
    const DType dtype = function_[id].dtype;
    if (const auto part = fusion_.placements[id].part)
      access = through({access.route, id, 0, Hop::Through::part, *part}, access);
    if (!access.indices.empty())
      return add({.kind = Term::Kind::gather,
                  .dtype = dtype,
                  .slot = table(id),
                  .operands = {position(access)}});
    trace_.inputs.push_back({id, access.route});
    return add({Term::Kind::input, dtype});
  }

  static std::vector<std::size_t> kept_of(const Access& access, std::uint32_t kept) {
    std::vector<std::size_t> terms;
    for (std::size_t i = 0; i < access.indices.size(); ++i) {
      if (((kept >> i) & 1U) != 0) terms.push_back(access.indices[i]);
    }
    return terms;
  }

  // `index` is the term that a hop through one adds.
  Access through(Hop hop, const Access& access, std::size_t index = 0) {
    const auto [found, is_new] = below_.try_emplace({hop.view, hop.through, access, index});
    if (!is_new) return found->second;
    hop.to = number_of(advance(hop, addressing_.routes[hop.from], function_, addressing_.space));
    trace_.hops.push_back(hop);
    trace_.is_general &= hop.through == Hop::Through::view && !hop.divides;
    Access& below = found->second = {hop.to, kept_of(access, hop.kept)};
    if (hop.through == Hop::Through::index) {
      const auto last = [to = hop.to](const Function&, const std::vector<Route>& routes) {
        return routes[to].indices.back().extent - 1;
      };
      below.indices.push_back(helper(Term::Kind::clamp, {index}, {last}));
    } else if (hop.divides) {
      if (!finer) finer = finer_for(hop, function_, addressing_);
      const dim_t rank =
          assume([hop](const Function& f, auto&) { return map_of(hop, f).shape.size(); });
      below.indices = {helper(Term::Kind::unravel, {position(access)}, numbers_of(hop, rank))};
    }
    return below;
  }

  std::size_t number_of(Route route) {
    const auto [found, is_new] = routes_.try_emplace(route, routes_.size());
    if (is_new) addressing_.routes.push_back(std::move(route));
    return found->second;
  }

  std::size_t position(const Access& access) {
    const std::size_t route = access.route;
    std::optional<std::size_t> sum;
    for (std::size_t i = 0; i < access.indices.size(); ++i) {
      const Trace::Number extent = [=](auto&, auto& routes) {
        return routes[route].indices[i].extent;
      };
      const Trace::Number stride = [=](auto&, auto& routes) {
        return routes[route].indices[i].stride;
      };
      const bool is_unit =
          assume([=](auto& f, auto& routes) { return stride(f, routes) == 1; }) != 0;
      if (i == 0 && is_unit &&
          assume([=](auto&, auto& routes) { return routes[route].stands(); }) != 0) {
        sum = access.indices[0];
        continue;
      }
      sum = helper(Term::Kind::unravel, {access.indices[i], sum ? *sum : position_on(route)},
                   is_unit ? std::vector<Trace::Number>() : std::vector{extent, stride});
    }
    return sum ? *sum : position_on(route);
  }

  std::size_t position_on(std::size_t route) {
    if (!indices_.contains(route)) {
      trace_.inputs.push_back({std::nullopt, route});
      indices_[route] = add({Term::Kind::index, i64});
    }
    return indices_[route];
  }

  dim_t assume(Trace::Number number) {
    const dim_t value = number(function_, addressing_.routes);
    trace_.assumptions.emplace_back(value, std::move(number));
    return value;
  }

  // A term of these operands and then of a scalar for each number, made only once.
  std::size_t helper(Term::Kind kind, std::vector<std::size_t> operands,
                     const std::vector<Trace::Number>& numbers) {
    trace_.is_general = false;
    std::vector<dim_t> values;
    values.reserve(numbers.size());
    for (const Trace::Number& number : numbers)
      values.push_back(number(function_, addressing_.routes));
    const std::size_t first = operands.size();
    const auto [found, is_new] = helpers_.try_emplace({kind, operands, values});
    if (is_new) {
      for (const dim_t value : values) {
        const int slot = add_scalar({.literal = static_cast<std::uint64_t>(value)});
        operands.push_back(add({Term::Kind::scalar, i64, i64, slot}));
      }
      found->second = add({.kind = kind, .dtype = i64, .operands = std::move(operands)});
    }
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const std::size_t scalar = formula.terms[found->second].operands[first + i];
      trace_.numbers.emplace_back(formula.terms[scalar].slot, numbers[i]);
    }
    return found->second;
  }

  int add_scalar(const ScalarRef& scalar) {
    trace_.scalars.push_back(scalar);
    return formula.scalars++;
  }

  int table(std::size_t buffer) {
    const auto found = std::ranges::find(trace_.tables, buffer);
    if (found != trace_.tables.end()) return static_cast<int>(found - trace_.tables.begin());
    trace_.tables.push_back(buffer);
    return formula.tables++;
  }

  std::size_t add(Term term) {
    formula.terms.push_back(std::move(term));
    return formula.terms.size() - 1;
  }

  const Function& function_;
  const Fusion& fusion_;
  std::size_t group_;
  Trace trace_;
  Addressing addressing_;
  std::size_t result_ = 0;
  std::map<Route, std::size_t> routes_;
  std::map<Visit, std::size_t> terms_;
  std::map<std::tuple<std::size_t, Hop::Through, Access, std::size_t>, Access> below_;
  // The index terms of routes.
  std::map<std::size_t, std::size_t> indices_;
  // Terms that are made on the way to another, by what they were made of.
  std::map<std::tuple<Term::Kind, std::vector<std::size_t>, std::vector<dim_t>>, std::size_t>
      helpers_;
  std::vector<Visit> pending_;
  Selects selects_{formula, [this](dim_t value) {
                     return add_scalar({.literal = static_cast<std::uint64_t>(value)});
                   }};
  std::map<Visit, Choice> choices_;
  std::size_t selected_parts_ = 0;
};

// An inner axis that is written along, or that a loop walks, must stay one axis.
Space space_of(const Function& function, const Group& group) {
  return {function[group.domain].shape, group.axes,
          group.primitive->removes_inner && group.primitive->pattern != jit::Pattern::recur};
}

// Follows the hops. Gives false if one goes otherwise than it did, or calls for the `finer` space.
bool follow_hops(const Trace& trace, const Function& function, Addressing& addressing,
                 std::optional<Space>& finer) {
  std::vector<Route>& routes = addressing.routes;
  bool is_alike = true;
  for (const Hop& traced : trace.hops) {
    Hop hop = traced;
    Route route = advance(hop, routes[hop.from], function, addressing.space);
    if (hop.divides) finer = finer_for(hop, function, addressing);
    if (finer || (hop.to < routes.size() && route != routes[hop.to])) return false;
    // A later hop may yet split the axis that this one needs.
    is_alike &= hop.divides == traced.divides && hop.kept == traced.kept;
    if (hop.to == routes.size()) routes.push_back(std::move(route));
  }
  return is_alike;
}

bool bind_numbers(const Trace& trace, const Function& function, Addressing& addressing) {
  for (const auto& [value, number] : trace.assumptions) {
    if (number(function, addressing.routes) != value) return false;
  }
  if (!trace.numbers.empty()) addressing.scalars = trace.scalars;
  int latest = -1;
  for (const auto& [slot, number] : trace.numbers) {
    const auto value = static_cast<std::uint64_t>(number(function, addressing.routes));
    if (std::exchange(addressing.scalars[as_size(slot)].literal, value) != value && slot <= latest)
      return false;
    latest = std::max(latest, slot);
  }
  return true;
}

}  // namespace

Traced trace_group(const Function& function, const Fusion& fusion, std::size_t group,
                   AxisLayout layout) {
  Traced traced;
  std::vector<std::size_t> met;
  std::vector<Space> pending{space_of(function, fusion.groups[group])};
  for (bool is_split = false; !pending.empty();) {
    const Space space = std::move(pending.back());
    pending.pop_back();
    Tracer tracer(function, fusion, group, space);
    std::ranges::copy(tracer.assemblies(), std::back_inserter(met));
    if (!tracer.refused.empty()) return {{}, std::move(tracer.refused), tracer.can_follow_all};
    if (tracer.finer && layout == AxisLayout::free && !tracer.selects()) {
      // Boxes lie along the domain's own axes.
      if (!met.empty()) return {{}, std::move(met)};
      pending.push_back(*tracer.finer);
      is_split = true;
    } else if (tracer.cut) {
      auto [first, rest] = space.cut(tracer.cut->axis, tracer.cut->count);
      pending.insert(pending.end(), {std::move(rest), std::move(first)});
      if (traced.boxes.size() + pending.size() > most_boxes) return {{}, std::move(met)};
    } else {
      traced.boxes.push_back(tracer.finish());
      traced.boxes.back().first.is_general &= !is_split;
    }
  }
  return traced;
}

std::optional<Addressing> readdress(const Trace& trace, const Function& function,
                                    const Group& group) {
  for (std::optional space = space_of(function, group); space;) {
    Addressing addressing = origin_of(function, group, *std::exchange(space, std::nullopt));
    if (follow_hops(trace, function, addressing, space) &&
        bind_numbers(trace, function, addressing))
      return addressing;
  }
  return std::nullopt;
}

}  // namespace ingot::plan
