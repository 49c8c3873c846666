// Which chunks a box of a dispatch touches, and so which ones the rest of a pass still needs.
#pragma once

#include <map>

#include "runtime/exec/invocation.hpp"
#include "runtime/regions/cell_set.hpp"
#include "runtime/storage/chunks.hpp"

namespace ingot::exec {

class TiledDispatch;

struct Touched {
  regions::CellSet chunks;
  /// About how many of their elements.
  double elements = 0;
  /// How many loads lead to them.
  dim_t ways = 0;
  /// Whether every one of them is sure to be read.
  bool is_certain = true;
};

using Reach = std::map<const storage::Chunked*, Touched>;

/// The source or sink of chunks in a buffer, or null.
const storage::Chunked* chunks_in(const storage::Buffer& buffer);

/// What the box reads and writes, itself or through the steps that it runs on demand.
Reach reach_of(const TiledDispatch& tiled, const Box& box);

/// The boxes that have yet to be read, as a stack with the next one on top.
class Agenda {
 public:
  /// A second half, which runs after the first.
  void push_half(const TiledDispatch& tiled, const Box& box) { items_.push_back({&tiled, box}); }
  /// A tile that is being loaded. It counts for a source that it reads more than once.
  void push_tile(const TiledDispatch& tiled, const Box& box) { items_.push_back({&tiled, box, 2}); }
  void push(Reach reach) { items_.push_back({.reach = std::move(reach)}); }
  void pop() { items_.pop_back(); }

  /// The soonest first. They are valid until the stack changes.
  std::vector<const Touched*> needs(const storage::Chunked& source);

 private:
  struct Item {
    const TiledDispatch* tiled = nullptr;
    Box box;
    dim_t least_ways = 1;
    std::optional<Reach> reach;
  };

  std::vector<Item> items_;
};

}  // namespace ingot::exec
