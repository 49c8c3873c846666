// Tiering, the disk cache, fork and exit, as whole processes meet them.
#define BOOST_TEST_MODULE processes
#include <fmt/core.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <fstream>
#include <future>

#include "test/support/components.hpp"
#include "test/support/process.hpp"

namespace {

namespace fs = std::filesystem;

using ingot::test::built_with;
using ingot::test::Component;
using ingot::test::needs;

// CTest passes the library, the probe and the plug-in's loader.
fs::path argument(int index) {
  const auto& tests = boost::unit_test::framework::master_test_suite();
  BOOST_REQUIRE_EQUAL(tests.argc, 4);
  return tests.argv[index];
}

struct Fixture {
  fs::path library = argument(1);
  fs::path program = argument(2);
  ingot::test::TempFolder temp;
  fs::path cache = temp.path() / "deep" / "cache";

  // What the probe prints, then its exit status. Later variables override earlier ones.
  std::string probe(const std::string& variables, const std::string& steps) const {
    const std::string command = fmt::format(
        "INGOT_DEVICE=cpu INGOT_EXECUTOR=auto INGOT_CACHE_DIR='{}' {} '{}' {} 2>&1; echo status=$?",
        cache.string(), variables, program.string(), steps);
    const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
    std::string output;
    for (int c = 0; (c = std::fgetc(pipe.get())) != EOF;) output += static_cast<char>(c);
    return output;
  }

  static void expect_in(const std::string& output, std::initializer_list<std::string> words) {
    for (const std::string& word : words) {
      BOOST_TEST(output.find(word) != std::string::npos, "no '" << word << "' in " << output);
    }
  }

  void expect(const std::string& variables, const std::string& steps,
              std::initializer_list<std::string> words = {}) const {
    const std::string output = probe(variables, steps);
    expect_in(output, words);
    expect_in(output, {"status=0"});
  }

  // Installs the library anew without its modules, and gives the variable that selects it.
  std::string other_build() const {
    fs::copy_file(library, temp.path() / library.filename());
    fs::create_directory(temp.path() / "ingot");
    return fmt::format("LD_LIBRARY_PATH='{}' ", temp.path().string());
  }

