// What a box of a dispatch takes in memory and in reading, and so where it is best halved.
#pragma once

#include "runtime/exec/invocation.hpp"

namespace ingot::exec {

class TiledDispatch;

/// These have the meanings given in primitives::TiledKernel.
class TileCosts {
 public:
  explicit TileCosts(const TiledDispatch& tiled);

  /// The instructions that the box takes, with those of what it has computed on demand.
  double work(const Box& box) const { return estimate(box).work; }
  std::optional<std::size_t> split_axis(const Box& box, double work_limit, bool is_supplied) const;
  std::optional<std::size_t> cheapest_axis(const Box& box, std::size_t axes) const;
  bool holds_tree(const Box& box) const;

 private:
  struct Estimate {
    double bytes = 0;
    double cost = 0;
    double work = 0;
    // Whether loading it runs other steps.
    bool computes = false;
  };

  Estimate estimate(const Box& box, bool is_supplied = false) const;
  void add_accesses(const Box& piece, bool is_supplied, Estimate& sum) const;
  double cost_of_split(const Box& box, std::size_t axis) const;
  double cost_of_cut(const Box& box, std::size_t axis, double if_held) const;
  bool is_narrow_strip(Box box) const;

  const TiledDispatch& tiled_;
  // The axis of a map that runs down the columns of a scan on demand. The map then goes in strips,
  // since the scan remembers only so many carries, and only those at the end of a segment.
  std::optional<std::size_t> down_;
};

}  // namespace ingot::exec
