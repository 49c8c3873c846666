#include "jit/opencl/driver/installed.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "jit/support/setting.hpp"

namespace ingot::opencl {
namespace {

namespace fs = std::filesystem;

// What the loader was told to read: a folder of .icd files, one such file, or a library.
std::vector<fs::path> driver_files() {
  fs::path folder = environment_value("OPENCL_VENDOR_PATH");
  if (folder.empty()) folder = "/etc/OpenCL/vendors";
  std::error_code error;
  if (const fs::path chosen = environment_value("OCL_ICD_VENDORS"); !chosen.empty()) {
    if (!fs::is_directory(chosen, error)) {
      const bool is_listed = chosen.extension() == ".icd" && fs::exists(folder / chosen, error);
      return {is_listed ? folder / chosen : chosen};
    }
    folder = chosen;
  }
  std::vector<fs::path> files;
  for (fs::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    if (each->path().extension() == ".icd") files.push_back(each->path());
  }
  std::ranges::sort(files);
  return files;
}

// Empty if it loads. It then stays loaded, since few drivers survive being unloaded.
std::string load_failure(const fs::path& file) {
  std::string library = file;
  if (file.extension() == ".icd" &&
      (!std::getline(std::ifstream(file), library) || library.empty()))
    return "that file names no library";
  void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return dlerror();
  if (dlsym(handle, "clGetExtensionFunctionAddress") == nullptr)
    return library + " is not an OpenCL driver";
  return {};
}

}  // namespace

std::string platform_text(cl_platform_id platform, cl_platform_info name) {
  return query_text([&](auto... rest) { return clGetPlatformInfo(platform, name, rest...); });
}

std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  return query_list<cl_device_id>(
      [&](auto... rest) { return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, rest...); });
}

std::vector<std::string> find_idle_drivers() {
  std::vector<std::string> notes;
  for (const fs::path& file : driver_files()) {
    if (const std::string failure = load_failure(file); !failure.empty())
      notes.push_back(fmt::format("the driver of {} cannot be loaded: {}", file.string(), failure));
  }
  for (cl_platform_id platform : query_list<cl_platform_id>(clGetPlatformIDs)) {
    if (!devices_of(platform).empty()) continue;
    notes.push_back(
        fmt::format("the driver {} finds no device", platform_text(platform, CL_PLATFORM_NAME)));
  }
  return notes;
}

}  // namespace ingot::opencl
