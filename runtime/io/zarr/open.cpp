// Opening a Zarr array, or saying which arrays there are.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include <set>

#include "ingot/settings.hpp"
#include "ingot/views.hpp"
#include "ingot/zarr.hpp"
#include "runtime/io/opened.hpp"
#include "runtime/io/quoted.hpp"
#include "runtime/io/zarr/source.hpp"

namespace ingot {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_listed = 40;
constexpr std::size_t most_examined = 1000;

// One that is damaged counts as an array, whose opening will tell more.
std::optional<bool> is_group(const fs::path& path) try {
  io::Descriptor folder;
  if (!folder.open(path, O_PATH | O_DIRECTORY)) return std::nullopt;
  const auto description = zarr::describe(folder);
  return description ? std::optional(description->is_group) : std::nullopt;
} catch (const io::FileProblem&) {
  return false;
}

std::string arrays_in(const fs::path& group) {
  std::set<std::string> names;
  std::error_code error;
  fs::recursive_directory_iterator entry(group, fs::directory_options::skip_permission_denied,
                                         error);
  for (std::size_t count = 0; !error && entry != fs::end(entry) && count < most_examined; ++count) {
    const auto kind = entry->is_symlink(error) ? std::nullopt : is_group(entry->path());
    if (kind == false) names.insert(entry->path().lexically_relative(group));
    if (kind != true) entry.disable_recursion_pending();
    entry.increment(error);
  }
  if (names.empty()) return "no arrays";
  std::string text = "the arrays";
  std::size_t count = 0;
  for (auto name = names.begin(); name != names.end() && count < most_listed; ++name)
    text += (count++ == 0 ? " " : ", ") + io::in_quotes(*name);
  return count < names.size() || entry != fs::end(entry) ? text + " and more" : text;
}

[[noreturn]] void refuse_path(const fs::path& path, int error) {
  if (error == ENOTDIR) throw io::FileProblem("it is a file, and a Zarr array is a folder");
  std::error_code ignored;
  fs::path above = path.parent_path();
  while (above.has_relative_path() && !fs::exists(above, ignored)) above = above.parent_path();
  if (error == ENOENT && is_group(above) == true) {
    throw io::FileProblem(fmt::format("there is no such array; the group '{}' has {}",
                                      above.string(), arrays_in(above)));
  }
  io::fail("open it", error);
}

// The system hands out the lowest free number, and decoding takes two more on each thread.
void spare_descriptors(const io::Descriptor& latest) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  io::spare_descriptors((latest.get() + 2.0 * (threads() + 1)) /
                        static_cast<double>(limit.rlim_cur));
}

}  // namespace

Array functions::open_zarr(const fs::path& path) {
  return io::naming_file("open_zarr", path, [&](const std::string& label) {
    io::Descriptor folder;
    if (!folder.open(path, O_PATH | O_DIRECTORY)) refuse_path(path, errno);
    spare_descriptors(folder);
    const std::optional<zarr::Description> description = zarr::describe(folder);
    if (!description) throw io::FileProblem("it is no Zarr array: it has no zarr.json or .zarray");
    if (description->is_group)
      throw io::FileProblem("it is a group, and not an array; it has " + arrays_in(path));
    const zarr::Metadata metadata = zarr::naming_member(description->name, [&] {
      return zarr::module().parse_metadata(description->text, description->version);
    });
    const auto source = zarr::source_of(folder, description->name, metadata, label);
    const Array stored = io::opened(source, {metadata.dtype, source->grid.extents});
    if (metadata.extents.empty()) return reshape(stored, {});
    std::vector<dim_t> axes(metadata.order.size());
    for (dim_t i = 0; const std::size_t axis : metadata.order) axes[axis] = i++;
    return permute_dims(stored, axes);
  });
}

}  // namespace ingot
