#include "test/support/process.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <iostream>
#include <system_error>

#include "ingot/inspect.hpp"

namespace ingot::test {
namespace {

std::string environment_text(const char* variable, const std::string& fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr && *text != '\0' ? text : fallback;
}

}  // namespace

bool on_opencl() { return environment_text("INGOT_DEVICE", "cpu").starts_with("opencl"); }

std::string executor_under_test() {
  return on_opencl() ? "opencl" : environment_text("INGOT_EXECUTOR", "auto");
}

dim_t environment_number(const char* variable, dim_t fallback) {
  return std::stoll(environment_text(variable, std::to_string(fallback)));
}

dim_t available_memory() {
  std::ifstream file("/proc/meminfo");
  std::string word;
  while (file >> word && word != "MemAvailable:") {
  }
  dim_t kibibytes = 0;
  file >> kibibytes;
  return std::min(kibibytes * 1024, memory_limit());
}

TempFolder::TempFolder() {
  std::string name = (std::filesystem::temp_directory_path() / "ingot-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

bool true_in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    // Boost.Test's handlers would carry on with the remaining tests in the child.
    for (const int number : {SIGALRM, SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
      (void)signal(number, SIG_DFL);
    }
    alarm(300);
    try {
      _exit(body() ? 0 : 1);
    } catch (const std::exception& error) {
      std::cerr << "in the child: " << error.what() << '\n';
      _exit(1);
    }
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool true_on_stack_of(dim_t bytes, const std::function<bool()>& body) {
  std::packaged_task<bool()> task(body);
  const auto start = [](void* argument) -> void* {
    (*static_cast<std::packaged_task<bool()>*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, static_cast<std::size_t>(bytes));
  pthread_t thread{};
  const bool ran =
      pthread_create(&thread, &attributes, start, &task) == 0 && pthread_join(thread, nullptr) == 0;
  pthread_attr_destroy(&attributes);
  return ran && task.get_future().get();
}

std::string output_of_test(const std::string& test, const std::vector<std::string>& variables) {
  std::vector<std::string> words{"env"};
  words.insert(words.end(), variables.begin(), variables.end());
  words.insert(words.end(), {std::filesystem::read_symlink("/proc/self/exe").string(),
                             "--run_test=" + test, "--log_level=error", "--log_sink=stderr",
                             "--report_level=no", "--no_color_output"});
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  const TempFolder folder;
  const std::string path = folder.file("output");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, path.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "env", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "env");
  waitpid(child, nullptr, 0);
  std::ifstream file(path);
  const std::string output(std::istreambuf_iterator<char>(file), {});
  // Boost.Test opens with a line of its own.
  return output.starts_with("Running") ? output.substr(output.find('\n') + 1) : output;
}

dim_t peak_bytes_of(const std::function<void()>& body) {
  reset_peak_bytes();
  const dim_t before = stats().live_bytes;
  body();
  return stats().peak_bytes - before;
}

}  // namespace ingot::test
