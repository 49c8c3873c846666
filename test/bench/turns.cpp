#include "test/bench/turns.hpp"

#include <algorithm>
#include <cmath>

namespace ingot::bench {
namespace {

constexpr double seconds_per_reading = 4e-3;
constexpr double seconds_per_contender = 0.9;

class Readings {
 public:
  void take(const Contender& from) {
    while (spent_ < seconds_per_contender) {
      const double seconds = from.time(calls_);
      const double per_call = seconds / static_cast<double>(calls_);
      if (!seconds_.empty() || seconds > seconds_per_reading / 2) {
        spent_ += seconds;
        seconds_.push_back(per_call);
        return;
      }
      calls_ = std::llround(std::ceil(seconds_per_reading / per_call));
    }
  }

  double median() {
    std::ranges::sort(seconds_);
    return (seconds_[(seconds_.size() - 1) / 2] + seconds_[seconds_.size() / 2]) / 2;
  }

 private:
  dim_t calls_ = 1;
  double spent_ = 0;
  std::vector<double> seconds_;
};

}  // namespace

Contender contender(std::string name, std::function<void()> call) {
  return {std::move(name), [call = std::move(call)](dim_t calls) {
            return seconds_of([&] {
              for (dim_t made = 0; made < calls; ++made) call();
            });
          }};
}

Figures take_turns(const std::vector<Contender>& contenders, int rounds) {
  std::map<std::string, Readings> readings;
  for (int round = 0; round < rounds; ++round) {
    for (const Contender& one : contenders) readings[one.name].take(one);
  }
  Figures medians;
  for (auto& [name, taken] : readings) medians[name] = taken.median();
  return medians;
}

}  // namespace ingot::bench
