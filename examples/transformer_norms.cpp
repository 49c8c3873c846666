// The row-wise layers of a transformer, in bf16: RMS norm, layer norm and causal softmax.
//
//   transformer_norms [tokens = 4096]
//
// Each is computed in f32 and rounded once, so it is within about half a bf16 step of the same
// formula in double precision.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <ingot/ingot.hpp>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

namespace ig = ingot;

namespace {

using Row = std::vector<double>;

constexpr ig::dim_t width = 4096;
constexpr double eps = 1e-5;

double mean_of(const Row& row) {
  return std::accumulate(row.begin(), row.end(), 0.0) / static_cast<double>(row.size());
}

Row plain_rms_norm(Row row, const Row& weight) {
  const double squares = std::inner_product(row.begin(), row.end(), row.begin(), 0.0);
  const double scale = std::sqrt(squares / width + eps);
  for (std::size_t i = 0; i < row.size(); ++i) row[i] = row[i] / scale * weight[i];
  return row;
}

Row plain_layer_norm(Row row, const Row& weight, const Row& bias) {
  const double mean = mean_of(row);
  for (double& x : row) x -= mean;
  row = plain_rms_norm(row, weight);
  std::ranges::transform(row, bias, row.begin(), std::plus());
  return row;
}

Row plain_softmax(Row row) {
  for (double& x : row) x = std::exp(x);
  const double total = std::accumulate(row.begin(), row.end(), 0.0);
  for (double& x : row) x /= total;
  return row;
}

// Times the layer, and compares some of its rows with `plain` of the input's.
bool check(const std::string& name, const ig::Array& input, const ig::Array& output,
           const std::function<Row(const Row&)>& plain) {
  const ig::dim_t tokens = output.dim(0);
  std::vector<ig::bfloat16> bits(static_cast<std::size_t>(output.size()));
  const auto start = std::chrono::steady_clock::now();
  output.copy_to(std::span(bits));
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  const auto row_of = [](const ig::Array& a, ig::dim_t token) {
    const auto values = a(token).to_vector<float>();
    return Row(values.begin(), values.end());
  };
  const auto result = ig::borrow(std::span(bits), output.shape());
  ig::dim_t wrong = 0;
  for (const ig::dim_t token : {ig::dim_t{0}, tokens / 2, tokens - 1}) {
    const Row got = row_of(result, token);
    const Row expected = plain(row_of(input, token));
    for (std::size_t i = 0; i < got.size(); ++i) {
      // Half a bf16 step, and f32's own error on terms of about 1.
      const double allowed = 0x1p-8 * std::abs(expected[i]) + 0x1p-22;
      wrong += std::abs(got[i] - expected[i]) <= allowed ? 0 : 1;
    }
  }
  fmt::print("{:10} {} x {} in {:5.1f} ms; {} sampled values wrong\n", name, tokens, output.dim(1),
             1e3 * time.count(), wrong);
  return wrong == 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const ig::dim_t tokens = argc > 1 ? std::stoll(argv[1]) : 4096;
  ig::random::Generator rng(3);
  // A model's activations and parameters would be in memory already.
  const auto draw = [&](const ig::Shape& shape, double mean, double deviation) {
    const auto values = mean + deviation * rng.normal(shape);
    return ig::array(values.astype(ig::bf16).to_vector<ig::bfloat16>(), shape);
  };
  const auto x = draw({tokens, width}, 0.5, 2);
  const auto weight = draw({width}, 1, 0.1), bias = draw({width}, 0, 0.1);
  const auto weights = weight.to_vector<float>(), biases = bias.to_vector<float>();
  const Row w(weights.begin(), weights.end()), b(biases.begin(), biases.end());

  const auto is_past = ig::tril(ig::ones({tokens, tokens}, ig::boolean));
  const auto scores =
      ig::where(is_past, draw({tokens, tokens}, 0, 2), -std::numeric_limits<float>::infinity());

  bool right = check("rms_norm", x, ig::rms_norm(x, {.eps = eps, .weight = weight}),
                     [&](const Row& row) { return plain_rms_norm(row, w); });
  right &= check("layer_norm", x, ig::layer_norm(x, {.eps = eps, .weight = weight, .bias = bias}),
                 [&](const Row& row) { return plain_layer_norm(row, w, b); });
  right &= check("softmax", scores, ig::softmax(scores), plain_softmax);
  return right ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "transformer_norms: {}\n", error.what());
  return 2;
}
