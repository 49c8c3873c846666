// Finding the members of a .npz file, and their headers.
#include <fmt/core.h>

#include <map>

#include "ingot/create.hpp"
#include "ingot/views.hpp"
#include "runtime/io/archive.hpp"
#include "runtime/io/npz/member.hpp"
#include "runtime/io/opened.hpp"

namespace ingot::io::npz {
namespace {

std::string_view stem_of(std::string_view name) {
  constexpr std::string_view extension = ".npy";
  if (name.ends_with(extension)) name.remove_suffix(extension.size());
  return name;
}

NpyHeader read_header(const InputFile& file, const Entry& entry) {
  const ReadAt read = stored_bytes_of(file, entry);
  const auto inflater = entry.is_deflated ? module().start_inflating() : nullptr;
  std::vector<std::byte> buffer(1024);
  dim_t position = 0;
  const NpyHeader header = read_npy_header([&](std::span<std::byte> into) {
    const dim_t count = inflater ? inflater->inflate(read, buffer, into) : read(position, into);
    position += count;
    return count;
  });
  const dim_t needed = data_bytes(header), present = std::max<dim_t>(entry.bytes - position, 0);
  if (present < needed) refuse_short_data(needed, present);
  if (position + needed != entry.bytes) {
    throw FileProblem(
        fmt::format("it is damaged: its header accounts for {} bytes, and {} are stated",
                    position + needed, entry.bytes));
  }
  return header;
}

class Reader final : public detail::ArchiveReader {
 public:
  Reader(const std::filesystem::path& path, const std::string& label)
      : ArchiveReader(label),
        file_(open_seekable(path)),
        entries_(module().entries(
            [&](dim_t offset, std::span<std::byte> into) { return file_->read_at(offset, into); },
            file_->size())) {
    // As in NumPy, the last of equal names counts, and a name may keep its extension.
    for (const Entry& entry : entries_) by_name_[stem_of(entry.name)] = &entry;
    for (const Entry& entry : entries_)
      by_name_.try_emplace(entry.name, by_name_[stem_of(entry.name)]);
  }

  std::vector<std::string> names() const override {
    std::vector<std::string> all;
    for (const Entry& entry : entries_) {
      const std::string_view name = stem_of(entry.name);
      if (by_name_.at(name) == &entry) all.emplace_back(name);
    }
    return all;
  }

  std::optional<Array> open(std::string_view name, const std::string& member_label) const override {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) return std::nullopt;
    const Entry& entry = *found->second;
    if (!entry.problem.empty()) throw FileProblem(entry.problem);
    NpyHeader header = read_header(*file_, entry);
    if (data_bytes(header) == 0) return zeros(header.shape, header.dtype);
    if (!entry.is_deflated)
      return opened(stored_source({file_, entry, header, member_label}), header);
    const Shape shape = header.shape;
    if (shape.empty()) header.shape = {1};
    return reshape(opened(deflated_source({file_, entry, header, member_label}), header), shape);
  }

 private:
  std::shared_ptr<const InputFile> file_;
  std::vector<Entry> entries_;
  std::map<std::string_view, const Entry*> by_name_;
};

}  // namespace
}  // namespace ingot::io::npz

ingot::Archive ingot::functions::open_npz(const std::filesystem::path& path) {
  return io::naming_file("open_npz", path, [&](const std::string& label) {
    return Archive(std::make_shared<io::npz::Reader>(path, label));
  });
}
