#include "runtime/io/zarr/draft_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "runtime/io/attributes.hpp"
#include "runtime/io/chunks.hpp"
#include "runtime/io/hidden.hpp"

namespace ingot::zarr {
namespace {

namespace fs = std::filesystem;

// Absolute, since the program may change its working folder meanwhile, and after links.
fs::path resolved(const fs::path& path) {
  constexpr int most_links = 40;
  std::error_code error;
  fs::path found = fs::absolute(path, error);
  for (int links = 0; !error; ++links) {
    if (links > most_links) io::fail("write to it", ELOOP);
    found = fs::weakly_canonical(found, error);
    if (!found.has_filename()) found = found.parent_path();
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(found, not_a_link);
    if (not_a_link) break;
    found = found.parent_path() / next;
  }
  if (error) io::fail("write to it", error.value());
  return found;
}

// The status of the folder that a save would replace, if there is one.
std::optional<struct stat> replaceable(const fs::path& target) {
  io::Descriptor folder;
  struct stat status{};
  if (!folder.open(target, O_PATH | O_DIRECTORY | O_NOFOLLOW) ||
      fstat(folder.get(), &status) != 0) {
    if (errno == ENOENT) return std::nullopt;
    if (errno != ENOTDIR) io::fail("write to it");
    throw io::FileProblem("it is a file and not a Zarr array, so it is not replaced");
  }
  const std::optional<Description> description = describe(folder);
  if (description && description->is_group)
    throw io::FileProblem("it is a Zarr group and not an array, so it is not replaced");
  if (std::error_code error; !description && !fs::is_empty(target, error))
    throw io::FileProblem("it is a folder but not a Zarr array, so it is not replaced");
  if (faccessat(AT_FDCWD, target.c_str(), W_OK, AT_EACCESS) != 0) io::fail("write to it");
  return status;
}

fs::path hidden_folder_in(const fs::path& parent, mode_t mode) {
  return parent / io::make_hidden("create a folder beside it", [&](const std::string& name) {
           return mkdir((parent / name).c_str(), mode) == 0;
         });
}

// The metadata goes first, so that whoever has the array open never takes its chunks for missing.
void remove_array(const fs::path& path) {
  std::error_code ignored;
  for (const char* name : {"zarr.json", ".zarray"}) fs::remove(path / name, ignored);
  fs::remove_all(path, ignored);
}

}  // namespace

DraftFolder::~DraftFolder() {
  if (is_owned_) remove_array(path_);
}

void DraftFolder::create(const fs::path& target) {
  target_ = resolved(target);
  const std::optional<struct stat> previous = replaceable(target_);
  // Otherwise a power cut after the rename could leave neither the old contents nor the new.
  flushes_ = previous.has_value();
  path_ = hidden_folder_in(target_.parent_path(), previous ? S_IRWXU : ACCESSPERMS);
  is_owned_ = true;
  if (!folder_.open(path_, O_RDONLY | O_DIRECTORY)) io::fail("create a folder beside it");
  if (previous) io::copy_attributes(target_, *previous, folder_.get());
}

std::string DraftFolder::address() const {
  return (flushes_ ? "1" : "0") + path_.filename().string();
}

void DraftFolder::join(const fs::path& target, const std::string& address) {
  flushes_ = address[0] == '1';
  path_ = resolved(target).parent_path() / address.substr(1);
  if (!folder_.open(path_, O_RDONLY | O_DIRECTORY))
    io::fail("open the new folder, which every rank must see");
}

void DraftFolder::write(const std::string& name, std::span<const std::byte> bytes) const {
  io::Descriptor file;
  const auto create = [&] {
    return file.open_in(folder_, name, O_WRONLY | O_CREAT | O_EXCL, DEFFILEMODE);
  };
  if (!create()) {
    for (std::size_t end = name.find('/'); end != std::string::npos;
         end = name.find('/', end + 1)) {
      if (mkdirat(folder_.get(), name.substr(0, end).c_str(), ACCESSPERMS) != 0 && errno != EEXIST)
        io::fail("create its folder");
    }
    if (!create()) io::fail("create it");
  }
  io::write_all(file, bytes);
  // The disk starts now, so that `finish`, which nothing can stop, has little left to wait for.
  if (flushes_) sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  file.close();
}

// One call for all the files, of which there may be millions.
void DraftFolder::finish() const {
  if (flushes_ && syncfs(folder_.get()) != 0) io::fail("write to it");
}

void DraftFolder::commit() {
  // It is looked at again, since a long save leaves time for much to happen there.
  if (replaceable(target_)) return replace();
  if (std::rename(path_.c_str(), target_.c_str()) != 0) io::fail("put it in place");
  is_owned_ = false;
}

void DraftFolder::replace() {
  if (renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;
  // NFS cannot exchange, so the path is empty for a moment.
  if (errno != EINVAL) io::fail("replace it");
  const fs::path old = hidden_folder_in(target_.parent_path(), S_IRWXU);
  const bool is_aside = std::rename(target_.c_str(), old.c_str()) == 0;
  if (!is_aside || std::rename(path_.c_str(), target_.c_str()) != 0) {
    const int error = errno;
    is_aside ? std::rename(old.c_str(), target_.c_str()) : rmdir(old.c_str());
    io::fail("replace it", error);
  }
  path_ = old;
}

}  // namespace ingot::zarr
