#include "runtime/ranks/team.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "ingot/error.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/node.hpp"
#include "runtime/ranks/evaluate.hpp"
#include "runtime/ranks/shard.hpp"

namespace ingot::ranks {

// Of several, the earliest here is reported.
enum class Team::Fault : std::uint8_t { usage, resource, io, other, foreign, cancelled, none };

// What a rank brings to a meeting.
struct Team::Report {
  struct Head {
    dim_t length;
    int depth;
    Topic topic;
    Fault fault;
    std::uint16_t raised_alarm;
  };

  Head head;
  /// If there is a fault, its text.
  std::string message;
};

namespace {

using namespace std::chrono_literals;

// A short wait spins. In a long one, other ranks may have a use for the core.
constexpr auto longest_spin = 1ms;
constexpr auto nap = 50us;

// Unwinds the work of a rank that has heard of another's failure. No user's code is in its way.
struct Alarmed {};

std::string_view activity(Topic topic) {
  switch (topic) {
    case Topic::join: return "joins parts";
    case Topic::save: return "saves a file";
    case Topic::finish: return "has finished its call";
    default: return "evaluates";
  }
}

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> serial = 0;
  return serial++;
}

}  // namespace

constinit thread_local Team* Team::current_ = nullptr;

Team::Team(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)),
      delegate_([this](evaluator::Roots roots, plan::Goal goal, const RunOptions& run,
                       const storage::Buffer& sink) { evaluate(*this, roots, goal, run, sink); }),
      serial_(next_serial()) {
  graph::make_alike_on_all_ranks();
}

Team::~Team() {
  if (is_closed_) return;
  try {
    transport_->require_usable();
    exchange({{.topic = Topic::leave, .fault = Fault::none}}, {});
  } catch (const std::exception&) {
    is_closed_ = true;  // there is nobody to tell
  }
}

void Team::together(const std::function<void()>& body) {
  const bool is_outermost = current_ != this;
  if (is_outermost) {
    transport_->require_usable();
    if (in_use_.exchange(true)) {
      throw UsageError(
          "mpi: expected one call of a team at a time, got another from a second thread or a "
          "progress callback");
    }
    if (!is_closed_) failure_ = nullptr;
  }
  struct Exit {
    Team& team;
    ~Exit() { team.in_use_ = --team.depth_ > 0; }
  };
  ++depth_;
  const Exit on_exit{*this};
  const Scope scope(this);
  if (failure_) std::rethrow_exception(failure_);
  try {
    body();
    meet(Topic::finish);
  } catch (const Alarmed&) {
    fail(nullptr);
  } catch (...) {
    fail(std::current_exception());
  }
}

void Team::fail(const std::exception_ptr& cause) {
  if (failure_) std::rethrow_exception(failure_);
  Report own{{.fault = Fault::none}};
  const auto blame = [&](Fault fault, const char* message) { own = {{.fault = fault}, message}; };
  try {
    if (cause) std::rethrow_exception(cause);
  } catch (const UsageError& error) {
    blame(Fault::usage, error.what());
  } catch (const ResourceError& error) {
    blame(Fault::resource, error.what());
  } catch (const std::bad_alloc&) {
    blame(Fault::resource, "cannot allocate working memory");
  } catch (const IoError& error) {
    blame(Fault::io, error.what());
  } catch (const Cancelled& error) {
    blame(Fault::cancelled, error.what());
  } catch (const Error& error) {
    blame(Fault::other, error.what());
  } catch (const std::exception& error) {
    blame(Fault::foreign, error.what());
  } catch (...) {
    blame(Fault::foreign, "an exception of an unknown type");
  }
  failure_ = verdict(exchange(std::move(own), {}), cause);
  std::rethrow_exception(failure_);
}

std::vector<std::string> Team::meet(Topic topic, std::string_view message,
                                    const std::stop_token& stop) {
  if (failure_) std::rethrow_exception(failure_);
  std::vector<Report> reports = exchange(
      {{.depth = depth_, .topic = topic, .fault = Fault::none}, std::string(message)}, stop);
  failure_ = verdict(reports, nullptr);
  if (failure_) std::rethrow_exception(failure_);
  std::vector<std::string> messages;
  messages.reserve(reports.size());
  for (Report& report : reports) messages.push_back(std::move(report.message));
  return messages;
}

void Team::agree(Topic topic, std::string_view what, std::string_view message) {
  const std::vector<std::string> messages = meet(topic, message);
  const auto other = std::ranges::adjacent_find(messages, std::not_equal_to{});
  if (other == messages.end()) return;
  failure_ = std::make_exception_ptr(
      UsageError(fmt::format("mpi: expected the same {} on every rank, got another on rank {} than "
                             "on rank 0",
                             what, other - messages.begin() + 1)));
  std::rethrow_exception(failure_);
}

