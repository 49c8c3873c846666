// What a team of ranks asks of the network. The MPI library implements it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ingot/dtype.hpp"

namespace ingot::ranks {

/// One thread calls it at a time. A failure of the network is thrown as Error.
class Transport {
 public:
  struct Question {
    int from;
    std::vector<std::byte> bytes;
  };

  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Throws UsageError if this thread may not use the network now.
  virtual void require_usable() const = 0;

  /// Starts a barrier, which `all_arrived` then tests.
  virtual void arrive() = 0;
  virtual bool all_arrived() = 0;
  /// Fills `all`, of which each rank r has the bytes from `bounds[r]` up to `bounds[r + 1]`.
  virtual void gather(std::byte* all, std::span<const dim_t> bounds) = 0;
  /// Replaces each word with its wrapping sum over the ranks.
  virtual void add(std::span<std::uint64_t> words) = 0;
  /// The same with their greatest.
  virtual void keep_greatest(std::span<std::uint64_t> words) = 0;

  /// Starts an exchange of a few megabytes at most. Both spans are in use until `all_answered`.
  virtual void ask(int rank, std::span<const std::byte> question, std::span<std::byte> answer) = 0;
  virtual bool all_answered() = 0;
  virtual std::optional<Question> next_question() = 0;
  /// It may be shorter than the asker expects.
  virtual void answer(int rank, std::span<const std::byte> bytes) = 0;

  /// Tells all other ranks, without waiting, that their work is in vain.
  virtual void raise_alarm() = 0;
  virtual bool is_alarmed() = 0;
  /// Every rank calls it, with all the ranks that raised one.
  virtual void clear_alarms(std::span<const int> raisers) = 0;
};

}  // namespace ingot::ranks
