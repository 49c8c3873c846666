// Ingot works on a thread with a small stack and with every floating-point trap enabled. Each
// case starts a new process, so that loading and compiling happen under those conditions too.
#include <fcntl.h>
#include <unistd.h>

#include <cfenv>
#include <iostream>
#include <thread>

#include "test/support/test.hpp"
#include "test/support/tour.hpp"

namespace ingot::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr dim_t small_stack = 256 << 10;  // the sanitizer pads every frame
#else
constexpr dim_t small_stack = 64 << 10;
#endif

// The first run is the one that loads and compiles.
void compare_with_plain_tour(const std::string& first, const TempFolder& folder) {
  std::cout << (first == tour(folder.path()) && first.find("accepted") == std::string::npos
                    ? "same"
                    : first);
}

// A bar is drawn only on a terminal, and only once some time has passed.
bool draws_a_bar() {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (terminal < 0 || unlockpt(terminal) != 0) return false;
  const int usual = dup(STDERR_FILENO);
  dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), STDERR_FILENO);
  auto bar = progress_bar();
  bar({1, 7});
  std::this_thread::sleep_for(std::chrono::milliseconds(101));
  bar({3, 7});
  bar = nullptr;
  dup2(usual, STDERR_FILENO);
  char first = 0;
  return read(terminal, &first, 1) == 1;
}

// Also logs, to a file.
std::string noisy_tour(const TempFolder& folder) {
  const int usual = dup(STDERR_FILENO);
  dup2(creat((folder.path().string() + "/log").c_str(), 0600), STDERR_FILENO);
  set_log_level(2);
  static_cast<void>(memory_limit());
  eval(arange(7) + 3);
  wait_for_compiler();
  std::string text = tour(folder.path());
  set_log_level(0);
  dup2(usual, STDERR_FILENO);
  return draws_a_bar() ? text : "no bar was drawn";
}

std::string output_of(const std::string& child) {
  return output_of_test("calling_thread_children/" + child, {"INGOT_MEMORY_LIMIT=0.9G"});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(calling_thread_children, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(on_small_stack) {
  const TempFolder folder;
  std::string text;
  true_on_stack_of(small_stack, [&] {
    text = noisy_tour(folder);
    return true;
  });
  compare_with_plain_tour(text, folder);
}

BOOST_AUTO_TEST_CASE(under_traps) {
  const TempFolder folder;
  static_cast<void>(std::feclearexcept(FE_ALL_EXCEPT));
  static_cast<void>(feenableexcept(FE_ALL_EXCEPT));
  const int enabled = fegetexcept();  // few ARM processors can trap
  const std::string text = noisy_tour(folder);
  BOOST_TEST(fedisableexcept(FE_ALL_EXCEPT) == enabled);
  compare_with_plain_tour(text, folder);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(calling_thread)

BOOST_AUTO_TEST_CASE(a_stack_of_64_kib_is_enough) {
  BOOST_TEST(output_of("on_small_stack") == "same");
}

BOOST_AUTO_TEST_CASE(no_enabled_trap_fires) { BOOST_TEST(output_of("under_traps") == "same"); }

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
