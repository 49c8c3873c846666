// The HDF5 server: it answers the requests of runtime/io/hdf5/messages.hpp on its standard input,
// which is a socket, until that closes.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>

#include "runtime/io/modules/hdf5_server/budget.hpp"
#include "runtime/io/modules/hdf5_server/dataset.hpp"
#include "runtime/io/modules/hdf5_server/driver.hpp"
#include "runtime/io/modules/hdf5_server/names.hpp"
#include "runtime/io/modules/hdf5_server/new_file.hpp"

namespace ingot::io::hdf5 {
namespace {

constexpr int client = STDIN_FILENO;
// Files are closed after this long without a request, since they may have been deleted.
constexpr int idle_milliseconds = 1000;

// The few values that were used last.
template <class Key, class Value>
class Recent {
 public:
  template <class Make>
  Value& get(const Key& key, Make make) {
    const auto found = std::ranges::find(entries_, key, &std::pair<Key, Value>::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.emplace_front(key, make());
      if (entries_.size() > capacity) entries_.pop_back();
    }
    return entries_.front().second;
  }

  bool empty() const { return entries_.empty(); }
  void clear() { entries_.clear(); }

 private:
  static constexpr std::size_t capacity = 8;

  std::list<std::pair<Key, Value>> entries_;
};

template <class... Results>
Message done(const Results&... results) {
  return Message::of(Status::done, results...);
}

class Session {
 public:
  Message answer(int descriptor, dim_t serial, Message& request) try {
    descriptor_ = descriptor;
    serial_ = serial;
    const auto command = request.take<Command>();
    return command >= Command::create ? write(command, request) : read(command, request);
  } catch (const FileProblem& problem) {
    return Message::of(Status::refused, std::string_view(problem.what()));
  } catch (const std::bad_alloc&) {
    return Message::of(Status::refused,
                       std::string_view("it is damaged, or its structure takes too much memory"));
  }

  bool holds_files() const { return !files_.empty(); }
  void close_files() {
    renew_budget();
    datasets_.clear();
    files_.clear();
  }

 private:
  hid_t file() {
    return files_.get(serial_, [&] { return open_file(descriptor_); });
  }

  const OpenDataset& dataset(const std::string& name) {
    return datasets_.get({serial_, name}, [&] {
      std::optional<Handle> found = open_dataset(file(), name);
      if (!found) throw FileProblem("the file changed after it was opened");
      return OpenDataset(std::move(*found));
    });
  }

  Message read(Command command, Message& request) {
    renew_budget();
    if (command == Command::open) {
      file();
      return done();
    }
    if (command == Command::list) return done(list_datasets(file()));
    const auto name = request.take<std::string>();
    if (command == Command::describe) {
      std::optional<Handle> found = open_dataset(file(), name);
      std::vector<Dataset> descriptions;
      if (found) descriptions.push_back(OpenDataset(std::move(*found)).description());
      return done(descriptions);
    }
    if (command == Command::attribute)
      return done(dataset(name).attribute(request.take<std::string>()));
    const auto number = request.take<dim_t>();
    if (command == Command::convert) return done(dataset(name).convert(number));
    return done(dataset(name).locate(number, request.take<dim_t>()));
  }

  Message write(Command command, Message& request) {
    if (command == Command::create) {
      new_file_ = std::make_unique<NewFile>(descriptor_);
      const auto names = request.take<std::vector<std::string>>();
      std::vector<dim_t> offsets;
      for (const Dataset& each : request.take<std::vector<Dataset>>())
        offsets.push_back(new_file_->add_dataset(names[offsets.size()], each));
      return done(offsets);
    }
    if (command == Command::add_chunk) {
      const auto name = request.take<std::string>();
      const auto number = request.take<dim_t>();
      new_file_->add_chunk(name, number, request.take<std::string_view>());
      return done();
    }
    new_file_->finish();
    return done(lseek(descriptor_, 0, SEEK_END));
  }

  /// Of the request that is being answered.
  int descriptor_ = -1;
  dim_t serial_ = 0;
  Recent<dim_t, Handle> files_;
  Recent<std::pair<dim_t, std::string>, OpenDataset> datasets_;
  std::unique_ptr<NewFile> new_file_;
};

// It must hold nothing of the program's: no pipe whose reader waits for its end, and no folder.
bool leave_program() {
  closefrom(STDERR_FILENO + 1);
  const int nowhere = ::open("/dev/null", O_WRONLY);
  return chdir("/") == 0 && dup2(nowhere, STDOUT_FILENO) >= 0 && dup2(nowhere, STDERR_FILENO) >= 0;
}

// Never returns, since libhdf5 may crash as it cleans up after a failure.
[[noreturn]] void serve() {
  Session session;
  for (;;) {
    pollfd wanted{.fd = client, .events = POLLIN};
    if (session.holds_files() && poll(&wanted, 1, idle_milliseconds) == 0) session.close_files();
    suspend_budget();
    int descriptor = -1;
    dim_t serial = 0;
    Message request;
    if (!FileHandover().receive(client, descriptor, serial) || !request.receive(client)) _exit(0);
    const Message reply = session.answer(descriptor, serial, request);
    suspend_budget();
    ::close(descriptor);
    if (!reply.send(client)) _exit(0);
  }
}

}  // namespace
}  // namespace ingot::io::hdf5

int main(int argc, char** /*argv*/) {
  using namespace ingot::io::hdf5;
  // Its one option, --detach.
  if (argc > 1 && fork() != 0) _exit(0);
  (void)signal(SIGXFSZ, SIG_IGN);
  if (H5open() < 0 || H5PLset_loading_state(0) < 0 || !leave_program()) return 1;
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  enforce_budget(client);
  if (send(client, "", 1, MSG_NOSIGNAL) != 1) return 1;
  serve();
}
