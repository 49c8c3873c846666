#include "runtime/io/modules/hdf5_server/driver.hpp"

#if __has_include(<H5FDdevelop.h>)
#include <H5FDdevelop.h>
#endif
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

namespace ingot::io::hdf5 {
namespace {

struct File : H5FD_t {
  int descriptor = -1;
  /// The end of what libhdf5 has allocated.
  haddr_t end = 0;
};

constexpr haddr_t greatest_address = std::numeric_limits<off_t>::max();

// The server has one thread.
int opening = -1;
std::string system_failure;
// A read into this is not done, but noted in it.
ChunkPlace asked_place;

herr_t failed(std::string_view action) {
  system_failure = "cannot " + std::string(action) + ": " + std::generic_category().message(errno);
  return -1;
}

const File& file_of(const H5FD_t* file) { return *static_cast<const File*>(file); }

H5FD_t* open(const char* /*name*/, unsigned /*flags*/, hid_t /*access*/, haddr_t /*greatest*/) {
  const int descriptor = dup(opening);
  return descriptor >= 0 ? new File{{}, descriptor} : nullptr;
}

herr_t close(H5FD_t* file) {
  const std::unique_ptr<File> owner(static_cast<File*>(file));
  return ::close(owner->descriptor) == 0 ? 0 : failed("write to it");
}

haddr_t get_end(const H5FD_t* file, H5FD_mem_t /*kind*/) { return file_of(file).end; }

herr_t set_end(H5FD_t* file, H5FD_mem_t /*kind*/, haddr_t end) {
  static_cast<File*>(file)->end = end;
  return 0;
}

haddr_t get_size(const H5FD_t* file, H5FD_mem_t /*kind*/) {
  struct stat status{};
  return fstat(file_of(file).descriptor, &status) == 0 ? as_size(status.st_size) : HADDR_UNDEF;
}

// libhdf5 expects zeros past the end.
herr_t read(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address,
            std::size_t size, void* buffer) {
  auto offset = static_cast<dim_t>(address);
  if (buffer == &asked_place) {
    asked_place = {offset, static_cast<dim_t>(size)};
    return 0;
  }
  std::span rest(static_cast<char*>(buffer), size);
  for (dim_t count = 1; count > 0 && !rest.empty(); offset += count) {
    count = pread(file_of(file).descriptor, rest.data(), rest.size(), offset);
    if (count < 0) return failed("read it");
    rest = rest.subspan(as_size(count));
  }
  std::ranges::fill(rest, '\0');
  return 0;
}

herr_t write(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address,
             std::size_t size, const void* buffer) {
  for (std::size_t done = 0; done < size;) {
    const dim_t count = pwrite(file_of(file).descriptor, static_cast<const char*>(buffer) + done,
                               size - done, static_cast<dim_t>(address + done));
    if (count < 0) return failed("write to it");
    done += as_size(count);
  }
  return 0;
}

herr_t set_size(H5FD_t* file, hid_t /*transfer*/, hbool_t /*is_closing*/) {
  const File& own = file_of(file);
  return ftruncate(own.descriptor, static_cast<dim_t>(own.end)) == 0 ? 0 : failed("write to it");
}

hid_t register_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED;  // the first number for private use
#endif
  driver.name = "ingot";
  driver.maxaddr = greatest_address;
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = open;
  driver.close = close;
  driver.get_eoa = get_end;
  driver.set_eoa = set_end;
  driver.get_eof = get_size;
  driver.read = read;
  driver.write = write;
  driver.truncate = set_size;
  return checked(H5FDregister(&driver));
}

template <class Open>
Handle through_driver(int descriptor, Open open_with) {
  static const hid_t driver = register_driver();
  const Handle access = H5Pcreate(H5P_FILE_ACCESS);
  checked(H5Pset_driver(access, driver, nullptr));
  opening = descriptor;
  const hid_t file = open_with(access);
  opening = -1;
  return file;
}

}  // namespace

Handle open_file(int descriptor) {
  return through_driver(descriptor,
                        [](hid_t access) { return H5Fopen("/", H5F_ACC_RDONLY, access); });
}

Handle create_file(int descriptor) {
  return through_driver(
      descriptor, [](hid_t access) { return H5Fcreate("/", H5F_ACC_TRUNC, H5P_DEFAULT, access); });
}

ChunkPlace place_of_chunk(hid_t dataset, const hsize_t* corner) {
  std::uint32_t skipped = 0;
  asked_place = {};
  checked(H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped, &asked_place));
  if (asked_place.bytes == 0) throw FileProblem("it is damaged: the index gives it no bytes");
  return {asked_place.offset, asked_place.bytes, skipped};
}

std::string take_system_failure() { return std::exchange(system_failure, {}); }

}  // namespace ingot::io::hdf5
