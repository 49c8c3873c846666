// The programs built for one device, which are cached in the process and on disk.
#pragma once

#include <map>
#include <mutex>
#include <unordered_map>

#include "jit/opencl/driver/hardware.hpp"
#include "jit/opencl/module.hpp"

namespace ingot::opencl {

/// A built program. Nothing changes it, but for its kernels' arguments.
struct Binary {
  Owned<cl_program> program;
  std::map<std::string, Owned<cl_kernel>, std::less<>> kernels;
  /// If the driver allows a kernel fewer work-items than it asks for, as it may one that takes many
  /// registers: the fewest that it allows such a kernel.
  std::optional<dim_t> allowed_group_size;
  /// The most local memory that a kernel takes, with what the driver adds.
  dim_t local_bytes = 0;
};

/// Any threads may use it at once.
class Programs {
 public:
  Programs(cl_context context, const Hardware& hardware, const Host& host)
      : context_(context), hardware_(hardware), host_(host) {}

  /// From a cache, or built now. `role` names it in logs and dumps.
  std::shared_ptr<Binary> build(std::string_view role, const std::string& source);

 private:
  struct Entry {
    /// Held while compiling, so that only threads that want this program wait, and build it once.
    std::mutex mutex;
    Binary binary;  // without a program until a build succeeds
    std::uint64_t last_use = 0;
  };

  std::shared_ptr<Entry> entry_for(const std::string& source);
  Binary obtain(const std::string& name, const std::string& source) const;
  Binary from_source(const std::string& source) const;
  Binary from_image(const std::string& image) const;
  Binary finish(Owned<cl_program> program) const;
  void add_kernel(Binary& binary, Owned<cl_kernel> kernel) const;

  cl_context context_;
  const Hardware& hardware_;
  const Host& host_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<Entry>> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace ingot::opencl
