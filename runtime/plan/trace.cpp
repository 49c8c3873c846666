#include "runtime/plan/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "jit/support/check.hpp"
#include "runtime/graph/gather.hpp"

namespace ingot::plan {
namespace {

using graph::Strided;
using primitives::Formula;
using primitives::Term;

constexpr std::size_t most_named_operations = 8;

// Such as "sum, max of subtract, square".
std::string name_of(const Formula& formula) {
  std::vector<std::string_view> results;
  results.reserve(formula.applications.size());
  for (const auto& each : formula.applications)
    results.push_back(formula.primitive->name_of(each.operation));
  if (results.empty()) results = {formula.primitive->name};
  std::vector<std::string_view> operations;
  for (const Term& term : formula.terms) {
    if (term.operation == nullptr || std::ranges::count(operations, term.operation->name) > 0)
      continue;
    operations.push_back(operations.size() < most_named_operations ? term.operation->name : "...");
    if (operations.size() > most_named_operations) break;
  }
  return fmt::format("{}{}{}", fmt::join(results, ", "), operations.empty() ? "" : " of ",
                     fmt::join(operations, ", "));
}

bool repeats_one_element(const Strided& view) {
  return std::ranges::all_of(view.strides, [](dim_t stride) { return stride == 0; });
}

// A walk through a simplified view's elements as one through its base's, if that is affine.
std::optional<Affine> follow(const Affine& walk, const Extents& extents, const Strided& view) {
  if (repeats_one_element(view)) return Affine{view.offset, Extents(extents.size())};
  return view.is_sequential() ? walk : compose(walk, extents, view);
}

Addressing origin_of(const Function& function, const Group& group, const Space& space) {
  return {space, {space.walk(Strided::whole(function[group.domain].shape))}};
}

class Tracer final : public primitives::Lowering {
 public:
  Tracer(const Function& function, const Fusion& fusion, std::size_t group, const Space& space)
      : function_(function),
        fusion_(fusion),
        group_(group),
        addressing_(origin_of(function, fusion.groups[group], space)),
        routes_{{addressing_.walks[0], 0}} {
    const Group& traced = fusion.groups[group];
    formula.primitive = traced.primitive;
    for (const std::size_t id : traced.stores) formula.stores.push_back(trace(id));
    for (const std::size_t id : traced.results) traced.primitive->lower(*this, function, id);
  }

  // A space in which a view that had to divide would be affine, if one was found.
  const std::optional<Space>& finer_space() const { return finer_; }

  std::pair<Trace, Addressing> finish() {
    trace_.kernel = kernel_of(formula);
    trace_.name = std::make_shared<const std::string>(name_of(formula));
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
    const std::vector<dim_t> recipe{static_cast<dim_t>(term), size};
    if (!helpers_.contains(recipe)) {
      const std::size_t last = literal(size - 1);
      helpers_[recipe] = add({.kind = Term::Kind::clamp, .dtype = i64, .operands = {term, last}});
    }
    return helpers_[recipe];
  }

  std::vector<std::size_t> call(const Function& body, std::vector<std::size_t> terms) override {
    std::vector<std::size_t> results;
    for (std::size_t id = 0; id < body.size(); ++id) {
      const Value& value = body[id];
      if (value.kind() != Kind::stored) {
        check(value.kind() == Kind::elementwise && !value.operation().has_table,
              "a body is not element-wise");
        Term term{
            .kind = Term::Kind::operation, .dtype = value.dtype, .operation = &value.operation()};
        for (const std::size_t operand : value.operands) term.operands.push_back(terms[operand]);
        terms.push_back(add(std::move(term)));
      }
      if (value.usage.is_result) results.push_back(terms[id]);
    }
    return results;
  }

  int word_of(std::size_t value) override { return add_scalar({value}); }

 private:
  // An index that the kernel computes: a term in [0, extent). Views treat it as one more axis.
  struct Index {
    std::size_t term;
    dim_t extent;
    dim_t stride;

    auto operator<=>(const Index&) const = default;
  };

