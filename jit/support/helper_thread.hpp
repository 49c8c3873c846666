// Threads for Ingot's own work. They have a large stack, the default floating-point modes and
// every signal blocked, whatever the thread that starts them has.
#pragma once

#include <functional>

namespace ingot {

/// Runs `work` on a new thread, waits for it, and rethrows what it throws.
/// Throws `ResourceError` if no thread can be started.
void run_on_large_stack(const std::function<void()>& work);

/// Queues `work` for a thread that exists while there are any, and drops what it throws. A forked
/// child starts with an empty queue. Throws `ResourceError` if no thread can be started.
void run_in_background(std::function<void()> work);

/// Whether the caller is that thread.
bool is_background_thread();

}  // namespace ingot
