// The naive evaluator's random draws, from a scalar Philox. None moves its generator.
#pragma once

#include "ingot/random.hpp"
#include "test/support/host.hpp"

namespace ingot::test::naive {

using Block = std::array<std::uint32_t, 4>;

Block philox(std::uint64_t seed, std::uint64_t position);
float unit_f32(std::uint32_t word);
double unit_f64(std::uint32_t low, std::uint32_t high);

Host uniform(const random::Generator& from, const Shape& shape, DType type);
Host integers(const random::Generator& from, Scalar low, Scalar high, const Shape& shape,
              DType type);
Host bernoulli(const random::Generator& from, double p, const Shape& shape);
Host dropout(const Host& a, double p, const random::Generator& from);

}  // namespace ingot::test::naive
