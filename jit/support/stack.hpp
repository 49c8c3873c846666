// Room for the few calls whose depth Ingot cannot bound, on a thread whose stack may be small.
#pragma once

#include <cstddef>
#include <functional>

namespace ingot {

/// The free bytes of the stack in use. 0 on a caller's fiber, whose stack has no known size.
std::size_t stack_room();

/// Runs `work` on a new stack of 16 MiB and rethrows what it throws. It stays on this thread, so
/// locks, callbacks and thread-local state work as usual. Throws `ResourceError` if there is no
/// memory for the stack.
void run_on_new_stack(const std::function<void()>& work);

/// Runs `work` with at least this much stack, which must be less than a new one has.
template <class Work>
void with_stack_room(std::size_t bytes, const Work& work) {
  stack_room() >= bytes ? work() : run_on_new_stack(std::cref(work));
}

}  // namespace ingot
