// What the results of one loop have in common.
#pragma once

#include <atomic>
#include <string>

#include "runtime/graph/function.hpp"

namespace ingot::graph {

/// The traced step of a loop, to which each result's `Recipe::operation` points. Values with the same
/// body and operands are results of the same loop. A primitive derives its own kind.
class Body : public std::enable_shared_from_this<Body> {
 public:
  Body(std::string own_name, Function step) : name(std::move(own_name)), function(std::move(step)) {}
  Body(const Body&) = delete;
  Body& operator=(const Body&) = delete;
  virtual ~Body() = default;

  /// The most instructions that the loop can take, given its operands' numbers of elements and
  /// words.
  virtual double most_work(std::span<const dim_t> sizes,
                           std::span<const std::uint64_t> words) const = 0;

  /// Unlike its address, this is never used again, so caches may outlive it.
  const std::uint64_t serial = ++last_serial;
  const std::string name;
  const Function function;
  /// So many of the operands, from the first, are needed as whole buffers.
  std::size_t whole_operands = 0;
  /// All else that decides what it computes, in numbers that are the same in every process.
  std::vector<dim_t> facts;

 private:
  static inline constinit std::atomic<std::uint64_t> last_serial{0};
};

}  // namespace ingot::graph
