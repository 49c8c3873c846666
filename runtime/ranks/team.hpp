// Keeps ranks in step, so that a failure on one ends the work of all and none is left waiting.
//
// Ranks wait for each other only at *meetings*, which are barriers with an all-gather. All are the
// same exchange whatever the topic, so a rank that has failed, or is doing something else, can
// always go to the others' next one and say so. Between meetings a rank only asks for elements of
// shards, and is answered even by one that has failed, since that is waiting at the meeting.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>

#include "ingot/export.hpp"
#include "runtime/evaluator/evaluate.hpp"
#include "runtime/ranks/known_digests.hpp"
#include "runtime/ranks/transport.hpp"

namespace ingot::ranks {

class Shard;

enum class Topic : std::uint8_t { evaluate, step, exchange, join, save, finish, leave };

class Team {
 public:
  INGOT_API explicit Team(std::unique_ptr<Transport> transport);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  /// Meets once more, so that ranks which still count on this one get an error.
  INGOT_API ~Team();

  /// The team that this thread's evaluations are shared with, if any.
  static Team* current() { return current_; }

  /// Makes a team, or none, the current one until the end of the scope.
  class Scope {
   public:
    explicit Scope(Team* team)
        : outer_(std::exchange(current_, team)),
          delegated_(team != nullptr ? &team->delegate_ : nullptr) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = outer_; }

   private:
    Team* outer_;
    evaluator::DelegateScope delegated_;
  };

  int rank() const { return transport_->rank(); }
  int size() const { return transport_->size(); }
  Transport& transport() const { return *transport_; }
  /// Unique in the process.
  std::uint64_t serial() const { return serial_; }

  /// Runs `body` as the current team's, and returns on every rank or throws on every rank. After a
  /// failure, everything up to the end of the outermost call throws it again.
  INGOT_API void together(const std::function<void()>& body);

  // The rest is for use within `together`.

  /// Gives each rank's message. A stop that is requested during the wait is a failure.
  std::vector<std::string> meet(Topic topic, std::string_view message = {},
                                const std::stop_token& stop = {});
  /// Meets, and throws UsageError unless all have the same message.
  void agree(Topic topic, std::string_view what, std::string_view message);
  /// Answers the waiting questions, and ends the work if another rank has failed.
  void poll();
  /// Answers questions until its own have been answered.
  void await_answers();
  /// Lets the others ask for the shard after the next meeting, by the number that is returned.
  dim_t publish(const std::shared_ptr<const Shard>& shard);
  KnownDigests& known_digests() { return known_digests_; }

 private:
  enum class Fault : std::uint8_t;
  struct Report;

  /// Why the work failed on this rank. Null if it only heard of another's failure.
  [[noreturn]] void fail(const std::exception_ptr& cause);
  std::vector<Report> exchange(Report own, const std::stop_token& stop);
  std::exception_ptr verdict(const std::vector<Report>& reports, const std::exception_ptr& cause);
  void wait_until(const std::function<bool()>& is_done);
  bool answer_questions();

  static constinit thread_local Team* current_;

  std::unique_ptr<Transport> transport_;
  evaluator::Delegate delegate_;
  std::uint64_t serial_;
  std::atomic<bool> in_use_ = false;
  int depth_ = 0;
  dim_t meetings_ = 0;
  std::exception_ptr failure_;
  /// Set for good once a rank has left or the network has failed.
  bool is_closed_ = false;
  std::map<dim_t, std::weak_ptr<const Shard>> shards_;
  KnownDigests known_digests_;
};

}  // namespace ingot::ranks