  // Which element is meant at each position: that of a route's walk, moved by any indices.
  struct Access {
    std::size_t route = 0;
    std::vector<Index> indices;

    auto operator<=>(const Access&) const = default;
  };
  using Visit = std::pair<std::size_t, Access>;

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
      case Kind::stored:
      case Kind::primitive: return read(id, access);
      case Kind::positions: return position(access);
      case Kind::elementwise: return resolve_operation(value, access);
      case Kind::view: return known(value.operands[0], through_view(id, access));
      case Kind::gather: return resolve_gather(value, access);
      case Kind::undefined:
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

  std::optional<std::size_t> resolve_gather(const Value& value, const Access& access) {
    const auto at = known(value.operands[1], access);
    if (!at) return std::nullopt;
    const Value& base = function_[value.operands[0]];
    if (value.recipe.axes == 0)
      return known(value.operands[0], at_term(clamped(*at, base.size), base.size));
    const int axis = std::countr_zero(value.recipe.axes);
    Access below = through(graph::line_starts(base.shape, value.shape, axis), access);
    const dim_t extent = base.shape[axis];
    below.indices.push_back(
        {clamped(*at, extent), extent, Strided::whole(base.shape).strides[axis]});
    return known(value.operands[0], below);
  }

  std::size_t read(std::size_t id, Access access) {
    const DType dtype = function_[id].dtype;
    if (const auto part = fusion_.placements[id].part) {
      trace_.is_general = false;
      access = through(part_layout(function_[id], *part), access);
    }
    if (!access.indices.empty())
      return add({.kind = Term::Kind::gather,
                  .dtype = dtype,
                  .slot = table(id),
                  .operands = {position(access)}});
    trace_.inputs.push_back({id, access.route});
    return add({Term::Kind::input, dtype});
  }

  Access through_view(std::size_t id, const Access& access) {
    const auto [below, is_new] = below_views_.try_emplace({id, access});
    if (is_new) {
      below->second = through(function_[id].view, access);
      trace_.hops.push_back({access.route, id, below->second.route});
    }
    return below->second;
  }

  Access through(const Strided& view, const Access& access) {
    const Strided simple = regions::simplified(view);
    if (auto below = followed(simple, access)) return std::move(*below);
    if (Space finer = addressing_.space;
        !finer_ && finer.split_for(addressing_.walks[access.route], simple.shape))
      finer_ = finer;
    std::vector<dim_t> numbers;
    for (dim_t axis = simple.shape.size(); axis-- > 0;)
      numbers.insert(numbers.end(), {simple.shape[axis], simple.strides[axis]});
    std::vector<dim_t> recipe{static_cast<dim_t>(position(access)), simple.offset};
    recipe.insert(recipe.end(), numbers.begin(), numbers.end());
    if (!helpers_.contains(recipe)) {
      const std::size_t offset = literal(simple.offset);
      helpers_[recipe] = unravelled(position(access), offset, numbers);
    }
    const Range all = range_of(regions::affine_of(simple), regions::extents_of(simple.shape));
    return at_term(helpers_[recipe], all.high + 1);
  }

  // The same, if it is affine.
  std::optional<Access> followed(const Strided& simple, const Access& access) {
    Affine above = addressing_.walks[access.route];
    Extents extents = addressing_.space.extents();
    const std::size_t rank = extents.size();
    for (const Index& index : access.indices) {
      above.strides.push_back(index.stride);
      extents.push_back(index.extent);
    }
    std::optional<Affine> walk = follow(above, extents, simple);
    if (!walk) return std::nullopt;
    std::vector<Index> indices = access.indices;
    for (std::size_t i = 0; i < indices.size(); ++i) indices[i].stride = walk->strides[rank + i];
    std::erase_if(indices, [](const Index& index) { return index.stride == 0; });
    walk->strides.resize(rank);
    return Access{route_of(std::move(*walk)), std::move(indices)};
  }

  Affine standing() const { return {0, Extents(addressing_.space.extents().size())}; }

