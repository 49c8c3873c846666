#include "runtime/plan/records.hpp"

#include <algorithm>
#include <thread>

#include "ingot/eval.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "runtime/plan/cuts.hpp"
#include "runtime/plan/evaluate.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot::plan {
namespace {

using graph::Node;

// Larger results may be wanted row by row, together with their consumers.
constexpr dim_t largest_record = 64;
constexpr std::size_t most_records = 64;
constexpr auto relaxed = std::memory_order_relaxed;

// It holds no references: a node takes itself off as it dies.
struct Ledger {
  struct Record {
    Node* node;
    std::thread::id thread;
  };

  Ledger() { records.reserve(most_records); }

  ForkSafeMutex mutex;
  std::vector<Record> records;
};

Ledger& ledger() {
  static auto* const instance = new Ledger;
  return *instance;
}

// Adds the node, and returns this thread's records that are older than its latest two states.
std::vector<Array> enter(Node& node) {
  std::vector<Array> due;
  due.reserve(most_records);
  const auto thread = std::this_thread::get_id();
  const std::lock_guard lock(ledger().mutex);
  auto& records = ledger().records;
  std::uint64_t previous = 0;
  for (const auto& record : records) {
    const std::uint64_t state = record.node->state.load(relaxed);
    if (record.thread == thread && state < node.state.load(relaxed))
      previous = std::max(previous, state);
  }
  std::erase_if(records, [&](const Ledger::Record& record) {
    if (record.node->depth.load(relaxed) == 0) return true;  // it has been evaluated
    if (record.thread != thread || record.node->state.load(relaxed) >= previous) return false;
    if (record.node->retain_if_alive())
      due.push_back(detail::Internals::adopt(graph::NodeRef(record.node)));
    return true;
  });
  if (records.size() == most_records) records.erase(records.begin());
  records.push_back({&node, thread});
  node.noted.store(true, relaxed);
  return due;
}

// Totals of arrays that the program holds anyway can wait, and may share a pass. Nor does
// evaluating free borrowed memory, which may not even be filled yet.
bool keep_old_states(const std::vector<Node*>& records) {
  return std::ranges::any_of(graph::Snapshot(records, {}).entries(), [](const Entry& entry) {
    return entry.bytes() > small_bytes && (entry.standing.writable || entry.standing.variable);
  });
}

}  // namespace

void note_reduction(Node& reduction, const Node& operand) {
  if (reduction.size > largest_record || operand.bytes() <= small_bytes) return;
  if (reduction.state.load(relaxed) == 0 || reduction.reads_source.load(relaxed)) return;
  if (is_only_generated(operand) || graph::CallbackScope::is_active()) return;
  std::vector<Array> due = enter(reduction);
  // A record may have passed to a consumer of a file or of other ranks' rows.
  std::erase_if(due, graph::reads_source);
  const ranks::Team::Scope alone(nullptr);  // other ranks may have other records
  if (std::ranges::any_of(roots_by_device(due), keep_old_states)) eval(due);
}

void pass_record_on(Node& record, Node* consumer) noexcept {
  const std::lock_guard lock(ledger().mutex);
  auto& records = ledger().records;
  record.noted.store(false, relaxed);
  const auto found = std::ranges::find(records, &record, &Ledger::Record::node);
  if (found == records.end()) return;
  if (consumer != nullptr && !consumer->noted.exchange(true, relaxed)) {
    *found = {consumer, std::this_thread::get_id()};
  } else {
    records.erase(found);
  }
}

}  // namespace ingot::plan
