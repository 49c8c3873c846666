// Several threads of the program using Ingot, and the same arrays, at once.
#include <atomic>
#include <barrier>
#include <functional>
#include <thread>
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(concurrency)

namespace {

constexpr int thread_count = 6;

/// Whether `body` is true on every thread, all of which start together.
bool true_on_threads(const std::function<bool(int)>& body) {
  std::atomic<int> right = 0;
  std::barrier start(thread_count);
  std::vector<std::jthread> pool;
  pool.reserve(thread_count);
  for (int id = 0; id < thread_count; ++id) {
    pool.emplace_back([&, id] {
      start.arrive_and_wait();
      if (body(id)) ++right;
    });
  }
  pool.clear();
  return right == thread_count;
}

}  // namespace

BOOST_AUTO_TEST_CASE(readers_of_one_pending_array) {
  for (int round = 0; round < 60; ++round) {
    const dim_t count = round % 2 == 0 ? 100 : 200'000;
    Array shared = eval(arange(count));
    shared += 1;  // In place, if it is applied twice the sum shows it.
    shared({0, 2}) += sum(shared({0, 2}));
    const Array& read_only = shared;
    const dim_t total = count * (count + 1) / 2 + 6;
    BOOST_TEST(true_on_threads([&](int id) {
      switch (id % 4) {
        case 0: return sum(read_only).item<dim_t>() == total;
        case 1: return eval(read_only).to_vector<dim_t>()[1] == 5;
        case 2:
          return explain(read_only * 2).peak_bytes >= 0 && read_only(-1).item<dim_t>() == count;
        default: return cumsum(shared({}))(-1).item<dim_t>() == total;
      }
    }));
  }
}

BOOST_AUTO_TEST_CASE(writers_of_their_own_copies) {
  for (int round = 0; round < 10; ++round) {
    const Array origin = eval(zeros({50'000}, i64)) + 1;
    BOOST_TEST(true_on_threads([&](int id) {
      Array mine = origin;
      for (int step = 0; step < 50; ++step) mine({id, end}) += id;
      return sum(mine).item<dim_t>() == 50'000 + (50'000 - id) * 50 * id;
    }));
    BOOST_TEST(sum(origin).item<dim_t>() == 50'000);
  }
}

BOOST_AUTO_TEST_CASE(expressions_that_share_operands_in_opposite_orders) {
  for (int round = 0; round < 60; ++round) {
    const Array a = cumsum(ones({3000}, i64));
    const Array b = a * 2 - min(a);
    const Array c = flip(a) + max(b);
    BOOST_TEST(true_on_threads([&](int id) {
      eval(id % 2 == 0 ? std::vector{a, b, c} : std::vector{c, b});
      return (b + c)(0).item<dim_t>() == 1 + 3000 + 5999;
    }));
  }
}

BOOST_AUTO_TEST_CASE(loops_that_share_pending_arrays_are_cut_and_read_on_many_threads) {
  constexpr int rounds = 300;
  for (int trial = 0; trial < 10; ++trial) {
    Array shared = arange(64);
    for (int i = 0; i < 20; ++i) shared = shared + 1;
    std::array<dim_t, 4> results{};
    {
      std::vector<std::jthread> threads;
      threads.reserve(results.size());
      for (dim_t& result : results) {
        threads.emplace_back([&result, own = shared * 1, device = default_device()]() mutable {
          const DeviceScope scope(device);
          const Array step = own;
          for (int round = 1; round < rounds; ++round) own = own + step;
          result = own(3).item<dim_t>();
        });
      }
      shared = Array();
    }
    for (const dim_t result : results) BOOST_TEST(result == 23 * rounds);
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
