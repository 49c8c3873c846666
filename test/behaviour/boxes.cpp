// Rolls, pads and concatenations that fuse into their readers, which then run in boxes.
#include "test/support/naive/assemble.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/reduce.hpp"
#include "test/support/naive/select.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/opencl.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(boxes)

namespace {

// An array, and what it should hold.
struct Both {
  Array array;
  Host host;
};

Both data(const Shape& shape, std::uint64_t seed) {
  const Host host = uniform_data(f32, shape, seed);
  return {to_array(host), host};
}

Both operator+(const Both& a, const Both& b) {
  return {a.array + b.array, naive::apply("add", a.host, b.host)};
}

Both operator*(const Both& a, const Both& b) {
  return {a.array * b.array, naive::apply("multiply", a.host, b.host)};
}

Both rolled(const Both& a, dim_t shift, dim_t axis) {
  return {roll(a.array, shift, axis), naive::roll(a.host, shift, axis)};
}

Both padded(const Both& a, dim_t before, dim_t after, std::string_view mode) {
  const std::vector<PadWidths::Sides> widths(a.host.shape.size(), {before, after});
  return {pad(a.array, widths, mode), naive::pad(a.host, widths, mode, host_of(i64, {}, {0}))};
}

Both joined(const Both& a, const Both& b, dim_t axis) {
  return {concat({a.array, b.array}, axis), naive::concat({a.host, b.host}, axis)};
}

Both sliced(const Both& a, const std::vector<Index>& indices) {
  return {a.array.slice(indices), naive::slice(a.host, indices)};
}

Both reduced(const Both& a, const Axes& axes) {
  return {sum(a.array, {.axis = axes}), naive::reduction("sum")(a.host, axes)};
}

Both with_neighbours(const Both& u) {
  Both total = u;
  for (dim_t axis = 0; axis < u.array.ndim(); ++axis)
    total = total + rolled(u, 1, axis) + rolled(u, -1, axis);
  return total;
}

// Checks the values, and gives the launches that they took.
dim_t launches_of(const Both& result) {
  const dim_t before = stats().launches;
  eval(result.array);
  const dim_t launches = stats().launches - before;
  BOOST_TEST(same_bits(result.array, result.host));
  return launches;
}

// Another array of the same shape, through one of the ways of assembling.
Both shuffled(const Both& a, Dice& dice) {
  const Shape& shape = a.host.shape;
  const dim_t axis = dice.below(shape.size()), at = dice.between(1, shape[axis] - 1);
  const auto along = [&](const Index& index) {
    std::vector<Index> indices(static_cast<std::size_t>(axis));
    indices.push_back(index);
    return indices;
  };
  switch (dice.below(5)) {
    case 0: return rolled(a, at, axis);
    case 1: return sliced(a, along({{}, {}, -1}));
    case 2: return joined(sliced(a * a, along({at, end})), sliced(a, along({0, at})), axis);
    case 3: {
      const Host flat = naive::roll(naive::reshape(a.host, {a.host.size()}), 3 * at, 0);
      return {roll(a.array, 3 * at), naive::reshape(flat, shape)};
    }
    default: break;
  }
  constexpr std::array modes{"constant", "edge", "reflect", "wrap"};
  std::vector<Index> window;
  for (const dim_t extent : shape) {
    const dim_t start = dice.below(3);
    window.emplace_back(start, start + extent);
  }
  return sliced(padded(a, 1, 1, dice.pick(modes)), window);
}

// Limits the memory of the device that the test runs on.
class Limit {
 public:
  explicit Limit(dim_t bytes) {
    if (on_opencl()) {
      device_.emplace(DeviceLimits{.memory_bytes = bytes});
    } else {
      host_.emplace(bytes);
    }
  }

 private:
  std::optional<ScopedDeviceLimits> device_;
  std::optional<ScopedMemoryLimit> host_;
};

}  // namespace

