#include "test/bench/peers.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>
#include <stdexcept>

#include "jit/support/integers.hpp"

namespace ingot::bench {

Peer::Peer(std::string python, std::string name) : name_(std::move(name)) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::runtime_error("cannot make a pair of sockets");
  }
  socket_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string script = PEERS_SCRIPT;
  const std::array<char*, 4> argv{python.data(), script.data(), name_.data()};
  const int error = posix_spawnp(&process_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw std::runtime_error("cannot start " + python);
  fmt::print("Peer: {} {}\n", name_, answer());
}

Peer::~Peer() {
  shutdown(socket_, SHUT_RDWR);
  close(socket_);
  waitpid(process_, nullptr, 0);
}

bool Peer::load(const std::string& workload, const Grids& inputs) {
  if (ask("has " + workload) == "0") return false;
  const Shape shape = inputs.empty() ? Shape() : inputs[0].shape();
  send(fmt::format("load {} {} {}\n", workload, inputs.size(), fmt::join(shape, " ")));
  for (const Grid& input : inputs) send({input.data<char>(), as_size(input.bytes())});
  answer();
  return true;
}

std::vector<double> Peer::sample(const std::vector<dim_t>& positions) {
  std::istringstream words(ask(fmt::format("sample {}", fmt::join(positions, " "))));
  std::vector<double> values;
  for (std::string word; words >> word;) values.push_back(std::stod(word));
  return values;
}

double Peer::time(dim_t calls) { return std::stod(ask(fmt::format("time {}", calls))); }

void Peer::unload() { ask("unload"); }

void Peer::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const dim_t sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) throw std::runtime_error(name_ + " has stopped reading");
    bytes.remove_prefix(as_size(sent));
  }
}

std::string Peer::answer() const {
  std::string line;
  for (char letter = 0; read(socket_, &letter, 1) == 1; line += letter) {
    if (letter == '\n') return line;
  }
  throw std::runtime_error(name_ + " has stopped answering");
}

std::string Peer::ask(const std::string& request) const {
  send(request + '\n');
  return answer();
}

}  // namespace ingot::bench
