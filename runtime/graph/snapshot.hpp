// The pending graph below some roots at one moment, as a key that planning is a function of.
//
// Nodes change only here and under one lock, which is never held while a kernel runs.
#pragma once

#include <memory_resource>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "runtime/graph/node.hpp"

namespace ingot::graph {

/// What is known of a node besides its recipe.
struct Standing {
  bool root : 1;
  /// Something outside the snapshot refers to it.
  bool held : 1;
  /// An earlier evaluation computed it, when it was held, without keeping it.
  bool reached : 1;
  /// It is held and was assigned to a variable, as the state of a loop is.
  bool variable : 1;
  /// It is stored in memory that nothing else shares and Ingot may write.
  bool writable : 1;
  /// It is stored, and its memory is a `stream::Source`.
  bool source : 1;
  std::uint8_t unused : 2;
};

/// A node as the planner sees it. Entries are numbered in program order.
struct Entry {
  Recipe recipe;
  DType dtype{};
  Standing standing{};
  Shape shape;
  dim_t size = 0;
  std::vector<std::size_t> operands;
  Strided view;

  Kind kind() const { return recipe.kind; }
  dim_t bytes() const { return size * size_of(dtype); }
  const Operation& operation() const { return *static_cast<const Operation*>(recipe.operation); }
  const Reduction& reduction() const { return *static_cast<const Reduction*>(recipe.operation); }
};

class Snapshot {
 public:
  /// Waits while another thread computes any of the nodes, then claims them all. `salt` is
  /// whatever else the plan depends on. The roots are on one device, and none is empty. A stop
  /// ends the wait with Cancelled.
  Snapshot(std::span<Node* const> roots, std::span<const dim_t> salt,
           const std::stop_token& stop = {});
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

  /// Equal for graphs that differ only in their data and their constants' values.
  std::string_view key() const {
    return {reinterpret_cast<const char*>(key_.data()), key_.size() * sizeof(dim_t)};
  }
  /// Decoded from the key, so that a plan can depend on nothing else.
  std::vector<Entry> entries() const;

  /// Replaces the key's salt, with one as long, and each entry's standing, with a safer one.
  void restate(std::span<const dim_t> salt, std::span<const Standing> standings);

  std::size_t size() const { return slots_.size(); }
  std::uint64_t word(std::size_t entry) const { return slots_[entry].word; }
  /// An entry's buffer if it has one yet.
  std::shared_ptr<jit::Memory>& memory(std::size_t entry) { return slots_[entry].memory; }

  /// Notes that the entry is being computed without being kept.
  void mark_reached(std::size_t entry) { slots_[entry].reached = true; }
  /// Makes the entries' buffers their nodes' values.
  void commit(std::span<const std::size_t> entries);
  /// Lets go of entries that the evaluation no longer needs.
  void drop(std::span<const std::size_t> entries);

 private:
  struct Slot {
    NodeRef node;
    std::shared_ptr<jit::Memory> memory;
    std::uint64_t word = 0;
    bool claimed = false;
    bool reached = false;
  };

  /// Memory that each thread passes on from one snapshot to its next. Stacks can be small.
  struct Arena {
    using Block = std::array<std::byte, 16384>;

    Arena();
    ~Arena();

    std::unique_ptr<Block> block;
  };

  /// Lists the nodes, unless one is claimed: then it gives the thread to wait for.
  const Claimant* collect(std::span<Node* const> roots, std::pmr::vector<Node*>& nodes);
  static dim_t* encode(const Node& node, bool root, dim_t* next);
  static void unclaim(Slot& slot);

  Arena arena_;
  std::pmr::monotonic_buffer_resource resource_{arena_.block->data(), arena_.block->size()};
  std::pmr::vector<Slot> slots_{&resource_};
  std::span<dim_t> key_;
  std::size_t salt_words_;
};

/// Surrounds user code that an evaluation calls, where no evaluation may start unasked.
class CallbackScope {
 public:
  CallbackScope();
  CallbackScope(const CallbackScope&) = delete;
  CallbackScope& operator=(const CallbackScope&) = delete;
  ~CallbackScope();

  static bool is_active();

 private:
  bool outer_;
};

/// The node's buffer if it is stored, else null.
std::shared_ptr<jit::Memory> memory_of(const Node& node);
Kind kind_of(const Node& node);

}  // namespace ingot::graph
