// Hand-written OpenCL kernels, uncompensated, on buffers that are already there.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <span>

namespace ingot::bench {

/// Each job has a form that suits GPUs and one that suits CPUs. Calls return when it has run.
class Yardsticks {
 public:
  /// The length of `values` is a multiple of 2^22. The triad's three inputs are its first quarters.
  Yardsticks(int device_number, std::span<const float> values);

  bool on_gpu() const;

  /// A work-item takes `width` floats: 1, 4 or 16.
  void triad(std::size_t width);
  /// The first quarter, by a kernel or by the driver. Gives the seconds by the device's clock.
  double copy_by_kernel();
  double copy_by_driver();
  /// The last element that one of the above wrote, which is then cleared.
  float take_last_output();

  /// Work-items step through memory together, or each has a stretch of it.
  double sum_interleaved();
  double sum_stretches();

 private:
  double run(const std::string& name, std::size_t items, std::size_t group_size);
  double total_of_partial_sums();

  cl::Device device_;
  cl::Context context_;
  cl::CommandQueue queue_;
  cl::Program program_;
  std::size_t count_;
  cl::Buffer in_;
  cl::Buffer out_;
};

}  // namespace ingot::bench
