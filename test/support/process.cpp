#include "test/support/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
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

dim_t peak_bytes_of(const std::function<void()>& body) {
  reset_peak_bytes();
  const dim_t before = stats().live_bytes;
  body();
  return stats().peak_bytes - before;
}

}  // namespace ingot::test
