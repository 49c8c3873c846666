#include "jit/opencl/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>

#include "ingot/error.hpp"
#include "jit/opencl/device.hpp"
#include "jit/opencl/driver/installed.hpp"
#include "jit/support/integers.hpp"

namespace ingot::opencl {
namespace {

class Devices final : public Module {
 public:
  explicit Devices(const Host& host) : host_(host), generation_(host.fork_generation()) {
    // A driver's threads inherit the floating-point modes of this call.
    host.run_driver([&] { hardware_ = find_hardware(); });
    open_ = std::vector<std::atomic<OpenDevice*>>(hardware_.size());
  }

  int count() const override { return static_cast<int>(hardware_.size()); }
  DeviceInfo describe(int number) const override { return hardware_[as_size(number)].info; }

  std::vector<int> gpus() const override {
    std::vector<int> numbers;
    for (const Hardware& each : hardware_) {
      if (each.is_gpu) numbers.push_back(each.info.device.number());
    }
    std::ranges::stable_sort(numbers, std::greater{}, [&](int number) {
      const Hardware& gpu = hardware_[as_size(number)];
      return std::pair{gpu.is_discrete, gpu.speed};
    });
    return numbers;
  }

  std::vector<std::string> idle_drivers() const override {
    std::vector<std::string> notes;
    if (!forked()) host_.run_driver([&] { notes = find_idle_drivers(); });
    return notes;
  }

  Backend& open(int number) override {
    if (number >= count()) refuse_missing(number);
    const Hardware& hardware = hardware_[as_size(number)];
    if (forked()) refuse_forked(hardware.label);
    std::atomic<OpenDevice*>& device = open_[as_size(number)];
    if (device != nullptr) return *device;

    if (!hardware.info.usable) throw ResourceError(hardware.label + ": " + hardware.info.reason);
    const std::lock_guard lock(mutex_);
    if (device == nullptr) {
      host_.run_driver([&] { device = new OpenDevice(hardware, host_); });
      // A driver may still be compiling a queued kernel when its own destructors run. This comes
      // after the probe has made it register them, and so runs before them.
      static_cast<void>(std::atexit([] { instance->finish(); }));
    }
    return *device;
  }

  static inline Devices* instance = nullptr;

 private:
  bool forked() const { return host_.fork_generation() != generation_; }

  [[noreturn]] void refuse_missing(int number) const {
    std::string text =
        fmt::format("opencl:{}: no such device: {}", number,
                    count() == 0 ? "no OpenCL driver is installed, or none finds a device"
                                 : fmt::format("the last OpenCL device is opencl:{}", count() - 1));
    for (const std::string& note : idle_drivers()) text += "; " + note;
    throw ResourceError(text);
  }

  // On a new thread, since `exit` has destroyed what a driver keeps for the calling one.
  void finish() noexcept {
    for (OpenDevice* device : open_) {
      try {
        if (device != nullptr && !forked())
          std::async(std::launch::async, [device] { device->wait(); }).get();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell
      }
    }
  }

  Host host_;
  int generation_;
  std::vector<Hardware> hardware_;
  std::vector<std::atomic<OpenDevice*>> open_;
  std::mutex mutex_;
};

}  // namespace
}  // namespace ingot::opencl

extern "C" INGOT_API ingot::opencl::Module* ingot_opencl_module(const ingot::opencl::Host& host) {
  using ingot::opencl::Devices;
  static auto* const devices = Devices::instance = new Devices(host);
  return devices;
}
