#include "runtime/io/npz/zip_records.hpp"

namespace ingot::io::npz {
namespace {

// The version that brought 64-bit sizes, and the value that stands in for one.
constexpr dim_t zip64_version = 45;
constexpr dim_t in_zip64 = -1;
constexpr dim_t zip64_field = 1;

constexpr dim_t made_on_unix = 3 << 8 | zip64_version;
constexpr dim_t readable_file = dim_t{0100644} << 16;
// 1 January 1980, the earliest, so that equal arrays give equal files.
constexpr dim_t fixed_time = 0x0021'0000;

template <int Bytes>
std::string number(dim_t value) {
  std::string digits;
  for (int i = 0; i < Bytes; ++i) digits += static_cast<char>(value >> 8 * i);
  return digits;
}

// The fields that a member's header and its entry in the directory both have.
std::string common_fields(const Entry& entry, bool has_trailer, dim_t extra_bytes) {
  constexpr dim_t utf8_flag = 1 << 11, trailer_flag = 1 << 3, deflate_method = 8;
  return number<2>(zip64_version) + number<2>(utf8_flag | (has_trailer ? trailer_flag : 0)) +
         number<2>(entry.is_deflated ? deflate_method : 0) + number<4>(fixed_time) +
         number<4>(entry.crc) + number<4>(in_zip64) + number<4>(in_zip64) +
         number<2>(std::ssize(entry.name)) + number<2>(extra_bytes);
}

std::string extra_field(const std::string& contents) {
  return number<2>(zip64_field) + number<2>(std::ssize(contents)) + contents;
}

std::string sizes(const Entry& entry) {
  return number<8>(entry.bytes) + number<8>(entry.stored_bytes);
}

std::string directory_entry(const Entry& entry, bool has_trailer) {
  const dim_t header_start = entry.start - std::ssize(local_header(entry, has_trailer));
  const std::string extra = extra_field(sizes(entry) + number<8>(header_start));
  const std::string no_comment_disk_or_hint(6, '\0');
  return "PK\1\2" + number<2>(made_on_unix) + common_fields(entry, has_trailer, std::ssize(extra)) +
         no_comment_disk_or_hint + number<4>(readable_file) + number<4>(in_zip64) + entry.name +
         extra;
}

std::string end_record(dim_t fields) {
  return "PK\5\6" + number<4>(0) + number<4>(fields) + number<8>(fields) + number<2>(0);
}

}  // namespace

std::string local_header(const Entry& entry, bool has_trailer) {
  const Entry known = has_trailer ? Entry{entry.name, {}, entry.is_deflated} : entry;
  const std::string extra = extra_field(sizes(known));
  return "PK\3\4" + common_fields(known, has_trailer, std::ssize(extra)) + entry.name + extra;
}

std::string trailer(const Entry& entry) {
  return "PK\7\10" + number<4>(entry.crc) + number<8>(entry.stored_bytes) + number<8>(entry.bytes);
}

std::string directory(std::span<const Entry> entries, bool have_trailers, dim_t start) {
  // NumPy knows an empty archive by this start.
  if (entries.empty()) return end_record(0);
  std::string all;
  for (const Entry& entry : entries) all += directory_entry(entry, have_trailers);
  const dim_t bytes = std::ssize(all), count = std::ssize(entries);
  const std::string zip64_end = number<2>(made_on_unix) + number<2>(zip64_version) + number<8>(0) +
                                number<8>(count) + number<8>(count) + number<8>(bytes) +
                                number<8>(start);
  const std::string locator = "PK\6\7" + number<4>(0) + number<8>(start + bytes) + number<4>(1);
  return all + "PK\6\6" + number<8>(std::ssize(zip64_end)) + zip64_end + locator +
         end_record(in_zip64);
}

}  // namespace ingot::io::npz