  fs::path only_entry() const {
    const std::vector<fs::path> entries(fs::directory_iterator(cache), {});
    BOOST_REQUIRE_EQUAL(entries.size(), 1U);
    return entries.front();
  }
};

constexpr const char* forced = "INGOT_EXECUTOR=llvm ";

bool has_asmjit() {
#ifdef __x86_64__
  return built_with(Component::asmjit) && __builtin_cpu_supports("avx2") &&
         __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

std::string on_first_tier() { return has_asmjit() ? "executor=asmjit" : "executor=interpreter"; }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(processes, Fixture)

BOOST_AUTO_TEST_CASE(a_short_program_loads_neither_llvm_nor_tbb_and_makes_no_folder) {
  expect("", "short other report", {on_first_tier(), "loaded=0", "tbb=0", "writable_code=0"});
  BOOST_TEST(!fs::exists(cache));
}

BOOST_AUTO_TEST_CASE(asmjit_runs_or_is_refused_by_name) {
  const std::string output = probe("INGOT_EXECUTOR=asmjit", "short wait report");
  if (has_asmjit()) {
    expect_in(output, {"executor=asmjit", "loaded=0", "status=0"});
  } else {
    expect_in(output, {"error: INGOT_EXECUTOR", "'asmjit'", "status=1"});
  }
}

BOOST_AUTO_TEST_CASE(baseline_code_is_recompiled_once_it_has_done_enough_work) {
  const auto completes = [&](const std::string& steps) {
    const std::string output = probe("INGOT_LOG=2", steps + " report");
    expect_in(output, {on_first_tier(), "compiled=1 ", "status=0"});
    return output.find("ingot: completed") != std::string::npos;
  };
  std::string many;
  for (int i = 0; i < 20; ++i) many += "short ";
  BOOST_TEST(!completes("short short"));
  BOOST_TEST(completes(many) == has_asmjit());
}

BOOST_AUTO_TEST_CASE(a_failed_compilation_leaves_the_first_tier) {
  const std::string broken = other_build();
  expect(broken, "busy wait large report", {on_first_tier(), "by_llvm=0"});
  std::ofstream(temp.path() / "ingot" / "llvm.so") << "not a library";
  expect(broken, "busy wait large report", {on_first_tier(), "by_llvm=0"});
}

BOOST_AUTO_TEST_CASE(the_cache_folder_follows_the_xdg_variables) {
  const std::string home = temp.path().string();
  const std::string unset = "INGOT_CACHE_DIR= HOME='" + home + "' XDG_CACHE_HOME=";
  expect(unset + "'" + home + "/x'", "short report", {"cache=" + home + "/x/ingot "});
  expect(unset + "relative", "short report", {"cache=" + home + "/.cache/ingot "});
  expect(unset + " HOME=", "short report", {"cache=off"});
}

BOOST_AUTO_TEST_CASE(threads_are_loaded_on_need_and_can_be_done_without) {
  expect("INGOT_THREADS=2", "large report", {"tbb=1"});
  expect(other_build() + "INGOT_THREADS=2 INGOT_LOG=1", "large large report",
         {"tbb=0", "computing on one thread", "threads.so"});
}

BOOST_AUTO_TEST_CASE(a_plug_in_may_evaluate_in_its_static_initialiser) {
  program = argument(3);
  expect("INGOT_THREADS=3", "short large report", {on_first_tier(), "tbb=1"});
  if (!built_with(Component::llvm)) return;
  const std::string cold = "INGOT_THREADS=3 INGOT_CACHE_DIR=off ";
  expect(cold + forced, "large report", {"executor=llvm"});
  // The background compiler cannot load LLVM until the initialiser has returned.
  expect(cold, "long pause report", {on_first_tier(), "loaded=0"});
  expect(cold, "long pause wait long report", {"executor=llvm"});
}

BOOST_AUTO_TEST_CASE(llvm_runs_or_is_refused_by_name) {
  const std::string output = probe(forced, "short report");
  if (built_with(Component::llvm)) {
    expect_in(output, {"executor=llvm", "status=0"});
  } else {
    expect_in(output, {"error: INGOT_EXECUTOR", "'llvm'", "leaves out", "status=1"});
  }
}

BOOST_AUTO_TEST_CASE(opencl_runs_or_is_refused_by_name) {
  const std::string output = probe("", "opencl report");
  if (built_with(Component::opencl)) {
    expect_in(output, {"executor=opencl", "status=0"});
  } else {
    expect_in(output, {"error: opencl:0", "opencl.so", "status=1"});
  }
}

BOOST_AUTO_TEST_SUITE(with_llvm, *needs(Component::llvm))

BOOST_AUTO_TEST_CASE(one_evaluation_switches_between_chunks) { expect("", "midway"); }

BOOST_AUTO_TEST_CASE(a_missing_module_is_named) {
  expect_in(probe(other_build() + forced, "short"), {"cannot load", "llvm.so", "status=1"});
}

BOOST_AUTO_TEST_CASE(loops_end_on_llvm) {
  expect("", "loop report", {"executor=llvm", "by_llvm=1 ", "writable_code=0"});
  expect("INGOT_CACHE_DIR=off", "tiny-loop report", {"executor=llvm", "by_llvm=1 "});
  expect("INGOT_CACHE_DIR=off", "threads report", {"executor=llvm", "by_llvm=2 "});
}

BOOST_AUTO_TEST_CASE(waiting_compiles_whatever_has_run) {
  expect("", "short other wait short report", {"executor=llvm", "by_llvm=2 "});
  expect("", "short other wait short report", {"executor=llvm", "hits=2 ", "loaded=0"});
}

BOOST_AUTO_TEST_CASE(a_second_process_compiles_nothing_and_loads_no_llvm) {
  expect(forced, "large report", {"compiled=1 ", "hits=0", "loaded=1"});
  BOOST_TEST((fs::status(cache).permissions() == fs::perms::owner_all));
  expect(forced, "large report", {"compiled=0 ", "hits=1 ", "loaded=0", "writable_code=0"});
  expect("", "loop report", {"executor=llvm", "by_llvm=0", "hits=1 ", "loaded=0"});
}

BOOST_AUTO_TEST_CASE(the_cache_can_be_switched_off) {
  expect(forced, "cache-off short report", {"by_llvm=1 ", "cache=off"});
  BOOST_TEST(!fs::exists(cache));
  expect(forced, "short");
  expect(forced, "cache-off short report", {"by_llvm=1 ", "hits=0"});
}

BOOST_AUTO_TEST_CASE(eight_processes_share_an_empty_cache) {
  std::array<std::future<std::string>, 8> outputs;
  for (auto& output : outputs) {
    output = std::async(std::launch::async, [&] { return probe(forced, "short"); });
  }
  for (auto& output : outputs) BOOST_TEST(output.get() == "status=0\n");
  only_entry();
  expect(forced, "short report", {"hits=1 "});
}

BOOST_AUTO_TEST_CASE(a_damaged_entry_is_replaced) {
  expect(forced, "short");
  fs::resize_file(only_entry(), fs::file_size(only_entry()) / 2);
  expect(forced, "short report", {"by_llvm=1 ", "hits=0"});
  std::fstream(only_entry(), std::ios::in | std::ios::out) << '\xCC';
  expect(forced, "short report", {"by_llvm=1 ", "hits=0"});
  expect(forced, "short report", {"by_llvm=0", "hits=1 "});
}

BOOST_AUTO_TEST_CASE(an_unusable_folder_is_a_miss) {
  fs::create_directories(cache);
  fs::permissions(cache, fs::perms::owner_read | fs::perms::owner_exec);
  expect(forced, "short report", {"by_llvm=1 "});
  cache = temp.path() / "file";
  std::ofstream(cache) << "in the way";
  expect(forced, "short report", {"by_llvm=1 "});
}

BOOST_AUTO_TEST_CASE(two_builds_keep_their_code_apart) {
  const std::string other = other_build() + forced;
  const fs::path module = temp.path() / "ingot" / "llvm.so";
  fs::copy_file(library.parent_path() / "ingot" / "llvm.so", module);
  expect(other, "short");
  expect(other, "short report", {"hits=1 "});
  std::ofstream(module, std::ios::app) << '\0';
  expect(other, "short report", {"by_llvm=1 ", "hits=0"});
}

BOOST_AUTO_TEST_CASE(another_llvm_does_not_get_this_ones_code) {
  const std::string output = probe(forced, "short llvm-library");
  const fs::path original = output.substr(0, output.find('\n'));
  const fs::path copy = temp.path() / original.filename();
  fs::copy_file(original, copy);
  const std::string other = fmt::format("LD_LIBRARY_PATH='{}' {}", temp.path().string(), forced);
  expect(other, "short report llvm-library", {"by_llvm=1 ", "hits=0", copy.string()});
  expect(other, "short report", {"hits=1 ", "loaded=0"});
  std::ofstream(copy, std::ios::app) << '\0';
  expect(other, "short report", {"by_llvm=1 ", "hits=0"});
  expect(forced, "short report", {"hits=1 ", "loaded=0"});
}

// A crash from not waiting is rare, but a missing cache entry shows it every time.
BOOST_AUTO_TEST_CASE(exit_during_a_compilation) {
  for (const char* steps : {"compiling", "compiling pause", "compiling pause pause pause",
                            "exit-from-thread", "at-exit compiling"}) {
    BOOST_TEST(probe("", steps) == "status=0\n", steps);
    BOOST_TEST(fs::remove_all(cache) > 1U, steps << " did not finish its compilation");
  }
  BOOST_TEST(probe(forced, "at-exit short") == "status=0\n");
}

BOOST_AUTO_TEST_CASE(a_child_forked_during_a_compilation_compiles_too) {
  // To a child, what its parent's other threads held looks leaked.
  expect("INGOT_CACHE_DIR=off ASAN_OPTIONS=detect_leaks=0", "fork loop report", {"executor=llvm"});
}

BOOST_AUTO_TEST_CASE(llvm_loads_and_compiles_for_a_small_stack) {
  expect(forced, "small-stack report", {"executor=llvm"});
}

BOOST_AUTO_TEST_CASE(the_dump_folder_gets_assembly_even_for_cached_code) {
  expect(forced, "short");
  expect(std::string(forced) + "INGOT_DUMP_DIR='" + temp.file("dump") + "'", "short");
  std::string assembly;
  for (const auto& file : fs::directory_iterator(temp.file("dump"))) {
    if (file.path().string().ends_with(".llvm.s"))
      std::getline(std::ifstream(file.path()), assembly, '\0');
  }
  expect_in(assembly, {"routine:", "ret"});
}

BOOST_AUTO_TEST_CASE(a_drivers_own_llvm_may_load_first_or_second, *needs(Component::opencl)) {
  const std::string variables = std::string(forced) + "INGOT_CACHE_DIR=off POCL_KERNEL_CACHE=0";
  expect(variables, "opencl short opencl other report", {"executor=llvm"});
  expect(variables, "short opencl other report", {"executor=llvm"});
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE_END()
