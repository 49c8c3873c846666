#include "test/bench/opencl/yardsticks.hpp"

#include <numeric>

namespace ingot::bench {
namespace {

// Every kernel takes the input, the output and the input's number of floats.
constexpr const char* source = R"(
#define TRIAD(name, type, width)                                         \
  __kernel void name(__global const type* in, __global type* out, ulong n) { \
    const size_t i = get_global_id(0), quarter = n / 4 / width;          \
    out[i] = in[i] * in[i + quarter] + in[i + 2 * quarter];              \
  }
TRIAD(triad_1, float, 1)
TRIAD(triad_4, float4, 4)
TRIAD(triad_16, float16, 16)

__kernel void copy(__global const float4* in, __global float4* out, ulong n) {
  out[get_global_id(0)] = in[get_global_id(0)];
}

__kernel void sum_interleaved(__global const float4* in, __global float* out, ulong n) {
  __local float sums[256];
  const size_t lid = get_local_id(0);
  float4 sum = 0;
  for (size_t i = get_global_id(0); i < n / 4; i += get_global_size(0)) sum += in[i];
  sums[lid] = sum.x + sum.y + sum.z + sum.w;
  for (size_t span = 128; span > 0; span /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lid < span) sums[lid] += sums[lid + span];
  }
  if (lid == 0) out[get_group_id(0)] = sums[0];
}

__kernel void sum_stretches(__global const float16* in, __global float* out, ulong n) {
  const size_t length = n / 16 / get_global_size(0), first = get_global_id(0) * length;
  float16 even = 0, odd = 0;
  for (size_t i = first; i < first + length; i += 2) {
    even += in[i];
    odd += in[i + 1];
  }
  const float8 eight = even.lo + even.hi + odd.lo + odd.hi;
  const float4 four = eight.lo + eight.hi;
  out[get_global_id(0)] = four.x + four.y + four.z + four.w;
}
)";

constexpr std::size_t usual_group_size = 256;
constexpr std::size_t partial_sums = 4096;

// Counted as Ingot counts them.
cl::Device device_numbered(int number) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all.at(static_cast<std::size_t>(number));
}

double seconds_when_done(const cl::Event& event) {
  event.wait();
  return 1e-9 * static_cast<double>(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                                    event.getProfilingInfo<CL_PROFILING_COMMAND_START>());
}

}  // namespace

Yardsticks::Yardsticks(int device_number, std::span<const float> values)
    : device_(device_numbered(device_number)),
      context_(device_),
      queue_(context_, device_, CL_QUEUE_PROFILING_ENABLE),
      program_(context_, source),
      count_(values.size()),
      in_(context_, CL_MEM_READ_ONLY, values.size_bytes()),
      out_(context_, CL_MEM_READ_WRITE, values.size_bytes() / 4) {
  program_.build("-w");
  queue_.enqueueWriteBuffer(in_, CL_TRUE, 0, values.size_bytes(), values.data());
}

bool Yardsticks::on_gpu() const {
  return (device_.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
}

double Yardsticks::run(const std::string& name, std::size_t items, std::size_t group_size) {
  cl::Kernel kernel(program_, name.c_str());
  kernel.setArg(0, in_);
  kernel.setArg(1, out_);
  kernel.setArg(2, cl_ulong{count_});
  cl::Event event;
  queue_.enqueueNDRangeKernel(kernel, cl::NullRange, items, group_size, nullptr, &event);
  return seconds_when_done(event);
}

void Yardsticks::triad(std::size_t width) {
  run("triad_" + std::to_string(width), count_ / 4 / width, usual_group_size);
}

double Yardsticks::copy_by_kernel() { return run("copy", count_ / 4 / 4, usual_group_size); }

double Yardsticks::copy_by_driver() {
  cl::Event event;
  queue_.enqueueCopyBuffer(in_, out_, 0, 0, count_ / 4 * sizeof(float), nullptr, &event);
  return seconds_when_done(event);
}

float Yardsticks::take_last_output() {
  const std::size_t offset = (count_ / 4 - 1) * sizeof(float);
  const float zero = 0;
  float last = 0;
  queue_.enqueueReadBuffer(out_, CL_TRUE, offset, sizeof last, &last);
  queue_.enqueueWriteBuffer(out_, CL_TRUE, offset, sizeof zero, &zero);
  return last;
}

double Yardsticks::total_of_partial_sums() {
  std::vector<float> partials(partial_sums);
  queue_.enqueueReadBuffer(out_, CL_TRUE, 0, partial_sums * sizeof(float), partials.data());
  return std::accumulate(partials.begin(), partials.end(), 0.0);
}

double Yardsticks::sum_interleaved() {
  run("sum_interleaved", partial_sums * usual_group_size, usual_group_size);
  return total_of_partial_sums();
}

double Yardsticks::sum_stretches() {
  run("sum_stretches", partial_sums, 1);
  return total_of_partial_sums();
}

}  // namespace ingot::bench
