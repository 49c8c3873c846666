#include "test/bench/products/products.hpp"

#include <algorithm>
#include <cmath>

#include "ingot/ingot.hpp"

namespace ingot::bench {
namespace {

using Arrays = std::vector<Array>;

// Kahan's sum in long double.
class Total {
 public:
  void add(long double term) {
    const long double corrected = term - excess_, sum = total_.value + corrected;
    excess_ = (sum - total_.value) - corrected;
    total_ = {sum, total_.magnitude + std::abs(term)};
  }
  void add(double a, double b) { add(static_cast<long double>(a) * b); }
  Reference get() const { return total_; }

 private:
  Reference total_;
  long double excess_ = 0;
};

enum class Transposed : std::uint8_t { neither, a, b };

Product matrices(const std::string& name, dim_t m, dim_t k, dim_t n,
                 Transposed transposed = Transposed::neither) {
  const bool at = transposed == Transposed::a, bt = transposed == Transposed::b;
  const std::string suffix = at ? "_at" : bt ? "_bt" : "";
  return {.name = name + suffix,
          .peer = "numpy",
          .formula = "matmul" + suffix,
          .inputs = {at ? Shape{k, m} : Shape{m, k}, bt ? Shape{n, k} : Shape{k, n}},
          .result = {m, n},
          .terms = k,
          .build =
              [=](const Arrays& in) {
                return matmul(at ? transpose(in[0]) : in[0], bt ? transpose(in[1]) : in[1]);
              },
          .expected =
              [=](const Grids& in, dim_t position) {
                const dim_t batch = position / (m * n), i = position / n % m, j = position % n;
                Total total;
                for (dim_t p = 0; p < k; ++p) {
                  total.add(in[0][batch * m * k + (at ? p * m + i : i * k + p)],
                            in[1][batch * k * n + (bt ? j * k + p : p * n + j)]);
                }
                return total.get();
              }};
}

// With a bias and ReLU, the activation that costs the peer least.
Product layer(dim_t m, dim_t k, dim_t n) {
  Product product = matrices("layer", m, k, n);
  product.formula = "layer";
  product.inputs.push_back({n});
  product.build = [](const Arrays& in) { return maximum(matmul(in[0], in[1]) + in[2], 0); };
  product.expected = [n, plain = product.expected](const Grids& in, dim_t position) {
    const Reference sum = plain(in, position);
    const double bias = in[2][position % n];
    return Reference{std::max(sum.value + bias, 0.0L), sum.magnitude + std::abs(bias)};
  };
  return product;
}

Product batches(dim_t count, dim_t side) {
  Product product = matrices("batches", side, side, side);
  product.result = {count, side, side};
  product.inputs = {product.result, product.result};
  return product;
}

Product complex_matrices(const std::string& name, dim_t m, dim_t k, dim_t n) {
  Product product = matrices("complex_" + name, m, k, n);
  product.formula = "complex_matmul";
  product.inputs = {{m, k, 2}, {k, n, 2}};
  product.result = {m, n, 2};
  product.is_complex = true;
  product.expected = [=](const Grids& in, dim_t position) {
    const dim_t i = position / 2 / n, j = position / 2 % n, part = position % 2;
    Total total;
    for (dim_t p = 0; p < k; ++p) {
      const dim_t a = 2 * (i * k + p), b = 2 * (p * n + j);
      total.add(in[0][a], in[1][b + part]);
      total.add(in[0][a + 1], part == 0 ? -in[1][b + 1] : in[1][b]);
    }
    return total.get();
  };
  return product;
}

Product convolution() {
  constexpr dim_t images = 16, side = 64, depth = 32, taps = 3, filters = 64;
  constexpr dim_t out = side - taps + 1;
  return {.name = "conv2d",
          .peer = "torch",
          .formula = "conv2d",
          .inputs = {{images, side, side, depth}, {taps, taps, depth, filters}},
          .result = {images, out, out, filters},
          .terms = taps * taps * depth,
          .build = [](const Arrays& in) { return conv2d(in[0], in[1]); },
          .expected =
              [](const Grids& in, dim_t position) {
                const dim_t pixel = position / filters, image = pixel / (out * out);
                Total total;
                for (dim_t p = 0; p < taps * taps * depth; ++p) {
                  const dim_t y = pixel / out % out + p / (taps * depth);
                  const dim_t x = pixel % out + p / depth % taps;
                  total.add(in[0][((image * side + y) * side + x) * depth + p % depth],
                            in[1][p * filters + position % filters]);
                }
                return total.get();
              }};
}

}  // namespace

const std::vector<Product>& products() {
  static const std::vector<Product> all{matrices("1024", 1024, 1024, 1024),
                                        matrices("1024", 1024, 1024, 1024, Transposed::a),
                                        matrices("1024", 1024, 1024, 1024, Transposed::b),
                                        matrices("4096", 4096, 4096, 4096),
                                        matrices("4096", 4096, 4096, 4096, Transposed::a),
                                        matrices("4096", 4096, 4096, 4096, Transposed::b),
                                        matrices("128", 128, 128, 128),
                                        matrices("ragged", 1000, 999, 1001),
                                        matrices("vector", 1, 4096, 16384),
                                        matrices("vector", 1, 4096, 16384, Transposed::b),
                                        matrices("rows", 8, 4096, 4096),
                                        layer(64, 768, 3072),
                                        matrices("deep", 16, 10'000'000, 16),
                                        batches(100'000, 8),
                                        convolution(),
                                        complex_matrices("1024", 1024, 1024, 1024),
                                        complex_matrices("128", 128, 128, 128),
                                        complex_matrices("vector", 1, 4096, 8192)};
  return all;
}

}  // namespace ingot::bench
