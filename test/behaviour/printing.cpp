// operator<< on arrays: NumPy's text, digits that read back, and no work on what is left out.
#include <cfenv>

#include "test/support/numpy.hpp"

using namespace ingot;
using namespace ingot::test;

namespace {

std::string text_of(const Array& a) { return (std::ostringstream() << a).str(); }

// The finite values of a 16-bit type from +0 up, as arrays small enough to be printed whole.
std::vector<Host> every_magnitude(DType dtype) {
  std::vector<Host> groups;
  for (Bits bits = 0; std::isfinite(decode(dtype, bits)); ++bits) {
    if (bits % 1000 == 0) groups.push_back({dtype, {0}});
    groups.back().bits.push_back(bits);
    ++groups.back().shape[0];
  }
  return groups;
}

std::vector<std::string> words_of(const Array& vector) {
  const std::string text = text_of(vector);
  std::istringstream inside(text.substr(1, text.size() - 2));
  return {std::istream_iterator<std::string>(inside), {}};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(printing)

BOOST_AUTO_TEST_CASE(matches_numpy) {
  const auto counting = [](const Shape& shape) {
    return eval(reshape(arange(count_of(shape)) - 7, shape));
  };
  const std::vector<Array> arrays{
      counting({1}),
      counting({1000}),
      counting({1001}),
      counting({2, 3, 40}),
      counting({40, 50}),
      counting({2, 600}),
      counting({1, 9, 1, 7, 20}),
      counting({3, 0}),
      array_of(boolean, {1, 0, 1}),
      array_of(boolean, {1}),
      array_of(i8, {-128, 127}),
      array_of(u64, {0, 18446744073709551615.0L}),
      array_of(f32, {0.1, -2.5, 30, 0}),
      array_of(f32, {1, not_a_number, -infinity, -0.0}),
      array_of(f32, {not_a_number, infinity}),
      array_of(f32, {16777216, 99999992}),
      array_of(f16, {0.1, 3.14, 60}),
      array_of(f64, {1.0 / 3, 100}),
      array_of(f64, {1, 1500.5}),
      array_of(f64, {1e-300, -1.5e20, 0, not_a_number}),
      to_array(uniform_data(f64, {3, 11}, 1, 1, 9)),
      to_array(uniform_data(f32, {70, 70}, 2, -20, -1)),
  };
  const TempFolder folder;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    save_npy(folder.file(fmt::format("{}.npy", i)), arrays[i]);
  }
  BOOST_TEST_REQUIRE(run_numpy(folder, R"(
for name in os.listdir():
    if name.endswith('.npy'):
        with open(name[:-4] + '.txt', 'w') as f:
            f.write(np.array2string(np.load(name), floatmode='unique'))
)"));
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    BOOST_TEST(text_of(arrays[i]) == read_file(folder.file(fmt::format("{}.txt", i))));
  }
}

BOOST_AUTO_TEST_CASE(an_array_without_axes_is_a_bare_number) {
  const auto lone = [](DType dtype, long double value) {
    return text_of(to_array(host_of(dtype, {}, {value})));
  };
  BOOST_TEST(lone(boolean, 1) == "True");
  BOOST_TEST(lone(i64, -5) == "-5");
  BOOST_TEST(lone(f32, 0.1) == "0.1");
  BOOST_TEST(lone(f32, -0.0) == "-0.0");
  BOOST_TEST(lone(f32, 4294967296) == "4294967296.0");
  BOOST_TEST(lone(f32, 1.5e-7) == "1.5e-07");
  BOOST_TEST(lone(f64, 1e16) == "1e+16");
  BOOST_TEST(lone(f64, -infinity) == "-inf");
  BOOST_TEST(lone(bf16, 3.14159) == "3.14");
}

BOOST_AUTO_TEST_CASE(every_floating_type_reads_back) {
  std::vector<Host> groups = every_magnitude(bf16);
  for (const DType dtype : floating_types) groups.push_back(random_bits(dtype, {1000}, 3));
  for (const Host& host : groups) {
    const std::vector<std::string> words = words_of(to_array(host));
    BOOST_TEST_REQUIRE(std::ssize(words) == host.size());
    Host read = host, expected = host;
    for (dim_t i = 0; i < host.size(); ++i) {
      read[i] = encode(host.dtype, std::stold(words[static_cast<std::size_t>(i)]));
      expected[i] = encode(host.dtype, host.value(i));  // drops a NaN's payload
    }
    BOOST_TEST(same_bits(read, expected));
  }
}

BOOST_AUTO_TEST_CASE(every_f16_has_the_shortest_digits) {
  std::string words;
  for (const Host& host : every_magnitude(f16)) {
    for (const std::string& word : words_of(to_array(host))) words += word + '\n';
  }
  const TempFolder folder;
  write_file(folder.file("words.txt"), words);
  BOOST_TEST(run_numpy(folder, R"(
words = open('words.txt').read().split()
for word, value in zip(words, np.arange(0x7C00, dtype='u2').view('f2'), strict=True):
    shortest = float(np.format_float_scientific(value))
    assert float(word) == (float(value) if word.endswith('.') else shortest), (word, shortest)
)"));
}

BOOST_AUTO_TEST_CASE(ignores_the_rounding_mode) {
  const Array a = array_of(f16, {0.1, 0.7, 3.14});
  std::fesetround(FE_UPWARD);
  const std::string text = text_of(a);
  std::fesetround(FE_TONEAREST);
  BOOST_TEST(text == "[0.1  0.7  3.14]");
}

BOOST_AUTO_TEST_CASE(computes_only_what_it_shows) {
  const Array vast = arange(1'000'000'000'000'000) * 2;
  std::string text;
  BOOST_TEST(peak_bytes_of([&] { text = text_of(vast); }) < 1 << 20);
  BOOST_TEST(text ==
             "[               0                2                4 ... 1999999999999994\n"
             " 1999999999999996 1999999999999998]");
}

BOOST_AUTO_TEST_CASE(does_not_store_a_scan_that_would_burden_memory) {
  const ScopedMemoryLimit limit(400 << 20);
  const DeviceScope cpu(Device::cpu());  // the only device whose memory a test can shrink
  const Array running = cumsum(ones({30'000'000}, i64));
  std::string text;
  BOOST_TEST(peak_bytes_of([&] { text = text_of(running); }) < 16 << 20);
  BOOST_TEST(text == "[       1        2        3 ... 29999998 29999999 30000000]");
}

BOOST_AUTO_TEST_CASE(many_axes_show_one_element_from_each_end) {
  const Shape shape(std::vector<dim_t>(16, 10));
  const std::string text = text_of(reshape(arange(count_of(shape)), shape));
  BOOST_TEST(text.starts_with("[[[[[[[[[[[[[[[[               0 ...                9]\n"));
  BOOST_TEST(text.ends_with("[9999999999999990 ... 9999999999999999]]]]]]]]]]]]]]]]"));
  BOOST_TEST(std::ranges::count(text, '[') == (1 << 16) - 1);
}

BOOST_AUTO_TEST_SUITE_END()
