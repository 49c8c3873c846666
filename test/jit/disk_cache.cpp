// The disk cache's entries, its capacity, and what it refuses to trust.
#include "jit/cache/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <fstream>

#include "ingot/settings.hpp"
#include "jit/cache/fingerprint.hpp"
#include "jit/cpu/llvm_tier.hpp"

namespace ingot::cache {
namespace {

namespace fs = std::filesystem;

struct Fixture {
  static fs::path new_folder() {
    std::string pattern = fs::temp_directory_path() / "ingot-XXXXXX";
    BOOST_REQUIRE(mkdtemp(pattern.data()) != nullptr);
    return pattern;
  }

  Fixture() { cache.store("key", "value"); }
  Fixture(const Fixture&) = delete;
  Fixture& operator=(const Fixture&) = delete;
  ~Fixture() { fs::remove_all(folder); }

  bool hits() const { return cache.find("key") == "value"; }
  fs::path file_of(std::string_view key) const { return folder / (digest(key) + ".kernel"); }

  fs::path folder = new_folder();
  DiskCache cache{folder, dim_t{16} * 4096};
  fs::path entry = file_of("key");
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(disk_cache, Fixture)

BOOST_AUTO_TEST_CASE(an_entry_answers_to_its_own_key_alone) {
  BOOST_TEST(hits());
  BOOST_TEST(!cache.find("other"));
  fs::copy_file(entry, file_of("other"));
  BOOST_TEST(!cache.find("other"));
}

BOOST_AUTO_TEST_CASE(an_entry_needs_code_and_a_library_that_exists) {
  BOOST_TEST(after_fingerprint(file_fingerprint(entry) + "code").value_or("") == "code");
  BOOST_TEST(!after_fingerprint(file_fingerprint(entry)));
  BOOST_TEST(!after_fingerprint(file_fingerprint(folder / "absent") + "code"));
}

BOOST_AUTO_TEST_CASE(any_changed_or_missing_byte_is_a_miss) {
  for (std::size_t at = fs::file_size(entry); at-- > 0;) {
    cache.store("key", "value");
    BOOST_REQUIRE(hits());
    std::fstream(entry, std::ios::in | std::ios::out).seekp(static_cast<long>(at)) << '#';
    BOOST_TEST(!cache.find("key"));
    cache.store("key", "value");
    fs::resize_file(entry, at);
    BOOST_TEST(!cache.find("key"));
  }
}

BOOST_AUTO_TEST_CASE(what_others_may_write_is_not_used) {
  for (const fs::path& path : {folder, entry}) {
    for (const fs::perms right : {fs::perms::group_write, fs::perms::others_write}) {
      fs::permissions(path, right, fs::perm_options::add);
      BOOST_TEST(!hits());
      fs::permissions(path, right, fs::perm_options::remove);
      BOOST_TEST(hits());
    }
    // Only root can give a file away.
    if (chown(path.c_str(), geteuid() + 1, getegid()) == 0) {
      BOOST_TEST(!hits());
      BOOST_REQUIRE(chown(path.c_str(), geteuid(), getegid()) == 0);
    }
  }
  fs::permissions(folder, fs::perms::all);
  cache.store("new", "value");
  BOOST_TEST(!fs::exists(file_of("new")));
}

BOOST_AUTO_TEST_CASE(only_a_plain_file_is_an_entry) {
  fs::rename(entry, folder / "elsewhere");
  fs::create_symlink("elsewhere", entry);
  BOOST_TEST(!hits());
  fs::remove(entry);
  BOOST_REQUIRE(mkfifo(entry.c_str(), 0600) == 0);
  BOOST_TEST(!hits());
  fs::remove(entry);
  fs::create_directory(entry);
  BOOST_TEST(!hits());
}

BOOST_AUTO_TEST_CASE(the_least_recently_used_entries_make_room) {
  std::ofstream(folder / "notes.txt") << "not an entry";
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  fs::last_write_time(entry, yesterday);
  fs::last_write_time(folder / "notes.txt", yesterday);
  BOOST_TEST(hits());
  for (int i = 1; i <= 60; ++i) {
    cache.store(std::to_string(i), "value");
    fs::last_write_time(file_of(std::to_string(i)), yesterday + std::chrono::minutes(i));
    BOOST_TEST(std::distance(fs::directory_iterator(folder), {}) <= 16 + 1);
  }
  BOOST_TEST(hits());
  BOOST_TEST(cache.find("55").has_value());
  BOOST_TEST(!cache.find("1"));
  BOOST_TEST(fs::exists(folder / "notes.txt"));
}

BOOST_AUTO_TEST_CASE(code_for_another_processor_is_not_loaded) {
  const std::string previous = cache_dir();
  set_cache_dir(folder);
  const ir::Program routine;
  const std::string key = cpu::llvm_tier::cache_key(routine);
  std::string foreign_key = key;
  foreign_key.at(key.find(processor_fingerprint())) ^= 1;
  cpu::CodeSlot slot;
  const std::string image = file_fingerprint("/proc/self/exe") + "never run";
  cache.store(foreign_key, image);
  cpu::llvm_tier::load_cached("foreign", routine, slot);
  BOOST_TEST(slot.get() == nullptr);
  cache.store(key, image);
  cpu::llvm_tier::load_cached("native", routine, slot);
  BOOST_TEST(slot.get() != nullptr);
  set_cache_dir(previous);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::cache
