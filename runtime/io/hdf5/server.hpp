// Asking libhdf5, which runs in another process. On a damaged file it may crash, loop or take all
// memory, and its settings are global, so the program may well have its own.
#pragma once

#include <mutex>

#include "runtime/io/hdf5/messages.hpp"

namespace ingot::io::hdf5 {

/// A running server. It ends when this does, or this process.
class Server {
 public:
  /// A detached server is no child of this process, so the program's `wait` never meets it. Throws
  /// ResourceError if it cannot start.
  explicit Server(bool is_detached);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// The result, or nothing if the server died. Throws FileProblem if it refuses.
  std::optional<Message> ask(int file, dim_t serial, const Message& request) const;

 private:
  void await_start(const std::string& program);
  void reap();

  Descriptor socket_;
  pid_t child_ = 0;
};

/// A file that the server of this whole process reads. Any threads may use it at once.
class ServedFile {
 public:
  explicit ServedFile(std::shared_ptr<const InputFile> file);

  const std::shared_ptr<const InputFile>& file() const { return file_; }

  /// For threads that may be about to ask the same. A forked child never inherits it locked.
  static std::mutex& turn();

  /// Throws FileProblem, also if the file is the server's death.
  template <class... Arguments>
  Message ask(Command command, const Arguments&... arguments) const {
    return ask(Message::of(command, arguments...));
  }

 private:
  Message ask(const Message& request) const;

  std::shared_ptr<const InputFile> file_;
  dim_t serial_;
};

}  // namespace ingot::io::hdf5
