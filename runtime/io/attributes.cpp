#include "runtime/io/attributes.hpp"

#include <endian.h>
#include <fmt/core.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <string>
#include <vector>

#include "jit/support/integers.hpp"
#include "runtime/io/file.hpp"

namespace ingot::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* posix_acl = "system.posix_acl_access";

// What `get(buffer, size)` gives, or nothing with errno set. It may grow between the two calls.
template <class Get>
std::optional<std::string> fetch(Get get) {
  for (;;) {
    const dim_t size = get(nullptr, 0);
    if (size < 0) return std::nullopt;
    std::string bytes(as_size(size + 1), '\0');
    if (const dim_t count = get(bytes.data(), bytes.size()); count >= 0) {
      bytes.resize(as_size(count));
      return bytes;
    }
    if (errno != ERANGE) return std::nullopt;
  }
}

std::optional<std::string> value_of(const fs::path& path, const char* name) {
  return fetch(
      [&](char* into, std::size_t size) { return getxattr(path.c_str(), name, into, size); });
}

bool is_absent(int error) { return error == ENODATA || error == ENOTSUP; }

// The process may not read or set it, or the security policy does not know the label.
bool is_forbidden(int error) { return error == EPERM || error == EACCES || error == EINVAL; }

// Privileges and signatures were for the old contents, and writing in place would void them too.
bool is_about_contents(std::string_view name) {
  return name == "security.capability" || name == "security.ima" || name == "security.evm";
}

std::vector<std::string> names_in(const fs::path& path) {
  const auto list =
      fetch([&](char* into, std::size_t size) { return listxattr(path.c_str(), into, size); });
  if (!list && !is_absent(errno) && !is_forbidden(errno)) fail("read its attributes");
  std::vector<std::string> names;
  for (std::size_t at = 0; list && at < list->size(); at += names.back().size() + 1)
    names.emplace_back(list->c_str() + at);
  return names;
}

void copy_attribute(const fs::path& from, const std::string& name, int to) {
  const auto value = value_of(from, name.c_str());
  if (value && fsetxattr(to, name.c_str(), value->data(), value->size(), 0) == 0) return;
  if (const int error = errno; !is_absent(error) && !is_forbidden(error))
    fail(fmt::format("keep its attribute {}", name), error);
}

void shut_out_owning_group(std::string& acl) {
  posix_acl_xattr_entry entry{};
  for (std::size_t at = sizeof(posix_acl_xattr_header); at + sizeof entry <= acl.size();
       at += sizeof entry) {
    std::memcpy(&entry, &acl[at], sizeof entry);
    if (le16toh(entry.e_tag) == ACL_GROUP_OBJ) entry.e_perm = 0;
    std::memcpy(&acl[at], &entry, sizeof entry);
  }
}

// With a list, the mode's group bits are its mask. So neither may be set without the other.
void copy_permissions(const fs::path& from, mode_t mode, bool same_group, int to) {
  if (auto acl = value_of(from, posix_acl)) {
    if (!same_group) shut_out_owning_group(*acl);
    if (fsetxattr(to, posix_acl, acl->data(), acl->size(), 0) != 0)
      fail("keep its access control list");
    return;
  }
  if (!is_absent(errno)) fail("read its access control list");
  if (fgetxattr(to, posix_acl, nullptr, 0) > 0 && fremovexattr(to, posix_acl) != 0)
    fail("remove the access control list that its folder hands down");
  // Some file systems have no modes, which does not stop a save.
  fchmod(to, mode & (same_group ? ACCESSPERMS : S_IRWXU | S_IRWXO));
}

}  // namespace

void copy_attributes(const fs::path& from, const struct stat& status, int to) {
  const std::vector<std::string> names = names_in(from);
  // These need leave to write, which the final permissions may deny the file's maker.
  for (const std::string& name : names) {
    if (!name.starts_with("system.") && !is_about_contents(name)) copy_attribute(from, name, to);
  }
  // Only root may give a file away. What the old group could do is not passed to another.
  const bool same_group = fchown(to, status.st_uid, status.st_gid) == 0 ||
                          fchown(to, static_cast<uid_t>(-1), status.st_gid) == 0;
  copy_permissions(from, status.st_mode, same_group, to);
  // Other kinds of list, such as NFSv4's, come last because setting the mode rewrites them.
  for (const std::string& name : names) {
    if (name.starts_with("system.") && name != posix_acl && same_group)
      copy_attribute(from, name, to);
  }
}

}  // namespace ingot::io
