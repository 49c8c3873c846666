// Column statistics and exact quartiles of files larger than memory, against just reading them.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <ingot/ingot.hpp>
#include <system_error>

namespace ig = ingot;
namespace fs = std::filesystem;
using ig::dim_t;

namespace {

constexpr dim_t columns = 64;
constexpr dim_t period = 1000;
constexpr dim_t memory_limit = dim_t{512} << 20;

// Column c holds c, c + 1, ... c + period - 1 over and over, so its statistics are known.
ig::Array table(dim_t rows) {
  const auto cycle = ig::arange(period, ig::f32)({}, ig::newaxis) + ig::arange(columns, ig::f32);
  return ig::reshape(ig::broadcast_to(cycle, {rows / period, period, columns}), {rows, columns});
}

class File {
 public:
  File(fs::path path, const ig::Array& contents) : path_(std::move(path)) {
    ig::save_npy(path_, contents, {.progress = ig::progress_bar("writing")});
    descriptor_ = open(path_.c_str(), O_RDONLY);
    if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), path_);
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    close(descriptor_);
    unlink(path_.c_str());
  }

  const fs::path& path() const { return path_; }

  // The seconds that `action` takes when none of the file is in the system's cache.
  template <class Action>
  double cold_seconds(Action action) const {
    fdatasync(descriptor_);
    posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  void read_all() const {
    std::vector<char> buffer(8 << 20);
    posix_fadvise(descriptor_, 0, 0, POSIX_FADV_SEQUENTIAL);
    lseek(descriptor_, 0, SEEK_SET);
    for (dim_t count = 1; count != 0;) {
      count = read(descriptor_, buffer.data(), buffer.size());
      if (count < 0) throw std::system_error(errno, std::generic_category(), path_);
    }
  }

 private:
  fs::path path_;
  int descriptor_ = -1;
};

void check_statistics(const fs::path& path) {
  const auto t = ig::open_npy(path);
  const auto mean = ig::mean(t, {.axis = 0}), stddev = ig::stddev(t, {.axis = 0});
  const auto min = ig::min(t, {.axis = 0}), max = ig::max(t, {.axis = 0});
  const dim_t launches = ig::stats().launches;
  ig::eval({mean, stddev, min, max},
           {.progress = ig::progress_bar("reducing"), .memory_limit = memory_limit});
  if (ig::stats().launches != launches + 1) throw std::runtime_error("it took more than one pass");
  const auto first = ig::arange(columns, ig::f32);
  const double spread = std::sqrt((period * period - 1) / 12.0);
  const auto right = (mean == first + (period - 1) / 2.0) & (min == first) &
                     (max == first + (period - 1)) & (ig::abs(stddev - spread) <= spread * 0x1p-22);
  if (!ig::all(right).item<bool>()) throw std::runtime_error("the statistics are wrong");
}

// The most resident memory since the last call, in MiB.
double peak_resident() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word && (word != "VmHWM:" || !(status >> kibibytes));) {
  }
  std::ofstream("/proc/self/clear_refs") << "5";
  return kibibytes / 1024;
}

// Times `action` on the file, and prints its row.
template <class Action>
void measure(const File& file, double gigabytes, Action action) {
  const double before = file.cold_seconds([&] { file.read_all(); });
  peak_resident();
  const double reducing = file.cold_seconds(action);
  const double resident = peak_resident();
  // A disk's speed drifts, so it is taken on both sides.
  const double reading = (before + file.cold_seconds([&] { file.read_all(); })) / 2;
  fmt::print("| {:g} | {:.1f} | {:.1f} | {:.2f} | {:.2f} | {:.0f} |\n", gigabytes, reading,
             reducing, reducing / gigabytes, reading / reducing, resident);
  std::fflush(stdout);
}

void measure_statistics(const fs::path& path, double gigabytes) {
  const File file(path, table(std::llround(gigabytes * 1e9 / (4 * columns * period)) * period));
  measure(file, gigabytes, [&] { check_statistics(path); });
}

// Of all the elements, which are random so that they spread over the counts.
void measure_quartiles(const fs::path& path, double gigabytes) {
  // Each quartile then lies between two elements.
  const dim_t quarter = std::llround(gigabytes * 1e9 / 16);
  const File file(path, ig::random::Generator(1).normal({4 * quarter}));
  const auto x = ig::open_npy(path);
  const auto quartiles = ig::quantile(x, {0.25, 0.5, 0.75});
  measure(file, gigabytes, [&] {
    ig::eval(quartiles, {.progress = ig::progress_bar("selecting"), .memory_limit = memory_limit});
  });
  std::vector<ig::Array> checks;
  checks.reserve(3);
  for (dim_t i = 0; i < 3; ++i) {
    checks.push_back((ig::count_nonzero(x < quartiles(i)) <= (i + 1) * quarter) &
                     (ig::count_nonzero(x <= quartiles(i)) >= (i + 1) * quarter));
  }
  if (!ig::all(ig::stack(checks)).item<bool>()) throw std::runtime_error("the quartiles are wrong");
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<double> sizes;
  for (int i = 2; i < argc; ++i) sizes.push_back(std::stod(argv[i]));
  if (sizes.empty()) sizes = {3, 10, 30};
  const fs::path path =
      fs::path(argc > 1 ? argv[1] : ".") / fmt::format("ingot-bench-{}.npy", getpid());
  for (const auto& [title, row] : {std::pair{"Column statistics", &measure_statistics},
                                   {"Exact quartiles", &measure_quartiles}}) {
    fmt::print(
        "\n{}\n\n"
        "| GB | Reading, s | Ingot, s | Ingot, s per GB | Speed over reading | Resident, MiB |\n"
        "|---|---|---|---|---|---|\n",
        title);
    for (const double gigabytes : sizes) row(path, gigabytes);
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