  Access at_term(std::size_t term, dim_t extent) {
    return {route_of(standing()), {{term, extent, 1}}};
  }

  std::size_t unravelled(std::size_t position, std::size_t offset,
                         const std::vector<dim_t>& numbers) {
    const auto [found, is_new] = unravelled_.try_emplace({position, offset, numbers});
    if (is_new) {
      Term term{.kind = Term::Kind::unravel, .dtype = i64, .operands = {position, offset}};
      for (const dim_t number : numbers) term.operands.push_back(literal(number));
      found->second = add(std::move(term));
    }
    return found->second;
  }

  std::size_t route_of(Affine walk) {
    const auto [found, is_new] = routes_.try_emplace(walk, routes_.size());
    if (is_new) addressing_.walks.push_back(std::move(walk));
    return found->second;
  }

  std::size_t position(const Access& access) {
    std::span indices = access.indices;
    const bool starts_at_index =
        !indices.empty() && indices[0].stride == 1 && addressing_.walks[access.route] == standing();
    std::size_t sum = starts_at_index ? indices[0].term : position_on(access.route);
    for (const auto& [term, extent, stride] : indices.subspan(starts_at_index ? 1 : 0))
      sum = unravelled(term, sum, stride == 1 ? std::vector<dim_t>() : std::vector{extent, stride});
    return sum;
  }

  std::size_t position_on(std::size_t route) {
    if (!indices_.contains(route)) {
      trace_.inputs.push_back({std::nullopt, route});
      indices_[route] = add({Term::Kind::index, i64});
    }
    return indices_[route];
  }

  std::size_t literal(dim_t number) {
    trace_.is_general = false;
    return add({Term::Kind::scalar, i64, i64,
                add_scalar({.literal = static_cast<std::uint64_t>(number)})});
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
  std::optional<Space> finer_;
  std::map<Affine, std::size_t> routes_;
  std::map<Visit, std::size_t> terms_;
  std::map<Visit, Access> below_views_;
  // The index terms of routes.
  std::map<std::size_t, std::size_t> indices_;
  // Terms that are made on the way to another, by what they were made of.
  std::map<std::vector<dim_t>, std::size_t> helpers_;
  std::map<std::tuple<std::size_t, std::size_t, std::vector<dim_t>>, std::size_t> unravelled_;
  std::vector<Visit> pending_;
};

// An inner axis that is written along must stay one axis.
Space space_of(const Function& function, const Group& group) {
  return {function[group.domain].shape, group.axes, group.primitive->removes_inner};
}

}  // namespace

std::pair<Trace, Addressing> trace_group(const Function& function, const Fusion& fusion,
                                         std::size_t group, AxisLayout layout) {
  Space space = space_of(function, fusion.groups[group]);
  for (bool is_split = false;; is_split = true) {
    Tracer tracer(function, fusion, group, space);
    if (layout == AxisLayout::as_in_domain || !tracer.finer_space()) {
      auto traced = tracer.finish();
      traced.first.is_general &= !is_split;
      return traced;
    }
    space = *tracer.finer_space();
  }
}

std::optional<Addressing> readdress(const Trace& trace, const Function& function,
                                    const Group& group) {
  Addressing addressing = origin_of(function, group, space_of(function, group));
  std::vector<Affine>& walks = addressing.walks;
  for (const auto& [from, view, to] : trace.hops) {
    auto walk =
        follow(walks[from], addressing.space.extents(), regions::simplified(function[view].view));
    if (!walk || (to < walks.size() && *walk != walks[to])) return std::nullopt;
    if (to == walks.size()) walks.push_back(std::move(*walk));
  }
  return addressing;
}

Strided part_layout(const Value& value, Range part) {
  const int axis = std::countr_zero(value.recipe.axes);
  Shape stored = value.shape;
  stored[axis] = part.count();
  const Shape strides = Strided::whole(stored).strides;
  return {value.shape, strides, -part.low * strides[axis]};
}

}  // namespace ingot::plan
