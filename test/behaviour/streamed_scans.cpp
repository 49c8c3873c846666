// A `scan` kernel goes through a file a tile at a time, and hands its carry on.
#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_FIXTURE_TEST_SUITE(streamed_scans, TempFolder)

namespace {

constexpr dim_t limit = 256 << 10;

// It forgets nothing, so a carry that is lost between tiles shows in all that follows.
std::pair<Array, Array> filtered(const Array& xs, const LoopOptions& options) {
  const auto step = [](const Array& c, const Array& x) { return std::pair{x - c, c * 0.5 + x}; };
  return scan(step, ones({}), xs, options);
}

// The same in plain C++, for one or two axes.
std::pair<Host, Host> filtered(const Host& xs, const LoopOptions& options) {
  const dim_t length = xs.shape[options.axis], lines = xs.size() / length;
  const bool is_down = options.axis == 0;
  Host last{f32, xs.shape.size() == 1 ? Shape{} : Shape{lines}, {}};
  Host ys = xs;
  for (dim_t line = 0; line < lines; ++line) {
    float c = 1;
    for (dim_t k = 0; k < length; ++k) {
      const dim_t i = options.reverse ? length - 1 - k : k;
      const dim_t at = is_down ? i * lines + line : line * length + i;
      const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(xs[at]));
      ys[at] = std::bit_cast<std::uint32_t>(c * 0.5F + x);
      c = x - c;
    }
    last.bits.push_back(std::bit_cast<std::uint32_t>(c));
  }
  return {last, ys};
}

void check_streams(const Shape& shape, dim_t axis) {
  const Host data = uniform_data(f32, shape, 1);
  BOOST_TEST_REQUIRE(data.size() * 4 > 2 * limit);
  const Array source = in_file(data);
  for (const bool reverse : {false, true}) {
    BOOST_TEST_INFO_SCOPE(shape << " along " << axis << (reverse ? ", reversed" : ""));
    const LoopOptions options{axis, reverse};
    const auto [last, ys] = filtered(data, options);
    BOOST_TEST(same_bits(saved_within(filtered(source, options).second, limit), ys));
    if (on_opencl()) continue;
    BOOST_TEST(same_bits(saved_within(filtered(source, options).first, limit), last));
    BOOST_TEST(same_bits(saved_within(sum(filtered(source, options).second), limit),
                         naive::reduction("sum")(ys)));
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(one_line) { check_streams({150'003}, 0); }

BOOST_AUTO_TEST_CASE(many_lines, *skip_if([] { return on_opencl() || on_llvm(); },
                                          "each layout is a new kernel")) {
  for (const Shape& shape : {Shape{50'001, 3}, Shape{3, 50'001}, Shape{401, 403}}) {
    for (const dim_t axis : {0, 1}) check_streams(shape, axis);
  }
}

BOOST_AUTO_TEST_CASE(a_file_is_read_once, *skip_if(on_opencl, "each is a new kernel")) {
  const Host data = uniform_data(f32, {600'000}, 2);
  save_npy(file("in.npy"), to_array(data));
  const dim_t bytes = bytes_read_by([&] {
    save_npy(file("out.npy"), filtered(open_npy(file("in.npy")), {}).second,
             {.memory_limit = limit});
  });
  BOOST_TEST(bytes < data.size() * 5);
  BOOST_TEST(same_bits(load_npy(file("out.npy")), filtered(data, {}).second));
}

BOOST_AUTO_TEST_CASE(parts_and_other_orders_of_the_outputs,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Host data = uniform_data(f32, {150'003}, 3);
  const Array source = in_file(data);
  const std::vector<std::function<Array(const Array&)>> readers{
      [](const Array& ys) { return ys({70'001, 70'100}); },
      [](const Array& ys) { return ys({5, end, 1777}); },
      [](const Array& ys) { return flip(ys); },
      [](const Array& ys) { return diff(ys); },
      [](const Array& ys) { return cumsum(ys); },
      [](const Array& ys) { return filtered(ys, {}).second; }};
  for (const bool reverse : {false, true}) {
    const Array whole = to_array(filtered(data, {.reverse = reverse}).second);
    for (std::size_t i = 0; i < readers.size(); ++i) {
      BOOST_TEST_INFO_SCOPE("reader " << i << (reverse ? ", reversed" : ""));
      const Array part = readers[i](filtered(source, {.reverse = reverse}).second);
      BOOST_TEST(same_bits(saved_within(part, 2 * limit), to_host(readers[i](whole))));
    }
  }
}

BOOST_AUTO_TEST_CASE(outputs_that_need_no_carry, *skip_if(on_opencl, "each is a new kernel")) {
  const Host data = uniform_data(f32, {401, 403}, 4);
  const auto step = [](const Array& c, const Array& x) { return std::pair{c + x, x * 2}; };
  const Array ys = scan(step, ones({}), in_file(data)).second, doubled = to_array(data) * 2;
  BOOST_TEST(same_bits(saved_within(ys, limit), to_host(doubled)));
  BOOST_TEST(same_bits(saved_within(flip(ys) + 1, limit), to_host(flip(doubled) + 1)));
}

BOOST_AUTO_TEST_CASE(several_outputs_stream_together, *skip_if(on_opencl, "each is a new kernel")) {
  const Host data = uniform_data(f32, {150'003}, 5);
  const auto combined = [](const Array& xs) {
    const auto step = [](const Array& c, const Array& x) {
      return std::pair{x - c, std::pair{c, c * x}};
    };
    const auto result = scan(step, ones({}), xs);
    return result.second.first * result.first + result.second.second;
  };
  BOOST_TEST(
      same_bits(saved_within(combined(in_file(data)), limit), to_host(combined(to_array(data)))));
}

BOOST_AUTO_TEST_CASE(one_long_line_reports_progress_and_is_stopped) {
  const auto step = [](const Array& c, const Array& x) { return std::pair{c * 3 + x, c}; };
  const Array last = scan(step, zeros({}, i64), arange(dim_t{1} << 55)).first;
  std::stop_source source;
  const auto stop_once_begun = [&](Progress progress) {
    if (progress.done > 0) source.request_stop();
  };
  CHECK_THROWS(Cancelled, (eval(last, {source.get_token(), stop_once_begun})), "stopped");
}

BOOST_AUTO_TEST_CASE(the_start_of_a_huge_scan_costs_only_that_part,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto step = [](const Array& c, const Array& x) { return std::pair{c + x, c}; };
  const Array ys = scan(step, zeros({}, i64), arange(dim_t{1} << 40)).second;
  BOOST_TEST(holds(ys({2, 6}), i64, {1, 3, 6, 10}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
