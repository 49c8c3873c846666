// How often a pass decodes each chunk, counted by a format that exists only here.
#include "runtime/io/chunks.hpp"

#include <fmt/format.h>

#include <atomic>
#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <random>

#include "ingot/ingot.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/memory/usage.hpp"
#include "runtime/regions/affine.hpp"

using namespace ingot;

namespace {

using Extents = std::vector<dim_t>;
using Expression = std::function<Array(const Array&)>;
using storage::ChunkGrid;

dim_t product(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), dim_t{1}, std::multiplies{});
}

dim_t chunk_count(const ChunkGrid& grid) {
  dim_t count = 1;
  for (std::size_t axis = 0; axis < grid.rank(); ++axis) count *= grid.count(axis);
  return count;
}

// Calls `visit(position in the chunk, position in the array, count)` for each row inside the array.
template <class Visit>
void each_row(const ChunkGrid& grid, dim_t number, Visit visit) {
  const Extents index = grid.index_of(number);
  const dim_t width = grid.chunk.back();
  for (dim_t in_chunk = 0; in_chunk < product(grid.chunk); in_chunk += width) {
    dim_t position = 0, unit = 1, rest = in_chunk;
    bool is_inside = true;
    for (std::size_t axis = grid.rank(); axis-- > 0; rest /= grid.chunk[axis]) {
      const dim_t at = index[axis] * grid.chunk[axis] + rest % grid.chunk[axis];
      is_inside &= at < grid.extents[axis];
      position += at * std::exchange(unit, unit * grid.extents[axis]);
    }
    if (is_inside)
      visit(in_chunk, position, std::min(width, grid.extents.back() - index.back() * width));
  }
}

class Counted final : public storage::ChunkSource {
 public:
  Counted(const Array& whole, const Extents& chunk)
      : ChunkSource({{regions::extents_of(whole.shape()), chunk, 4}, 64, "counted"}),
        decodes(as_size(chunk_count(grid))),
        elements_(whole.to_vector<float>()) {}

  void decode(dim_t number, std::span<std::byte> into, std::span<std::byte> /*scratch*/,
              const std::stop_token& /*stop*/) const override {
    ++decodes[as_size(number)];
    std::memset(into.data(), 0xff, into.size());
    each_row(grid, number, [&](dim_t in_chunk, dim_t position, dim_t count) {
      std::memcpy(&into[as_size(4 * in_chunk)], &elements_[as_size(position)], as_size(4 * count));
    });
  }
  void expect(dim_t /*number*/) const override {}
  std::string sample(dim_t /*number*/, dim_t /*most_bytes*/) const override { return {}; }

  mutable std::vector<std::atomic<int>> decodes;

 private:
  std::vector<float> elements_;
};

struct Decodes {
  dim_t chunks = 0;
  int most = 0;
};

class Subject {
 public:
  Subject(const Extents& extents, const Extents& chunk)
      : stored(eval(random::Generator(1).normal(extents))),
        source(std::make_shared<Counted>(stored, chunk)) {}

  Array opened() const {
    return graph::external(std::shared_ptr<storage::ChunkSource>(source), stored.shape(), f32,
                           default_device());
  }

  // Evaluates it with `room` bytes beside its result.
  Decodes evaluated(const Expression& expression, dim_t room) const {
    const Array result = expression(opened());
    within(room + 4 * result.size(), [&](const RunOptions& run) { eval(result, run); });
    BOOST_TEST(have_same_bits(result.to_vector<float>(), expression(stored)));
    return taken();
  }

  // Saves it in other chunks, each of which must be encoded once.
  Decodes saved(const Expression& expression, const Extents& chunk, dim_t room) const {
    const Array result = expression(opened());
    const ChunkGrid grid{regions::extents_of(result.shape()), chunk, 4};
    std::vector<float> elements(as_size(result.size()));
    std::vector<std::atomic<int>> encodes(as_size(chunk_count(grid)));
    const auto encode = [&](dim_t number, std::span<const std::byte> bytes, std::span<std::byte>) {
      ++encodes[as_size(number)];
      each_row(grid, number, [&](dim_t in_chunk, dim_t position, dim_t count) {
        std::memcpy(&elements[as_size(position)], &bytes[as_size(4 * in_chunk)],
                    as_size(4 * count));
      });
    };
    const std::filesystem::path waiting = fmt::format("waiting-{}", getpid());
    within(room, [&](const RunOptions& run) {
      io::save_chunks(result, {grid, 0, "saved"}, encode, waiting, run);
    });
    BOOST_TEST(std::count(encodes.begin(), encodes.end(), 1) == std::ssize(encodes));
    BOOST_TEST(!std::filesystem::exists(waiting));
    BOOST_TEST(have_same_bits(elements, expression(stored)));
    return taken();
  }

  const Array stored;
  const std::shared_ptr<Counted> source;

 private:
  static bool have_same_bits(const std::vector<float>& got, const Array& expected) {
    return std::memcmp(got.data(), expected.to_vector<float>().data(), 4 * got.size()) == 0;
  }

