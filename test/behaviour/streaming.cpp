// Files as lazy inputs: the bits of an evaluation in memory, under any limit, and safe failures.
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "test/support/counted.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/numpy.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;
using Expression = std::function<Array(const Array&)>;

constexpr dim_t kib = 1024;

struct Case {
  const char* text;
  Expression of;
  // A new kernel is dear on OpenCL, so it runs one case of each kind.
  bool on_every_device;
};

#define CASE(...)                                                   \
  Case {                                                            \
    #__VA_ARGS__, [](const Array& t) { return __VA_ARGS__; }, false \
  }
#define KEY_CASE(...)                                              \
  Case {                                                           \
    #__VA_ARGS__, [](const Array& t) { return __VA_ARGS__; }, true \
  }

// The limits are below the data's size, so nothing passes that stores it.
void compare(const Host& data, dim_t least_limit, std::initializer_list<Case> cases) {
  BOOST_TEST_REQUIRE(least_limit * 2 < data.size() * size_of(data.dtype));
  const Array file = in_file(data);
  for (const Case& each : cases) {
    if (on_opencl() && !each.on_every_device) continue;
    Host expected;
    {
      const DeviceScope on_cpu(Device::cpu());
      expected = to_host(each.of(to_array(data)));
    }
    for (const dim_t limit : {least_limit, least_limit * 5 / 3, 64 * least_limit}) {
      BOOST_TEST_CONTEXT(each.text << " under " << limit) {
        BOOST_TEST(same_bits(saved_within(each.of(file), limit), expected));
      }
    }
  }
}

Array with_patch(Array t) {
  t({100, -100, 3}, {1, 3}) = -t({100, -100, 3}, {0, 2});
  return t;
}

Array latest_by_size(const Array& t) {
  Array latest = zeros({100});
  put(latest, (t * 49 + 50).astype(i64), t);
  return latest;
}

Array heated(Array u, int steps) {
  const Index mid{1, -1}, lo{0, -2}, hi{2, end};
  for (int step = 0; step < steps; ++step)
    u(mid, mid) = 0.25 * (u(lo, mid) + u(hi, mid) + u(mid, lo) + u(mid, hi));
  return u;
}

