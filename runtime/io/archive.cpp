#include "runtime/io/archive.hpp"

#include <bit>
#include <set>

#include "jit/support/integers.hpp"
#include "runtime/graph/reject.hpp"
#include "runtime/graph/strided.hpp"
#include "runtime/io/quoted.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot {
namespace {

std::string list_of(const std::vector<std::string>& names) {
  constexpr std::size_t most_shown = 1000;
  std::string list = names.empty() ? "none" : "";
  for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i)
    list += (i > 0 ? ", " : "") + io::in_quotes(names[i]);
  if (names.size() > most_shown) list += fmt::format(" and {} more", names.size() - most_shown);
  return list;
}

std::string label_of(const detail::ArchiveReader& reader, std::string_view name) {
  return reader.label() + ": member " + io::in_quotes(name);
}

// Whether it is well-formed UTF-8 without a NUL, which is what the formats' other readers need.
bool is_text(std::string_view name) {
  constexpr std::array<unsigned, 5> least_of_length{1, 0, 0x80, 0x800, 0x10000};
  for (std::size_t at = 0; at < name.size();) {
    const auto first = static_cast<unsigned char>(name[at++]);
    const int length = std::countl_one(first);
    if (length == 1 || length > 4) return false;
    unsigned point = first & (0xFFU >> length);
    for (int i = 1; i < length; ++i) {
      if (at == name.size() || (name[at] & 0xC0) != 0x80) return false;
      point = point << 6 | (name[at++] & 0x3F);
    }
    if (point < least_of_length[as_size(length)] || point > 0x10FFFF || point >> 11 == 0xD800 >> 11)
      return false;
  }
  return true;
}

void check_names(std::string_view operation, const NamedArrays& arrays) {
  constexpr std::size_t longest = 4096;
  std::set<std::string_view> seen;
  for (const auto& [name, a] : arrays) {
    if (name.empty() || name.size() > longest || !is_text(name)) {
      reject(operation, "expected a name of 1 to {} bytes of UTF-8 text, got {}", longest,
             io::in_quotes(name));
    }
    if (!seen.insert(name).second)
      reject(operation, "expected distinct names, got {} twice", io::in_quotes(name));
  }
}

}  // namespace

Archive::Archive(std::shared_ptr<const detail::ArchiveReader> reader)
    : reader_(std::move(reader)) {}

std::vector<std::string> Archive::names() const {
  const DefaultFloatMode mode;
  return io::labelled(reader_->label(), [&] { return reader_->names(); });
}

Array Archive::operator[](std::string_view name) const {
  const DefaultFloatMode mode;
  const std::string label = label_of(*reader_, name);
  if (auto found = io::labelled(label, [&] { return reader_->open(name, label); }))
    return std::move(*found);
  throw IoError(fmt::format("{}: it has no array {}; it has {}", reader_->label(),
                            io::in_quotes(name), list_of(names())));
}

std::optional<Array> Archive::attribute(std::string_view name, std::string_view key) const {
  const DefaultFloatMode mode;
  (void)(*this)[name];
  return io::labelled(label_of(*reader_, name) + ": attribute " + io::in_quotes(key),
                      [&] { return reader_->attribute(name, key); });
}

Shape io::shape_in_file(std::span<const dim_t> extents) {
  if (std::ssize(extents) > max_rank)
    throw FileProblem(fmt::format("it has more than the {} axes an array can have", max_rank));
  try {
    const Shape shape = std::vector(extents.begin(), extents.end());
    graph::checked_volume("its shape is not possible", shape);
    return shape;
  } catch (const UsageError& error) {
    throw FileProblem(error.what());
  }
}

void io::save_archive(std::string_view operation, const std::filesystem::path& path,
                      const NamedArrays& arrays, const ArchiveOptions& options,
                      const RunOptions& run, const std::function<void(Output&)>& write) {
  check_names(operation, arrays);
  const ranks::Team* const team = ranks::Team::current();
  if (options.compress && team != nullptr && team->size() > 1) {
    reject(operation,
           "ranks cannot write a compressed file together; leave out `compress`, or use save_zarr");
  }
  std::vector<Array> all;
  std::string layout(operation);
  for (const auto& [name, a] : arrays) {
    all.push_back(a);
    layout += fmt::format(" {} {} {}", name, a.dtype(), a.shape());
  }
  save_file(operation, path, all, layout, run, write);
}

}  // namespace ingot
