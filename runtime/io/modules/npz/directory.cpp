#include "runtime/io/modules/npz/directory.hpp"

#include <zip.h>

#include <exception>

#include "jit/support/integers.hpp"
#include "runtime/io/overlaps.hpp"

namespace ingot::io::npz {
namespace {

constexpr dim_t most_members = 1 << 20;
// libzip keeps the directory in memory, in several times this.
constexpr dim_t most_directory_bytes = 100'000'000;
// Deflate spends at least two bits on a run of 258 bytes.
constexpr dim_t greatest_ratio = 1032;

// The file as libzip reads it. libzip does not say where a member's bytes are, but this sees it.
class Source {
 public:
  Source(const ReadAt& read, dim_t bytes) : read_(read), bytes_(bytes) { zip_error_init(&error_); }

  static zip_int64_t call(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& source = *static_cast<Source*>(self);
    try {
      return source.answer(data, length, command);
    } catch (...) {
      source.failure_ = std::current_exception();
      zip_error_set(&source.error_, ZIP_ER_READ, EIO);
      return -1;
    }
  }

  dim_t position() const { return position_; }
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  zip_int64_t answer(void* data, zip_uint64_t length, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_READ: return read({static_cast<std::byte*>(data), length});
      case ZIP_SOURCE_SEEK: {
        const dim_t target = zip_source_seek_compute_offset(as_size(position_), as_size(bytes_),
                                                            data, length, &error_);
        if (target < 0) return -1;
        position_ = target;
        return 0;
      }
      case ZIP_SOURCE_TELL: return position_;
      case ZIP_SOURCE_STAT: {
        auto& status = *static_cast<zip_stat_t*>(data);
        status.size = as_size(bytes_);
        status.valid |= ZIP_STAT_SIZE;
        return sizeof status;
      }
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, length);
      default: return 0;
    }
  }

  dim_t read(std::span<std::byte> into) {
    const dim_t count = read_(position_, into);
    position_ += count;
    taken_ += count;
    if (taken_ > most_directory_bytes) {
      throw FileProblem("its directory has more than the limit of " +
                        std::to_string(most_directory_bytes) + " bytes");
    }
    return count;
  }

  const ReadAt& read_;
  dim_t bytes_;
  dim_t position_ = 0;
  dim_t taken_ = 0;
  zip_error_t error_{};
  std::exception_ptr failure_;
};

using Zip = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Zip open_zip(Source& source) {
  zip_error_t error;
  zip_error_init(&error);
  const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> owner(&error, zip_error_fini);
  zip_source_t* const input = zip_source_function_create(Source::call, &source, &error);
  if (input == nullptr) throw std::bad_alloc();
  if (zip_t* const zip = zip_open_from_source(input, ZIP_RDONLY, &error)) return {zip, zip_discard};
  zip_source_free(input);
  source.rethrow_failure();
  if (zip_error_code_zip(&error) == ZIP_ER_NOZIP)
    throw FileProblem("it is not a zip archive, or is cut short: no directory is at its end");
  throw FileProblem(std::string("its directory is damaged: ") + zip_error_strerror(&error));
}

std::string problem_of(const zip_stat_t& status, dim_t file_bytes) {
  if (status.encryption_method != ZIP_EM_NONE) return "it is encrypted";
  const bool is_stored = status.comp_method == ZIP_CM_STORE;
  if (!is_stored && status.comp_method != ZIP_CM_DEFLATE) {
    return "it is compressed by the unknown method " + std::to_string(status.comp_method) +
           "; expected stored or deflated";
  }
  if (status.comp_size > as_size(file_bytes)) return "it reaches past the end of the file";
  if (is_stored ? status.size != status.comp_size
                : status.size / greatest_ratio > status.comp_size) {
    return "it is damaged: its " + std::to_string(status.comp_size) + " bytes cannot hold the " +
           std::to_string(status.size) + " that are stated";
  }
  return {};
}

// Where the first stored byte is, which the member's own header decides.
std::optional<dim_t> start_of(zip_t* zip, zip_uint64_t index, const Source& source) {
  zip_file_t* const file = zip_fopen_index(zip, index, ZIP_FL_COMPRESSED);
  char first = 0;
  const bool is_read = file != nullptr && zip_fread(file, &first, 1) == 1;
  if (file != nullptr) zip_fclose(file);
  source.rethrow_failure();
  return is_read ? std::optional(source.position() - 1) : std::nullopt;
}

Entry entry_at(zip_t* zip, zip_uint64_t index, const Source& source, dim_t file_bytes) {
  zip_stat_t status;
  if (zip_stat_index(zip, index, 0, &status) != 0)
    throw FileProblem(std::string("its directory is damaged: ") + zip_strerror(zip));
  Entry entry{status.name, problem_of(status, file_bytes)};
  if (!entry.problem.empty() || status.comp_size == 0) return entry;
  const auto stored_bytes = static_cast<dim_t>(status.comp_size);
  const std::optional<dim_t> start = start_of(zip, index, source);
  if (!start || *start > file_bytes - stored_bytes)
    return {status.name, "it reaches past the end of the file"};
  return {.name = status.name,
          .is_deflated = status.comp_method == ZIP_CM_DEFLATE,
          .start = *start,
          .stored_bytes = stored_bytes,
          .bytes = static_cast<dim_t>(status.size),
          .crc = status.crc};
}

}  // namespace

std::vector<Entry> read_entries(const ReadAt& read, dim_t file_bytes) {
  if (file_bytes == 0) throw FileProblem("it is empty");
  Source source(read, file_bytes);
  const Zip zip = open_zip(source);
  const dim_t count = zip_get_num_entries(zip.get(), 0);
  if (count > most_members)
    throw FileProblem("it has more than the limit of " + std::to_string(most_members) + " members");
  std::vector<Entry> entries;
  for (dim_t index = 0; index < count; ++index) {
    Entry entry = entry_at(zip.get(), as_size(index), source, file_bytes);
    if (!entry.name.ends_with('/')) entries.push_back(std::move(entry));
  }
  std::vector<Claim> claims;
  claims.reserve(entries.size());
  for (const Entry& entry : entries)
    claims.push_back({entry.start, entry.stored_bytes, entry.name});
  refuse_overlaps(std::move(claims));
  return entries;
}

}  // namespace ingot::io::npz
