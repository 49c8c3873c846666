// Runs the named cases of `./dev gpu-check`, or all, on the recording driver. Prints a line of JSON
// for each case and GPU, with its bounds and launches.
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <span>

#include "ingot/ingot.hpp"
#include "test/gpu/recording_driver.hpp"

namespace ingot::test {
namespace {

struct Case {
  std::string_view name;
  /// What the instructions are divided by: elements, a product's terms, or a loop's steps.
  dim_t elements;
  std::function<Array()> build;
  /// The most instructions an element and the most launches, where these are not zero.
  double instructions = 0;
  int launches = 0;
};

constexpr dim_t n = 1 << 28, side = 1 << 14, n24 = 1 << 24, n26 = 1 << 26;

// An array in memory, whose making is not recorded.
Array in(const Shape& shape, DType dtype = f32) {
  Recording before = recording;
  Array made = eval(reshape(arange(zeros(shape).size()).astype(dtype), shape));
  recording = std::move(before);
  return made;
}

Array stencil(const Array& u) {
  const Index mid{1, -1}, lo{0, -2}, hi{2, end};
  return 0.2 * (u(mid, mid) + u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
}

Array black_scholes(const Array& spot, const Array& strike, const Array& years) {
  const auto normal_cdf = [](const Array& x) { return 0.5 + 0.5 * erf(x * 0.70710678); };
  const auto spread = 0.3 * sqrt(years);
  const auto d1 = (log(spot / strike) + 0.065 * years) / spread;
  return spot * normal_cdf(d1) - strike * exp(-0.02 * years) * normal_cdf(d1 - spread);
}

Array softmax_by_hand(const Array& x) {
  const auto e = exp(x - max(x, {.axis = 1, .keepdims = true}));
  return e / sum(e, {.axis = 1, .keepdims = true});
}

Array after_put(Array a, dim_t count) {
  put(a, in({count}, i32), in({count}));
  return a;
}

Array half_of(const Array& x) {
  recording.answer = x.size() / 2;
  Array kept = compress(x > 0, x);
  recording.answer = 0;
  return kept;
}

Case product(std::string_view name, dim_t batches, dim_t m, dim_t k, dim_t columns,
             DType dtype = f32) {
  return {name, batches * m * k * columns,
          [=] { return matmul(in({batches, m, k}, dtype), in({batches, k, columns}, dtype)); }};
}

Array smoothed(const Array& x, dim_t axis) {
  const auto step = [](const Array& mean, const Array& next) {
    const Array after = 0.9 * mean + next;
    return std::pair{after, after};
  };
  return scan(step, full({}, 0, f32), x, {.axis = axis}).second;
}

Array newton(const Array& x, dim_t steps) {
  return while_loop([&](const Array& y) { return abs(x * y - 1) > 1e-6; },
                    [&](const Array& y) { return y * (2 - x * y); }, x * 0.1, steps);
}

std::vector<Case> cases() {
  return {
      {"triad", n, [] { return in({n}) * in({n}) + in({n}); }, 20},
      {"stencil", n, [] { return stencil(in({side + 2, side + 2})); }, 25},
      {"transpose", n, [] { return transpose(in({side, side})) + 1; }, 25},
      {"short_broadcast", 3 * n26, [] { return in({n26, 3}) * in({3}); }},
      {"gather", n, [] { return take(in({n24}), in({n}, i32)); }},
      {"black_scholes", n, [] { return black_scholes(in({n}), in({n}), in({n})); }},
      {"sum", n, [] { return sum(in({n})); }},
      {"column_sum", n, [] { return sum(in({n / 4096, 4096}), {.axis = 0}); }},
      {"variance", n, [] { return var(in({n})); }},
      {"row_sums", n, [] { return sum(in({n / 128, 128}), {.axis = 1}); }},
      {"sum_of_view", n, [] { return sum(in({side, side + 1})({}, {1, end})); }},
      {"short_sums", n, [] { return sum(in({n / 16, 16}), {.axis = 1}); }},
      {"argmax", n, [] { return argmax(in({n})); }},
      {"softmax", n26, [] { return softmax(in({side, 4096})); }, 60, 1},
      {"softmax_by_hand", n26, [] { return softmax_by_hand(in({side, 4096})); }, 60, 1},
      {"softmax_short", 10 * n24, [] { return softmax(in({n24, 10})); }, 0, 1},
      {"softmax_64", n26, [] { return softmax(in({n26 / 64, 64})); }, 0, 1},
      {"softmax_768", 768 * side, [] { return softmax(in({side, 768})); }, 0, 1},
      {"layer_norm", n26, [] { return layer_norm(in({side, 4096})); }},
      {"cumsum", n, [] { return cumsum(in({n})); }, 50, 4},
      {"cumsum_rows", n, [] { return cumsum(in({side, side}), {.axis = 1}); }, 50, 1},
      {"cumsum_columns", n, [] { return cumsum(in({side, side}), {.axis = 0}); }, 50, 1},
      {"cumsum_f64", n, [] { return cumsum(in({n}, f64)); }},
      {"cumsum_1000", n26 / 1024 * 1000,
       [] { return cumsum(in({n26 / 1024, 1000}), {.axis = 1}); }},
      {"cumsum_short", n24 * 5, [] { return cumsum(in({n24 / 4, 20}), {.axis = 1}); }},
      {"cumsum_narrow", n26 * 3, [] { return cumsum(in({n26, 3}), {.axis = 0}); }},
      {"cumsum_transposed", n, [] { return cumsum(transpose(in({side, side})), {.axis = 1}); }},
      {"histogram", n, [] { return histogram(in({n}), {.bins = 256, .lo = 0, .hi = 1}); }},
      {"segment_sum", n, [] { return segment_sum(in({n}), in({n}, i32), 1000); }},
      {"put", n24, [] { return after_put(in({n}), n24); }, 0, 6},
      {"compress", n, [] { return half_of(in({n})); }, 0, 5},
      {"sort", n26, [] { return ingot::sort(in({n26})); }},
      {"sort_rows", n26, [] { return ingot::sort(in({n26 / 1024, 1024})); }},
      {"fft_256", n26, [] { return fft::fft(in({n26 / 256, 256}, c64)); }, 80, 1},
      {"fft_1000", n24 / 256 * 1000, [] { return fft::fft(in({n24 / 256, 1000}, c64)); }, 0, 1},
      {"fft_4096", n26, [] { return fft::fft(in({side, 4096}, c64)); }, 80, 1},
      {"fft_columns", n26, [] { return fft::fft(in({4096, side}, c64), {.axis = 0}); }},
      {"fft_long", n24, [] { return fft::fft(in({n24}, c128)); }},
      {"fft_prime", 1009 * side, [] { return fft::fft(in({side, 1009}, c64)); }},
      {"spectrogram", n26, [] { return abs(fft::rfft(in({side, 4096}) * in({4096}))); }},
      product("product", 1, 4096, 4096, 4096),
      product("product_f64", 1, 4096, 4096, 4096, f64),
      {"product_transposed", n * 256,
       [] { return matmul(transpose(in({4096, 4096})), transpose(in({4096, 4096}))); }},
      product("matrix_vector", 1, side, side, 1),
      product("vector_matrix", 1, 1, side, side),
      product("few_rows", 1, 8, 4096, 4096),
      product("long_inner", 1, 16, 10'000'000, 16),
      product("small_products", 1 << 20, 8, 8, 8),
      {"many_dots", n26, [] { return einsum("ki,ki->i", {in({4096, side}), in({4096, side})}); }},
      {"fused_product", n * 64,
       [] { return tanh(matmul(exp(in({4096, 1024})), in({1024, 4096}, bf16))); }},
      {"convolution", dim_t{16} * 62 * 62 * 288 * 64,
       [] { return conv2d(in({16, 64, 64, 32}), in({3, 3, 32, 64})); }},
      {"scan_columns", n, [] { return smoothed(in({1024, n / 1024}), 0); }},
      {"scan_rows", n, [] { return smoothed(in({n / 1024, 1024}), 1); }},
      {"scan_few_lines", n24, [] { return smoothed(in({n24 / 1024, 1024}), 0); }},
      {"while_loop", 32 * n24, [] { return newton(in({n24}), 32); }},
  };
}

void record(const Case& each, const Gpu& gpu) {
  recording = {};
  static_cast<void>(eval(each.build()));
  std::vector<std::string> launches;
  launches.reserve(recording.launches.size());
  for (const Launch& launch : recording.launches) {
    launches.push_back(fmt::format(
        R"({{"source": {:?}, "kernel": "{}", "groups": {}, "size": {}, "arguments": "{:02x}"}})",
        launch.source, launch.kernel, launch.groups, launch.group_size,
        fmt::join(launch.arguments, "")));
  }
  fmt::print(R"({{"name": "{}", "target": "{}", "elements": {}, "most_instructions": {}, )"
             R"("most_launches": {}, "other_commands": {}, "launches": [{}]}})"
             "\n",
             each.name, gpu.target, each.elements, each.instructions, each.launches,
             recording.other_commands, fmt::join(launches, ", "));
}

void record_all(std::span<char*> names) {
  const std::vector<Case> all = cases();
  std::vector<Case> chosen = names.empty() ? all : std::vector<Case>{};
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(all, name, &Case::name);
    if (found == all.end()) throw UsageError(fmt::format("{} is not a case in {}", name, __FILE__));
    chosen.push_back(*found);
  }
  set_allow_inexact(true);  // the probe's kernel is not run either
  for (std::size_t number = 0; number < gpus.size(); ++number) {
    set_default_device(Device::opencl(static_cast<int>(number)));
    for (const Case& each : chosen) record(each, gpus[number]);
  }
}

}  // namespace
}  // namespace ingot::test

int main(int argc, char** argv) {
  try {
    ingot::test::record_all({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
