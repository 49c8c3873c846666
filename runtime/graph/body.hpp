// What the results of one loop have in common.
#pragma once

#include <atomic>
#include <string>

#include "runtime/graph/function.hpp"

namespace ingot::graph {

/// The traced step of a loop, to which each result's `Recipe::operation` points. Values with the
/// same body and operands are results of the same loop. A primitive derives its own kind. So does
/// one that runs on the host without being a loop, to hold what its launch needs.
class Body : public std::enable_shared_from_this<Body> {
 public:
  Body(std::string own_name, Function step)
      : name(std::move(own_name)), function(std::move(step)) {}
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
  /// The results from this one on are `SharedLoop::companions`.
  std::size_t first_companion = 0;
  /// All else that decides what it computes, in numbers that are the same in every process.
  std::vector<dim_t> facts;

 private:
  static inline constinit std::atomic<std::uint64_t> last_serial{0};
};

/// An earlier body that is equal to this one, if any is remembered, so that their plans are shared.
std::shared_ptr<const Body> interned(std::shared_ptr<const Body> body);

/// Whether a value is a later result of the same loop as another.
inline bool follows_in_loop(const Value& value, const Value& other) {
  return value.body != nullptr && value.body == other.body && value.operands == other.operands &&
         value.recipe.result > other.recipe.result;
}

/// Roughly the most instructions that a function can take, given its values' words.
double most_work(const Function& function, std::span<const std::uint64_t> words);

}  // namespace ingot::graph
