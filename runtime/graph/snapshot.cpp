#include "runtime/graph/snapshot.hpp"

#include <algorithm>
#include <bit>

#include "ingot/error.hpp"
#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/per_thread.hpp"
#include "runtime/graph/reject.hpp"

namespace ingot::graph {
namespace {

std::mutex& graph_mutex() {
  static auto* const mutex = new ForkSafeMutex;
  return *mutex;
}

// Both are guarded by the mutex.
std::uint64_t walks = 0;
bool anyone_waits = false;
// Advances when claims that a thread waits for may have ended. Unlike a condition variable, it
// keeps no list of waiters that a fork could leave dangling.
constinit std::atomic<int> wake_ups{0};

void wake_all() {
  ++wake_ups;
  wake_ups.notify_all();
}

void wake_waiters() {
  if (std::exchange(anyone_waits, false)) wake_all();
}

thread_local bool inside_callback = false;

constinit thread_local Claimant this_thread;

// Whether `owner` is this thread, or waits for it through a chain of progress callbacks.
bool waits_for_this_thread(const Claimant* owner) {
  while (owner != &this_thread && owner->waits_for != nullptr && owner->waiting_since == wake_ups)
    owner = owner->waits_for;
  return owner == &this_thread;
}

void require_intact(const Node& node, int generation) {
  if (node.memory == nullptr) return;
  if (const int writer = node.memory->overwritten_in; writer < 0 || writer == generation) return;
  throw ResourceError(fmt::format(
      "eval: an array of type {} and shape {} is lost in this child process, since another thread "
      "was writing it in place during the fork; fork while no thread evaluates it",
      node.dtype, node.shape));
}

// What follows the recipe in a node's part of the key. Fields are a byte each, in one word.
struct Header {
  DType dtype;
  Standing standing;
  std::uint8_t rank;
  std::uint8_t view_rank;
};

using RecipeWords = std::array<dim_t, 2>;

bool has_view(Kind kind) { return kind == Kind::view || kind == Kind::update; }

std::size_t words_of(const Node& node) {
  const dim_t of_view = has_view(node.recipe.kind) ? 2 * node.view->shape.size() + 1 : 0;
  return RecipeWords{}.size() + 1 + node.recipe.operand_count +
         as_size(node.shape.size() + of_view);
}

// Into program order. The walk met them nearly in the reverse, so few have far to go; a graph
// where they do is sorted the usual way.
void sort_by_sequence(std::pmr::vector<Node*>& nodes) {
  std::ranges::reverse(nodes);
  std::size_t moves_left = 8 * nodes.size();
  for (std::size_t i = 1; i < nodes.size(); ++i) {
    Node* const node = nodes[i];
    std::size_t place = i;
    for (; place > 0 && nodes[place - 1]->sequence > node->sequence; --place)
      nodes[place] = nodes[place - 1];
    nodes[place] = node;
    if (i - place > moves_left) return void(std::ranges::sort(nodes, {}, &Node::sequence));
    moves_left -= i - place;
  }
}

}  // namespace

Snapshot::Arena::Arena() {
  if (auto* const spare = per_thread<std::unique_ptr<Block>>()) block = std::move(*spare);
  if (block == nullptr) block = std::make_unique_for_overwrite<Block>();
}

Snapshot::Arena::~Arena() {
  if (auto* const spare = per_thread<std::unique_ptr<Block>>()) *spare = std::move(block);
}

Snapshot::Snapshot(std::span<Node* const> roots, std::span<const dim_t> salt,
                   const std::stop_token& stop)
    : salt_words_(salt.size()) {
  std::pmr::vector<Node*> nodes(&resource_);
  nodes.reserve(32);
  std::unique_lock lock(graph_mutex());
  while (const Claimant* const owner = collect(roots, nodes)) {
    if (waits_for_this_thread(owner)) {
      throw UsageError(
          "eval: a progress callback asked for an array whose evaluation waits for that callback");
    }
    anyone_waits = true;
    const int seen = wake_ups;
    this_thread = {owner, seen};
    lock.unlock();
    {
      const std::stop_callback on_stop(stop, &wake_all);
      wake_ups.wait(seen);
    }
    lock.lock();
    this_thread = {};
    if (stop.stop_requested())
      throw Cancelled("the evaluation was stopped while it waited for another");
  }
  sort_by_sequence(nodes);
  std::size_t words = salt.size();
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    nodes[i]->number = static_cast<int>(i);
    words += words_of(*nodes[i]);
  }
  // A root's count no longer matters, so it doubles as the mark.
  for (Node* root : roots) root->inner_references = -1;
  key_ = {std::pmr::polymorphic_allocator<dim_t>(&resource_).allocate(words), words};
  dim_t* next = key_.data();
  for (const dim_t word : salt) *next++ = word;
  for (const Node* node : nodes) next = encode(*node, node->inner_references < 0, next);

  slots_.reserve(nodes.size());
  const int generation = fork_generation();
  for (Node* node : nodes) {
    const bool pending = node->recipe.kind != Kind::stored;
    if (pending) {
      node->retain();
      node->claim = generation;
      node->claimant = &this_thread;
    }
    slots_.emplace_back(NodeRef(pending ? node : nullptr), node->memory, node->word, pending);
  }
}

Snapshot::~Snapshot() {
  if (std::ranges::none_of(slots_, &Slot::claimed)) return;
  const std::lock_guard lock(graph_mutex());
  for (Slot& slot : slots_) unclaim(slot);
  wake_waiters();
}