Array smoothed(Array u, int steps) {
  const Index mid{1, -1}, lo{0, -2}, hi{2, end};
  for (int step = 0; step < steps; ++step) {
    u(mid, mid) = (u(lo, mid) + u(hi, mid) + u(mid, lo)) / 3;
    u({}, 0) = u({}, 1);
  }
  return u;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(streaming, TempFolder)

BOOST_AUTO_TEST_CASE(one_long_axis) {
  const Host data = cancelling_data(f32, {150'003}, 1);
  compare(data, 128 * kib,
          {KEY_CASE(sum(t)),
           CASE(var(t)),
           CASE(norm(t)),
           CASE(prod(1 + tanh(t) / 64)),
           KEY_CASE(argmax(t)),
           CASE(argmin(flip(t))),
           CASE(argmax(sin(t) * log(abs(t)))),
           CASE(exact_sum(t)),
           CASE(sum(t * arange(t.size(), f32))),
           KEY_CASE(t(Index{1, end}) - t(Index{0, -1})),
           CASE(flip(t)),
           CASE(t(Index{5, end, 1777})),
           KEY_CASE(cumsum(t)),
           CASE(cummax(t)),
           KEY_CASE(flip(cumsum(t))),
           CASE(diff(cumsum(t))),
           CASE(cumsum(t)(Index{70'001, 70'100})),
           CASE(sum(cumsum(t))),
           CASE(cumsum(cumsum(t))),
           KEY_CASE(sum(roll(t, 1001)(Index{1, end, 3}))),
           CASE(roll(t, 1001))});
  BOOST_TEST(same_bits(saved_frugally(sum(in_file(data))), naive::reduction("sum")(data)));
}

BOOST_AUTO_TEST_CASE(a_tall_table) {
  compare(cancelling_data(f32, {40'001, 6}, 2), 320 * kib,
          {CASE(sum(t, {.axis = 0})),
           CASE(stddev(t, {.axis = 0})),
           CASE(sum(t, {.axis = 1})),
           CASE(argmin(t, {.axis = 0})),
           CASE(transpose(t)),
           CASE(sum(transpose(t))),
           KEY_CASE(sum(t({}, {1, 4}))),
           CASE(argmax(t({}, {1, 4}))),
           CASE(t({}, 0) * t({}, 5)),
           CASE(t - mean(t, {.axis = 0})),
           KEY_CASE(t - max(t, {.axis = 1, .keepdims = true})),
           CASE(softmax(tanh(t), {.axis = 1})),
           CASE(sum(max(t, {.axis = 1}))),
           KEY_CASE(cumsum(t, {.axis = 0})),
           CASE(cumsum(t, {.axis = 1})),
           CASE(cumsum(transpose(t))),
           CASE(concat({t, t * 2, flip(t)}, 0)),
           CASE(sum(concat({t, t}, 1), {.axis = 0})),
           CASE(sum(with_patch(t)({0, end, 3}, {0, 2}))),
           CASE(with_patch(t)),
           CASE(smoothed(t, 2)),
           CASE(tile(t, {1, 2}))});
}

BOOST_AUTO_TEST_CASE(long_rows_and_three_axes) {
  compare(cancelling_data(f64, {3, 50'001}, 3), 256 * kib,
          {CASE(sum(t, {.axis = 1})), CASE(sum(t, {.axis = 0})), CASE(transpose(t)),
           CASE(cumsum(t, {.axis = 1})), CASE(cumsum(t, {.axis = 0})), CASE(sum(t({}, {1, -1})))});
  compare(
      cancelling_data(f32, {70, 33, 101}, 4), 256 * kib,
      {CASE(sum(t, {.axis = {0, 2}})), CASE(var(t, {.axis = 1})), CASE(permute_dims(t, {2, 0, 1})),
       CASE(transpose(cumsum(t, {.axis = 1}))), CASE(flip(sum(t, {.axis = 0}) * t, 1))});
}

BOOST_AUTO_TEST_CASE(work_that_follows_its_data) {
  compare(uniform_data(f32, {200'000}, 5), 384 * kib,
          {KEY_CASE(histogram(t, {.bins = 50, .lo = -1, .hi = 1})),
           CASE(histogram(t, {.bins = 50, .lo = -1, .hi = 1, .weights = t})),
           CASE(bincount((t * 9 + 9).astype(i32), 19)),
           KEY_CASE(take(t, arange(5000) * 7919 % t.size())),
           CASE(take(cumsum(t), arange(40) * 7919 % t.size())), CASE(compress(t > 0.98, t)),
           CASE(latest_by_size(t))});
}

// What is chosen takes more than the least limit too.
BOOST_AUTO_TEST_CASE(selections) {
  const Host data = cancelling_data(f32, {200'003}, 13);
  compare(data, 128 * kib,
          {KEY_CASE(mean(t(t > 0))), KEY_CASE(compress(t > 0, t)), CASE(var(t(t != 0))),
           CASE(flip(t(t > 0))), CASE(diff(t(t < 0))), CASE(cumsum(t(t > 0))),
           CASE(flatnonzero(t > 0)), CASE(take(t(t > 0), arange(30) * 7919 % 90'000)),
           CASE(t(arange(t.size()) / 40'000 % 2 == 1)), CASE(t.astype(f16)(t > 0)),
           CASE(t(t > 0) - mean(t(t > 0)))});
  compare(cancelling_data(f64, {20'001, 5}, 14), 256 * kib,
          {CASE(sum(t(t({}, 0) > 0), {.axis = 0})), CASE(compress(t({}, 1) < 0, t, 0)),
           CASE(transpose(t)(transpose(t) > 0))});

  Host chosen{f32};
  std::ranges::copy_if(data.bits, std::back_inserter(chosen.bits),
                       [](Bits bits) { return decode(f32, bits) > 0; });
  chosen.shape = {chosen.size()};
  const Array t = in_file(data);
  BOOST_TEST(same_bits(saved_within(compress(t > 0, t), 64 * kib), chosen));
  BOOST_TEST(same_bits(saved_within(sum(t(t > 0)), 128 * kib), naive::reduction("sum")(chosen)));
  const Array total = sum(t(t > 0));
  BOOST_TEST(elements_run_by([&] { eval(total, {.memory_limit = 128 * kib}); }) ==
             data.size() + chosen.size());
}

BOOST_AUTO_TEST_CASE(column_statistics_take_one_pass_and_little_memory) {
  const Host data = cancelling_data(f32, {60'000, 8}, 6);
  const auto statistics = [](const Array& t) {
    return std::vector{mean(t, {.axis = 0}), stddev(t, {.axis = 0}), min(t, {.axis = 0}),
                       max(t, {.axis = 0})};
  };
  const auto got = statistics(in_file(data));
  const dim_t launches = stats().launches;
  BOOST_TEST(peak_bytes_of([&] { eval(got, {.memory_limit = 256 * kib}); }) <= 256 * kib);
  BOOST_TEST(stats().launches == launches + 1);
  const DeviceScope on_cpu(Device::cpu());
  const auto expected = statistics(to_array(data));
  for (std::size_t i = 0; i < got.size(); ++i) BOOST_TEST(same_bits(got[i], expected[i]));
}

BOOST_AUTO_TEST_CASE(the_limit_covers_a_device_s_scratch) {
  Array a = eval(zeros({4}));
  put(a, eval(arange(300) % 4), eval(arange(300, f32)));
  BOOST_TEST(holds(to_array(saved_frugally(a)), f32, {296, 297, 298, 299}));
}

BOOST_AUTO_TEST_CASE(a_scan_down_the_columns_reads_its_file_about_once) {
  for (const Shape& shape : {Shape{20'000, 70}, Shape{300, 9000}}) {
    BOOST_TEST_INFO_SCOPE(shape);
    const Array t = to_array(cancelling_data(f32, shape, 7));
    save_npy(file("t.npy"), t);
    dim_t before = 0;
    // The first round also reads what compiling needs.
    for (int round = 0; round < 2; ++round) {
      before = bytes_passed("rchar:");
      save_npy(file("sums.npy"), cumsum(open_npy(file("t.npy")), {.axis = 0}),
               {.memory_limit = 4096 * kib});
    }
    const dim_t read = bytes_passed("rchar:") - before, size = t.size() * size_of(f32);
    BOOST_TEST(read >= size);
    BOOST_TEST(read < size * 3 / 2);
    BOOST_TEST(same_bits(load_npy(file("sums.npy")), cumsum(t, {.axis = 0})));
  }
}

// Only tiles of some size are read ahead.
BOOST_AUTO_TEST_CASE(reading_ahead_keeps_the_bits_the_limit_and_the_errors) {
  const Host data = cancelling_data(f32, {3000, 1000}, 10);
  compare(data, 4096 * kib,
          {KEY_CASE(sum(t)), CASE(transpose(t)), CASE(t - max(t, {.axis = 1, .keepdims = true}))});
  save_npy(file("a.npy"), to_array(data));
  const Array total = sum(open_npy(file("a.npy")));
  fs::resize_file(file("a.npy"), 2 * data.size());
  CHECK_THROWS(IoError, (eval(total, {.memory_limit = 4096 * kib})), "a.npy", "cut short");
}

// Computing each step again for each of its readers would not end in a lifetime.
BOOST_AUTO_TEST_CASE(a_long_chain_of_stencils_streams) {
  compare(uniform_data(f32, {30'000, 40}, 11), 2048 * kib, {CASE(sum(smoothed(t, 12)))});
  compare(uniform_data(f32, {3000, 260}, 12), 1500 * kib, {CASE(heated(t, 8))});
}

BOOST_AUTO_TEST_CASE(an_intermediate_that_every_row_reads_is_stored) {
  write_file(file("wide"), "");
  constexpr dim_t rows = 32, columns = 5'000'000;
  fs::resize_file(file("wide"), rows * columns);
  const Array t = open_raw(file("wide"), u8, {rows, columns});
  BOOST_TEST(explain(sum(t - max(t, {.axis = 0}))).peak_bytes >= columns);
  const Array tall = reshape(t, {columns, rows});
  BOOST_TEST(explain(sum(tall - max(tall, {.axis = 1, .keepdims = true}))).peak_bytes == 8);
}

BOOST_AUTO_TEST_CASE(joining_hundreds_of_files_reads_nothing_yet) {
  const Array part = in_file(host_of(i64, {1000}, std::vector<long double>(1000, 1)));
  const dim_t launches = stats().launches;
  const Array total = sum(concat(std::vector(600, part)));
  BOOST_TEST(stats().launches == launches);
  BOOST_TEST(eval(total, {.memory_limit = 1024 * kib}).item<dim_t>() == 600'000);
}

BOOST_AUTO_TEST_CASE(a_file_may_exceed_the_device) {
  const Host data = cancelling_data(f32, {500'000}, 7);
  const Device device = default_device();
  const DeviceScope on_cpu(Device::cpu());
  const Host expected = to_host(sum(to_array(data)));
  const Array moved = sum(in_file(data)).to(device);
  const ScopedMemoryLimit limit(stats().live_bytes + 512 * kib);
  if (on_opencl()) set_device_limits(device, {.memory_bytes = 512 * kib});
  BOOST_TEST(moved.device() == device);
  BOOST_TEST(same_bits(moved, expected));
  if (on_opencl()) set_device_limits(device, {});
}

BOOST_AUTO_TEST_CASE(open_npy_reads_what_numpy_saved) {
  BOOST_TEST_REQUIRE(run_numpy(*this, R"(
a = np.arange(60000).reshape(300, 200) * 70001
np.save('fortran.npy', np.asfortranarray(a))
np.save('swapped.npy', a.astype('>i8'))
np.save('truths.npy', (a % 256).astype('u1').view('?'))
np.save('scalar.npy', np.int64(7))
np.save('empty.npy', np.zeros((0, 3), 'i8'))
)"));
  const Array a = reshape(arange(60'000), {300, 200}) * 70'001;
  BOOST_TEST(same_bits(saved_within(open_npy(file("fortran.npy")), 128 * kib), to_host(a)));
  BOOST_TEST(same_bits(open_npy(file("swapped.npy")), a));
  BOOST_TEST(same_bits(open_npy(file("truths.npy")), a % 256 != 0));
  BOOST_TEST(open_npy(file("scalar.npy")).item<dim_t>() == 7);
  BOOST_TEST(open_npy(file("empty.npy")).shape() == (Shape{0, 3}));
  std::ostringstream opened, computed;
  opened << open_npy(file("swapped.npy"));
  computed << a;
  BOOST_TEST(opened.str() == computed.str());
}

BOOST_AUTO_TEST_CASE(raw_files_start_at_any_byte) {
  write_file(file("raw"), std::string("abc\1\0\2\0\3\0\4\1z", 12));
  BOOST_TEST(holds(open_raw(file("raw"), u16, {2, 2}, 3), u16, {2, 2}, {1, 2, 3, 260}));
  CHECK_THROWS(IoError, open_raw(file("raw"), u16, {5}, 3), "raw", "too short", "10 bytes");
  CHECK_THROWS(IoError, open_raw(file("raw"), u8, {1}, INT64_MAX), "too short");
  CHECK_REJECTS(open_raw(file("raw"), u8, {1}, -1), "open_raw", "offset");
  CHECK_REJECTS(open_raw(file("raw"), u8, {-1}), "open_raw", "negative");
}

BOOST_AUTO_TEST_CASE(save_raw_writes_the_bare_elements_of_any_type) {
  save_raw(file("raw"), transpose(array({{1.F, 2.F}, {-2.F, 0.5F}})).astype(bf16));
  BOOST_TEST(read_file(file("raw")) == std::string("\x80\x3f\0\xc0\0\x40\0\x3f", 8));
  CHECK_THROWS(IoError, save_raw(path(), ones({2})), "save_raw", "folder");
}

BOOST_AUTO_TEST_CASE(what_cannot_be_opened_is_named) {
  CHECK_THROWS(IoError, open_npy(file("missing.npy")), "open_npy", "missing.npy", "No such file");
  CHECK_THROWS(IoError, open_npy(path()), "folder");
  BOOST_TEST_REQUIRE(mkfifo(file("pipe").c_str(), 0600) == 0);
  CHECK_THROWS(IoError, open_npy(file("pipe")), "pipe");
  save_npy(file("short.npy"), arange(100));
  fs::resize_file(file("short.npy"), 500);
  CHECK_THROWS(IoError, open_npy(file("short.npy")), "short.npy", "cut short");
}

BOOST_AUTO_TEST_CASE(a_file_that_shrinks_is_an_error_and_loses_nothing) {
  constexpr dim_t count = 100'000;
  save_npy(file("a.npy"), arange(count));
  const std::string whole = read_file(file("a.npy"));
  Array x = eval(arange(count));
  x += open_npy(file("a.npy"));
  bool cut = false;
  const auto cut_half_way = [&](Progress progress) {
    if (progress.done > 0 && !std::exchange(cut, true)) fs::resize_file(file("a.npy"), 4 * count);
  };
  CHECK_THROWS(IoError, (eval(x, {.progress = cut_half_way, .memory_limit = 1024 * kib})), "a.npy",
               "cut short");
  write_file(file("a.npy"), whole);
  BOOST_TEST(same_bits(x, arange(count) * 2));
}

BOOST_AUTO_TEST_CASE(a_mask_that_changes_after_it_was_counted_keeps_its_count) {
  constexpr dim_t count = 200'000;
  const auto keeping = [&](dim_t kept) {
    save_npy(file("next.npy"), arange(count) < kept);
    return read_file(file("next.npy"));
  };
  for (const dim_t kept : {dim_t{3}, count}) {
    write_file(file("mask.npy"), keeping(1000));
    const Array chosen = compress(open_npy(file("mask.npy")), arange(count) + 1);
    write_file(file("mask.npy"), keeping(kept));
    const Host expected = to_host(where(arange(1000) < kept, arange(1000) + 1, 0));
    BOOST_TEST(same_bits(saved_frugally(chosen), expected));
    eval(full({1000}, -1, i64));  // the result gets this memory next
    BOOST_TEST(same_bits(chosen, expected));
  }
}

BOOST_AUTO_TEST_CASE(saving_over_the_input_is_safe) {
  save_npy(file("a.npy"), arange(100'000));
  const Array old = open_npy(file("a.npy"));
  save_npy(file("a.npy"), flip(old), {.memory_limit = 128 * kib});
  BOOST_TEST(same_bits(load_npy(file("a.npy")), flip(arange(100'000))));
  BOOST_TEST(same_bits(old, arange(100'000)));
}

BOOST_AUTO_TEST_CASE(a_pipe_gets_its_tiles_in_order) {
  const Host data = random_bits(i64, {300, 200}, 8);
  BOOST_TEST_REQUIRE(mkfifo(file("pipe").c_str(), 0600) == 0);
  std::jthread reader([&] { write_file(file("copy.npy"), read_file(file("pipe"))); });
  save_npy(file("pipe"), transpose(in_file(data)), {.memory_limit = 128 * kib});
  reader.join();
  BOOST_TEST(same_bits(load_npy(file("copy.npy")), transpose(to_array(data))));
}

BOOST_AUTO_TEST_CASE(a_job_that_cannot_fit_is_refused_before_it_starts) {
  const Array t = in_file(random_bits(i64, {100'000}, 9));
  const Array total = sum(t), centred = t - max(t);
  const dim_t launches = stats().launches;
  CHECK_THROWS(ResourceError, (eval({total, centred}, {.memory_limit = 512 * kib})), "needs",
               "memory_limit", "512 KiB", "i64", "(100000)", "subtract", "save_npy");
  CHECK_THROWS(ResourceError, (eval(total, {.memory_limit = 100})), "needs", "100 bytes");
  BOOST_TEST(stats().launches == launches);
  CHECK_REJECTS((eval(total, {.memory_limit = -1})), "eval", "memory_limit", "-1");
}

BOOST_AUTO_TEST_CASE(intermediates_that_do_not_fit_are_never_stored_whole) {
  constexpr dim_t count = 300'000;
  const Array total = sum(cumsum(arange(count)));
  BOOST_TEST(explain(total).peak_bytes >= 8 * count);
  const ScopedMemoryLimit limit(stats().live_bytes + 512 * kib);
  if (!on_opencl()) BOOST_TEST(explain(total).peak_bytes == 8);
  eval(total, {.memory_limit = 512 * kib});
  BOOST_TEST(total.item<dim_t>() == (count - 1) * count * (count + 1) / 6);
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