  static void within(dim_t limit, const std::function<void(const RunOptions&)>& work) {
    const dim_t before = memory::live_bytes();
    memory::reset_peak();
    work({.memory_limit = limit});
    BOOST_TEST(memory::peak_bytes() - before <= limit);
  }

  Decodes taken() const {
    Decodes sum;
    for (std::atomic<int>& count : source->decodes) {
      sum.chunks += count > 0 ? 1 : 0;
      sum.most = std::max(sum.most, count.exchange(0));
    }
    return sum;
  }
};

// Until the end of the scope, no decoded chunk can go to a temporary file.
class WithoutOverflow {
 public:
  WithoutOverflow() {
    if (const char* const folder = std::getenv("TMPDIR")) previous_ = folder;
    setenv("TMPDIR", "/dev/null", 1);
  }
  WithoutOverflow(const WithoutOverflow&) = delete;
  WithoutOverflow& operator=(const WithoutOverflow&) = delete;
  ~WithoutOverflow() { previous_ ? setenv("TMPDIR", previous_->c_str(), 1) : unsetenv("TMPDIR"); }

 private:
  std::optional<std::string> previous_;
};

constexpr dim_t kib = 1024;

Array squares(const Array& x) { return x * x + 1; }

}  // namespace

BOOST_AUTO_TEST_SUITE(chunks)

// The array has 6 MiB, and no edge of a chunk is one of a sum's blocks.
BOOST_AUTO_TEST_CASE(a_pass_decodes_each_chunk_once) {
  const Index mid{1, -1}, lo{0, -2}, hi{2, end};
  const std::vector<std::pair<const char*, Expression>> expressions{
      {"columns", [](const Array& x) { return stddev(x, {.axis = 0}); }},
      {"rows", [](const Array& x) { return sum(x, {.axis = 1}); }},
      {"all", [](const Array& x) { return sum(x); }},
      {"map", squares},
      {"transpose", [](const Array& x) { return transpose(x) + 1; }},
      {"flip", [](const Array& x) { return flip(x) + 1; }},
      {"scan down", [](const Array& x) { return cumsum(x, {.axis = 0}); }},
      {"scan across", [](const Array& x) { return cumsum(x, {.axis = 1}); }},
      {"stencil",
       [=](const Array& x) { return x(lo, mid) + x(hi, mid) + x(mid, lo) + x(mid, hi); }},
      {"sort", [](const Array& x) { return sort(x); }}};
  for (const Extents& chunk : {Extents{1300, 7}, {7, 1200}, {90, 110}}) {
    const Subject subject({1300, 1200}, chunk);
    for (const auto& [name, expression] : expressions) {
      BOOST_TEST_CONTEXT(fmt::format("{} in chunks of {}", name, fmt::join(chunk, " by "))) {
        BOOST_TEST(subject.evaluated(expression, 2048 * kib).most == 1);
      }
    }
  }
}

