// Every reduction on every axis and layout, against the naive evaluator bit for bit.
#include "test/support/naive/reduce.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(reductions)

namespace {

Verdict all_agree(const Array& a, const Host& host, const Axes& axes) {
  Batch batch;
  for (const naive::Reduction& reduction : naive::reductions()) {
    batch.expect(std::string(reduction.name), reduction.function(a, {.axis = axes}),
                 reduction(host, axes));
  }
  return batch.check();
}

Verdict sums_agree(const Array& a, const Host& host, const Axes& axes) {
  return same_bits(sum(a, {.axis = axes}), naive::reduction("sum")(host, axes));
}

}  // namespace

BOOST_AUTO_TEST_CASE(in_every_type) {
  for (const DType type : real_types) {
    BOOST_TEST_INFO_SCOPE(type);
    // A second block costs OpenCL two more kernels for each reduction, and narrow types are merged
    // as wide ones are.
    const dim_t length = on_opencl() && size_of(type) < 4 ? 1000 : 1100;
    // A row of any bits, one of few distinct values, and one of every special value.
    Host host = random_bits(type, {3, length}, 1);
    const Host few = uniform_data(type, {length}, 2, -3, 3);
    const Host special = special_values(type);
    for (dim_t i = 0; i < length; ++i) {
      host[length + i] = few[i];
      host[2 * length + i] = special[i % special.size()];
    }
    BOOST_TEST(all_agree(to_array(host), host, 1));
  }
}

BOOST_AUTO_TEST_CASE(on_every_set_of_axes) {
  const Host host = uniform_data(f32, {5, 37, 67}, 1, 0.5, 1.55);
  const Array a = to_array(host);
  for (const Axes& axes : std::vector<Axes>{Axes(), 0, -2, 2, {0, 1}, {2, 0}, {1, -1}}) {
    BOOST_TEST_INFO_SCOPE("axes " << axes.list());
    BOOST_TEST(all_agree(a, host, axes));
    BOOST_TEST(sum(a, {.axis = axes, .keepdims = true}).shape() ==
               naive::reduced_shape(host.shape, axes, true));
  }
  BOOST_TEST(same_bits(sum(a, {.axis = std::vector<dim_t>{}}), host));
}

