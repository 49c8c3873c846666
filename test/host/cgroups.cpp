// The default threads and memory limit, on a machine of 64 cores whose cgroups are a folder's
// files.
#include <fcntl.h>
#include <sched.h>

#include <cstdarg>
#include <fstream>

#include "test/host/child.hpp"

namespace {

constexpr int all_cores = 64;
const char* fake_root = nullptr;
int cpu_files_opened = 0;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,cert-dcl50-cpp)
extern "C" INGOT_API int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const std::string_view name = path;
  if (fake_root == nullptr || !(name == "/proc/self/cgroup" || name.starts_with("/sys/fs/cgroup")))
    return openat(AT_FDCWD, path, flags, mode);
  if (name.find("/cpu.") != std::string_view::npos) ++cpu_files_opened;
  return openat(AT_FDCWD, std::string(fake_root).append(name).c_str(), flags, mode);
}

extern "C" INGOT_API int sched_getaffinity(pid_t /*process*/, std::size_t size,
                                           cpu_set_t* cores) noexcept {
  CPU_ZERO_S(size, cores);
  for (std::size_t core = 0; core < all_cores; ++core) CPU_SET_S(core, size, cores);
  return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,cert-dcl50-cpp)

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(cgroups)

namespace {

// Paths below /sys/fs/cgroup, and their contents.
using Files = std::vector<std::pair<std::string, std::string>>;

const char* const version_2 = "0::/slice/job/step";
const char* const version_1 =
    "5:cpuset:/other\n4:memory:/job/step\n3:cpu,cpuacct:/job/step\n0::/job";
constexpr dim_t mebi = dim_t{1} << 20;

void check_under(const std::string& groups, const Files& files,
                 const std::function<void()>& checks) {
  const TempFolder root;
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.file(name)) << text << '\n';
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  check_in_child([&] {
    fake_root = root.path().c_str();
    checks();
  });
}

void check_threads(const std::string& groups, const Files& files, int expected) {
  check_under(groups, files, [&] { BOOST_TEST(threads() == expected); });
}

void check_memory(const std::string& groups, const Files& files, dim_t expected) {
  check_under(groups, files, [&] { BOOST_TEST(memory_limit() == expected); });
}

}  // namespace

BOOST_AUTO_TEST_CASE(threads_follow_the_least_quota_rounded_up) {
  check_threads(version_2, {{"slice/job/step/cpu.max", "300000 100000"}}, 3);
  check_threads(version_2, {{"slice/job/step/cpu.max", "125000 50000"}}, 3);
  check_threads(version_2, {{"slice/job/step/cpu.max", "1000 100000"}}, 1);
  check_threads(version_2,
                {{"slice/job/step/cpu.max", "max 100000"},
                 {"slice/job/cpu.max", "900000 100000"},
                 {"slice/cpu.max", "500000 100000"},
                 {"cpu.max", "700000 100000"}},
                5);
  // A container sees its own group as the root, whether or not the path says so.
  for (const char* groups : {"0::/", version_2})
    check_threads(groups, {{"cpu.max", "400000 100000"}}, 4);
  check_threads(version_1,
                {{"cpu/job/step/cpu.cfs_quota_us", "-1"},
                 {"cpu/job/step/cpu.cfs_period_us", "100000"},
                 {"cpu/job/cpu.cfs_quota_us", "55000"},
                 {"cpu/job/cpu.cfs_period_us", "10000"}},
                6);
}

BOOST_AUTO_TEST_CASE(memory_follows_the_least_of_high_and_max) {
  check_memory(version_2,
               {{"slice/job/step/memory.high", "67108864"}, {"slice/job/step/memory.max", "max"}},
               64 * mebi);
  check_memory(version_2,
               {{"slice/job/step/memory.max", "67108864"}, {"slice/memory.high", "33554432"}},
               32 * mebi);
  check_memory(version_2, {{"slice/job/step/memory.high", "67108864"}, {"memory.max", "16777216"}},
               16 * mebi);
  check_memory(version_1,
               {{"memory/job/step/memory.limit_in_bytes", "9223372036854771712"},
                {"memory/job/memory.limit_in_bytes", "8388608"}},
               8 * mebi);
}

BOOST_AUTO_TEST_CASE(absent_damaged_and_generous_limits_leave_the_machines) {
  const dim_t all_memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  const auto unlimited = [&] {
    BOOST_TEST(threads() == all_cores);
    BOOST_TEST(memory_limit() == all_memory);
  };
  for (const char* groups : {"", "nonsense", "0::", version_1}) check_under(groups, {}, unlimited);
  for (const char* text :
       {"", "max 100000", "0 0", "-5 10", "9223372036854775807 1", "99999999999999999999"})
    check_under(version_2, {{"cpu.max", text}, {"memory.high", text}}, unlimited);
  check_threads(version_2, {{"cpu.max", "100000 0"}, {"slice/cpu.max", "100000"}}, all_cores);
  check_threads(version_2, {{"slice/other/cpu.max", "100000 100000"}}, all_cores);
}

BOOST_AUTO_TEST_CASE(variables_override_the_group) {
  check_under("0::/", {{"cpu.max", "100000 100000"}, {"memory.high", "4096"}}, [] {
    setenv("INGOT_THREADS", "7", 1);
    setenv("INGOT_MEMORY_LIMIT", "1M", 1);
    BOOST_TEST(threads() == 7);
    BOOST_TEST(memory_limit() == mebi);
  });
}

BOOST_AUTO_TEST_CASE(a_short_program_never_reads_the_quota) {
  check_under(version_2, {{"cpu.max", "200000 100000"}}, [] {
    BOOST_TEST(sum(arange(100) * 2).item<int>() == 9900);
    BOOST_TEST(cpu_files_opened == 0);
    BOOST_TEST(threads() == 2);
    BOOST_TEST(cpu_files_opened > 0);
  });
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