// A block of a sum spans at most 1,024 of these chunks' rows or columns, which fit.
BOOST_AUTO_TEST_CASE(tiles_follow_the_chunks_so_that_memory_suffices) {
  const WithoutOverflow none;
  for (const Extents& chunk : {Extents{130, 9, 9}, {9, 9, 110}, {21, 23, 19}}) {
    const Subject subject({130, 120, 110}, chunk);
    BOOST_TEST_CONTEXT(fmt::format("chunks of {}", fmt::join(chunk, " by "))) {
      for (const dim_t axis : {0, 1, 2}) {
        const auto means = [=](const Array& x) { return mean(x, {.axis = axis}); };
        BOOST_TEST(subject.evaluated(means, 2048 * kib).most == 1);
      }
      BOOST_TEST(subject.evaluated(squares, 1024 * kib).most == 1);
      BOOST_TEST(subject.saved(squares, chunk, 1024 * kib).most == 1);
      const auto turned = [](const Array& x) { return transpose(x); };
      BOOST_TEST(subject.saved(turned, {chunk.rbegin(), chunk.rend()}, 1024 * kib).most == 1);
    }
  }
  const Subject tall({20'000, 90}, {700, 30});
  BOOST_TEST(tall.evaluated([](const Array& x) { return var(x, {.axis = 0}); }, 1024 * kib).most ==
             1);
}

BOOST_AUTO_TEST_CASE(chunks_that_find_no_room_go_to_a_file_or_are_decoded_again) {
  const Subject subject({1100, 1000}, {1, 1000});
  const auto variances = [](const Array& x) { return var(x, {.axis = 0}); };
  BOOST_TEST(subject.evaluated(variances, 1024 * kib).most == 1);
  BOOST_TEST(subject.saved(squares, {1100, 3}, 512 * kib).most == 1);
  const WithoutOverflow none;
  BOOST_TEST(subject.evaluated(variances, 1024 * kib).most > 1);
}

BOOST_AUTO_TEST_CASE(a_save_in_other_chunks_decodes_and_encodes_once) {
  const Subject subject({1300, 1200}, {90, 110});
  const auto centred = [](const Array& x) { return x - max(x, {.axis = 1, .keepdims = true}); };
  const auto totals = [](const Array& x) { return cumsum(x, {.axis = 0}); };
  for (const Extents& chunk : {Extents{1300, 7}, {7, 1200}, {64, 64}, {45, 220}}) {
    BOOST_TEST_CONTEXT(fmt::format("chunks of {}", fmt::join(chunk, " by "))) {
      BOOST_TEST(subject.saved(squares, chunk, 1024 * kib).most == 1);
      BOOST_TEST(subject.saved(centred, chunk, 4096 * kib).most <= 2);
      subject.saved(totals, chunk, 4096 * kib);
    }
  }
}

// Starting again from the first row would need chunks that are gone.
BOOST_AUTO_TEST_CASE(a_saved_scan_down_narrow_chunks_keeps_its_totals) {
  const Subject subject({80'000, 64}, {3000, 1});
  const auto totals = [](const Array& x) { return cumsum(x, {.axis = 0}); };
  BOOST_TEST(subject.saved(totals, {512, 64}, 8192 * kib).most == 1);
}

BOOST_AUTO_TEST_CASE(slices_and_gathers_decode_only_the_chunks_that_they_touch) {
  const Subject subject({1300, 1200}, {90, 110});
  const auto touches = [&](dim_t count, const Expression& expression) {
    const Decodes decodes = subject.evaluated(expression, 2048 * kib);
    return decodes.chunks == count && decodes.most == 1;
  };
  BOOST_TEST(touches(1, [](const Array& x) { return x(700, 700) + 1; }));
  BOOST_TEST(touches(15, [](const Array& x) { return x({}, 5) + 1; }));
  BOOST_TEST(touches(11, [](const Array& x) { return sum(x({0, 90}, {})); }));
  BOOST_TEST(touches(4, [](const Array& x) { return x({89, 91}, {109, 111}) + 1; }));
  BOOST_TEST(touches(15 * 10, [](const Array& x) { return sum(x({}, {110, end}), {.axis = 0}); }));
  BOOST_TEST(touches(5 * 4, [](const Array& x) { return x({0, end, 300}, {0, end, 330}) + 1; }));
  BOOST_TEST(touches(23, [](const Array& x) { return diagonal(x) + 1; }));
  BOOST_TEST(touches(2 * 11, [](const Array& x) { return take(x, array({1299, 3, 1298, 4}), 0); }));
  BOOST_TEST(touches(2 * 15, [](const Array& x) { return take(x, array({1199, 3, 1198}), 1); }));
  const auto shuffled = [](const Array& x) { return take(x, arange(1300) * 97 % 1300, 0); };
  BOOST_TEST(subject.evaluated(shuffled, 16384 * kib).most == 1);
  BOOST_TEST(subject.evaluated(shuffled, 2048 * kib).most <= 2);
}

BOOST_AUTO_TEST_CASE(memory_does_not_grow_with_a_long_pass) {
  const auto peak_for = [](dim_t rows) {
    const Subject subject({rows, 256}, {1000, 256});
    const Array sums = sum(subject.opened(), {.axis = 0});
    const dim_t before = memory::live_bytes();
    memory::reset_peak();
    eval(sums);
    return memory::peak_bytes() - before;
  };
  BOOST_TEST(peak_for(80'000) <= peak_for(20'000) + 4096 * kib);
}

BOOST_AUTO_TEST_CASE(any_view_of_any_chunks_has_the_stored_bits) {
  std::mt19937_64 engine(7);
  const auto between = [&](dim_t low, dim_t high) {
    return low + static_cast<dim_t>(engine() % as_size(high - low + 1));
  };
  for (int round = 0; round < 150; ++round) {
    const Extents extents{between(1, 40), between(1, 3) * 12, between(1, 40)};
    const Subject subject(extents, {between(1, 20), between(1, 20), between(1, 45)});
    const dim_t width = between(1, 3), step = between(1, 7), other = between(1, 3);
    const dim_t first = between(0, product(extents) / (2 * width) - 1), kind = between(0, 3);
    const auto view = [&](const Array& x) {
      const Array turned = kind == 0 ? x : kind == 1 ? moveaxis(x, 0, 2) : flip(x, kind - 1);
      if (round % 2 == 0) return turned({0, end, other}, {}, {0, end, step}) + 1;
      return reshape(turned, {-1, 2 * width})({first, end, step}, {0, end, other}) + 1;
    };
    Extents chunk;
    const Shape shape = view(subject.stored).shape();
    for (const dim_t extent : shape) chunk.push_back(between(1, std::min<dim_t>(extent, 16) + 1));
    BOOST_TEST_CONTEXT("round " << round) {
      subject.evaluated(view, 256 * kib);
      subject.saved(view, chunk, 320 * kib);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
