// The Python libraries, each in a process that runs peers.py and takes turns with Ingot.
#pragma once

#include <array>
#include <string>

#include "test/bench/grid.hpp"

namespace ingot::bench {

inline constexpr std::array peer_names{"numpy", "numexpr", "numba", "jax", "torch"};

/// Every function throws if the process has failed.
class Peer {
 public:
  /// Starts it, and prints its version.
  Peer(std::string python, std::string name);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  const std::string& name() const { return name_; }
  /// Gives it a copy of the inputs, unless it has no way to write this workload.
  bool load(const std::string& workload, const Grids& inputs);
  /// Makes one call, and returns these elements of the result.
  std::vector<double> sample(const std::vector<dim_t>& positions);
  double time(dim_t calls);
  void unload();

 private:
  void send(std::string_view bytes) const;
  std::string answer() const;
  std::string ask(const std::string& request) const;

  std::string name_;
  int socket_ = -1;
  int process_ = 0;
};

}  // namespace ingot::bench
