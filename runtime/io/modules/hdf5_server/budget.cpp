#include "runtime/io/modules/hdf5_server/budget.hpp"

#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "runtime/io/hdf5/messages.hpp"

namespace ingot::io::hdf5 {
namespace {

// The time is the processor's, so a slow disk or a busy machine takes none of it.
constexpr dim_t least_seconds = 2;
constexpr dim_t bytes_per_second = 4 << 20;
constexpr dim_t least_memory = 256 << 20;
// The stored chunk, two stages of its filters, which double their buffers, and the reply.
constexpr dim_t copies_of_elements = 8;

int reply_socket = -1;
const Message last_words = Message::of(
    Status::refused,
    std::string_view("it is damaged: libhdf5 did not finish reading it in the time allowed"));
dim_t memory_at_start = 0;

void time_out(int /*signal*/) {
  last_words.send(reply_socket);
  _exit(1);
}

void set_timer(dim_t seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// What RLIMIT_DATA counts. Under a sanitizer it is terabytes.
dim_t data_bytes() {
  constexpr int data_field = 6;
  std::ifstream fields("/proc/self/statm");
  dim_t pages = 0;
  for (int i = 0; i < data_field; ++i) fields >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

void enforce_budget(int socket) {
  reply_socket = socket;
  memory_at_start = data_bytes();
  (void)signal(SIGPROF, time_out);
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

void renew_budget(dim_t bytes) {
  set_timer(least_seconds + bytes / bytes_per_second);
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  const dim_t memory = memory_at_start + least_memory + copies_of_elements * bytes;
  limit.rlim_cur = std::min<rlim_t>(as_size(memory), limit.rlim_max);
  setrlimit(RLIMIT_DATA, &limit);
}

void suspend_budget() { set_timer(0); }

}  // namespace ingot::io::hdf5
