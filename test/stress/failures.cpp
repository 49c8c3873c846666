// An allocation that fails at any point of an evaluation leaves every array right, and leaks
// nothing.
#include "test/stress/injection.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
namespace {

using Formula = std::function<dim_t(dim_t)>;

// More than one tile, and with a few operations enough for threads to share.
constexpr dim_t tiles = 70'000;
constexpr dim_t shared = 300'000;

// Stored, and held by nothing else, so that it can be overwritten.
Array indices(const Shape& shape) { return eval(reshape(arange(count_of(shape), i32), shape)); }

// Of a long array only a sample, several from every tile, and its last element.
bool follows(const Array& a, const Formula& formula) {
  const std::vector<int> values = a.to_vector<int>();
  const dim_t step = a.size() > 5000 ? 211 : 1;
  for (dim_t i = a.size() - 1; i >= 0; i -= step) {
    if (values[static_cast<std::size_t>(i)] != formula(i)) return false;
  }
  return true;
}

dim_t itself(dim_t i) { return i; }

void check_evaluation(const std::function<Array()>& build, const Formula& formula) {
  fail_each_allocation([&] {
    const Array a = build();
    return Trial{[a] { eval(a); }, [a, &formula](bool) { return follows(a, formula); }};
  });
}

void check_update(const Shape& shape, const std::function<void(Array&)>& update,
                  const Formula& formula) {
  check_evaluation(
      [&] {
        Array a = indices(shape);
        update(a);
        return a;
      },
      formula);
}

struct OneThread : ScopedThreads {
  OneThread() : ScopedThreads(1) {}
};

// Started beforehand, since oneTBB's own allocations are not on trial.
struct Team : ScopedThreads {
  Team() : ScopedThreads(3) { eval(sum(arange(shared * 10))); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(failures, OneThread)

BOOST_AUTO_TEST_CASE(building_and_reading_a_map) {
  fail_each_allocation([] {
    const Array a = indices({100});
    return Trial{
        [a] { (a * 3 + flip(a)).to_vector<int>(); },
        [a](bool) { return follows(a * 3 + flip(a), [](dim_t i) { return 2 * i + 99; }); }};
  });
}

BOOST_AUTO_TEST_CASE(a_result_in_mapped_pages) {
  check_evaluation([] { return arange(shared) * 5; }, [](dim_t i) { return 5 * i; });
}

BOOST_AUTO_TEST_CASE(reductions) {
  check_evaluation(
      [] {
        const Array a = indices({40, 30});
        return sum(a.astype(f32), {.axis = 0}) + max(a);
      },
      [](dim_t i) { return 30 * 780 + 40 * i + 1199; });
}

BOOST_AUTO_TEST_CASE(a_scan) {
  check_evaluation([] { return cumsum(indices({3000})); }, [](dim_t i) { return i * (i + 1) / 2; });
}

BOOST_AUTO_TEST_CASE(bins_and_a_gather) {
  check_evaluation([] { return take(bincount(indices({100}) % 8, 8), 7 - indices({8})); },
                   [](dim_t i) { return i < 4 ? 12 : 13; });
}

BOOST_AUTO_TEST_CASE(a_product_with_an_epilogue) {
  check_evaluation(
      [] { return matmul(indices({70, 1}) + zeros({70, 3}, i32), ones({3, 80}, i32)) + 1; },
      [](dim_t i) { return i / 80 * 3 + 1; });
}

BOOST_AUTO_TEST_CASE(boxes_of_a_roll) {
  check_evaluation([] { return roll(indices({5000}), 1) * 2; },
                   [](dim_t i) { return (i + 4999) % 5000 * 2; });
}

BOOST_AUTO_TEST_CASE(updates_in_place) {
  const auto update = [](Array& a) {
    a += 5;
    a({1, end}) *= 2;
  };
  check_update({tiles}, update, [](dim_t i) { return i == 0 ? 5 : 2 * i + 10; });
}

BOOST_FIXTURE_TEST_CASE(a_threaded_update_from_a_transpose, Team) {
  constexpr dim_t side = 520;
  check_update(
      {side, side}, [&](Array& a) { a += transpose(indices({side, side})); },
      [](dim_t i) { return i + i % side * side + i / side; });
}

BOOST_AUTO_TEST_CASE(an_update_from_many_operands) {
  const auto update = [](Array& a) {
    const Array other = indices({tiles + 30});
    for (dim_t k = 0; k < 30; ++k) a += other({k, tiles + k});
  };
  check_update({tiles}, update, [](dim_t i) { return 31 * i + 435; });
}

BOOST_AUTO_TEST_CASE(an_update_with_more_values_than_fit_the_stack_frame) {
  static constexpr dim_t terms = 400;
  const auto build = [] {
    const Array a = indices({3000});
    std::vector<Array> level;
    level.reserve(2 * terms);
    for (dim_t k = 0; k < terms; ++k) level.push_back(a + k);
    for (std::size_t i = 0; i + 1 < level.size(); i += 2) level.push_back(level[i] + level[i + 1]);
    return level.back();
  };
  check_evaluation(build, [](dim_t i) { return terms * i + terms * (terms - 1) / 2; });
}

BOOST_AUTO_TEST_CASE(overlapping_and_scattered_assignments) {
  const auto update = [](Array& a) {
    a({1, end}) += a({0, -1});
    put(a, array({3, 4}), -a(2));
  };
  check_update({tiles}, update,
               [](dim_t i) { return i == 3 || i == 4 ? -3 : std::max<dim_t>(2 * i - 1, 0); });
}

BOOST_AUTO_TEST_CASE(an_assignment_happens_wholly_or_not_at_all) {
  fail_each_allocation([] {
    const auto a = std::make_shared<Array>(indices({50}));
    return Trial{[a] { (*a)({0, end, 2}) += 7; },
                 [a](bool returned) {
                   return follows(*a, [&](dim_t i) { return returned && i % 2 == 0 ? i + 7 : i; });
                 }};
  });
}

BOOST_FIXTURE_TEST_CASE(a_threaded_update, Team) {
  check_update({shared}, [](Array& a) { a = (a * 3 + 1) * 2; }, [](dim_t i) { return 6 * i + 2; });
}

BOOST_FIXTURE_TEST_CASE(a_threaded_update_in_bands_of_rows, Team) {
  constexpr dim_t row = 500;
  check_update(
      {shared / row, row}, [](Array& a) { a -= min(a, {.axis = 1, .keepdims = true}); },
      [](dim_t i) { return i % row; });
}

BOOST_FIXTURE_TEST_CASE(a_threaded_scan_of_a_reduction, Team) {
  const auto update = [](Array& a) { a = cummax(a - max(a)); };
  check_update({shared}, update, [](dim_t i) { return i - (shared - 1); });
}

BOOST_AUTO_TEST_CASE(loops_that_are_kernels) {
  const auto update = [](Array& a) {
    const auto add = [](const Array& c, const Array& x) { return std::pair{c + x, c}; };
    a = while_loop([](const Array& s) { return s % 4 != 0; }, [](const Array& s) { return s + 1; },
                   scan(add, zeros({}, i32), a).second, 9);
  };
  check_update({3000}, update, [](dim_t i) { return (i * (i - 1) / 2 + 3) / 4 * 4; });
}

BOOST_AUTO_TEST_CASE(tracing_and_replaying_loops) {
  const auto add = [](const Array& c, const Array& x) { return std::pair{flip(c) + x, c}; };
  const auto looped = [&](const Array& a) {
    return while_loop([](const Array& s) { return max(s) < 500; },
                      [&](const Array& s) { return scan(add, s, ones({2, 100}, i32) * 99).first; },
                      a, 9);
  };
  fail_each_allocation([&] {
    const Array a = indices({100}), result = looped(a);
    return Trial{[=] { eval({looped(a), result}); },
                 [=](bool) {
                   return follows(a, itself) && follows(result, [](dim_t i) { return i + 594; });
                 }};
  });
}

BOOST_AUTO_TEST_CASE(a_compiled_call_leaves_no_argument_half_written) {
  const auto updated = [](dim_t i) { return i == 0 ? 56 : i + 7; };
  for (const bool moves : {false, true}) {
    fail_each_allocation([&] {
      const auto g = compile([](Array a, Operand k) {
        a({1, end}) += k;
        a(0) = max(a);
        return a;
      });
      const auto a = std::make_shared<Array>(indices({50}));
      // A call that fails after its first write has used up what was moved in.
      const auto is_used_up = [=] { return moves && a->size() == 0; };
      const auto attempt = [=] {
        if (is_used_up()) *a = indices({50});
        *a = moves ? g(std::move(*a), 7) : g(*a, 7);
      };
      return Trial{attempt, [=](bool returned) {
                     if (!follows(g(indices({50}), 7), updated)) return false;
                     if (is_used_up()) return !returned;
                     return a->size() == 50 &&
                            (returned ? follows(*a, updated) : follows(*a, itself));
                   }};
    });
  }
}

BOOST_AUTO_TEST_CASE(a_watched_reduction_of_a_file) {
  constexpr dim_t count = 20'000;
  const TempFolder folder;
  const std::filesystem::path path = folder.file("a.npy");
  save_npy(path, indices({count}));
  fail_each_allocation([&] {
    const Array total = sum(open_npy(path));
    return Trial{[total] { eval(total, {.progress = [](Progress) {}, .memory_limit = 64 << 10}); },
                 [total](bool) { return total.item<dim_t>() == count * (count - 1) / 2; }};
  });
}

BOOST_AUTO_TEST_CASE(a_save_replaces_the_file_wholly_or_not_at_all) {
  const TempFolder folder;
  const std::filesystem::path path = folder.file("a.npy");
  fail_each_allocation([&] {
    remove(path);
    save_npy(path, indices({6000}));
    const auto attempt = [&] { save_npy(path, -open_npy(path), {.memory_limit = 32 << 10}); };
    return Trial{attempt, [&](bool returned) {
                   return std::distance(std::filesystem::directory_iterator(folder.path()), {}) ==
                              1 &&
                          follows(load_npy(path), [&](dim_t i) { return returned ? -i : i; });
                 }};
  });
}

BOOST_AUTO_TEST_CASE(loading_explaining_and_printing) {
  const TempFolder folder;
  const std::filesystem::path path = folder.file("a.npy");
  save_npy(path, indices({4}));
  fail_each_allocation([&] {
    const Array a = open_npy(path) + 0;
    const auto attempt = [a, &path] {
      std::ostringstream text;
      text.exceptions(std::ios::badbit);
      text << explain(a) << a + load_npy(path);
    };
    return Trial{attempt, [a](bool) { return follows(a, itself); }};
  });
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
