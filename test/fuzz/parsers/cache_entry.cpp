// Fuzzes what is read from the disk cache: an entry's checksum, the fingerprint under it, and the
// names in its folder. An input is a choice of trial, a position of two bytes, and the contents.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "jit/cache/disk_cache.hpp"
#include "jit/cache/fingerprint.hpp"
#include "test/fuzz/parsers/harness.hpp"

namespace parser_fuzzing {
namespace {

namespace cache = ingot::cache;

constexpr ingot::dim_t capacity = 16 << 10;
constexpr std::string_view key = "key";

const cache::DiskCache& store() {
  static const cache::DiskCache instance(scratch_folder(), capacity);
  return instance;
}

std::string in_folder(std::string_view name) { return (scratch_folder() + "/").append(name); }
std::string entry_name() { return cache::digest(key) + ".kernel"; }

// With the right checksum, so that what lies under it is read.
std::string sealed(const std::string& value) { return value + cache::digest(entry_name() + value); }

std::optional<std::string> find_in(std::string_view file) {
  write_file(in_folder(entry_name()), file);
  return store().find(key);
}

const std::string& library_fingerprint() {
  static const std::string text =
      (write_file(in_folder("library"), "code"), cache::file_fingerprint(in_folder("library")));
  return text;
}

std::optional<std::string> code_in(const std::string& value) {
  const std::optional<std::string> found = find_in(sealed(value));
  require(found.has_value() == (std::ssize(sealed(value)) <= capacity), "what fits is found");
  require(!found || found == value, "what is found is what was written");
  return found ? cache::after_fingerprint(*found) : std::nullopt;
}

// Keeps the paths that the contents name inside the scratch folder.
std::string without_slashes(std::string text) {
  std::ranges::replace(text, '/', '_');
  return text;
}

void any_file(std::size_t /*position*/, const std::string& contents) {
  const std::optional<std::string> found = find_in(contents);
  require(!found || sealed(*found) == contents, "only a file with its checksum is found");
}

void stored_value(std::size_t /*position*/, const std::string& contents) {
  unlink(in_folder(entry_name()).c_str());
  store().store(key, contents);
  const std::optional<std::string> found = store().find(key);
  require(found ? found == contents : std::ssize(contents) > capacity / 2, "a store is found");
  require(!store().find(std::string(key) + "?"), "another key misses");
}

void damaged_file(std::size_t position, const std::string& contents) {
  std::string file = sealed(contents);
  const std::size_t at = position / 8 % file.size();
  require(!find_in(file.substr(0, at)) || contents.starts_with(sealed(file.substr(0, at - 32))),
          "a file that is cut short misses");
  file[at] = static_cast<char>(file[at] ^ (1 << (position % 8)));
  require(!find_in(file), "a file with a flipped bit misses");
}

void any_fingerprint(std::size_t /*position*/, const std::string& contents) {
  const std::string value = in_folder(without_slashes(contents));
  if (const std::optional<std::string> code = code_in(value)) {
    require(!code->empty() && value.ends_with(*code), "there is code to map");
    require(std::count(value.begin(), value.end() - std::ssize(*code), '\n') == 3,
            "the code follows three lines");
    const std::string path = value.substr(0, value.find('\n'));
    require(path.find('\0') == std::string::npos && access(path.c_str(), F_OK) == 0,
            "the library that made the code exists");
  }
}

void any_code(std::size_t position, const std::string& contents) {
  std::string value = library_fingerprint() + contents;
  const bool usable = !contents.empty() && std::ssize(sealed(value)) <= capacity;
  require(code_in(value) == (usable ? std::optional(contents) : std::nullopt), "code comes back");
  const std::size_t name_at = in_folder("").size();
  ++value[name_at + position % (library_fingerprint().size() - name_at)];
  require(!code_in(value), "the code of another library misses");
}

void any_neighbour(std::size_t /*position*/, const std::string& contents) {
  const std::string name =
      without_slashes(contents.substr(0, std::min<std::size_t>(contents.find('\0'), 200)));
  const std::string path = in_folder(name);
  if (access(path.c_str(), F_OK) == 0) return;
  write_file(path, std::string(capacity, ' '));
  store().store(key, "value");
  const bool is_ours = name.size() >= 39 && name.substr(32, 7) == ".kernel" &&
                       std::all_of(name.begin(), name.begin() + 32, [](char c) {
                         return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
                       });
  const bool was_left = unlink(path.c_str()) == 0;
  require(name == entry_name() || was_left != is_ours, "trimming removes entries and nothing else");
}

constexpr std::array trials{any_file,        stored_value, damaged_file,
                            any_fingerprint, any_code,     any_neighbour};

}  // namespace

std::vector<std::string> seeds() {
  const std::string value = library_fingerprint().substr(in_folder("").size()) + "\xc3";
  std::vector<std::string> all;
  for (std::size_t trial = 0; trial < trials.size(); ++trial) {
    for (const std::string& contents :
         {{},
          value,
          sealed(value),
          cache::digest("") + ".kernel.1.2",
          std::string(capacity, 'x'),
          cache::file_fingerprint(in_folder("absent")).substr(in_folder("").size()) + "\xc3"}) {
      all.push_back(std::string{static_cast<char>(trial), 0, 9} + contents);
    }
  }
  return all;
}

void examine(std::string_view input) {
  if (input.size() < 3) return;
  library_fingerprint();
  const auto byte = [&](std::size_t at) { return std::size_t{std::uint8_t(input[at])}; };
  trials[byte(0) % trials.size()](byte(1) * 256 + byte(2), std::string(input.substr(3)));
}

}  // namespace parser_fuzzing
