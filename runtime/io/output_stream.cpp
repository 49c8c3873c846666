#include "runtime/io/output_stream.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "jit/support/integers.hpp"

namespace ingot::io {
namespace {

constexpr int milliseconds_between_checks = 10;

// Writing to a pipe whose reader has left raises SIGPIPE, which would end the host program. Within
// this scope the thread gets only the error.
class WithoutSigpipe {
 public:
  WithoutSigpipe() {
    sigemptyset(&sigpipe_);
    sigaddset(&sigpipe_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &sigpipe_, &usual_);
    sigset_t pending;
    sigpending(&pending);
    was_pending_ = sigismember(&pending, SIGPIPE) == 1;
  }
  WithoutSigpipe(const WithoutSigpipe&) = delete;
  WithoutSigpipe& operator=(const WithoutSigpipe&) = delete;
  ~WithoutSigpipe() {
    const timespec no_wait{};
    if (!was_pending_) uninterrupted([&] { return sigtimedwait(&sigpipe_, nullptr, &no_wait); });
    pthread_sigmask(SIG_SETMASK, &usual_, nullptr);
  }

 private:
  sigset_t sigpipe_{};
  sigset_t usual_{};
  bool was_pending_;
};

// Opening the master of a pseudo-terminal again would make a new terminal.
bool is_terminal_slave(int descriptor) {
  unsigned number = 0;
  return isatty(descriptor) == 1 && ioctl(descriptor, TIOCGPTN, &number) != 0;
}

}  // namespace

OutputStream::OutputStream(const Destination& destination, std::stop_token stop)
    : stop_(std::move(stop)), type_(destination.status->st_mode) {
  if (destination.own_descriptor) {
    share(destination);
  } else {
    open(destination);
  }
}

void OutputStream::open(const Destination& destination) {
  // A regular file is here another process's, whose position cannot be shared.
  const int flags = O_WRONLY | O_NOCTTY | (S_ISREG(type_) ? O_APPEND : 0) |
                    (stop_.stop_possible() && !S_ISREG(type_) ? O_NONBLOCK : 0);
  while (!file_.open(destination.path, flags)) {
    if (errno != ENXIO || !S_ISFIFO(type_)) fail("write to it");
    check_stop();
    poll(nullptr, 0, milliseconds_between_checks);  // nothing announces a pipe's first reader
  }
}

void OutputStream::share(const Destination& destination) {
  const int number = *destination.own_descriptor;
  if ((fcntl(number, F_GETFL) & O_ACCMODE) == O_RDONLY)
    throw FileProblem("the descriptor is not open for writing");
  // O_NONBLOCK on a duplicate would reach everyone who shares the descriptor. Pipes and terminals
  // have no position to keep, so they are opened again, unless they belong to another user.
  if (stop_.stop_possible() && (S_ISFIFO(type_) || is_terminal_slave(number))) {
    if (file_.open(destination.path, O_WRONLY | O_NOCTTY | O_NONBLOCK)) return;
    may_block_ = true;
  }
  if (!file_.duplicate(number)) fail("write to it");
}

void OutputStream::write(dim_t /*offset*/, std::span<const std::byte> bytes) const {
  const WithoutSigpipe guard;
  while (!bytes.empty()) {
    if (const dim_t count = write_some(bytes); count >= 0) {
      bytes = bytes.subspan(as_size(count));
    } else if (errno == EAGAIN || errno == EINTR) {
      await_room();
    } else {
      fail("write to it");
    }
  }
}

dim_t OutputStream::write_some(std::span<const std::byte> bytes) const {
  if (S_ISSOCK(type_)) return send(file_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (may_block_) {
    await_room();
    bytes = bytes.first(std::min<std::size_t>(bytes.size(), PIPE_BUF));
  }
  return ::write(file_.get(), bytes.data(), bytes.size());
}

void OutputStream::await_room() const {
  pollfd wanted{.fd = file_.get(), .events = POLLOUT};
  do {
    check_stop();
  } while (poll(&wanted, 1, stop_.stop_possible() ? milliseconds_between_checks : -1) <= 0);
}

void OutputStream::check_stop() const {
  if (stop_.stop_requested()) throw Cancelled("the save was stopped while it waited for a reader");
}

}  // namespace ingot::io
