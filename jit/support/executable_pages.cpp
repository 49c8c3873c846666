#include "jit/support/executable_pages.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "ingot/error.hpp"

namespace ingot {
namespace {

[[noreturn]] void refuse(int error) {
  throw ResourceError("cannot get executable memory: " + std::generic_category().message(error));
}

}  // namespace

ExecutablePages::ExecutablePages(std::span<const std::byte> code)
    : start_(static_cast<char*>(mmap(nullptr, code.size(), PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0))),
      size_(code.size()) {
  if (start_ == MAP_FAILED) refuse(errno);
  std::memcpy(start_, code.data(), size_);
  if (mprotect(start_, size_, PROT_READ | PROT_EXEC) != 0) {
    const int error = errno;
    munmap(start_, size_);
    refuse(error);
  }
  __builtin___clear_cache(start_, start_ + size_);
}

ExecutablePages::~ExecutablePages() { munmap(start_, size_); }

}  // namespace ingot
