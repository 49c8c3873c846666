// The random choices that make a program, recorded so that they can be edited and replayed.
#pragma once

#include <vector>

#include "test/support/data.hpp"

namespace ingot::test::programs {

/// Each statement and each expression is a part with draws of its own, so an edit to one leaves the
/// others alone. Any tree replays as a valid program, and smaller numbers mean simpler choices.
struct Choices {
  std::vector<dim_t> draws;
  std::vector<Choices> parts;
};

class Chooser {
 public:
  explicit Chooser(std::uint64_t seed) : dice(seed), frames_(1) {}
  /// Replays `script`, with 0 for every draw that it lacks.
  explicit Chooser(const Choices& script) : dice(0), frames_{{&script, {}}} {}

  /// From 0 to `count` - 1: the script's draw if there is a script, else `proposal`.
  dim_t choose(dim_t count, dim_t proposal);
  dim_t below(dim_t count) { return choose(count, dice.below(count)); }
  dim_t between(dim_t low, dim_t high) { return low + below(high - low + 1); }
  bool one_in(dim_t count) { return choose(2, dice.one_in(count) ? 1 : 0) == 1; }
  template <class List>
  auto pick(const List& list) {
    return list[static_cast<std::size_t>(below(std::ssize(list)))];
  }

  /// Whether another part is to follow: as in the script if there is one, else `proposal`.
  bool has_part(bool proposal) const;
  void open_part();
  void close_part();

  /// What has been chosen in the part that is open.
  const Choices& recorded() const { return frames_.back().record; }

  /// For proposals only, since its draws are not recorded.
  Dice dice;

 private:
  struct Frame {
    const Choices* script = nullptr;
    Choices record;
  };

  std::vector<Frame> frames_;
};

}  // namespace ingot::test::programs
