// Saves to descriptors, pipes, sockets and terminals, which are written to and never replaced.
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>

#include "test/support/numpy.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Far more than a pipe or a socket holds.
constexpr dim_t plenty = 2'000'000;

Array bytes_of_text(const std::string& text) {
  return array(std::vector<std::uint8_t>(text.begin(), text.end()));
}

std::string path_of(int descriptor) { return fmt::format("/dev/fd/{}", descriptor); }

struct Streams : TempFolder {
  Streams() = default;
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams() { std::ranges::for_each(descriptors, close); }

  int own(int descriptor) {
    BOOST_TEST_REQUIRE(descriptor >= 0);
    return descriptors.emplace_back(descriptor);
  }

  struct Ends {
    int reader;
    int writer;
  };

  Ends make(std::string_view kind) {
    std::array ends{-1, -1};
    if (kind == "pipe") BOOST_TEST_REQUIRE(pipe(ends.data()) == 0);
    if (kind == "socket") socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    if (kind == "terminal") {
      ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
      BOOST_TEST_REQUIRE(unlockpt(ends[0]) == 0);
      ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY);
      termios raw{};
      tcgetattr(ends[1], &raw);
      cfmakeraw(&raw);
      tcsetattr(ends[1], TCSANOW, &raw);
    }
    return {own(ends[0]), own(ends[1])};
  }

  std::string named_pipe() const {
    BOOST_TEST_REQUIRE(mkfifo(file("pipe").c_str(), 0600) == 0);
    return file("pipe");
  }

  dim_t entries() const { return std::distance(fs::directory_iterator(path()), {}); }

  std::vector<int> descriptors;
};

