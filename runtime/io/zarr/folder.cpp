#include "runtime/io/zarr/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "jit/support/bytes_text.hpp"
#include "jit/support/integers.hpp"
#include "jit/support/module.hpp"

namespace ingot::zarr {

const Module& module() {
  static const auto* const loaded = static_cast<const Module*>(load_module("zarr"));
  return *loaded;
}

Member::Member(const io::Descriptor& folder, std::string_view name) {
  for (const io::Descriptor* parent = &folder;; parent = &file_) {
    const std::string part(name.substr(0, name.find('/')));
    const bool is_last = part.size() == name.size();
    // Opening a pipe must not wait for its writer.
    const int flags = is_last ? O_RDONLY | O_NONBLOCK | O_NOCTTY : O_PATH | O_DIRECTORY;
    if (!file_.open_in(*parent, part, flags | O_NOFOLLOW, 0)) {
      if (errno == ENOENT) return;
      if (errno == ELOOP) throw io::FileProblem("it is a link, which Ingot does not follow");
      if (errno == ENOTDIR)
        throw io::FileProblem(fmt::format("its folder '{}' is a link or a file", part));
      io::fail("open it");
    }
    if (is_last) break;
    name.remove_prefix(part.size() + 1);
  }
  if (fstat(file_.get(), &status_) != 0) io::fail("open it");
  if (!S_ISREG(status_.st_mode)) throw io::FileProblem("it is not a regular file");
}

void Member::read(dim_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const dim_t count =
        io::uninterrupted([&] { return pread(file_.get(), into.data(), into.size(), offset); });
    if (count < 0) io::fail("read it");
    if (count == 0) throw io::FileProblem("it was cut short while it was read");
    into = into.subspan(as_size(count));
    offset += count;
  }
}

std::string Member::text(Stretch stretch) const {
  std::string bytes(as_size(stretch.bytes), 0);
  read(stretch.offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void Member::expect(Stretch stretch) const {
  if (stretch.bytes > 0)
    posix_fadvise(file_.get(), stretch.offset, stretch.bytes, POSIX_FADV_WILLNEED);
}

std::optional<Description> describe(const io::Descriptor& folder) {
  for (Description each :
       {Description{"zarr.json", 3, false}, {".zarray", 2, false}, {".zgroup", 2, true}}) {
    const bool exists = naming_member(each.name, [&] {
      const Member file(folder, each.name);
      if (!file.exists()) return false;
      if (file.whole().bytes > max_metadata_bytes) {
        throw io::FileProblem(fmt::format("it has {}, and Ingot takes up to {}",
                                          bytes_text(file.whole().bytes),
                                          bytes_text(max_metadata_bytes)));
      }
      each.text = file.text(file.whole());
      if (each.version == 3) each.is_group = module().is_group(each.text);
      return true;
    });
    if (exists) return each;
  }
  return std::nullopt;
}

std::string key_of(const Metadata& metadata, std::span<const dim_t> index) {
  std::string key = metadata.has_prefix ? "c" : "";
  for (const dim_t place : index) {
    if (!key.empty()) key += metadata.separator;
    key += std::to_string(place);
  }
  return key.empty() ? "0" : key;
}

}  // namespace ingot::zarr
