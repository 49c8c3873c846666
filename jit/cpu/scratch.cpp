#include "jit/cpu/scratch.hpp"

#include <pthread.h>

#include <array>
#include <new>
#include <optional>

#include "jit/support/integers.hpp"

namespace ingot::cpu {
namespace {

constexpr dim_t most_kept_lines = (dim_t{4} << 20) / sizeof(Scratch::Line);

// A stack, since a task frees in the reverse order and its successor asks for the same sizes again.
struct Spares {
  std::array<Scratch::Block, 24> blocks;
  std::size_t count = 0;
};

// Not a thread_local: registering its destructor takes the dynamic loader's lock, which the thread
// that waits for this one holds if it is running a plug-in's static initialisers.
Spares* spares() {
  static const auto key = []() -> std::optional<pthread_key_t> {
    pthread_key_t made{};
    const auto destroy = [](void* kept) { delete static_cast<Spares*>(kept); };
    return pthread_key_create(&made, destroy) == 0 ? std::optional(made) : std::nullopt;
  }();
  if (!key) return nullptr;
  auto* kept = static_cast<Spares*>(pthread_getspecific(*key));
  if (kept != nullptr) return kept;
  std::unique_ptr<Spares> fresh(new (std::nothrow) Spares);
  return pthread_setspecific(*key, fresh.get()) == 0 ? fresh.release() : nullptr;
}

}  // namespace

Scratch::Scratch(dim_t bytes) {
  const dim_t lines = bytes / dim_t{sizeof(Line)} + 1;
  Spares* const kept = spares();
  if (kept != nullptr && kept->count > 0) block_ = std::move(kept->blocks[--kept->count]);
  if (block_.count < lines)
    block_ = {std::make_unique_for_overwrite<Line[]>(as_size(lines)), lines};
}

Scratch::~Scratch() {
  Spares* const kept = spares();
  if (kept == nullptr || !block_.lines || block_.count > most_kept_lines) return;
  if (kept->count < kept->blocks.size()) kept->blocks[kept->count++] = std::move(block_);
}

}  // namespace ingot::cpu
