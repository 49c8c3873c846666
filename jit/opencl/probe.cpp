#include "jit/opencl/probe.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "jit/ir/arithmetic.hpp"
#include "jit/ir/print.hpp"
#include "jit/support/float_mode.hpp"

namespace ingot::opencl {
namespace {

constexpr dim_t samples = 1024;
constexpr std::size_t input_count = 3;

// What it means when each result of `formulas` is wrong.
constexpr std::array faults{"a multiplication and an addition are contracted or misrounded",
                            "fma is not correctly rounded",
                            "division is not correctly rounded",
                            "the square root is not correctly rounded",
                            "additions are reassociated or misrounded",
                            "subnormals are flushed to zero"};

// The same text runs on the host, with T a number, and makes the kernel, with T an IR value.
template <class T>
std::array<T, faults.size()> formulas(T a, T b, T c, T least_normal) {
  using std::abs, std::fma, std::sqrt;
  return {a * b + c, fma(b, a, c), a / b, sqrt(abs(a)), (a + c) - a, a * least_normal * b};
}

// One real type's part of the probe. Its samples have moderate exponents, so that only the last
// formula meets subnormals and each fault is told apart.
template <class T>
class TypeProbe {
 public:
  static constexpr ir::Type type = sizeof(T) == 4 ? ir::Type::f32 : ir::Type::f64;

  explicit TypeProbe(jit::Backend& backend) : backend_(backend) {
    std::mt19937_64 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same verdict every time
    for (std::size_t i = 0; i < input_count * samples; ++i) {
      const auto digits = static_cast<std::int64_t>(random());
      values_[i] = std::ldexp(static_cast<T>(digits), static_cast<int>(random() % 8) - 67);
    }
    memory_ = backend.allocate(std::ssize(values_) * dim_t{sizeof(T)});
    backend.upload(std::as_bytes(std::span(values_)), *memory_);
  }

  void add_to(jit::Kernel& kernel, ir::Builder& builder, ir::Values& results,
              std::vector<jit::Binding>& reads, std::vector<jit::Binding>& writes) const {
    const ir::Values in = builder.params(std::array{type, type, type});
    const auto out = formulas(in[0], in[1], in[2], builder.real(type, least_normal));
    results.insert(results.end(), out.begin(), out.end());
    kernel.inputs.resize(kernel.inputs.size() + input_count, natural_storage(type));
    kernel.stores.resize(kernel.stores.size() + out.size(), natural_storage(type));
    for (std::size_t i = 0; i < input_count + out.size(); ++i) {
      (i < input_count ? reads : writes)
          .push_back({memory_.get(), static_cast<dim_t>(i) * samples});
    }
  }

  void report(std::string& findings) {
    backend_.download(*memory_, std::as_writable_bytes(std::span(values_)));
    const auto column = [&](std::size_t number) { return &values_[number * samples]; };
    std::array<bool, faults.size()> wrong{};
    for (std::size_t i = 0; i < samples; ++i) {
      const auto right = formulas(column(0)[i], column(1)[i], column(2)[i], least_normal);
      for (std::size_t j = 0; j < faults.size(); ++j) {
        wrong[j] = wrong[j] ||
                   std::bit_cast<Bits>(column(input_count + j)[i]) != std::bit_cast<Bits>(right[j]);
      }
    }
    for (std::size_t j = 0; j < faults.size(); ++j) {
      if (!wrong[j]) continue;
      findings +=
          fmt::format("{}in {}, {}", findings.empty() ? "" : "; ", name_of(type), faults[j]);
    }
  }

 private:
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr T least_normal = std::numeric_limits<T>::min();

  jit::Backend& backend_;
  std::vector<T> values_ = std::vector<T>((input_count + faults.size()) * samples);
  std::shared_ptr<jit::Memory> memory_;
};

}  // namespace

std::string probe(jit::Backend& backend, bool with_f64) {
  const DefaultFloatMode mode;
  const auto kernel = std::make_shared<jit::Kernel>();
  ir::Builder builder;
  ir::Values results;
  std::vector<jit::Binding> operands;
  std::vector<jit::Binding> writes;
  TypeProbe<float> single(backend);
  TypeProbe<double> twice(backend);
  single.add_to(*kernel, builder, results, operands, writes);
  if (with_f64) twice.add_to(*kernel, builder, results, operands, writes);
  kernel->body = builder.finish(results);
  operands.insert(operands.end(), writes.begin(), writes.end());

  const jit::Geometry geometry{.kept = {{samples, std::vector<dim_t>(operands.size(), 1)}}};
  backend.prepare(kernel, geometry)->run({.operands = operands});
  std::string findings;
  single.report(findings);
  if (with_f64) twice.report(findings);
  return findings;
}

}  // namespace ingot::opencl
