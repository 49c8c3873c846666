// Comparisons for BOOST_TEST that say what differed.
#pragma once

#include <boost/test/tools/assertion_result.hpp>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <typeinfo>

#include "test/support/host.hpp"

namespace ingot::test {

using Verdict = boost::test_tools::assertion_result;

/// The same type, shape and bits: -0 differs from +0, and NaNs differ by sign and payload.
Verdict same_bits(const Host& got, const Host& expected);
Verdict same_bits(const Array& got, const Host& expected);
Verdict same_bits(const Array& got, const Array& expected);

/// `got` has this type, and in row-major order the bits of these values once rounded to it.
Verdict holds(const Array& got, DType dtype, const std::vector<long double>& values);
/// The same, and this shape.
Verdict holds(const Array& got, DType dtype, const Shape& shape,
              const std::vector<long double>& values);
/// The same for a complex type.
Verdict holds_complex(const Array& got, DType dtype, const ComplexValues& values);

/// `action` throws exactly this kind of exception, with all of `words` in its message.
Verdict throws(const std::type_info& kind, const std::function<void()>& action,
               std::initializer_list<std::string_view> words);

/// FNV-1a of the type, the shape and the bits.
std::uint64_t hash_of(const Host& host);

/// Results that are evaluated together, so that they share kernels, and then checked bit for bit.
class Batch {
 public:
  void expect(std::string label, Array got, Host expected);
  /// Evaluates and compares all that was added, and forgets it. An empty batch fails.
  Verdict check();

 private:
  std::vector<std::string> labels_;
  std::vector<Array> results_;
  std::vector<Host> expected_;
};

}  // namespace ingot::test
