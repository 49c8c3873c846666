#include "jit/asmjit/compile.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <span>
#include <system_error>

#include "ingot/error.hpp"
#include "jit/asmjit/encode.hpp"
#include "jit/asmjit/lower.hpp"
#include "jit/asmjit/simplify.hpp"

namespace ingot::x86 {
namespace {

// Frames up to this size live on the stack, so that a run that writes in place cannot fail.
constexpr std::size_t stack_bytes = std::size_t{16} << 10;

struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

struct Unmap {
  std::size_t size;
  void operator()(std::byte* pages) const { munmap(pages, size); }
};

using Pages = std::unique_ptr<std::byte, Unmap>;

[[noreturn]] void refuse_memory() {
  throw ResourceError("asmjit: cannot get executable memory: " +
                      std::generic_category().message(errno));
}

// Private pages, written once and then sealed. asmjit's own allocator either keeps pages writable
// and executable or maps them shared, which would let a forked child overwrite its parent's code.
Pages executable_copy(std::span<const std::uint8_t> bytes) {
  void* const mapped =
      mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) refuse_memory();
  Pages pages(static_cast<std::byte*>(mapped), Unmap{bytes.size()});
  std::memcpy(mapped, bytes.data(), bytes.size());
  if (mprotect(mapped, bytes.size(), PROT_READ | PROT_EXEC) != 0) refuse_memory();
  return pages;
}

class MachineCode final : public cpu::Code {
 public:
  MachineCode(const Image& image, std::size_t frame_bytes)
      : pages_(executable_copy(image.bytes)),
        entry_(reinterpret_cast<Entry>(pages_.get() + image.entry)),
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
  Pages pages_;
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
