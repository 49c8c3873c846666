// Shows Ingot the installed OpenCL device under other descriptions, and with other limits.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ingot::test {

struct MockDevice {
  std::string name;
  bool is_gpu = true;
  bool is_discrete = true;
  unsigned compute_units = 2;
  /// Added to every build.
  std::string options;
  bool promises_rounding = true;
  bool opens = true;
  std::size_t argument_bytes = 1024;
};

inline constexpr std::size_t mock_local_bytes = 32 << 10;

struct MockDriver {
  /// Each is the installed driver's first device in disguise. If there are none, its own show.
  std::vector<MockDevice> devices;
  /// In place of the real ones, unless empty.
  std::string name;
  std::string version;
  bool finds_devices = true;
  bool takes_binaries = true;
  /// The most work-items that it allows each built kernel, unless 0.
  std::size_t kernel_group_size = 0;
  /// Unless 0, devices have `mock_local_bytes`, and kernels take this many times what they ask for.
  std::size_t local_bytes_factor = 0;

  /// What Ingot has asked of it.
  int contexts = 0;
  int timed_queues = 0;
  int source_builds = 0;
  int binary_loads = 0;
  std::size_t most_arguments = 0;
  std::size_t most_local_bytes = 0;
  std::string latest_options;
};

/// Its devices must not change once Ingot has started.
extern MockDriver mock;

}  // namespace ingot::test
