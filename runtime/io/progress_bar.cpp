#include "runtime/io/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <memory>
#include <utility>

#include "jit/support/float_mode.hpp"
#include "jit/support/integers.hpp"

namespace ingot {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds between_drawings{100};
constexpr dim_t bar_width = 24;

std::string rate_text(double per_second) {
  constexpr std::array prefixes{"", "k", "M", "G", "T"};
  std::size_t prefix = 0;
  for (; per_second >= 999.5 && prefix + 1 < prefixes.size(); ++prefix) per_second /= 1000;
  return fmt::format("{:.3g} {}elements/s", per_second, prefixes[prefix]);
}

std::string time_text(double seconds) {
  const auto whole = static_cast<dim_t>(std::min(seconds + 0.5, 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

class Bar {
 public:
  explicit Bar(std::string label) : label_(label.empty() ? label : std::move(label) + ' ') {}
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;
  // An evaluation that was stopped leaves its line unfinished.
  ~Bar() { end_line(); }

  void update(Progress progress) {
    const DefaultFloatMode mode;
    const Clock::time_point now = Clock::now();
    // The same bar may serve one evaluation after another.
    if (!is_running_ || progress.done < done_) {
      end_line();
      start_ = drawn_ = now;
    }
    done_ = progress.done;
    is_running_ = done_ < progress.total;
    // Work that ends before the first drawing is due shows nothing.
    if (is_running_ ? now - drawn_ >= between_drawings : has_line_) draw(progress, now);
    if (!is_running_) end_line();
  }

 private:
  void draw(Progress progress, Clock::time_point now) {
    const double seconds = std::chrono::duration<double>(now - start_).count();
    const auto done = static_cast<double>(std::max<dim_t>(progress.done, 0));
    const double part = is_running_ ? done / std::max(static_cast<double>(progress.total), 1.0) : 1;
    const std::string time = !is_running_ ? "in " + time_text(seconds)
                             : part > 0   ? time_text(seconds / part - seconds) + " left"
                                          : "";
    const std::string filled(as_size(static_cast<dim_t>(part * bar_width)), '#');
    std::fputs(fmt::format("\r{}[{:.<{}}] {:3}%  {}  {}\x1b[K", label_, filled, bar_width,
                           static_cast<int>(part * 100), rate_text(done / seconds), time)
                   .c_str(),
               stderr);
    drawn_ = now;
    has_line_ = true;
  }

  void end_line() {
    if (std::exchange(has_line_, false)) std::fputc('\n', stderr);
  }

  std::string label_;
  Clock::time_point start_;
  Clock::time_point drawn_;
  dim_t done_ = 0;
  bool is_running_ = false;
  bool has_line_ = false;
};

}  // namespace

std::function<void(Progress)> io::drawn_bar(std::string label) {
  return
      [bar = std::make_shared<Bar>(std::move(label))](Progress progress) { bar->update(progress); };
}

std::function<void(Progress)> progress_bar(std::string label) {
  if (isatty(STDERR_FILENO) == 0) return [](Progress) {};
  return io::drawn_bar(std::move(label));
}

}  // namespace ingot
