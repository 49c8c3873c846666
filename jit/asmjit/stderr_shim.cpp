// Lets an asmjit archive that is not position-independent link into a shared object.
//
// Its one obstacle is a direct reference to libc's `stderr`. The linker's --wrap=stderr points
// every such reference at this copy, which is local to the object being linked.
#include <cstdio>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names.
extern "C" {
extern std::FILE* __real_stderr;
std::FILE* __wrap_stderr = nullptr;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

// Ahead of the static initialisers, which might already write.
[[gnu::constructor(101)]] void copy_stderr() { __wrap_stderr = __real_stderr; }

}  // namespace