BOOST_AUTO_TEST_CASE(the_sum_s_order_at_every_kind_of_length) {
  for (const DType type : floating_types) {
    for (const dim_t length :
         {1, 2, 3, 8, 15, 16, 17, 33, 1023, 1024, 1025, 2048, 3073, 5121, 7169, 70'001}) {
      BOOST_TEST_INFO(type << " of length " << length);
      const Host host = cancelling_data(type, {length}, 1);
      BOOST_TEST(sums_agree(to_array(host), host, {}));
    }
  }
}

BOOST_AUTO_TEST_CASE(the_sum_s_order_does_not_depend_on_the_layout) {
  for (const Shape& shape : {Shape{3, 9001}, Shape{8, 5000}, Shape{41, 1025}, Shape{3001, 3},
                             Shape{2000, 8}, Shape{300, 37}}) {
    BOOST_TEST_INFO_SCOPE(shape);
    const Host rows = cancelling_data(f32, shape, 1);
    const Host columns = naive::permute_dims(rows, {1, 0});
    const Index back{{}, {}, -1};
    BOOST_TEST(sums_agree(to_array(rows), rows, 1));
    BOOST_TEST(sums_agree(to_array(columns), columns, 0));
    BOOST_TEST(sums_agree(transpose(to_array(columns)), rows, 1));
    BOOST_TEST(sums_agree(transpose(to_array(columns)), rows, {}));
    BOOST_TEST(sums_agree(flip(to_array(naive::slice(rows, {{}, back})), 1), rows, {}));
    Array padded = zeros({shape[0], shape[1] + 5});
    padded({}, {2, -3}) = to_array(rows);
    BOOST_TEST(sums_agree(eval(padded)({}, {2, -3}), rows, {}));
  }
}

BOOST_AUTO_TEST_CASE(few_columns_give_what_rows_do,
                     *skip_if(on_opencl, "only the CPU takes 16 short rows as one long one")) {
  for (const DType type : {f32, f64}) {
    const Host columns = cancelling_data(type, {2101, 7}, 1);
    const Array a = to_array(columns);
    const Array rows = to_array(naive::permute_dims(columns, {1, 0}));
    const Array weights = eval(arange(7, type) + 1);
    BOOST_TEST(same_bits(stddev(a, {.axis = 0}), stddev(rows, {.axis = 1})));
    BOOST_TEST(same_bits(argmax(a, {.axis = 0}), naive::reduction("argmax")(columns, 0)));
    BOOST_TEST(same_bits(sum(a * weights, {.axis = 0}),
                         sum(rows * reshape(weights, {7, 1}), {.axis = 1})));
  }
}

BOOST_AUTO_TEST_CASE(many_short_rows_give_what_few_do) {
  const Host host = cancelling_data(f32, {1100, 5}, 1);
  const Array a = to_array(host);
  BOOST_TEST(same_bits(argmax(a, {.axis = 1}), naive::reduction("argmax")(host, 1)));
  const Array many = eval(stddev(a, {.axis = 1}));
  BOOST_TEST(same_bits(many({0, 100}), to_host(stddev(a({0, 100}), {.axis = 1}))));
}

BOOST_AUTO_TEST_CASE(the_tail_is_masked_after_the_expression) {
  for (const dim_t length : {1, 17, 1027}) {
    const Array x = eval(ones({length}));
    BOOST_TEST(sum(1 / x + 1).item<dim_t>() == 2 * length);
    BOOST_TEST(count_nonzero(x == 0).item<dim_t>() == 0);
    BOOST_TEST(max(-x).item<int>() == -1);
  }
}

BOOST_AUTO_TEST_CASE(known_sums) {
  BOOST_TEST(holds(sum(array_of(f32, {infinity, 10})), f32, {}, {infinity}));
  BOOST_TEST(holds(sum(array_of(f32, {infinity, 4, -infinity})), f32, {not_a_number}));
  BOOST_TEST(holds(sum(array_of(f32, {3e38, 3e38, 1})), f32, {infinity}));
  BOOST_TEST(holds(sum(array({1e16, 99.0, -5e15, -5e15})), f64, {99}));
  BOOST_TEST(holds(sum(array({1.0, 1e100, 1.0, -1e100})), f64, {2}));
  BOOST_TEST(holds(sum(array_of(bf16, {1.9296875, 1.484375})), bf16, {3.40625}));
  BOOST_TEST(holds(sum(ones({512}, bf16)), bf16, {512}));
  // Rounded to f32 on the way, this would become a tie and then 2048.
  BOOST_TEST(holds(sum(array_of(f16, {2048, 1, 0x1p-24})), f16, {2050}));
  Array a = ones({5, 2});
  a(0) = 1 << 24;
  BOOST_TEST(holds(sum(a, {.axis = 0}), f32, {16'777'220, 16'777'220}));
  BOOST_TEST(holds(sum(array({INT64_MAX, 1L})), i64, {INT64_MIN}));
  BOOST_TEST(holds(sum(array({100, 100, 100}), {.dtype = i8}), i8, {44}));
  BOOST_TEST(holds(sum(array({0.9, 1.9}), {.dtype = i32}), i32, {1}));
}

BOOST_AUTO_TEST_CASE(the_first_nan_or_extreme_wins_wherever_it_is) {
  const Array small = array_of(f32, {3, not_a_number, 1, 5, not_a_number});
  BOOST_TEST(holds(max(small), f32, {not_a_number}));
  BOOST_TEST(holds(argmax(small), i64, {1}));
  constexpr dim_t length = 2 * 1024 + 5;
  for (const double mark : {not_a_number, infinity}) {
    for (const dim_t first : {0, 15, 16, 1023, 1024, 2047, 2048, 2051}) {
      Host host = uniform_data(f32, {length}, 1);
      host[first] = host[first + 1] = host[length - 1] = encode(f32, mark);
      const Array a = to_array(host);
      Batch batch;
      batch.expect("max", max(a), host_of(f32, {}, {mark}));
      batch.expect("min", min(-a), host_of(f32, {}, {-mark}));
      batch.expect("argmax", argmax(a), host_of(i64, {}, {static_cast<long double>(first)}));
      batch.expect("argmin", argmin(-a), host_of(i64, {}, {static_cast<long double>(first)}));
      BOOST_TEST(batch.check());
    }
  }
}

BOOST_AUTO_TEST_CASE(rows_that_hold_only_an_identity) {
  for (const DType type : {f32, i64, u8}) {
    const Host ends = host_of(type, {5, 1}, {-infinity, infinity, not_a_number, -0.0, 0});
    Host host = naive::broadcast_to(ends, {5, 1100});
    host[host.size() - 7] = ends[3];
    BOOST_TEST(all_agree(to_array(host), host, 1));
  }
}

BOOST_AUTO_TEST_CASE(empty_and_single_inputs) {
  const Array empty = zeros({0, 3});
  BOOST_TEST(holds(sum(empty, {.axis = 0}), f32, {3}, {0, 0, 0}));
  BOOST_TEST(holds(sum(empty, {.axis = 1}), f32, {0}, {}));
  BOOST_TEST(holds(min(empty, {.axis = 1}), f32, {0}, {}));
  BOOST_TEST(holds(prod(empty), f32, {}, {1}));
  BOOST_TEST(holds(all(empty), boolean, {1}));
  BOOST_TEST(holds(any(empty), boolean, {0}));
  BOOST_TEST(holds(norm(empty), f32, {0}));
  BOOST_TEST(holds(mean(empty), f32, {not_a_number}));
  BOOST_TEST(holds(var(empty), f32, {not_a_number}));
  BOOST_TEST(holds(dot(zeros({0}), zeros({0})), f32, {}, {0}));
  for (const naive::Reduction& reduction : naive::reductions()) {
    if (reduction.needs_elements)
      CHECK_REJECTS(reduction.function(empty, {.axis = 0}), reduction.name, "(0, 3)");
  }
  const Host scalar = host_of(f32, {}, {-2.5});
  BOOST_TEST(all_agree(to_array(scalar), scalar, {}));
}

BOOST_AUTO_TEST_CASE(bad_axes_and_operands_are_named) {
  const Array a = ones({2, 3});
  for (const naive::Reduction& reduction : naive::reductions()) {
    CHECK_REJECTS(reduction.function(a, {.axis = -3}), reduction.name, "-3");
    CHECK_REJECTS(reduction.function(a, {.axis = {1, -1}}), reduction.name);
  }
  CHECK_REJECTS(dot(a, ones({2})), "dot", "(2, 3)", "(2");
  CHECK_REJECTS(dot(a, ones({})), "dot");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