const Claimant* Snapshot::collect(std::span<Node* const> roots, std::pmr::vector<Node*>& nodes) {
  const std::uint64_t walk = ++walks;
  const auto meet = [&](Node* node) {
    if (std::exchange(node->visit, walk) != walk) {
      node->inner_references = 0;
      nodes.push_back(node);
    }
  };
  nodes.clear();
  std::ranges::for_each(roots, meet);
  const int generation = fork_generation();
  for (std::size_t next = 0; next < nodes.size();) {
    const Node& node = *nodes[next++];
    if (node.claim == generation) return node.claimant;
    require_intact(node, generation);
    for (Node* operand : std::span(node.operands).first(node.recipe.operand_count)) {
      meet(operand);
      ++operand->inner_references;
    }
  }
  return nullptr;
}

dim_t* Snapshot::encode(const Node& node, bool root, dim_t* next) {
  const Kind kind = node.recipe.kind;
  const bool held = node.references() > node.inner_references;
  const bool optional = !root && kind != Kind::stored;
  const Standing standing{
      .root = root,
      .held = held,
      .reached = optional && node.reached,
      .variable = optional && held && node.assigned.load(std::memory_order_relaxed),
      .writable = !held && !node.borrowed && node.memory.use_count() == 1,
      .source = kind == Kind::stored && node.reads_source.load(std::memory_order_relaxed),
      .unused = 0,
  };
  const auto put = [&](const auto& words) {
    for (const dim_t word : words) *next++ = word;
  };
  put(std::bit_cast<RecipeWords>(node.recipe));
  *next++ = std::bit_cast<std::uint32_t>(
      Header{node.dtype, standing, static_cast<std::uint8_t>(node.shape.size()),
             static_cast<std::uint8_t>(has_view(kind) ? node.view->shape.size() : 0)});
  put(node.shape);
  for (std::size_t i = 0; i < node.recipe.operand_count; ++i) *next++ = node.operands[i]->number;
  if (has_view(kind)) {
    put(node.view->shape);
    put(node.view->strides);
    *next++ = node.view->offset;
  }
  return next;
}

std::vector<Entry> Snapshot::entries() const {
  std::span<const dim_t> rest = key_.subspan(salt_words_);
  const auto take = [&](std::size_t count) {
    return std::exchange(rest, rest.subspan(count)).first(count);
  };
  std::vector<Entry> entries(slots_.size());
  for (Entry& entry : entries) {
    RecipeWords words{};
    std::ranges::copy(take(words.size()), words.begin());
    const auto header = std::bit_cast<Header>(static_cast<std::uint32_t>(take(1)[0]));
    entry.recipe = std::bit_cast<Recipe>(words);
    entry.dtype = header.dtype;
    entry.standing = header.standing;
    entry.shape = Shape(take(header.rank));
    entry.size = volume(entry.shape);
    const auto operands = take(entry.recipe.operand_count);
    entry.operands.assign(operands.begin(), operands.end());
    if (has_view(entry.kind())) {
      entry.view = {Shape(take(header.view_rank)), Shape(take(header.view_rank)), take(1)[0]};
    }
  }
  return entries;
}

void Snapshot::restate(std::span<const dim_t> salt, std::span<const Standing> standings) {
  auto at = std::ranges::copy(salt, key_.begin()).out;
  for (const Standing standing : standings) {
    const auto recipe = std::bit_cast<Recipe>(RecipeWords{at[0], at[1]});
    auto header = std::bit_cast<Header>(static_cast<std::uint32_t>(at[2]));
    header.standing = standing;
    at[2] = std::bit_cast<std::uint32_t>(header);
    at += 3 + header.rank + recipe.operand_count;
    if (has_view(recipe.kind)) at += 2 * header.view_rank + 1;
  }
}

void Snapshot::unclaim(Slot& slot) {
  if (!std::exchange(slot.claimed, false)) return;
  slot.node->claim = -1;
  slot.node->reached |= slot.reached;
}

void Snapshot::commit(std::span<const std::size_t> entries) {
  for (const std::size_t entry : entries) {
    Node& node = *slots_[entry].node;
    // Released after unlocking, since that can free memory.
    std::array<NodeRef, max_operands> operands;
    const std::lock_guard lock(graph_mutex());
    for (std::size_t i = 0; i < node.recipe.operand_count; ++i) operands[i].reset(node.operands[i]);
    node.recipe = {.kind = Kind::stored};
    node.memory = slots_[entry].memory;
    node.reads_source.store(false, std::memory_order_relaxed);
    node.depth.store(0, std::memory_order_relaxed);
    node.pins.restart(node.bytes());
    node.state.store(node.sequence + 1, std::memory_order_relaxed);
  }
}

void Snapshot::drop(std::span<const std::size_t> entries) {
  if (entries.empty()) return;
  {
    const std::lock_guard lock(graph_mutex());
    for (const std::size_t entry : entries) unclaim(slots_[entry]);
    wake_waiters();
  }
  for (const std::size_t entry : entries) slots_[entry] = {};
}

CallbackScope::CallbackScope() : outer_(std::exchange(inside_callback, true)) {}
bool CallbackScope::is_active() { return inside_callback; }
CallbackScope::~CallbackScope() { inside_callback = outer_; }

std::shared_ptr<jit::Memory> memory_of(const Node& node) {
  const std::lock_guard lock(graph_mutex());
  return node.memory;
}

Kind kind_of(const Node& node) {
  const std::lock_guard lock(graph_mutex());
  return node.recipe.kind;
}

}  // namespace ingot::graph
