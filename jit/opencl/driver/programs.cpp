#include "jit/opencl/driver/programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "ingot/error.hpp"

namespace ingot::opencl {
namespace {

constexpr std::size_t most_programs = 1024;
constexpr std::size_t longest_log = 2000;

// The driver's own form of a built program, or nothing if it keeps that to itself.
std::string image_of(cl_program program) {
  std::size_t size = 0;
  if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) != CL_SUCCESS)
    return {};
  std::string image(size, '\0');
  char* bytes = image.data();
  const cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes,
                                         static_cast<void*>(&bytes), nullptr);
  return status == CL_SUCCESS ? image : std::string();
}

}  // namespace

void Programs::add_kernel(Binary& binary, Owned<cl_kernel> kernel) const {
  const auto property = [&]<class Value>(cl_kernel_work_group_info name, Value value) {
    require(
        clGetKernelWorkGroupInfo(kernel.get(), hardware_.id, name, sizeof value, &value, nullptr),
        hardware_.label, "ask for a kernel's limits");
    return value;
  };
  const auto wanted = property(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, std::array<std::size_t, 3>{});
  if (const auto most = property(CL_KERNEL_WORK_GROUP_SIZE, std::size_t{}); most < wanted[0]) {
    const auto allowed = static_cast<dim_t>(most);
    binary.allowed_group_size = std::min(allowed, binary.allowed_group_size.value_or(allowed));
  }
  binary.local_bytes = std::max(binary.local_bytes,
                                static_cast<dim_t>(property(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{})));
  std::string name = query_text([&](auto... rest) {
    return clGetKernelInfo(kernel.get(), CL_KERNEL_FUNCTION_NAME, rest...);
  });
  binary.kernels.emplace(std::move(name), std::move(kernel));
}

Binary Programs::finish(Owned<cl_program> program) const {
  const cl_int status = clBuildProgram(program.get(), 1, &hardware_.id,
                                       hardware_.build_options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    const std::string log = query_text([&](auto... rest) {
      return clGetProgramBuildInfo(program.get(), hardware_.id, CL_PROGRAM_BUILD_LOG, rest...);
    });
    throw ResourceError(fmt::format("{}: cannot build a kernel; the driver says:\n{}",
                                    hardware_.label, log.substr(0, longest_log)));
  }
  require(status, hardware_.label, "build a kernel");

  const auto handles = query_list<cl_kernel>(
      [&](auto... rest) { return clCreateKernelsInProgram(program.get(), rest...); });
  std::vector<Owned<cl_kernel>> kernels(handles.begin(), handles.end());
  if (kernels.empty())
    throw ResourceError(hardware_.label +
                        ": the driver gives no kernel of a program that it built");
  Binary binary{.program = std::move(program)};
  for (Owned<cl_kernel>& kernel : kernels) add_kernel(binary, std::move(kernel));
  return binary;
}

Binary Programs::from_source(const std::string& source) const {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(clCreateProgramWithSource(context_, 1, &text, nullptr, &status));
  require(status, hardware_.label, "create a program");
  return finish(std::move(program));
}

Binary Programs::from_image(const std::string& image) const {
  const std::size_t size = image.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(image.data());
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(
      clCreateProgramWithBinary(context_, 1, &hardware_.id, &size, &bytes, nullptr, &status));
  require(status, hardware_.label, "load a program");
  return finish(std::move(program));
}

Binary Programs::obtain(const std::string& name, const std::string& source) const {
  const std::string key = hardware_.fingerprint.value_or("") + source;
  if (const auto image = hardware_.fingerprint ? host_.find_cached(key) : std::nullopt) {
    try {
      Binary binary = from_image(*image);
      host_.record_cache_hit(name);
      return binary;
    } catch (const ResourceError&) {  // NOLINT(bugprone-empty-catch): it is built and replaced
    }
  }
  const auto start = std::chrono::steady_clock::now();
  Binary binary = from_source(source);
  if (hardware_.fingerprint)
    host_.store_cached(key, [&] { return image_of(binary.program.get()); });
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  host_.record_compilation("opencl", name, took.count());
  return binary;
}

std::shared_ptr<Programs::Entry> Programs::entry_for(const std::string& source) {
  std::shared_ptr<Entry> evicted;  // released after unlocking, since that calls the driver
  const std::lock_guard lock(mutex_);
  auto found = entries_.find(source);
  if (found == entries_.end()) {
    if (entries_.size() == most_programs) {
      const auto oldest = std::ranges::min_element(
          entries_, {}, [](const auto& entry) { return entry.second->last_use; });
      evicted = std::move(oldest->second);
      entries_.erase(oldest);
    }
    found = entries_.emplace(source, std::make_shared<Entry>()).first;
  }
  found->second->last_use = ++uses_;
  return found->second;
}

std::shared_ptr<Binary> Programs::build(std::string_view role, const std::string& source) {
  const std::shared_ptr<Entry> entry = entry_for(source);
  const std::lock_guard lock(entry->mutex);
  if (!entry->binary.program) {
    const std::string name = fmt::format("{}_{:016x}", role, std::hash<std::string>{}(source));
    host_.dump(name, "cl", source);
    host_.run_driver([&] { entry->binary = obtain(name, source); });
  }
  return {entry, &entry->binary};
}

}  // namespace ingot::opencl
