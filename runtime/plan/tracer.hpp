// Follows a fused expression from its results to its leaves, and writes it down as a formula.
#pragma once

#include <map>

#include "runtime/plan/formula.hpp"
#include "runtime/plan/schedule.hpp"
#include "runtime/plan/space.hpp"

namespace ingot::plan {

/// Where the elements of a scan that is stored only in a window are, in its buffer.
graph::Strided window_layout(const Entry& scan, Range window);

class Tracer {
 public:
  Tracer(const std::vector<Entry>& entries, const Fusion& fusion, std::size_t group,
         const Space& space)
      : entries_(entries), fusion_(fusion), group_(group), space_(space) {}

  /// The term for an entry's element at the kernel's own position.
  std::size_t trace(std::size_t entry);
  /// A term for positions in an array of `size` elements, kept in range.
  std::size_t clamped(std::size_t term, dim_t size);
  int add_scalar(const Word& word);

  /// A space in which a view that had to divide would be affine, if one was found.
  const std::optional<Space>& finer_space() const { return finer_; }

  Formula formula;
  /// Its inputs so far, whose walks are in `walks`.
  Pass pass;
  std::vector<Affine> walks;

 private:
  /// Which element is meant at each position: that of a walk, or the value of a term.
  struct Access {
    Affine walk;
    std::optional<std::size_t> term;

    auto operator<=>(const Access&) const = default;
  };
  using Visit = std::pair<std::size_t, Access>;

  std::optional<std::size_t> known(std::size_t entry, const Access& access);
  std::optional<std::size_t> resolve(std::size_t id, const Access& access);
  std::optional<std::size_t> resolve_operation(const Entry& entry, const Access& access);
  std::size_t read(std::size_t id, Access access);
  Access through(const graph::Strided& view, const Access& access);
  std::size_t position(const Access& access);
  std::size_t literal(dim_t value);
  int table(std::size_t buffer);
  std::size_t add(Term term);

  const std::vector<Entry>& entries_;
  const Fusion& fusion_;
  std::size_t group_;
  const Space& space_;
  std::optional<Space> finer_;
  std::map<Visit, std::size_t> terms_;
  std::map<Affine, std::size_t> indices_;
  // Terms that are made on the way to another, by what they were made of.
  std::map<std::vector<dim_t>, std::size_t> helpers_;
  std::vector<Visit> pending_;
};

}  // namespace ingot::plan
