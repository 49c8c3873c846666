// The pending graph below some roots, as a function and its arguments. Committing a result gives
// its node a buffer.
#pragma once

#include "runtime/graph/arguments.hpp"
#include "runtime/graph/function.hpp"
#include "runtime/graph/subgraph.hpp"

namespace ingot::graph {

class Capture final : public Observer {
 public:
  struct Options {
    /// The roots that get a buffer of their own even if they are views.
    std::span<Node* const> detached;
    /// The bytes of the largest value that may be kept because it was computed before.
    dim_t room_to_keep;
    bool takes_companions = true;
  };

  /// The roots are on one device, and none is empty. It waits as a Subgraph does.
  explicit Capture(std::span<Node* const> roots, const std::stop_token& stop = {},
                   const Options& options = {{}, max_elements, false});
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  /// Equal for graphs that differ only in their data and their constants' values.
  Encoding encoding() const { return encoding_; }
  Arguments arguments() { return {buffers_, words_}; }

  /// Valid until the call starts.
  const Subgraph& nodes() const { return nodes_; }
  /// Valid for a parameter until the call starts.
  const Node& node(std::size_t id) const { return nodes_.node(id); }

  void recomputed(std::span<const Recomputed> values) override;
  /// Makes the values' buffers their nodes'.
  void commit(std::span<const std::size_t> ids) override;
  void release(std::span<const std::size_t> ids) override;

 private:
  Subgraph nodes_;
  Encoding encoding_;
  std::pmr::vector<storage::Buffer> buffers_{nodes_.arena()};
  std::span<std::uint64_t> words_;
};

}  // namespace ingot::graph