BOOST_AUTO_TEST_CASE(a_periodic_step_is_one_launch_and_stores_only_its_result) {
  for (const Shape& shape : {Shape{4096}, Shape{64, 64}, Shape{16, 16, 16}}) {
    const Both u = data(shape, 1);
    const Both next = with_neighbours(u);
    BOOST_TEST(explain(next.array).peak_bytes == 4096 * 4);
    BOOST_TEST(launches_of(next) == 1);
  }
}

BOOST_AUTO_TEST_CASE(rolls_of_rolls_and_of_computed_values_are_not_stored) {
  const Both h = data({20, 30}, 1), u = data({20, 30}, 2);
  BOOST_TEST(launches_of(rolled(rolled(h, 1, 0), -2, 1) + u) == 1);
  BOOST_TEST(launches_of(h + rolled(h * u, 1, 1) + rolled(h * u, -1, 1)) == 1);
  BOOST_TEST(launches_of(with_neighbours(with_neighbours(h))) == 2);
}

BOOST_AUTO_TEST_CASE(windows_of_a_pad_and_differences_read_the_array_itself) {
  const Both image = data({20, 30}, 1);
  for (const std::string_view mode : {"constant", "edge"}) {
    const Both wide = padded(image, 1, 1, mode);
    const auto window = [&](dim_t i, dim_t j) { return sliced(wide, {{i, i + 20}, {j, j + 30}}); };
    BOOST_TEST(launches_of(window(0, 0) + window(1, 2) * window(2, 1)) == 1);
  }
  const Array steps = diff(array_of(i32, {1, 4, 9}), {.prepend = eval(zeros({1}, i32))});
  BOOST_TEST(explain(steps).kernels.size() == 1U);
  BOOST_TEST(holds(steps, i32, {1, 3, 5}));
}

BOOST_AUTO_TEST_CASE(a_reduction_is_cut_only_between_its_results) {
  const Host host = cancelling_data(f32, {6, 3000}, 1);
  const Both u{to_array(host), host};
  BOOST_TEST(launches_of(reduced(u + rolled(u, 1, 0), 1)) == 1);
  BOOST_TEST(launches_of(reduced(u + rolled(u, 7, 1), 1)) == 2);
  BOOST_TEST(launches_of(reduced(with_neighbours(u), {})) == 2);
}

BOOST_AUTO_TEST_CASE(an_assignment_in_boxes_reads_the_old_elements) {
  for (const Index& rows : {Index(2, 4), Index(1, end), Index()}) {
    Both u = data({12, 10}, 1);
    {
      const Both next = sliced(with_neighbours(u), {rows});
      u.array(rows) = next.array;
      u.host = naive::assign(u.host, {rows}, next.host);
    }
    BOOST_TEST(launches_of(u) == 1);
  }
}

BOOST_AUTO_TEST_CASE(a_watched_step_runs_all_its_boxes) {
  const Both u = data({200, 300}, 1);
  const Both next = with_neighbours(u);
  Progress last;
  eval({next.array}, {.progress = [&](Progress now) { last = now; }});
  BOOST_TEST((last.done == 200 * 300 && last.total == last.done));
  BOOST_TEST(same_bits(next.array, next.host));
}

BOOST_AUTO_TEST_CASE(a_loop_whose_shift_moves_reads_the_right_parts) {
  const Both u = data({9, 7}, 1);
  for (dim_t shift = 1; shift < 7; ++shift)
    BOOST_TEST(launches_of(u * rolled(u, shift, 0) + rolled(u, -shift, 1)) == 1);
}

BOOST_AUTO_TEST_CASE(what_boxes_cannot_follow_is_stored) {
  const Both u = data({40, 40}, 1);
  Both far = u;
  for (dim_t shift = 1; shift <= 6; ++shift) far = far + rolled(u, shift, 0) + rolled(u, shift, 1);
  BOOST_TEST(launches_of(far) > 12);
  const Array gathered = take(roll(arange(5), 2), array_of(i64, {4, 0, 2})) + 1;
  BOOST_TEST(holds(gathered, i64, {3, 4, 1}));
}

