// Which device new arrays are made on, whether it may be an inexact one, and whether it is timed.
#include <charconv>
#include <ostream>
#include <utility>

#include "ingot/device.hpp"
#include "jit/support/setting.hpp"
#include "runtime/device/backends.hpp"

namespace ingot {
namespace {

constexpr int best_gpu = -2;

// Gives `Device::number`, or `best_gpu`.
int parse_device(std::string_view name, std::string_view text) {
  if (text == "cpu") return Device::cpu().number();
  if (text == "gpu") return best_gpu;
  if (text == "opencl") return 0;
  if (constexpr std::string_view prefix = "opencl:"; text.starts_with(prefix)) {
    int number = 0;
    const auto [stop, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
    if (error == std::errc{} && stop == text.end() && number >= 0) return number;
  }
  reject_setting(name, text, "cpu, gpu, opencl or opencl:N");
}

bool parse_switch(std::string_view name, std::string_view text) {
  if (text != "0" && text != "1") reject_setting(name, text, "0 or 1");
  return text == "1";
}

constinit Setting<int> device_setting{"INGOT_DEVICE", parse_device,
                                      [] { return Device::cpu().number(); }};
constinit Setting<bool> consent_setting{"INGOT_ALLOW_INEXACT", parse_switch, [] { return false; }};
constinit Setting<bool> timing_setting{"INGOT_DEVICE_TIMING", parse_switch, [] { return false; }};
constinit thread_local std::optional<Device> scoped_device;

// The first choice stands, so that all of a program's arrays are on one device.
Device chosen_gpu() {
  static constinit std::atomic<int> chosen{best_gpu};
  if (int none = best_gpu; chosen == none)
    chosen.compare_exchange_strong(none, Device::gpu().number());
  return Device::opencl(chosen);
}

}  // namespace

std::string to_text(Device device) {
  return device.is_cpu() ? "cpu" : "opencl:" + std::to_string(device.number());
}

std::ostream& operator<<(std::ostream& out, Device device) { return out << to_text(device); }

Device default_device() {
  if (scoped_device) return *scoped_device;
  const int number = device_setting.get();
  if (number == best_gpu) return chosen_gpu();
  return number < 0 ? Device::cpu() : Device::opencl(number);
}

void set_default_device(Device device) { device_setting.set(device.number()); }

DeviceScope::DeviceScope(Device device) : outer_(std::exchange(scoped_device, device)) {}
DeviceScope::~DeviceScope() { scoped_device = outer_; }

void set_allow_inexact(bool allow) { consent_setting.set(allow); }
bool allow_inexact() { return consent_setting.get(); }

void functions::set_device_timing(bool on) { timing_setting.set(on); }
bool functions::device_timing() { return timing_setting.get(); }

}  // namespace ingot
