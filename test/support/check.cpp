#include "test/support/check.hpp"

#include <boost/core/demangle.hpp>
#include <utility>

#include "ingot/eval.hpp"

namespace ingot::test {
namespace {

Bits imag_at(const Host& a, dim_t i) {
  return is_complex(a.dtype) ? a.imag.at(static_cast<std::size_t>(i)) : 0;
}

std::string text_at(const Host& a, dim_t i) {
  return describe(a.dtype, a[i]) +
         (is_complex(a.dtype) ? " + i " + describe(a.dtype, imag_at(a, i)) : "");
}

}  // namespace

Verdict same_bits(const Host& got, const Host& expected) {
  Verdict verdict = false;
  if (got.dtype != expected.dtype || got.shape != expected.shape || got.size() != expected.size()) {
    verdict.message() << "expected " << expected.dtype << expected.shape << " of "
                      << expected.size() << ", got " << got.dtype << got.shape << " of "
                      << got.size();
    return verdict;
  }
  constexpr dim_t most_shown = 4;
  dim_t differences = 0;
  for (dim_t i = 0; i < got.size(); ++i) {
    const bool is_same = got[i] == expected[i] && imag_at(got, i) == imag_at(expected, i);
    if (is_same || ++differences > most_shown) continue;
    verdict.message() << "\n  at " << i << ": expected " << text_at(expected, i) << ", got "
                      << text_at(got, i);
  }
  if (differences == 0) return true;
  verdict.message() << "\n  " << differences << " differ in " << got.dtype << got.shape;
  return verdict;
}

Verdict same_bits(const Array& got, const Host& expected) {
  return same_bits(to_host(got), expected);
}

Verdict same_bits(const Array& got, const Array& expected) {
  return same_bits(to_host(got), to_host(expected));
}

Verdict holds(const Array& got, DType dtype, const std::vector<long double>& values) {
  return holds(got, dtype, got.shape(), values);
}

Verdict holds(const Array& got, DType dtype, const Shape& shape,
              const std::vector<long double>& values) {
  return same_bits(got, host_of(dtype, shape, values));
}

Verdict holds_complex(const Array& got, DType dtype, const ComplexValues& values) {
  return same_bits(got, complex_host(dtype, got.shape(), values));
}

Verdict throws(const std::type_info& kind, const std::function<void()>& action,
               std::initializer_list<std::string_view> words) {
  Verdict verdict = false;
  try {
    action();
    verdict.message() << "nothing was thrown";
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    verdict = typeid(error) == kind;
    for (const std::string_view word : words) {
      if (message.find(word) != std::string_view::npos) continue;
      verdict = false;
      verdict.message() << "no '" << word << "' in ";
    }
    verdict.message() << boost::core::demangle(typeid(error).name()) << ": " << message;
  }
  return verdict;
}

std::uint64_t hash_of(const Host& host) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto mix = [&](std::uint64_t word) {
    for (int shift = 0; shift < 64; shift += 8)
      hash = (hash ^ (word >> shift & 255)) * 0x100000001b3;
  };
  mix(static_cast<std::uint64_t>(host.dtype));
  for (const dim_t extent : host.shape) mix(static_cast<std::uint64_t>(extent));
  for (const Bits bits : host.bits) mix(bits);
  for (const Bits bits : host.imag) mix(bits);
  return hash;
}

void Batch::expect(std::string label, Array got, Host expected) {
  labels_.push_back(std::move(label));
  results_.push_back(std::move(got));
  expected_.push_back(std::move(expected));
}

Verdict Batch::check() {
  const Batch batch = std::exchange(*this, {});
  eval(batch.results_);
  Verdict verdict = !batch.results_.empty();
  for (std::size_t i = 0; i < batch.results_.size(); ++i) {
    const Verdict one = same_bits(batch.results_[i], batch.expected_[i]);
    if (one) continue;
    verdict = false;
    const auto text = one.message();
    verdict.message() << "\n" << batch.labels_[i] << ": " << std::string(text.begin(), text.end());
  }
  return verdict;
}

}  // namespace ingot::test
