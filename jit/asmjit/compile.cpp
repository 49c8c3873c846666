#include "jit/asmjit/compile.hpp"

#include <atomic>
#include <span>

#include "jit/asmjit/encode.hpp"
#include "jit/asmjit/interleave.hpp"
#include "jit/asmjit/lower.hpp"
#include "jit/asmjit/simplify.hpp"
#include "jit/asmjit/widening.hpp"
#include "jit/support/executable_pages.hpp"
#include "jit/support/frame.hpp"

namespace ingot::x86 {
namespace {

// Most frames fit in this much of the stack, which is quicker to reach than the thread's own frame.
constexpr std::size_t stack_bytes = std::size_t{4} << 10;

struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

class MachineCode final : public cpu::Code {
 public:
  MachineCode(const Image& image, std::size_t frame_bytes)
      : pages_(std::as_bytes(std::span(image.bytes))),
        entry_(pages_.function_at<Entry>(image.entry)),
        frame_bytes_(frame_bytes) {}

  void run(const cpu::Call& call) const override {
    if (frame_bytes_ <= stack_bytes) {
      std::array<CacheLine, stack_bytes / sizeof(CacheLine)> frame;
      entry_(&call, frame.data());
    } else {
      with_frame(frame_bytes_, [&](std::byte* frame) { entry_(&call, frame); });
    }
  }

 private:
  // asmjit's own allocator keeps pages writable and executable, or shares them with forked
  // children.
  ExecutablePages pages_;
  Entry entry_;
  std::size_t frame_bytes_;
};

// The last listing is kept for its memory: touching fresh pages costs more than filling them.
constinit std::atomic<Listing*> spare_listing{nullptr};
constexpr std::size_t longest_kept_listing = 8192;

}  // namespace

bool supported() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

std::unique_ptr<cpu::Code> compile(const ir::Program& routine, std::string* assembly,
                                   OptLevel level) {
  std::unique_ptr<Listing> listing(spare_listing.exchange(nullptr));
  if (listing == nullptr) listing = std::make_unique<Listing>();
  const auto lower_at = [&](bool is_wide) {
    const std::size_t groups = level == OptLevel::baseline ? 0 : groups_per_trip(routine, is_wide);
    *listing = lower(routine, groups, is_wide, std::move(*listing));
    simplify(*listing);
  };
  const bool tries_wide = level == OptLevel::full && is_worth_widening(routine);
  lower_at(tries_wide);
  if (tries_wide && !is_lanewise(*listing)) lower_at(false);
  const Allocation allocation = allocate(*listing);
  const Image image = encode(*listing, allocation, assembly);
  if (listing->code.capacity() <= longest_kept_listing) {
    listing.reset(spare_listing.exchange(listing.release()));
  }
  return std::make_unique<MachineCode>(image, allocation.frame_bytes);
}

}  // namespace ingot::x86
