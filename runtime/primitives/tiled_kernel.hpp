// A kernel that runs a tile at a time, as its primitive sees it.
//
// Boxes have the kernel's kept axes and then, if it has inner axes, one axis that numbers those
// positions. A *piece* has the kernel's own axes; a box is several only if there are several inner.
#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <map>

#include "runtime/primitives/call.hpp"

namespace ingot::primitives {

/// How a primitive's kernel may be split into tiles, and the memory that this takes.
struct Splitting {
  /// The inner axis is halved only while it is longer than this, or never if this is 0.
  dim_t inner_leaf = 0;
  /// There must be room for this many elements. Shorter tiles would crawl.
  dim_t least_tile = 256;
  /// Whether tiles must come in row-major order.
  bool in_order = false;
  /// The fields that a part of the inner axis leaves for each kept position.
  std::vector<ir::Storage> summary;
  /// Whether it keeps summaries of subtrees for later boxes, besides those of the tree it is in.
  bool remembers = false;
  /// The bytes for each element of any tile, and of one whose inner axis is split.
  dim_t scratch_bytes = 0;
  dim_t staging_bytes = 0;
  /// The bytes of a partial result that every tile makes, however short it is.
  dim_t partial_bytes = 0;
  /// The bytes that each kept position takes from one part of the inner axis to the next.
  dim_t carried_bytes = 0;
};

class TiledKernel {
 public:
  using Visit = std::function<void(const Box&)>;
  using Use = std::function<void(const Box& piece, const BufferViews& inputs)>;

  bool has_inner() const { return !geometry.inner.empty(); }

  virtual jit::Backend& backend() const = 0;
  /// The axis to halve the box along, unless it should run as one tile.
  virtual std::optional<std::size_t> split_axis(const Box& box) const = 0;
  /// The best of the first `axes` axes to halve.
  virtual std::optional<std::size_t> cheapest_axis(const Box& box, std::size_t axes) const = 0;
  /// Whether the summaries of a tree over the box's inner axis fit in the budget.
  virtual bool holds_tree(const Box& box) const = 0;

  /// Visits both halves, and has files read ahead for the second during the first.
  virtual void in_halves(const Box& box, std::size_t axis, const Visit& visit) = 0;
  /// Loads the inputs of each piece of a tile for `use`, then reports the tile as done.
  virtual void load(const Box& tile, const Use& use) = 0;
  /// Runs the kernel, or one derived from it, with the kernel's scalars and tables.
  virtual void launch(const Call& call) = 0;

  /// Halves the box until its parts are tiles, and loads each.
  void each_tile(const Box& box, const Use& use) {
    if (const auto axis = split_axis(box)) {
      in_halves(box, *axis, [&](const Box& half) { each_tile(half, use); });
    } else {
      load(box, use);
    }
  }

  /// Adds to `known_summaries`, and forgets the oldest that do not fit.
  void remember(const Box& box, const BufferViews& summary) {
    constexpr std::size_t most = 256;
    known_summaries.emplace_front(box, summary);
    dim_t room = budget / 4;
    std::size_t count = 0;
    const auto is_surplus = [&](const auto& each) {
      room -= each.first.leading(kept).volume() * bytes_of(splitting.summary);
      return room < 0 || ++count > most;
    };
    known_summaries.erase(std::ranges::find_if(known_summaries, is_surplus), known_summaries.end());
  }

  /// The kernel that does all of the work for a box.
  KernelPtr whole;
  const jit::Geometry& geometry;
  const std::size_t kept;
  /// The bytes that its tiles and summaries may take.
  const dim_t budget;
  Splitting splitting;
  /// Whether it runs once over its domain, and not whenever a reader asks for some box.
  bool runs_once = false;
  /// Summaries of subtrees, or states after prefixes, that a later box may need, the last used
  /// first.
  std::list<std::pair<Box, BufferViews>> known_summaries;
  /// For a kernel that packs: how many elements a box writes, by its volume and its first position,
  /// and those of the last tile of which only some were wanted.
  std::map<std::pair<dim_t, dim_t>, dim_t> known_counts;
  std::optional<std::pair<Range, BufferView>> leftover;

 protected:
  TiledKernel(KernelPtr kernel, const jit::Geometry& domain, dim_t bytes)
      : whole(std::move(kernel)), geometry(domain), kept(domain.kept.size()), budget(bytes) {}
  ~TiledKernel() = default;
};

}  // namespace ingot::primitives