BOOST_AUTO_TEST_CASE(random_assemblies_agree_with_the_naive_ones) {
  for (std::uint64_t seed = 0; seed < (on_opencl() ? 2U : 150U); ++seed) {
    Dice dice(seed);
    Shape shape;
    for (dim_t rank = dice.between(1, 3); rank > 0; --rank) shape.push_back(dice.between(2, 9));
    Both u = data(shape, seed);
    for (dim_t steps = dice.between(1, 3); steps > 0; --steps) {
      const Both first = shuffled(u, dice);
      u = first + shuffled(dice.one_in(2) ? first : u, dice);
    }
    if (dice.one_in(3)) u = reduced(u, dice.below(shape.size()));
    BOOST_TEST(same_bits(u.array, u.host), "seed " << seed);
  }
}

BOOST_AUTO_TEST_CASE(scattered_reads_of_a_vast_assembly_are_one_kernel) {
  constexpr dim_t side = 1 << 18, n = side * side, count = 1000, step = n / count;
  const Array line = arange(n), at = eval(arange(count) * step);
  const auto check = [&](const Array& read, const auto& expected) {
    const Array total = sum(read);
    BOOST_TEST(explain(total).kernels.size() == 1U);
    dim_t wanted = 0;
    for (dim_t i = 0; i < read.size(); ++i) wanted += expected(i);
    BOOST_TEST(total.item<dim_t>() == wanted);
  };
  check(take(roll(line, 5), at), [](dim_t i) { return (i * step + n - 5) % n; });
  check(take(pad(line + 1, 3), at), [](dim_t i) { return std::max<dim_t>(i * step - 2, 0); });
  check(take(concat({line, -line}), 2 * at),
        [](dim_t i) { return 2 * i * step < n ? 2 * i * step : n - 2 * i * step; });
  check(flatten(roll(reshape(line, {side, side}), 3, 1))({0, n, side + 1}),
        [](dim_t i) { return i * side + (i + side - 3) % side; });
}

BOOST_AUTO_TEST_CASE(a_gather_from_an_assembly_fuses_where_memory_is_short) {
  constexpr dim_t n = 1 << 20;
  const Array at = arange(n) * 7919 % n;
  const Limit limit(1 << 20);
  // The scan has no room, so this runs in tiles.
  const Array last = max(cumsum(take(roll(arange(n), 5), at)));
  BOOST_TEST(explain(last).kernels.size() == 2U);
  BOOST_TEST(last.item<dim_t>() == n * (n - 1) / 2);
}

BOOST_AUTO_TEST_CASE(gathers_from_random_large_assemblies_agree_with_the_naive_ones) {
  for (std::uint64_t seed = 0; seed < (on_opencl() ? 2U : 40U); ++seed) {
    Dice dice(seed);
    const std::array shapes{Shape{60'000}, Shape{200, 300}, Shape{30, 40, 50}};
    Both u = data(dice.pick(shapes), seed);
    // An array of the data's size is then too large to store.
    const Limit limit(3 * u.host.size() * size_of(f32));
    for (dim_t steps = dice.between(1, 3); steps > 0; --steps)
      u = dice.one_in(3) ? u + shuffled(u, dice) : shuffled(u, dice);
    if (dice.one_in(2)) u = {flatten(u.array), naive::reshape(u.host, {u.host.size()})};
    const dim_t axis = dice.below(u.array.ndim()), extent = u.array.dim(axis);
    const dim_t count = u.array.ndim() == 1 ? 500 : 4;
    Host at{i64, {count}, {0, encode(i64, extent - 1)}};
    while (std::ssize(at.bits) < count) at.bits.push_back(encode(i64, dice.below(extent)));
    BOOST_TEST(same_bits(take(u.array, to_array(at), axis), naive::take(u.host, at, axis)),
               "seed " << seed);
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