// Stops a save a little after its first bytes have reached `reader`, which never takes them.
bool stops_when_unread(const std::string& path, int reader) {
  std::stop_source source;
  const std::jthread stopper([&] {
    pollfd wanted{.fd = reader, .events = POLLIN};
    if (reader >= 0) poll(&wanted, 1, 60'000);
    std::this_thread::sleep_for(50ms);
    source.request_stop();
  });
  return throws(typeid(Cancelled),
                [&] { save_raw(path, arange(plenty), {.stop = source.get_token()}); }, {});
}

std::vector<dim_t> receive(int reader, dim_t count) {
  std::vector<dim_t> values(static_cast<std::size_t>(count));
  for (std::span rest = std::as_writable_bytes(std::span(values)); !rest.empty();) {
    const dim_t got = read(reader, rest.data(), rest.size());
    if (got <= 0) break;
    rest = rest.subspan(static_cast<std::size_t>(got));
  }
  return values;
}

bool counts_up(const std::vector<dim_t>& values) {
  dim_t next = 0;
  return std::ranges::all_of(values, [&](dim_t value) { return value == next++; });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(output_streams, Streams)

BOOST_AUTO_TEST_CASE(standard_streams_that_are_appended_to_a_file) {
  for (const int number : {STDOUT_FILENO, STDERR_FILENO}) {
    write_file(file("log"), "old ");
    const int log = own(open(file("log").c_str(), O_WRONLY | O_APPEND));
    BOOST_TEST(true_in_child([&] {
      const DeviceScope on_cpu(Device::cpu());
      dup2(log, number);
      for (const char* word : {"one ", "two ", "three"})
        save_raw(number == STDOUT_FILENO ? "/dev/stdout" : "/dev/stderr", bytes_of_text(word));
      return true;
    }));
    BOOST_TEST(read_file(file("log")) == "old one two three");
    BOOST_TEST(entries() == 1);
  }
}

BOOST_AUTO_TEST_CASE(every_name_of_a_descriptor_writes_at_its_position) {
  const int number = own(open(file("data").c_str(), O_RDWR | O_CREAT, 0600));
  fs::create_symlink(path_of(number), file("link"));
  fs::create_symlink("link", file("outer"));
  fs::create_symlink("/dev/fd", file("folder"));
  for (const std::string& name :
       {path_of(number), fmt::format("/proc/self/fd/{}", number),
        fmt::format("/proc/thread-self/fd/{}", number),
        fmt::format("/proc/{}/fd/{}", getpid(), number), fmt::format("/dev/./fd//{}", number),
        file("outer"), file(fmt::format("folder/{}", number))}) {
    BOOST_TEST_INFO_SCOPE(name);
    write_file(file("data"), "0123456789");
    lseek(number, 2, SEEK_SET);
    save_raw(name, bytes_of_text("abc"));
    BOOST_TEST(read_file(file("data")) == "01abc56789");
    BOOST_TEST(lseek(number, 0, SEEK_CUR) == 5);
    BOOST_TEST(entries() == 4);
  }
}

BOOST_AUTO_TEST_CASE(numpy_reads_arrays_saved_one_after_another) {
  const int number = own(open(file("both").c_str(), O_WRONLY | O_CREAT, 0600));
  save_npy(path_of(number), arange(5));
  save_npy(path_of(number), transpose(reshape(arange(60'000), {200, 300})),
           {.memory_limit = 128 << 10});
  BOOST_TEST(run_numpy(*this, R"(
both = open('both', 'rb')
assert np.array_equal(np.load(both), np.arange(5))
assert np.array_equal(np.load(both), np.arange(60000).reshape(200, 300).T)
assert both.read() == b''
)"));
}

BOOST_AUTO_TEST_CASE(a_descriptor_of_a_deleted_file_or_another_process) {
  write_file(file("data"), "old ");
  const int number = own(open(file("data").c_str(), O_RDWR));
  BOOST_TEST(true_in_child([&] {
    const DeviceScope on_cpu(Device::cpu());
    close(number);
    save_raw(fmt::format("/proc/{}/fd/{}", getppid(), number), bytes_of_text("new"));
    return true;
  }));
  BOOST_TEST(read_file(file("data")) == "old new");
  fs::remove(file("data"));
  save_raw(path_of(number), bytes_of_text("OLD"));
  BOOST_TEST(read_file(path_of(number)) == "OLD new");
  BOOST_TEST(entries() == 0);
}

BOOST_AUTO_TEST_CASE(a_descriptor_that_cannot_be_written) {
  write_file(file("input"), "kept");
  const int input = own(open(file("input").c_str(), O_RDONLY));
  CHECK_THROWS(IoError, save_raw(path_of(input), arange(3)), "not open for writing");
  BOOST_TEST(read_file(file("input")) == "kept");
  CHECK_THROWS(IoError, save_raw(path_of(999), arange(3)), "/dev/fd/999", "Bad file descriptor");
  // A folder's descriptor only leads to ordinary files.
  const int folder = own(open(path().c_str(), O_RDONLY));
  CHECK_THROWS(IoError, save_raw(path_of(folder), arange(3)), "folder");
  save_raw(path_of(folder) + "/input", bytes_of_text("a"));
  BOOST_TEST(read_file(file("input")) == "a");
}

BOOST_AUTO_TEST_CASE(a_reader_gets_everything_and_the_descriptor_keeps_its_flags) {
  constexpr dim_t count = 50'000;
  const std::stop_source never;
  for (const char* kind : {"pipe", "socket", "terminal"}) {
    const Ends ends = make(kind);
    for (const int blocking : {0, O_NONBLOCK}) {
      for (const std::stop_token& stop : {std::stop_token(), never.get_token()}) {
        BOOST_TEST_INFO_SCOPE(kind << ' ' << blocking << ' ' << stop.stop_possible());
        fcntl(ends.writer, F_SETFL, blocking);
        auto received = std::async(std::launch::async, receive, ends.reader, count);
        save_raw(path_of(ends.writer), arange(count), {.stop = stop});
        BOOST_TEST(counts_up(received.get()));
        BOOST_TEST((fcntl(ends.writer, F_GETFL) & O_NONBLOCK) == blocking);
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_save_that_can_stop_waits_for_a_late_reader) {
  const std::string pipe = named_pipe();
  auto received = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(50ms);
    return receive(descriptors.emplace_back(open(pipe.c_str(), O_RDONLY)), 50'000);
  });
  const std::stop_source never;
  save_raw(pipe, arange(50'000), {.stop = never.get_token()});
  BOOST_TEST(counts_up(received.get()));
}

BOOST_AUTO_TEST_CASE(a_stop_while_a_pipe_has_no_reader) {
  BOOST_TEST(stops_when_unread(named_pipe(), -1));
}

BOOST_AUTO_TEST_CASE(a_stop_while_the_reader_does_not_read) {
  const std::string pipe = named_pipe();
  BOOST_TEST(stops_when_unread(pipe, own(open(pipe.c_str(), O_RDWR))));
  for (const char* kind : {"pipe", "socket", "terminal"}) {
    const Ends ends = make(kind);
    BOOST_TEST(stops_when_unread(path_of(ends.writer), ends.reader), kind);
  }
}

// As when a program that runs as one user inherits another's pipe.
BOOST_AUTO_TEST_CASE(a_pipe_that_may_not_be_opened_again) {
  const Ends ends = make("pipe");
  fchmod(ends.writer, 0);
  BOOST_TEST(true_in_child([&] {
    const DeviceScope on_cpu(Device::cpu());
    set_executor(Executor::interpreter);  // the others read files, which may be out of reach
    set_threads(1);
    constexpr uid_t nobody = 65534;
    if (geteuid() == 0 && seteuid(nobody) != 0) return false;
    auto received = std::async(std::launch::async, receive, ends.reader, 50'000);
    const std::stop_source never;
    save_raw(path_of(ends.writer), arange(50'000), {.stop = never.get_token()});
    return counts_up(received.get()) && stops_when_unread(path_of(ends.writer), ends.reader);
  }));
}

BOOST_AUTO_TEST_CASE(a_reader_that_leaves_is_an_error_and_not_a_signal) {
  const std::string pipe = named_pipe();
  BOOST_TEST(true_in_child([&] {
    const DeviceScope on_cpu(Device::cpu());
    std::signal(SIGPIPE, SIG_DFL);
    const std::jthread reader([&] { close(open(pipe.c_str(), O_RDONLY)); });
    const bool throws_error =
        throws(typeid(IoError), [&] { save_raw(pipe, arange(plenty)); }, {"Broken pipe"});
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return throws_error && sigismember(&blocked, SIGPIPE) == 0;
  }));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
