#include "runtime/io/hdf5/server.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "jit/support/fork_safe_mutex.hpp"
#include "jit/support/module.hpp"

namespace ingot::io::hdf5 {
namespace {

[[noreturn]] void refuse_start(const std::string& program, std::string_view cause) {
  throw ResourceError(fmt::format("cannot start Ingot's HDF5 server, '{}': {}", program, cause));
}

// With the socket as its three standard streams, and in a session that no Ctrl-C reaches. Gives an
// error number.
int spawn(pid_t& child, std::string program, bool is_detached, int socket) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, socket, stream);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  std::string option = "--detach";
  const std::array<char*, 3> arguments{program.data(), is_detached ? option.data() : nullptr};
  const int error =
      posix_spawn(&child, program.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

struct SharedServer {
  ForkSafeMutex turn;
  ForkSafeMutex mutex;
  std::optional<Server> server;
  /// A forked child starts its own.
  int generation = 0;
};

SharedServer& shared_server() {
  static auto& shared = *new SharedServer;
  return shared;
}

}  // namespace

Server::Server(bool is_detached) {
  const std::string program =
      std::filesystem::path(module_path("hdf5")).replace_filename("hdf5-server");
  {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      refuse_start(program, std::generic_category().message(errno));
    Descriptor other;
    socket_.adopt(ends[0]);
    other.adopt(ends[1]);
    if (const int error = spawn(child_, program, is_detached, other.get()))
      refuse_start(program, std::generic_category().message(error));
  }
  if (is_detached) reap();
  await_start(program);
}

// Anything before the NUL comes from the loader, which names a library that is missing.
void Server::await_start(const std::string& program) {
  std::string said;
  for (char next = 0; uninterrupted([&] { return recv(socket_.get(), &next, 1, 0); }) == 1;) {
    if (next == '\0') return;
    said += next == '\n' ? ' ' : next;
  }
  reap();
  refuse_start(program, said.empty() ? "it ended at once" : said);
}

// A forked process may hold the socket too, so closing it would not end the server.
Server::~Server() {
  if (child_ != 0) shutdown(socket_.get(), SHUT_RDWR);
  reap();
}

void Server::reap() {
  if (child_ != 0) uninterrupted([&] { return waitpid(child_, nullptr, 0); });
  child_ = 0;
}

std::optional<Message> Server::ask(int file, dim_t serial, const Message& request) const {
  Message reply;
  try {
    if (!FileHandover().send(socket_.get(), file, serial) || !request.send(socket_.get()) ||
        !reply.receive(socket_.get()))
      return std::nullopt;
  } catch (...) {
    shutdown(socket_.get(), SHUT_RDWR);  // or the rest of this reply would answer the next request
    throw;
  }
  if (reply.take<Status>() != Status::done) throw FileProblem(reply.take<std::string>());
  return reply;
}

ServedFile::ServedFile(std::shared_ptr<const InputFile> file) : file_(std::move(file)) {
  static std::atomic<dim_t> serials = 0;
  serial_ = serials++;
}

std::mutex& ServedFile::turn() { return shared_server().turn; }

Message ServedFile::ask(const Message& request) const {
  auto& [turn, mutex, server, generation] = shared_server();
  const std::lock_guard lock(mutex);
  if (std::exchange(generation, fork_generation()) != fork_generation()) server.reset();
  // Only the death of a new server is certain to be this file's fault.
  for (bool is_new = false; !is_new; server.reset()) {
    is_new = !server;
    if (is_new) server.emplace(true);
    if (auto reply = server->ask(file_->descriptor(), serial_, request)) return std::move(*reply);
  }
  throw FileProblem("it is damaged: libhdf5 crashed on it, in a process of its own");
}

}  // namespace ingot::io::hdf5
