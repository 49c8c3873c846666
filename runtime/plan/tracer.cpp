#include "runtime/plan/tracer.hpp"

#include <algorithm>
#include <bit>

namespace ingot::plan {

using graph::Strided;

Strided window_layout(const Entry& scan, Range window) {
  const int axis = std::countr_zero(scan.recipe.axes);
  Shape stored = scan.shape;
  stored[axis] = window.count();
  const Shape strides = Strided::whole(stored).strides;
  return {scan.shape, strides, -window.low * strides[axis]};
}

std::size_t Tracer::trace(std::size_t entry) {
  const Visit goal{entry, {space_.walk(Strided::whole(fusion_.groups[group_].shape))}};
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

// Asks for the term if it is still to be made; the caller is then tried again.
std::optional<std::size_t> Tracer::known(std::size_t entry, const Access& access) {
  Visit visit{entry, access};
  if (const auto found = terms_.find(visit); found != terms_.end()) return found->second;
  pending_.push_back(std::move(visit));
  return std::nullopt;
}

std::optional<std::size_t> Tracer::resolve(std::size_t id, const Access& access) {
  const Entry& entry = entries_[id];
  const auto owner = fusion_.placements[id].group;
  if (entry.kind() == Kind::stored || (owner && *owner != group_)) return read(id, access);
  switch (entry.kind()) {
    case Kind::positions: return position(access);
    case Kind::elementwise: return resolve_operation(entry, access);
    case Kind::view: return known(entry.operands[0], through(entry.view, access));
    case Kind::gather: {
      const auto at = known(entry.operands[1], access);
      if (!at) return std::nullopt;
      return known(entry.operands[0], {.term = clamped(*at, entries_[entry.operands[0]].size)});
    }
    default: {
      // However it is read, a constant is one scalar.
      if (access != Access{}) return known(id, {});
      return add({Term::Kind::scalar, entry.dtype, entry.recipe.word_dtype, add_scalar({id})});
    }
  }
}

std::optional<std::size_t> Tracer::resolve_operation(const Entry& entry, const Access& access) {
  Term term{.kind = Term::Kind::operation, .dtype = entry.dtype, .operation = &entry.operation()};
  const std::size_t count = entry.operands.size() - (entry.operation().has_table ? 1 : 0);
  for (std::size_t i = 0; i < count; ++i) {
    const auto operand = known(entry.operands[i], access);
    if (!operand) return std::nullopt;
    term.operands.push_back(*operand);
  }
  if (entry.operation().has_table) {
    term.slot = table(entry.operands.back());
    term.source = entries_[entry.operands.back()].dtype;
  }
  return add(std::move(term));
}

std::size_t Tracer::read(std::size_t id, Access access) {
  const DType dtype = entries_[id].dtype;
  if (const auto window = fusion_.placements[id].window) {
    access = through(window_layout(entries_[id], *window), access);
  }
  if (access.term) {
    return add({.kind = Term::Kind::gather,
                .dtype = dtype,
                .slot = table(id),
                .operands = {*access.term}});
  }
  pass.operands.push_back({id, access.walk.offset});
  walks.push_back(access.walk);
  return add({Term::Kind::input, dtype});
}

Tracer::Access Tracer::through(const Strided& view, const Access& access) {
  const Strided simple = simplified(view);
  if (std::ranges::all_of(simple.strides, [](dim_t stride) { return stride == 0; })) {
    return {{simple.offset, std::vector<dim_t>(space_.extents().size())}};
  }
  if (simple.is_sequential()) return access;
  if (!access.term) {
    if (auto walk = compose(access.walk, space_.extents(), simple)) return {std::move(*walk)};
    if (Space finer = space_; !finer_ && finer.split_for(access.walk, simple.shape)) finer_ = finer;
  }
  std::vector<dim_t> recipe{static_cast<dim_t>(position(access)), simple.offset};
  for (dim_t axis = simple.shape.size(); axis-- > 0;) {
    recipe.insert(recipe.end(), {simple.shape[axis], simple.strides[axis]});
  }
  if (!helpers_.contains(recipe)) {
    Term term{.kind = Term::Kind::unravel, .dtype = i64, .operands = {position(access)}};
    for (const dim_t number : std::span(recipe).subspan(1))
      term.operands.push_back(literal(number));
    helpers_[recipe] = add(std::move(term));
  }
  return {.term = helpers_[recipe]};
}

std::size_t Tracer::clamped(std::size_t term, dim_t size) {
  const std::vector<dim_t> recipe{static_cast<dim_t>(term), size};
  if (!helpers_.contains(recipe)) {
    const std::size_t last = literal(size - 1);
    helpers_[recipe] = add({.kind = Term::Kind::clamp, .dtype = i64, .operands = {term, last}});
  }
  return helpers_[recipe];
}

std::size_t Tracer::position(const Access& access) {
  if (access.term) return *access.term;
  if (!indices_.contains(access.walk)) {
    pass.operands.push_back({std::nullopt, access.walk.offset});
    walks.push_back(access.walk);
    indices_[access.walk] = add({Term::Kind::index, i64});
  }
  return indices_[access.walk];
}

std::size_t Tracer::literal(dim_t value) {
  return add(
      {Term::Kind::scalar, i64, i64, add_scalar({.value = static_cast<std::uint64_t>(value)})});
}

int Tracer::add_scalar(const Word& word) {
  pass.scalars.push_back(word);
  return formula.scalars++;
}

int Tracer::table(std::size_t buffer) {
  const auto found = std::ranges::find(pass.tables, buffer);
  if (found != pass.tables.end()) return static_cast<int>(found - pass.tables.begin());
  pass.tables.push_back(buffer);
  return formula.tables++;
}

std::size_t Tracer::add(Term term) {
  formula.terms.push_back(std::move(term));
  return formula.terms.size() - 1;
}

}  // namespace ingot::plan