std::vector<Team::Report> Team::exchange(Report own, const std::stop_token& stop) try {
  const auto raise_alarm = [&] {
    own.head.raised_alarm = 1;
    transport_->raise_alarm();
  };
  if (own.head.fault != Fault::none) raise_alarm();
  transport_->arrive();
  wait_until([&] {
    if (own.head.fault == Fault::none && stop.stop_requested()) {
      own = {{.fault = Fault::cancelled}, "the evaluation was stopped on request"};
      raise_alarm();
    }
    return transport_->all_arrived();
  });
  // Nobody has a question now, so the rest may block.
  ++meetings_;
  const std::size_t ranks = as_size(size());
  std::vector<Report::Head> heads(ranks);
  own.head.length = std::ssize(own.message);
  heads[as_size(rank())] = own.head;
  std::vector<dim_t> bounds(ranks + 1);
  for (std::size_t r = 0; r < ranks; ++r) bounds[r + 1] = bounds[r] + dim_t{sizeof(Report::Head)};
  transport_->gather(std::as_writable_bytes(std::span(heads)).data(), bounds);

  for (std::size_t r = 0; r < ranks; ++r) bounds[r + 1] = bounds[r] + heads[r].length;
  std::string messages(as_size(bounds.back()), '\0');
  std::ranges::copy(own.message, messages.begin() + bounds[as_size(rank())]);
  if (!messages.empty())
    transport_->gather(std::as_writable_bytes(std::span(messages)).data(), bounds);

  std::vector<Report> reports;
  std::vector<int> raisers;
  for (std::size_t r = 0; r < ranks; ++r) {
    reports.push_back({heads[r], messages.substr(as_size(bounds[r]), as_size(heads[r].length))});
    if (heads[r].raised_alarm != 0) raisers.push_back(static_cast<int>(r));
  }
  transport_->clear_alarms(raisers);
  return reports;
} catch (...) {
  is_closed_ = true;
  failure_ = std::current_exception();
  throw;
}

std::exception_ptr Team::verdict(const std::vector<Report>& reports,
                                 const std::exception_ptr& cause) {
  const auto rank_of = [&](auto report) { return report - reports.begin(); };
  const auto leaver = std::ranges::find(reports, Topic::leave,
                                        [](const Report& report) { return report.head.topic; });
  is_closed_ = leaver != reports.end();
  const auto worst =
      std::ranges::min_element(reports, {}, [](const Report& report) { return report.head.fault; });
  if (worst->head.fault != Fault::none) {
    const std::string text = fmt::format("rank {}: {}", rank_of(worst), worst->message);
    switch (worst->head.fault) {
      case Fault::usage: return std::make_exception_ptr(UsageError(text));
      case Fault::resource: return std::make_exception_ptr(ResourceError(text));
      case Fault::io: return std::make_exception_ptr(IoError(text));
      case Fault::cancelled: return std::make_exception_ptr(Cancelled(text));
      default:
        if (worst->head.fault == Fault::foreign && rank_of(worst) == rank()) return cause;
        return std::make_exception_ptr(Error(text));
    }
  }
  if (is_closed_) {
    return std::make_exception_ptr(UsageError(fmt::format(
        "mpi: expected every rank to take part, but rank {} has left the team", rank_of(leaver))));
  }
  const Report::Head& first = reports[0].head;
  const auto stray = std::ranges::find_if(reports, [&](const Report& report) {
    return report.head.topic != first.topic || report.head.depth != first.depth;
  });
  if (stray == reports.end()) return nullptr;
  return std::make_exception_ptr(UsageError(
      fmt::format("mpi: expected the same calls on every rank, but rank 0 {} and rank {} {} in "
                  "another",
                  activity(first.topic), rank_of(stray), activity(stray->head.topic))));
}

void Team::poll() {
  answer_questions();
  if (transport_->is_alarmed()) throw Alarmed{};
}

void Team::await_answers() {
  wait_until([&] { return transport_->all_answered(); });
  poll();
}

void Team::wait_until(const std::function<bool()>& is_done) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point idle_since = Clock::now(); !is_done();) {
    if (answer_questions()) idle_since = Clock::now();
    if (Clock::now() - idle_since > longest_spin) std::this_thread::sleep_for(nap);
  }
}

bool Team::answer_questions() {
  bool any = false;
  for (; const auto question = transport_->next_question(); any = true) {
    // A shard is gone only if this rank has failed, and the asker's work is then thrown away.
    const auto found = shards_.find(Shard::number_in(question->bytes));
    const auto shard = found != shards_.end() ? found->second.lock() : nullptr;
    transport_->answer(question->from,
                       shard ? shard->answer(question->bytes) : std::vector<std::byte>{});
  }
  return any;
}

dim_t Team::publish(const std::shared_ptr<const Shard>& shard) {
  std::erase_if(shards_, [](const auto& each) { return each.second.expired(); });
  shards_[meetings_] = shard;
  return meetings_;
}

}  // namespace ingot::ranks
