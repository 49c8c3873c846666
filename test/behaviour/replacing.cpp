// What a save keeps of the file that it replaces, and what it leaves in the folder.
#include <fcntl.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>

#include "test/support/numpy.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* access_list = "system.posix_acl_access";
constexpr const char* default_list = "system.posix_acl_default";
constexpr uid_t nobody = 65534;

// As the kernel encodes "user::rw-, user:nobody:rw-, group::`group`, mask::rw-, other::---".
std::string list_for_nobody(std::uint32_t group) {
  constexpr std::uint32_t version = 2, no_id = ~0U, both = (ACL_READ | ACL_WRITE) << 16;
  std::vector<std::uint32_t> words{version};
  const auto add = [&](std::uint32_t tag, std::uint32_t id) {
    words.insert(words.end(), {tag, id});
  };
  add(ACL_USER_OBJ | both, no_id);
  add(ACL_USER | both, nobody);
  add(ACL_GROUP_OBJ | group << 16, no_id);
  add(ACL_MASK | both, no_id);
  add(ACL_OTHER, no_id);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

bool set_attribute(const fs::path& path, const char* name, const std::string& value) {
  return setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0;
}

std::string attribute(const fs::path& path, const char* name) {
  std::string value(4096, '\0');
  const dim_t size = getxattr(path.c_str(), name, value.data(), value.size());
  return size < 0 ? "absent" : value.substr(0, static_cast<std::size_t>(size));
}

bool has_attributes() {
  const TempFolder folder;
  return set_attribute(folder.path(), "user.a", "") &&
         set_attribute(folder.path(), default_list, list_for_nobody(0));
}

bool has_unnamed_files() {
  return close(open(fs::temp_directory_path().c_str(), O_WRONLY | O_TMPFILE, 0600)) == 0;
}

bool is_root() { return geteuid() == 0; }

struct OldFile : TempFolder {
  OldFile() { write_file(old, "old"); }

  void replace() const {
    save_npy(old, arange(3));
    BOOST_TEST(holds(load_npy(old), i64, {0, 1, 2}));
  }
  unsigned mode() const { return static_cast<unsigned>(fs::status(old).permissions()); }
  dim_t entries() const { return std::distance(fs::directory_iterator(path()), {}); }

  std::string old = file("old.npy");
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(replacing, OldFile)

BOOST_AUTO_TEST_CASE(keeps_the_access_control_list,
                     *skip_unless(has_attributes, "needs extended attributes")) {
  BOOST_TEST(set_attribute(old, access_list, list_for_nobody(0)));
  BOOST_TEST(set_attribute(path(), default_list, list_for_nobody(ACL_READ)));
  replace();
  BOOST_TEST((attribute(old, access_list) == list_for_nobody(0)));
  BOOST_TEST(mode() == 0660U);
}

BOOST_AUTO_TEST_CASE(only_a_new_file_gets_the_folders_list,
                     *skip_unless(has_attributes, "needs extended attributes")) {
  chmod(old.c_str(), 0640);
  BOOST_TEST(set_attribute(path(), default_list, list_for_nobody(0)));
  replace();
  BOOST_TEST((attribute(old, access_list) == "absent"));
  BOOST_TEST(mode() == 0640U);
  save_npy(file("new.npy"), arange(3));
  BOOST_TEST((attribute(file("new.npy"), access_list) == list_for_nobody(0)));
}

BOOST_AUTO_TEST_CASE(keeps_extended_attributes,
                     *skip_unless(has_attributes, "needs extended attributes")) {
  const std::vector<std::pair<const char*, std::string>> attributes{
      {"user.unit", "kelvin"}, {"user.empty", ""}, {"user.binary", std::string(1000, '\0')}};
  for (const auto& [name, value] : attributes) BOOST_TEST(set_attribute(old, name, value));
  fs::create_symlink(old, file("link"));
  save_npy(file("link"), arange(3));
  for (const auto& [name, value] : attributes) BOOST_TEST((attribute(old, name) == value), name);
}

BOOST_AUTO_TEST_CASE(another_group_does_not_inherit_access,
                     *skip_unless(has_attributes, "needs extended attributes") *
                         skip_unless(is_root, "needs root")) {
  BOOST_TEST(set_attribute(old, access_list, list_for_nobody(ACL_READ)));
  BOOST_TEST(set_attribute(old, "user.unit", "kelvin"));
  fs::permissions(path(), fs::perms::all);
  BOOST_TEST(true_in_child([&] {
    const DeviceScope on_cpu(Device::cpu());
    if (setgroups(0, nullptr) != 0 || setgid(nobody) != 0 || setuid(nobody) != 0) return false;
    save_npy(old, zeros({0}));
    return true;
  }));
  BOOST_TEST((attribute(old, access_list) == list_for_nobody(0)));
  BOOST_TEST(attribute(old, "user.unit") == "kelvin");
}

BOOST_AUTO_TEST_CASE(a_killed_save_leaves_nothing,
                     *skip_unless(has_unnamed_files, "needs O_TMPFILE")) {
  for (const std::string& target : {old, file("new.npy")}) {
    const pid_t child = fork();
    if (child == 0) {
      const DeviceScope on_cpu(Device::cpu());
      const auto die = [](Progress progress) {
        if (progress.done > 0) std::raise(SIGKILL);
      };
      save_npy(target, arange(100'000), {.progress = die, .memory_limit = 128 << 10});
      std::_Exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    BOOST_TEST((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    BOOST_TEST(read_file(old) == "old");
    BOOST_TEST(entries() == 1);
  }
}

BOOST_AUTO_TEST_CASE(the_working_folder_may_change_meanwhile) {
  const fs::path usual = fs::current_path();
  const TempFolder elsewhere;
  fs::current_path(path());
  const auto move_away = [&](Progress) { fs::current_path(elsewhere.path()); };
  BOOST_CHECK_NO_THROW(save_npy("old.npy", arange(3), {.progress = move_away}));
  fs::current_path(usual);
  BOOST_TEST(holds(load_npy(old), i64, {0, 1, 2}));
  BOOST_TEST((entries() == 1 && fs::is_empty(elsewhere.path())));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
