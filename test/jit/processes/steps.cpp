#include "test/jit/processes/steps.hpp"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <thread>

#include "ingot/ingot.hpp"

namespace ig = ingot;

void require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(what);
}

namespace {

// Each `variant` is a kernel of its own.
void compute(ig::dim_t n, int variant = 0, ig::Device device = ig::Device::cpu()) {
  ig::Array x = ig::arange(n).to(device);
  for (int i = 0; i <= variant; ++i) x = x * 3 + 1;
  std::vector<std::int64_t> got(static_cast<std::size_t>(n));
  x.copy_to(std::span(got));
  for (const ig::dim_t at : {ig::dim_t{0}, n / 2, n - 1}) {
    std::int64_t expected = at;
    for (int i = 0; i <= variant; ++i) expected = expected * 3 + 1;
    require(got[static_cast<std::size_t>(at)] == expected, "wrong result");
  }
}

void loop_until_llvm(ig::dim_t n, int variant = 0) {
  do {
    for (int i = 0; i < 20; ++i) compute(n, variant);
  } while (ig::history().back().executor != "llvm");
}

// Returns as soon as the background compiler has been given work.
void start_compiler() {
  for (int variant = 0; variant < 4; ++variant) {
    for (int i = 0; i < 30; ++i) compute(1 << 18, variant);
  }
}

// So many elements that their predicted time alone starts the background compiler.
void compute_for_long() {
  const ig::Array x = ig::arange(1 << 27).astype(ig::f32);
  require(ig::max(ig::exp(-x)).item<float>() == 1, "wrong result");
}

bool has_mapping(std::string_view text) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(text) != std::string::npos) return true;
  }
  return false;
}

// Returns while the background thread is inside LLVM, or nearly so.
void enter_compilation() {
  for (int round = 0; !has_mapping("libLLVM"); ++round) compute(1 << 18, round % 4);
}

void in_child(const std::function<void()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    body();
    std::exit(0);
  }
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child failed");
}

void on_small_stack() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{256} << 10);
  pthread_t thread{};
  const auto body = [](void*) -> void* { return compute(1000, 30), nullptr; };
  require(pthread_create(&thread, &attributes, body, nullptr) == 0, "no thread");
  pthread_join(thread, nullptr);
}

void from_many_threads() {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) threads.emplace_back([i] { loop_until_llvm(1 << 16, i % 2); });
}

void fork_repeatedly() {
  enter_compilation();
  for (int i = 0; i < 3; ++i) {
    in_child([i] { loop_until_llvm(1 << 18, i + 2); });
    start_compiler();
  }
}

void exit_from_thread() {
  std::jthread([] {
    enter_compilation();
    std::exit(0);
  });
}

void print_llvm_library() {
  std::ifstream maps("/proc/self/maps");
  for (std::string word; maps >> word;) {
    if (word.find("libLLVM") == std::string::npos) continue;
    std::cout << word << '\n';
    return;
  }
}

// Its destructor runs after those of LLVM's static objects.
void compute_at_exit() {
  static const std::shared_ptr<void> last(nullptr, [](void*) { compute(100, 7); });
}

void report() {
  const ig::Stats stats = ig::stats();
  std::cout << "executor=" << ig::history().back().executor << " compiled=" << stats.compilations
            << " by_llvm=" << stats.llvm_compilations << " hits=" << stats.cache_hits
            << " loaded=" << has_mapping("libLLVM") << " tbb=" << has_mapping("libtbb")
            << " writable_code=" << has_mapping(" rwx") << " cache=" << ig::cache_dir() << " \n";
}

}  // namespace

int take_steps(int argc, char** argv) try {
  alarm(120);
  const std::map<std::string, std::function<void()>> steps{
      {"short", [] { compute(1000); }},
      {"large", [] { compute(1 << 18); }},
      {"loop", [] { loop_until_llvm(1 << 18); }},
      {"tiny-loop", [] { loop_until_llvm(10); }},
      {"busy", start_compiler},
      {"long", compute_for_long},
      {"wait", ig::wait_for_compiler},
      {"compiling", enter_compilation},
      {"pause", [] { std::this_thread::sleep_for(std::chrono::milliseconds(10)); }},
      {"threads", from_many_threads},
      {"fork", fork_repeatedly},
      {"exit-from-thread", exit_from_thread},
      {"at-exit", compute_at_exit},
      {"small-stack", on_small_stack},
      {"opencl", [] { compute(1000, 0, ig::Device::opencl()); }},
      {"midway", switch_tier_midway},
      {"llvm-library", print_llvm_library},
      {"other", [] { compute(1000, 1); }},
      {"cache-off", [] { ig::set_cache_dir("off"); }},
      {"report", report}};
  for (const char* step : std::span(argv + 1, argv + argc)) steps.at(step)();
  return 0;
} catch (const std::exception& error) {
  std::cout << "error: " << error.what() << '\n';
  return 1;
}
