// `matmul` follows its stated order in every form, type and layout, fused or not.
#include "test/support/naive/products.hpp"

#include "test/support/counted.hpp"
#include "test/support/factors.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(products)

namespace {

constexpr dim_t kib = 1024;

// The same elements, stored column by column.
Array by_columns(const Array& a) {
  if (a.ndim() < 2) return a;
  Shape axes;
  for (dim_t axis = 0; axis < a.ndim(); ++axis) axes.push_back(axis);
  std::swap(axes[-1], axes[-2]);
  return matrix_transpose(to_array(naive::permute_dims(to_host(a), axes)));
}

void check_on_any_threads(const Array& a, const Array& b, const Host& expected) {
  for (const int count : {1, 2, 7}) {
    const ScopedThreads scoped(count);
    BOOST_TEST(same_bits(matmul(a, b), expected), "on " << count << " threads");
    if (on_opencl()) break;
  }
}

// A new kernel is dear on OpenCL, so it takes the layouts in turns.
void check_forms(DType type, std::initializer_list<std::pair<Shape, Shape>> forms) {
  for (int turn = 0; const auto& [left, right] : forms) {
    const auto [x, y] = cancelling_terms(type, left, right);
    const Host expected = naive::matmul(x, y);
    const Array a = to_array(x), b = to_array(y);
    for (int layout = 0; layout < 4; ++layout) {
      if (on_opencl() && layout != turn % 4) continue;
      BOOST_TEST_INFO_SCOPE(type << left << right << " in layout " << layout);
      check_on_any_threads(layout % 2 == 1 ? by_columns(a) : a, layout >= 2 ? by_columns(b) : b,
                           expected);
    }
    ++turn;
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(the_data_shows_a_change_of_order) {
  for (const DType type : floating_types) {
    const auto [a, b] = cancelling_terms(type, {3, 131}, {131, 4});
    const Index back{{}, {}, -1};
    BOOST_TEST(!same_bits(naive::matmul(a, b),
                          naive::matmul(naive::slice(a, {{}, back}), naive::slice(b, {back}))));
  }
  // The same blocks, in another tree.
  const auto [a, b] = cancelling_blocks(f32, {3, 37 * 1024}, {37 * 1024, 4});
  const Index back{{}, {}, -1};
  const Host x = naive::slice(naive::reshape(a, {3, 37, 1024}), {{}, back});
  const Host y = naive::slice(naive::reshape(b, {37, 1024, 4}), {back});
  BOOST_TEST(!same_bits(naive::matmul(a, b),
                        naive::matmul(naive::reshape(x, a.shape), naive::reshape(y, b.shape))));
}

BOOST_AUTO_TEST_CASE(matrices) {
  check_forms(f32, {{{67, 131}, {131, 77}}, {{13, 2100}, {2100, 290}}, {{1100, 70}, {70, 19}}});
  check_forms(f64, {{{29, 1100}, {1100, 75}}});
}

BOOST_AUTO_TEST_CASE(vectors_and_few_rows) {
  check_forms(
      f32,
      {{{301, 1030}, {1030}}, {{301, 1030}, {1030}}, {{3, 1100}, {1100, 333}}, {{21}, {21, 4200}}});
}

BOOST_AUTO_TEST_CASE(threads_share_the_chains_of_one_row,
                     *skip_if(on_opencl, "it has no threads")) {
  check_forms(f32, {{{1101}, {1101, 333}}, {{9300}, {9300, 270}}, {{2100}, {2100}}});
  check_forms(f64, {{{700}, {700, 1030}}, {{2112}, {2112}}});
  // Both factors vary along the lanes, and one is packed, a part of the row at a time.
  const Array a = to_array(uniform_data(f32, {600, 400}, 1)),
              b = to_array(uniform_data(f32, {600, 400}, 2));
  const Host expected = naive::einsum("ij,ij->j", to_host(sin(a)), to_host(b));
  const ScopedThreads scoped(2);
  BOOST_TEST(same_bits(einsum("ij,ij->j", {sin(a), b}), expected));
  BOOST_TEST(same_bits(einsum("ij,ij->j", {b, sin(a)}), expected));
}

BOOST_AUTO_TEST_CASE(many_small_matrices) {
  check_forms(
      f32,
      {{{2001, 4, 5}, {2001, 5, 3}}, {{37, 9, 67}, {37, 67, 19}}, {{5, 1, 7, 33}, {3, 33, 18}}});
}

BOOST_AUTO_TEST_CASE(tiny_k) { check_forms(f32, {{{257, 1}, {1, 259}}, {{301, 3}, {3, 131}}}); }

BOOST_AUTO_TEST_CASE(huge_k) {
  constexpr dim_t k = 70'001;
  check_forms(f32, {{{3, k}, {k, 5}}, {{k}, {k}}});
  for (const DType type : {f32, f64}) {
    const auto [a, b] = cancelling_blocks(type, {3, k}, {k, 5});
    check_on_any_threads(to_array(a), to_array(b), naive::matmul(a, b));
  }
}

BOOST_AUTO_TEST_CASE(lengths_around_chains_and_blocks) {
  for (const dim_t k : {2, 63, 64, 65, 1023, 1024, 1025, 2048, 3073, 5 * 1024 + 64}) {
    const auto [a, b] = cancelling_terms(f32, {13, k}, {k, 77});
    BOOST_TEST(same_bits(matmul(to_array(a), to_array(b)), naive::matmul(a, b)), "k is " << k);
  }
}

BOOST_AUTO_TEST_CASE(random_shapes, *skip_if(on_opencl, "each may take a new kernel")) {
  const dim_t first = environment_number("INGOT_TEST_SEED", 1);
  const dim_t most_terms = environment_number("INGOT_TEST_SIZE", 3'000'000);
  for (dim_t seed = first; seed < first + environment_number("INGOT_TEST_PROGRAMS", 30); ++seed) {
    Dice dice(static_cast<std::uint64_t>(seed));
    const auto extent = [&](double bits) {
      return std::llround(std::exp2(bits * dice.fraction()));
    };
    dim_t batch = 0, m = 0, k = 0, n = 0;
    do {
      batch = dice.one_in(3) ? extent(9) : 1;
      m = extent(13);
      k = extent(17);
      n = extent(13);
    } while (batch * std::max(m * k * n, 32 * (m * k + k * n + m * n)) > most_terms);
    const DType type = dice.pick(std::array{f32, f32, f32, f64, f64, bf16, i32});
    const auto [x, y] = cancelling_terms(type, {batch, m, k}, {dice.one_in(2) ? batch : 1, k, n});
    const Array a = dice.one_in(2) ? by_columns(to_array(x)) : to_array(x);
    const Array b = dice.one_in(2) ? by_columns(to_array(y)) : to_array(y);
    BOOST_TEST_INFO_SCOPE("seed " << seed << ": " << type << x.shape << y.shape);
    check_on_any_threads(a, b, naive::matmul(x, y));
  }
}

BOOST_AUTO_TEST_CASE(more_rows_and_columns_than_the_caches_hold,
                     *skip_if(on_opencl, "it is about the CPU's caches")) {
  // The model takes only every 55th row, from the first to the last.
  const auto [x, y] = cancelling_terms(f32, {1101, 1030}, {1030, 1101});
  const Array a = to_array(x), b = to_array(y);
  const Index some{0, end, 55};
  const Host expected = naive::matmul(naive::slice(x, {some}), y);
  for (const int count : {1, 3}) {
    const ScopedThreads scoped(count);
    BOOST_TEST(same_bits(eval(matmul(a, b))(some), expected));
  }
}

BOOST_AUTO_TEST_CASE(any_strides) {
  const auto [x, y] = cancelling_terms(f32, {23, 131}, {131, 77});
  const Host expected = naive::matmul(x, y);
  const auto backwards = [](const Host& a) { return flip(eval(flip(to_array(a)))); };
  BOOST_TEST(same_bits(matmul(borrowed(x, 3), borrowed(y, 2)), expected));
  BOOST_TEST(same_bits(matmul(backwards(x), backwards(y)), expected));
  const Host column = naive::slice(x, {{}, {0, 1}});
  BOOST_TEST(same_bits(matmul(broadcast_to(to_array(column), x.shape), to_array(y)),
                       naive::matmul(naive::broadcast_to(column, x.shape), y)));
}

BOOST_AUTO_TEST_CASE(every_type) {
  for (const DType type : real_types) {
    if (on_opencl() && is_integer(type) && type != i8 && type != u64) continue;
    // Long sums of booleans would all be true.
    const dim_t k = type == boolean ? 3 : 1100;
    const auto [a, b] = cancelling_terms(type, {6, k}, {k, 35});
    BOOST_TEST(same_bits(matmul(to_array(a), to_array(b)), naive::matmul(a, b)), type);
  }
}

BOOST_AUTO_TEST_CASE(mixed_types_and_a_chosen_result) {
  using Types = std::tuple<DType, DType, std::optional<DType>, DType>;
  for (const auto& [left, right, asked, result] :
       {Types{f32, bf16, {}, f32}, Types{bf16, bf16, f32, f32}, Types{f32, f32, f16, f16},
        Types{u8, i8, i32, i32}}) {
    const Host a = cancelling_terms(left, {6, 1100}, {1100, 35}).a;
    const Host b = cancelling_terms(right, {6, 1100}, {1100, 35}).b;
    const Array product = matmul(to_array(a), to_array(b), {.dtype = asked});
    BOOST_TEST(product.dtype() == result);
    BOOST_TEST(same_bits(product, naive::matmul(a, b, asked)), left << " by " << right);
  }
}

BOOST_AUTO_TEST_CASE(special_values_and_zeros_are_never_skipped) {
  for (const dim_t k : {1, 3}) {
    const Host a = special_data(f32, {301, k}, 1), b = special_data(f32, {k, 131}, 2);
    BOOST_TEST(same_bits(matmul(to_array(a), to_array(b)), naive::matmul(a, b)));
  }
  const auto product = [](long double x, long double y) {
    return matmul(array_of(f32, {x}), array_of(f32, {y}));
  };
  BOOST_TEST(holds(product(0, infinity), f32, {not_a_number}));
  BOOST_TEST(holds(product(-1e-30, 1e-30), f32, {0}));
  // An infinite block has no error term to spoil it.
  Host line = uniform_data(f32, {70'001}, 1, 1, 2);
  line[2000] = encode(f32, infinity);
  BOOST_TEST(holds(matmul(to_array(line), to_array(line)), f32, {infinity}));
}

BOOST_AUTO_TEST_CASE(a_row_is_the_same_alone_and_in_any_batch) {
  const auto [x, y] = cancelling_terms(f32, {64, 90}, {90, 128});
  const Array a = to_array(x), b = to_array(y), all = eval(matmul(a, b));
  BOOST_TEST(same_bits(all, naive::matmul(x, y)));
  for (const dim_t row : {0, 63}) BOOST_TEST(same_bits(matmul(a(row), b), all(row)));
  BOOST_TEST(same_bits(matmul(a({5, 8}), b), all({5, 8})));
  BOOST_TEST(same_bits(matmul(a, b({}, 7)), all({}, 7)));
  BOOST_TEST(same_bits(matmul(reshape(a, {4, 16, 90}), b), reshape(all, {4, 16, 128})));
}

BOOST_AUTO_TEST_CASE(appended_zeros_change_nothing) {
  const auto [x, y] = cancelling_terms(f32, {13, 2100}, {2100, 77});
  for (const dim_t more : {1, 5000}) {
    const Array a = eval(pad(to_array(x), {{0, 0}, {0, more}}));
    const Array b = eval(pad(to_array(y), {{0, more}, {0, 0}}));
    BOOST_TEST(same_bits(matmul(a, b), naive::matmul(x, y)));
  }
}

BOOST_AUTO_TEST_CASE(the_error_does_not_grow_with_k) {
  const Host x = uniform_data(f32, {1 << 20}, 1, 0.5, 1);
  long double exact = 0;
  for (dim_t i = 0; i < x.size(); ++i) exact += x.value(i) * x.value(i);
  const Array a = to_array(x), b = to_array(x);
  BOOST_TEST(std::abs(matmul(a, b).item<double>() - exact) <= 0x1p-23 * exact);
}

BOOST_AUTO_TEST_CASE(cases_that_other_libraries_get_wrong) {
  (void)eval(full({2, 3}, 7) + arange(3, f32));
  BOOST_TEST(holds(matmul(ones({2, 0}), ones({0, 3})), f32, {2, 3}, {0, 0, 0, 0, 0, 0}));
  BOOST_TEST(matmul(ones({0, 2, 4}), ones({4, 3})).shape() == (Shape{0, 2, 3}));

  const auto squared = [](const Array& a) { return matmul(a, a); };
  BOOST_TEST(holds(matmul(array_of(i64, {9'007'199'254'740'993}), array_of(i64, {1})), i64,
                   {9'007'199'254'740'993}));
  BOOST_TEST(holds(squared(ones({256}, boolean)), boolean, {1}));
  BOOST_TEST(holds(squared(ones({1024}, bf16)), bf16, {1024}));
  BOOST_TEST(holds(squared(ones({4096}, f16)), f16, {4096}));

  const Array column = reshape(arange(46'341), {-1, 1});
  BOOST_TEST(holds(matmul(column, transpose(column))(-1, -1), i64, {2'147'395'600}));
  const Shape batches{65'537, 1, 1};
  BOOST_TEST(holds(matmul(eval(full(batches, 2)), eval(full(batches, 3))), f32, batches,
                   std::vector<long double>(65'537, 6)));
}

BOOST_AUTO_TEST_CASE(producers_and_an_epilogue_run_in_the_products_kernel) {
  const auto [x, y] = cancelling_terms(f32, {67, 1100}, {1100, 77});
  const Host weights = naive::astype(y, bf16), bias = uniform_data(f32, {77}, 3, -1e-5, 1e-5);
  const Host sums = naive::matmul(naive::apply("negative", x), weights);
  const Host expected = naive::apply("abs", naive::apply("add", sums, bias));
  const Array a = to_array(x), w = to_array(weights), b = to_array(bias);
  for (const int count : {1, 3}) {
    const ScopedThreads scoped(count);
    const Array layer = abs(matmul(-a, w) + b);
    BOOST_TEST(explain(layer).kernels.size() == 1U);
    BOOST_TEST(same_bits(layer, expected));
  }
  const Array product = matmul(-a, w), layer = abs(product + b);
  eval({product, layer});
  BOOST_TEST(same_bits(product, sums));
  BOOST_TEST(same_bits(layer, expected));
}

BOOST_AUTO_TEST_CASE(a_product_below_a_name_is_computed_once,
                     *skip_if(on_opencl, "it is about plans")) {
  const Array a = eval(ones({128, 512})), b = eval(ones({512, 128}));
  for (const Array& named : {reshape(matmul(a, b), {128, 4, 32}), matmul(a, b) + 1}) {
    const double before = stats().work;
    for (int factor = 2; factor < 12; ++factor) eval(named * factor);
    BOOST_TEST(stats().work - before < 2.0 * 128 * 512 * 128);
  }
}

BOOST_AUTO_TEST_CASE(an_epilogue_sees_the_rounded_product) {
  const auto [x, y] = cancelling_terms(bf16, {131, 67}, {67, 77});
  BOOST_TEST(same_bits(matmul(to_array(x), to_array(y)).astype(f32),
                       naive::astype(naive::matmul(x, y), f32)));
}

BOOST_AUTO_TEST_CASE(a_product_may_replace_its_operand) {
  const auto [x, y] = cancelling_terms(f32, {131, 77}, {77, 77});
  Array a = to_array(x);
  a += matmul(a, to_array(y));
  BOOST_TEST(same_bits(a, naive::apply("add", x, naive::matmul(x, y))));
}

BOOST_AUTO_TEST_CASE(narrow_weights_are_never_stored_wide) {
  const Array weights = eval(ones({1000, 1000}, bf16));
  for (const dim_t rows : {1, 13}) {
    const Array x = eval(ones({rows, 1000}));
    for (const Array& product : {matmul(x, weights), matmul(x, weights.astype(f32))}) {
      BOOST_TEST(explain(product).kernels.size() == 1U);
      BOOST_TEST(peak_bytes_of([&] { eval(product); }) < weights.size());
      BOOST_TEST(holds(product(-1, -1), f32, {1000}));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_file_times_itself_takes_one_pass_and_little_memory) {
  constexpr dim_t k = 70'001, bytes = k * 12 * 4;
  const Host data = naive::permute_dims(cancelling_blocks(f32, {12, k}, {k}).a, {1, 0});
  const Host expected = naive::matmul(naive::permute_dims(data, {1, 0}), data);
  const TempFolder folder;
  save_npy(folder.file("x.npy"), to_array(data));
  const Array x = open_npy(folder.file("x.npy"));
  constexpr dim_t limit = bytes / 3;
  const auto run = [&] {
    const Array gram = matmul(transpose(x), x);
    BOOST_TEST(peak_bytes_of([&] { eval(gram, {.memory_limit = limit}); }) <= limit);
    BOOST_TEST(same_bits(gram, expected));
  };
  BOOST_TEST(bytes_read_by(run) < bytes + bytes / 10);
}

BOOST_AUTO_TEST_CASE(an_operand_that_tiles_would_compute_again_is_stored,
                     *skip_unless(on_llvm, "it takes billions of terms")) {
  constexpr dim_t k = 4200, n = 1024;
  const TempFolder folder;
  save_npy(folder.file("x.npy"), ones({k, n}));
  const Array x = open_npy(folder.file("x.npy"));
  const auto gram_of = [](const Array& a) { return matmul(transpose(a), a); };
  const Array gram = gram_of(matmul(x, eye(n)));
  BOOST_TEST(bytes_read_by([&] { eval(gram, {.memory_limit = 48 << 20}); }) < 2 * k * n * 4);
  BOOST_TEST(all(gram == k).item<bool>());
}

BOOST_AUTO_TEST_CASE(files_are_cut_along_rows_and_along_the_tree) {
  const auto [a, b] = cancelling_blocks(f32, {3, 70'001}, {70'001, 5});
  BOOST_TEST(
      same_bits(saved_within(matmul(in_file(a), in_file(b)), 256 * kib), naive::matmul(a, b)));
  const auto [rows, weights] = cancelling_terms(f32, {5001, 67}, {67, 35});
  BOOST_TEST(same_bits(saved_within(matmul(in_file(rows), to_array(weights)), 256 * kib),
                       naive::matmul(rows, weights)));
}

BOOST_AUTO_TEST_CASE(bad_operands_are_named) {
  const Array a = ones({2, 3});
  CHECK_REJECTS(matmul(a, ones({4, 5})), "matmul", "(2, 3)", "(4, 5)");
  CHECK_REJECTS(matmul(a, ones({1, 5})), "matmul", "(2, 3)", "(1, 5)");
  CHECK_REJECTS(matmul(a, ones({2})), "matmul", "(2, 3)", "3 and 2");
  CHECK_REJECTS(matmul(a, ones({})), "matmul", "at least one axis", "(2, 3)");
  CHECK_REJECTS(matmul(ones({2, 1, 3}), ones({4, 3, 1})), "batch", "(2, 1, 3)", "(4, 3, 1)");
  CHECK_REJECTS(matmul(a, ones({3}), {.dtype = i32}), "matmul", "i32", "f32");
  constexpr dim_t side = dim_t{1} << 20;
  CHECK_REJECTS(matmul(ones({side, side}), ones({side, side})), "matmul", "2^59 terms");
  CHECK_REJECTS(matmul(ones({side * side, 1}), ones({1, side * side})), "matmul", "2^59");
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
