#include "jit/cpu/scratch.hpp"

#include <array>

#include "jit/support/integers.hpp"
#include "jit/support/per_thread.hpp"

namespace ingot::cpu {
namespace {

constexpr dim_t most_kept_lines = (dim_t{4} << 20) / sizeof(Scratch::Line);

// A stack, since a task frees in the reverse order and its successor asks for the same sizes again.
struct Spares {
  std::array<Scratch::Block, 24> blocks;
  std::size_t count = 0;
};

}  // namespace

Scratch::Scratch(dim_t bytes) {
  const dim_t lines = bytes / dim_t{sizeof(Line)} + 1;
  Spares* const kept = per_thread<Spares>();
  if (kept != nullptr && kept->count > 0) block_ = std::move(kept->blocks[--kept->count]);
  if (block_.count < lines)
    block_ = {std::make_unique_for_overwrite<Line[]>(as_size(lines)), lines};
}

Scratch::~Scratch() {
  Spares* const kept = per_thread<Spares>();
  if (kept == nullptr || !block_.lines || block_.count > most_kept_lines) return;
  if (kept->count < kept->blocks.size()) kept->blocks[kept->count++] = std::move(block_);
}

}  // namespace ingot::cpu
