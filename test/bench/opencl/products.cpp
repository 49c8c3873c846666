#include "test/bench/opencl/products.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>
#include <stdexcept>

#include "ingot/ingot.hpp"

namespace ingot::bench {
namespace {

constexpr int readings = 5;

struct Product {
  const char* name;
  DType dtype;
  dim_t m, k, n;
  dim_t batches = 1;

  std::string benchmark() const { return fmt::format("matmul/{}", name); }
};

constexpr std::array products{
    Product{"square_f32", f32, 2048, 2048, 2048},    Product{"square_f64", f64, 2048, 2048, 2048},
    Product{"matrix_vector", f32, 8192, 8192, 1},    Product{"vector_matrix", f32, 1, 8192, 8192},
    Product{"few_rows", f32, 8, 4096, 4096},         Product{"long_inner", f32, 16, 10'000'000, 16},
    Product{"small_matrices", f32, 8, 8, 8, 100'000}};

// On the device, but for what the CPU made of them.
struct Operands {
  Array a, b, expected;
};

Operands operands_of(const Product& product) {
  const Device device = default_device();
  const DeviceScope scope(Device::cpu());
  const auto matrix = [&](dim_t rows, dim_t columns, dim_t factor) {
    const Array whole =
        (arange(product.batches * rows * columns) * factor % 4093).astype(product.dtype);
    return eval(reshape(whole / 4093 - 0.5, {product.batches, rows, columns}));
  };
  const Array a = matrix(product.m, product.k, 2654435761);
  const Array b = matrix(product.k, product.n, 40503);
  return {eval(a.to(device)), eval(b.to(device)), eval(matmul(a, b))};
}

bool have_same_bits(const Array& a, const Array& b) {
  const DType bits = a.dtype() == f32 ? i32 : i64;
  return all(bitcast(a, bits) == bitcast(b, bits)).item<bool>();
}

}  // namespace

void add_device_products() {
  const auto number = static_cast<std::size_t>(default_device().number());
  const bool has_f64 = devices()[number + 1].limits.f64;
  for (const Product& product : products) {
    if (product.dtype == f64 && !has_f64) continue;
    // The operands live from the first reading to the last, so only one product's take memory.
    auto take = [&product, operands = std::optional<Operands>(), taken = 0]() mutable {
      Array result;
      const auto job = [&] { result = eval(matmul(operands->a, operands->b)); };
      if (!operands) {
        operands = operands_of(product);
        job();
      }
      const double seconds = seconds_of(job);
      if (!have_same_bits(result.to(Device::cpu()), operands->expected))
        throw std::runtime_error("the result does not have the CPU's bits");
      if (++taken % readings == 0) operands.reset();
      return seconds;
    };
    add_benchmark(product.benchmark(), readings, take);
  }
}

void print_device_products(const Figures& figures) {
  for (const auto& product : products) {
    const auto figure = figures.find(product.benchmark());
    if (figure == figures.end()) continue;
    const auto rate = [&](dim_t count) {
      return static_cast<double>(product.batches * count) / figure->second / 1e9;
    };
    const dim_t m = product.m, k = product.k, n = product.n;
    fmt::print("  {:<16}{:>26}{:>10.1f} GFLOP/s{:>8.1f} GB/s   with the CPU's bits\n", product.name,
               fmt::format("{} of {} x {} x {}", product.batches, m, k, n), rate(2 * m * k * n),
               rate((m + n) * k * size_of(product.dtype)));
  }
}

}  // namespace ingot::bench
