// Finds the steps of which so little is read that computing only that is faster, although it takes
// a tiled stage. Steps are judged in reverse order, each after all that read it.
#pragma once

#include "runtime/plan/demand.hpp"

namespace ingot::plan {

class Parts {
 public:
  /// Nothing if no step is long enough to gain by it.
  static std::optional<Parts> of(std::span<const Step> steps, const Function& function,
                                 const Fusion& fusion);

  bool is_read_in_part(const Step& step);

  /// One of these follows for every step, at its position in the order.
  void store(const Step& step, std::size_t position);
  void compute_on_demand(Step& step, bool is_part);

 private:
  // What a step takes, together with the longest chain of steps below that could run in part too.
  struct Chain {
    // In instructions, when all of it is computed.
    double work = 0;
    // What running on demand adds.
    double overhead = 0;

    double gain() const { return work - 2 * overhead; }
  };
  struct Facts {
    // The position of the last stored step that reads it, itself or through steps on demand.
    std::size_t last_reader = 0;
    // That of the first stored assignment to it.
    std::optional<std::size_t> overwritten;
    // The elements that its readers must copy if it streams, since they cannot then write in place.
    double copied = 0;
  };

  Parts(const Function& function, std::vector<Chain> chains);

  static std::vector<Chain> chains_of(std::span<const Step> steps, const Function& function,
                                      const Fusion& fusion);
  double share_spent(const Step& step);

  const Function& function_;
  // Empty for a value that must be stored.
  std::vector<Chain> chains_;
  Demands demands_;
  std::vector<Facts> facts_;
};

}  // namespace ingot::plan
