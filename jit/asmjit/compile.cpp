#include "jit/asmjit/compile.hpp"

#include <span>

#include "jit/asmjit/encode.hpp"
#include "jit/asmjit/lower.hpp"
#include "jit/asmjit/simplify.hpp"
#include "jit/support/executable_pages.hpp"

namespace ingot::x86 {
namespace {

// Frames up to this size live on the stack, so that a run that writes in place cannot fail.
constexpr std::size_t stack_bytes = std::size_t{16} << 10;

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
      std::vector<CacheLine> frame(frame_bytes_ / sizeof(CacheLine) + 1);
      entry_(&call, frame.data());
    }
  }

 private:
  // asmjit's own allocator keeps pages writable and executable, or shares them with forked
  // children.
  ExecutablePages pages_;
  Entry entry_;
  std::size_t frame_bytes_;
};

}  // namespace

bool supported() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

std::unique_ptr<cpu::Code> compile(const ir::Program& routine, std::string* assembly) {
  Listing listing = lower(routine);
  simplify(listing);
  const Allocation allocation = allocate(listing);
  return std::make_unique<MachineCode>(encode(listing, allocation, assembly),
                                       allocation.frame_bytes);
}

}  // namespace ingot::x86
