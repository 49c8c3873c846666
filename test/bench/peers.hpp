// The Python libraries, each in a process that runs peers.py and takes turns with Ingot.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "test/bench/grid.hpp"
#include "test/bench/turns.hpp"

namespace ingot::bench {

inline constexpr std::array peer_names{"numpy", "numexpr", "numba", "jax",
                                       "torch", "drjit",   "halide"};

/// An array's elements in row-major order.
struct Values {
  Shape shape;
  std::vector<double> elements;
};

/// Every function throws if the process has failed.
class Peer {
 public:
  /// Starts it, and prints its version. `suite` is one of those in peers.py.
  Peer(const Python& python, const std::string& name, const std::string& suite);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer();

  const std::string& name() const { return name_; }
  /// Gives it a copy of the inputs, unless it has no way to write this workload.
  bool load(const std::string& workload, const Grids& inputs);
  /// The same for arrays of f32, f64, i64, u8 or booleans.
  bool load(const std::string& program, const std::vector<Array>& inputs);
  /// Makes one call of a program that has a list of results, and returns them whole.
  std::vector<Values> results();
  /// Makes one call, and returns these elements of the result.
  std::vector<double> sample(const std::vector<dim_t>& positions);
  /// Adds it with what it loaded last, and its second process, if any, as NAME_alone.
  void enter(std::vector<Contender>& contenders, const std::string& name);
  /// How long its threads waited for a core, over the time taken, in the median reading
  /// since the last `load`. 0 where the system does not say.
  double share_waited() const;
  void unload();

 private:
  Peer(std::string name, std::vector<std::string> command);
  double time(dim_t calls);
  bool begin_load(const std::string& name, std::size_t inputs);
  void send_input(const char* type, const Shape& shape, std::string_view bytes) const;
  template <class T>
  void send_input(const char* type, const Array& input) const;
  void send(std::string_view bytes) const;
  void receive(std::span<std::byte> bytes) const;
  std::string answer() const;
  std::string ask(const std::string& request) const;

  std::string name_;
  std::string version_;
  // The library as a user runs it: with its own allocator, and with no pause before a timed call.
  std::unique_ptr<Peer> alone_;
  int socket_ = -1;
  int process_ = 0;
  std::vector<double> shares_waited_;
};

}  // namespace ingot::bench
