#include "test/support/opencl.hpp"

#include <boost/test/unit_test.hpp>

#include "ingot/ingot.hpp"
#include "test/support/data.hpp"

namespace ingot::test {
namespace {

Verdict failure(const std::string& message) {
  Verdict verdict(false);
  verdict.message() << message;
  return verdict;
}

Array cancelling(DType dtype, const Shape& shape, std::uint64_t seed) {
  return eval(to_array(cancelling_data(dtype, shape, seed)));
}

// Each column cancels, and the rows are contiguous.
Array cancelling_columns(dim_t rows, dim_t columns, std::uint64_t seed) {
  const Host by_column = cancelling_data(f32, {columns, rows}, seed);
  Host by_row{f32, {rows, columns}, by_column.bits};
  for (dim_t i = 0; i < by_row.size(); ++i) by_row[i] = by_column[i % columns * rows + i / columns];
  return eval(to_array(by_row));
}

Array whole_numbers(dim_t count, std::uint64_t seed, dim_t below) {
  return eval(to_array(uniform_data(i64, {count}, seed, 0, static_cast<double>(below))));
}

}  // namespace

DeviceInfo device_under_test() {
  return devices().at(static_cast<std::size_t>(default_device().number()) + 1);
}

Verdict same_as_on_cpu(const Program& program) {
  std::vector<Host> expected;
  {
    const DeviceScope scope(Device::cpu());
    const std::vector<Array> results = program();
    eval(results);
    for (const Array& result : results) expected.push_back(to_host(result));
  }
  const dim_t before = stats().launches;
  const std::vector<Array> results = program();
  eval(results);
  const std::vector<LaunchRecord> launches = history();
  const dim_t count = std::min(stats().launches - before, std::ssize(launches));
  if (count == 0) return failure("nothing was launched");
  for (const LaunchRecord& launch : std::span(launches).last(static_cast<std::size_t>(count))) {
    if (launch.executor != "opencl") return failure(launch.name + " ran on " + launch.executor);
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    Verdict verdict = same_bits(results[i], expected[i]);
    if (verdict) continue;
    verdict.message() << " in result " << i;
    return verdict;
  }
  return true;
}

Verdict maps_agree(dim_t elements) {
  return same_as_on_cpu([=] {
    const Array bits = eval(to_array(random_bits(f32, {elements}, 1)));
    const Array bytes = eval(to_array(random_bits(i8, {elements}, 2)));
    const Array rows = cancelling(f64, {3, elements / 3}, 3);
    const Array cube = cancelling(f32, {elements / 35, 5, 7}, 4);
    Array grid = cancelling(f32, {elements / 9, 9}, 5);
    grid({1, -1}, {2, 8, 2}) *= 3;
    return std::vector{bits * flip(bits) + sqrt(bits) / bits, where(bytes < 0, -bits, abs(bits)),
                       bytes * 3 + arange(elements),          flip(rows, 0) - rows(0, {}),
                       permute_dims(cube, {2, 0, 1}) + 1,     grid};
  });
}

Verdict reductions_agree(dim_t elements) {
  return same_as_on_cpu([=] {
    const Array line = cancelling(f32, {elements + 1}, 1);
    const Array rows = cancelling(f32, {3, elements / 3}, 2);
    const Array columns = cancelling_columns(elements / 3, 3, 3);
    const Array triples = cancelling(f64, {elements / 19, 19}, 4);
    const Array cube = cancelling(f32, {elements / 30, 5, 6}, 5);
    // Some of its rows overflow, and take the mean's retry.
    const Array huge = eval(to_array(uniform_data(f32, {elements / 100, 100}, 6, 0, 6.8e36)));
    return std::vector{sum(line),
                       mean(huge, {.axis = 1}),
                       var(line),
                       argmax(line),
                       line * 2,
                       sum(rows, {.axis = 1}),
                       sum(columns, {.axis = 0}),
                       sum(triples, {.axis = 1}),
                       sum(flip(cube, 0), {.axis = {0, 2}})};
  });
}

Verdict scans_agree(dim_t elements) {
  return same_as_on_cpu([=] {
    return std::vector{cumsum(cancelling(f32, {3, elements / 3}, 1), {.axis = 1}),
                       cumsum(cancelling_columns(elements / 5, 5, 2), {.axis = 0}),
                       cumsum(cancelling(f32, {3, elements / 2}, 3), {.axis = 1})({}, {-70, -3})};
  });
}

Verdict indexed_writes_agree(dim_t elements) {
  return same_as_on_cpu([=] {
    const Array values = cancelling(f32, {elements}, 1);
    const Array few = whole_numbers(elements, 2, 7);
    const Array many = whole_numbers(elements, 3, 2500);
    const Array words = eval(to_array(random_bits(i64, {elements}, 4)));
    Array slots = cancelling(f32, {2500}, 5);
    put(slots, many, values);
    // Random 64-bit amounts carry out of the low half at every other step.
    return std::vector{slots, segment_sum(words, few, 7), segment_sum(words, many, 2500),
                       values(few < 3), take(values, many)};
  });
}

}  // namespace ingot::test
