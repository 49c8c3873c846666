// `scan` with an element-wise step, which is one kernel.
#include <thread>

#include "test/support/counted.hpp"
#include "test/support/loops.hpp"
#include "test/support/test.hpp"

namespace ingot::test {
BOOST_AUTO_TEST_SUITE(scan_kernels)

namespace {

// Each step rounds, so no other order gives these bits.
Scanned decay(const Arrays& carry, const Arrays& x) {
  const Array next = carry[0] * 0.75 + x[0];
  return {{next}, {next - carry[0]}};
}

Scanned decayed(const Loops& loops, const Array& xs, const LoopOptions& options = {}) {
  return loops.scan(decay, {zeros({}, xs.dtype())}, {xs}, options);
}

const Loops real(false);

bool compiles_slowly() { return on_opencl() || on_llvm(); }

}  // namespace

BOOST_AUTO_TEST_CASE(along_every_axis_in_both_directions) {
  for (const dim_t axis : {0, 1, 2, -1}) {
    for (const bool reverse : {false, true}) {
      if (on_opencl() && reverse != (axis == 1)) continue;
      BOOST_TEST_INFO("axis " << axis << (reverse ? ", reversed" : ""));
      BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
        return decayed(loops, noise({5, 19, 37}, 1), {axis, reverse}).all();
      }));
    }
  }
}

BOOST_AUTO_TEST_CASE(lengths_and_lines_around_the_vector_widths,
                     *skip_if(compiles_slowly, "each layout is a new kernel")) {
  for (const dim_t lines : {1, 2, 7, 8, 9, 33, 130}) {
    for (const dim_t length : {1, 2, 8, 15, 17, 67}) {
      BOOST_TEST_INFO(lines << " lines of " << length);
      BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
        const bool reverse = (lines + length) % 2 == 0;
        const Scanned down = decayed(loops, noise({length, lines}, 2), {0, reverse});
        const Scanned across = decayed(loops, noise({lines, length}, 3), {1, !reverse});
        return Scanned{down.all(), across.all()}.all();
      }));
    }
  }
}

BOOST_AUTO_TEST_CASE(threads_share_the_lines) {
  for (const dim_t axis : {0, 1}) {
    const auto program = [&](const Loops& loops) {
      return decayed(loops, noise(axis == 0 ? Shape{41, 9001} : Shape{9001, 41}, 4), {axis}).all();
    };
    const std::vector<Host> expected = plain_results(program);
    for (const int count : {1, 3}) {
      const ScopedThreads team(count);
      BOOST_TEST(same_bits(program(real), expected));
    }
  }
}

// Large enough for tiles, prefetches and streamed stores.
BOOST_AUTO_TEST_CASE(long_lines_in_random_layouts, *skip_if(on_opencl, "each is a new kernel")) {
  const dim_t first = environment_number("INGOT_TEST_SEED", 1);
  const dim_t count = environment_number("INGOT_TEST_PROGRAMS", on_llvm() ? 4 : 12);
  for (dim_t seed = first; seed < first + count; ++seed) {
    Dice dice(static_cast<std::uint64_t>(seed));
    const dim_t size = dice.one_in(12) ? 3'000'000 : 100'000;
    const dim_t length = dice.between(1, dice.one_in(2) ? 300 : 20'000);
    const dim_t after = dice.one_in(2) ? 1 : dice.between(1, size / length);
    const dim_t before = dice.between(1, size / length / after);
    const DType from = dice.pick(std::array{u8, u16, u32, u64});
    const DType to = dice.pick(std::array{u8, u16, u32, u64});
    const dim_t pitch = dice.pick(std::array{1, 1, 1, 2});
    const bool reverse = dice.one_in(2);
    const ScopedThreads team(dice.pick(std::array{1, 3}));
    const Shape shape{before, length, after};
    BOOST_TEST_INFO_SCOPE("seed " << seed << ", " << shape);

    const Host data = random_bits(from, shape, dice.next());
    Host last{u64, {before, after}, {}};
    Host ys{to, shape, data.bits};
    for (dim_t line = 0; line < before * after; ++line) {
      Bits c = 1;
      for (dim_t k = 0; k < length; ++k) {
        const dim_t at =
            (line / after * length + (reverse ? length - 1 - k : k)) * after + line % after;
        c = c * 3 + data[at];
        ys[at] = c & all_bits(to);
      }
      last.bits.push_back(c);
    }
    const auto step = [&](const Arrays& c, const Arrays& x) {
      const Array next = c[0] * 3 + x[0];
      return Scanned{{next}, {next.astype(to)}};
    };
    // Nothing else holds the data, so the outputs may take its place.
    const Scanned got = real.scan(
        step, {ones({}, u64)}, {pitch == 1 ? to_array(data) : borrowed(data, pitch)}, {1, reverse});
    BOOST_TEST(same_bits(got.all(), {last, ys}));
  }
}

BOOST_AUTO_TEST_CASE(every_type_keeps_its_bits_and_rounds_at_each_step) {
  for (const dim_t axis : {0, 1}) {
    if (compiles_slowly() && axis == 1) continue;
    BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
      // For each type, a carry that only moves bits and one that computes.
      Arrays init;
      Arrays xs;
      for (const DType type : real_types) {
        init.push_back(to_array(special_data(type, {19}, 1)));
        xs.push_back(to_array(special_data(type, {19, 19}, 2)));
        init.push_back(ones({}, type));
        xs.push_back(is_floating(type) ? noise({19, 19}, 3, type)
                                       : to_array(random_bits(type, {19, 19}, 3)));
      }
      xs.push_back(to_array(random_bits(boolean, {19, 19}, 4)));
      const auto step = [](const Arrays& carry, const Arrays& x) {
        Scanned next;
        for (std::size_t i = 0; i < carry.size(); i += 2) {
          next.carry.push_back(where(x.back(), x[i], carry[i]));
          const Array &c = carry[i + 1], &v = x[i + 1];
          next.carry.push_back(c.dtype() == boolean ? c != v : c * v + v);
          next.ys.push_back(where(c < v, carry[i], next.carry.back()));
        }
        return next;
      };
      return loops.scan(step, init, xs, {axis, axis == 1}).all();
    }));
  }
}

BOOST_AUTO_TEST_CASE(states_keep_their_structure, *skip_if(on_opencl, "each is a new kernel")) {
  using Carry = std::tuple<Array, std::pair<Array, std::vector<Array>>>;
  const auto step = [](const Carry& carry, const std::array<Array, 2>& x) {
    const auto& [count, rest] = carry;
    const auto& [total, latest] = rest;
    return std::pair{Carry{count + 1, {total + x[0], {x[1], latest[0]}}},
                     std::tuple{latest[1], std::vector{total, count}}};
  };
  const Carry init{zeros({}, u8), {zeros({}, f64), {full({}, -1, i32), full({}, -2, i32)}}};
  const auto [carry, ys] = scan(step, init, std::array{array({0.5, 1.0, 2.0}), array({7, 8, 9})});
  BOOST_TEST(holds(std::get<0>(ys), i32, {3}, {-2, -1, 7}));
  BOOST_TEST(holds(std::get<1>(ys).at(0), f64, {3}, {0, 0.5, 1.5}));
  BOOST_TEST(holds(std::get<1>(ys).at(1), u8, {3}, {0, 1, 2}));
  BOOST_TEST(holds(std::get<0>(carry), u8, {}, {3}));
  BOOST_TEST(holds(std::get<1>(carry).first, f64, {}, {3.5}));
  BOOST_TEST(holds(std::get<1>(carry).second.at(0), i32, {}, {9}));
  BOOST_TEST(holds(std::get<1>(carry).second.at(1), i32, {}, {8}));
}

BOOST_AUTO_TEST_CASE(a_step_may_lack_a_carry_or_outputs_or_ignore_its_arguments,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const std::vector<std::pair<std::size_t, ScanStep>> steps{
      {0, [](const Arrays&, const Arrays& x) { return Scanned{{}, {x[0] * 2}}; }},
      {1, [](const Arrays& c, const Arrays& x) { return Scanned{{c[0] - x[0]}, {}}; }},
      {1, [](const Arrays& c, const Arrays&) { return Scanned{{c[0] * 3}, {c[0], c[0]}}; }},
      {1, [](const Arrays& c, const Arrays& x) { return Scanned{c, x}; }},
      {1, [](const Arrays& c, const Arrays& x) { return Scanned{x, c}; }},
      {1, [](const Arrays&, const Arrays&) { return Scanned{{ones({9})}, {arange(9)}}; }},
      {2, [](const Arrays& c, const Arrays&) { return Scanned{{c[1], c[0]}, {c[0]}}; }}};
  for (std::size_t i = 0; i < steps.size(); ++i) {
    BOOST_TEST_INFO("step " << i);
    BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
      Arrays init{noise({9}, 1), noise({9}, 2)};
      init.resize(steps[i].first);
      return loops.scan(steps[i].second, init, {noise({5, 9}, 3)}).all();
    }));
  }
}

BOOST_AUTO_TEST_CASE(shapes_mix_and_the_carry_grows_to_what_the_step_returns) {
  BOOST_TEST(matches_plain_loops([](const Loops& loops) {
    const Array gains = noise({4, 1}, 1);
    // The third grows only after the second, which grows only after the first. The last never does.
    const auto step = [&](const Arrays& c, const Arrays& x) {
      return Scanned{{c[0] * gains + x[0] * x[1], c[0], c[1], c[3] + x[1]}, {c[2], c[3], x[0]}};
    };
    const Arrays init{noise({11}, 2), ones({}), zeros({1}), ones({})};
    return loops.scan(step, init, {noise({6, 11}, 3), noise({6}, 4)}).all();
  }));
}

BOOST_AUTO_TEST_CASE(a_negative_axis_counts_from_the_end_of_each_array,
                     *skip_if(on_opencl, "each is a new kernel")) {
  BOOST_TEST(matches_plain_loops([](const Loops& loops) {
    const auto step = [](const Arrays& c, const Arrays& x) {
      return Scanned{{c[0] * x[1] + x[0]}, {c[0], x[1]}};
    };
    return loops.scan(step, {ones({})}, {noise({3, 10, 7}, 1), noise({7}, 2)}, {-1}).all();
  }));
}

BOOST_AUTO_TEST_CASE(an_empty_axis_gives_the_initial_state,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const Array init = to_array(special_data(f32, {3}, 1));
  const Scanned none = real.scan(decay, {init}, {zeros({3, 0})}, {.axis = 1});
  BOOST_TEST(same_bits(none.carry[0], init));
  BOOST_TEST(holds(none.ys[0], f32, {3, 0}, {}));
  BOOST_TEST(holds(decayed(real, zeros({0, 2})).carry[0], f32, {2}, {0, 0}));

  const Scanned no_lines = decayed(real, zeros({5, 0}));
  BOOST_TEST(holds(no_lines.carry[0], f32, {0}, {}));
  BOOST_TEST(holds(no_lines.ys[0], f32, {5, 0}, {}));

  // A count has elements though the lines have none.
  const auto count = [](const Arrays& c, const Arrays& x) { return Scanned{{c[0] + 1}, x}; };
  BOOST_TEST(holds(real.scan(count, {zeros({})}, {zeros({5, 0})}).carry[0], f32, {}, {5}));
}

BOOST_AUTO_TEST_CASE(tables_are_read_inside_the_kernel) {
  const auto program = [](const Loops& loops) {
    const Array next_state = to_array(uniform_data(i32, {8 * 4}, 1, 0, 8));
    const Array edges = array({-0.5F, 0.0F, 0.5F});
    const auto step = [&](const Arrays& c, const Arrays& x) {
      const Array state = take(next_state, (c[0] & 7) * 4 + searchsorted(edges, x[0]));
      return Scanned{{state}, {state}};
    };
    return loops.scan(step, {zeros({}, i32)}, {noise({30, 21}, 2)}).all();
  };
  BOOST_TEST(!is_replayed(program(real)));
  BOOST_TEST(matches_plain_loops(program));
}

BOOST_AUTO_TEST_CASE(views_and_producers_fuse_into_the_one_kernel,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto program = [](const Loops& loops) {
    const Array a = noise({40, 50}, 1), b = noise({50, 81}, 2);
    const Array xs = transpose(flip(b({}, {1, end, 2}), 0)) * a + arange(50, f32);
    return loops.scan(decay, {a(0) * 2}, {xs}).all();
  };
  const Arrays results = program(real);
  BOOST_TEST(explain(results).kernels.size() == 1U);
  BOOST_TEST(!is_replayed(results));
  const dim_t launches = stats().launches;
  eval(results);
  BOOST_TEST(stats().launches - launches == 1);
  BOOST_TEST(same_bits(results, plain_results(program)));
}

BOOST_AUTO_TEST_CASE(assemblies_reductions_and_draws_may_be_scanned,
                     *skip_if(on_opencl, "each is a new kernel")) {
  for (const dim_t axis : {0, 1}) {
    BOOST_TEST(matches_plain_loops([&](const Loops& loops) {
      const Array a = noise({12, 20}, 1);
      Arrays results;
      for (const Array& xs : {roll(a, 3, 0), concat({a, -a}, 1), pad(a, 2), a - mean(a, 0),
                              reshape(transpose(a), {8, 30}), take(a, array({3, 3, 0, 7}), 1),
                              random::Generator(1).uniform({9, 9})})
        results = Scanned{results, decayed(loops, xs, {axis, true}).all()}.all();
      return results;
    }));
  }
}

BOOST_AUTO_TEST_CASE(outputs_that_nothing_reads_take_no_memory,
                     *skip_if(on_opencl, "each is a new kernel")) {
  constexpr dim_t side = 1024;
  const Array xs = reshape(arange(side * side, i32), {side, side});
  const auto step = [](const Array& c, const Array& x) {
    return std::pair{c + x, std::pair{c, x.astype(i64) - c}};
  };
  const auto [carry, ys] = scan(step, zeros({}, i32), xs);
  BOOST_TEST(explain(carry).peak_bytes < side * side / 4);
  BOOST_TEST(peak_bytes_of([&, &carry = carry] { eval(carry); }) < side * side / 4);
  BOOST_TEST(carry(1).item<dim_t>() == side * side * (side - 1) / 2 + side);
  BOOST_TEST(peak_bytes_of([&, &ys = ys] { eval(ys.first); }) < side * side * 5);
  BOOST_TEST(ys.first(2, 1).item<dim_t>() == side + 2);
}

BOOST_AUTO_TEST_CASE(the_last_carry_comes_with_the_outputs) {
  const Scanned result = decayed(real, noise({5, 19, 37}, 1));
  eval(result.ys);
  BOOST_TEST(elements_run_by([&] { eval(result.carry); }) == 0);
}

BOOST_AUTO_TEST_CASE(parts_of_the_outputs, *skip_if(on_opencl, "each is a new kernel")) {
  const std::vector<std::function<Array(const Array&)>> parts{
      [](const Array& ys) { return ys(0); },
      [](const Array& ys) { return ys(-1, {3, 9}); },
      [](const Array& ys) { return ys({}, 17); },
      [](const Array& ys) { return ys({50, 10, -7}, {1, end, 9}); },
      [](const Array& ys) { return diagonal(ys); },
      [](const Array& ys) { return sum(ys({20, 30}), 1); }};
  for (const LoopOptions& options : {LoopOptions{0, true}, LoopOptions{1, false}}) {
    const auto outputs = [&](const Loops& loops) {
      return decayed(loops, noise({70, 90}, 1), options).ys;
    };
    const Array whole = to_array(plain_results(outputs)[0]);
    for (const auto& part : parts) BOOST_TEST(same_bits(part(outputs(real)[0]), part(whole)));
  }
}

BOOST_AUTO_TEST_CASE(a_tridiagonal_system_is_solved_by_two_kernels,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto program = [](const Loops& loops) {
    const Shape shape{23, 40};
    const Arrays rows{noise(shape, 1, f64), noise(shape, 2, f64) + 4, noise(shape, 3, f64),
                      noise(shape, 4, f64)};
    const auto eliminate = [](const Arrays& c, const Arrays& x) {
      const Array pivot = x[1] - x[0] * c[0];
      const Arrays next{x[2] / pivot, (x[3] - x[0] * c[1]) / pivot};
      return Scanned{next, next};
    };
    const auto substitute = [](const Arrays& c, const Arrays& x) {
      const Array next = x[1] - x[0] * c[0];
      return Scanned{{next}, {next}};
    };
    const Array zero = zeros({}, f64);
    const Arrays upper = loops.scan(eliminate, {zero, zero}, rows, {.axis = 1}).ys;
    return loops.scan(substitute, {zero}, upper, {.axis = 1, .reverse = true}).ys;
  };
  BOOST_TEST(explain(program(real)).kernels.size() == 2U);
  BOOST_TEST(!is_replayed(program(real)));
  BOOST_TEST(matches_plain_loops(program));
}

BOOST_AUTO_TEST_CASE(loops_that_differ_only_in_a_number_or_a_direction_are_not_confused,
                     *skip_if(on_opencl, "each is a new kernel")) {
  const auto program = [](const Loops& loops) {
    const Array xs = noise({5, 19, 37}, 1), zero = zeros({});
    Arrays results;
    for (const double gain : {0.75, 0.5, -0.0, 0.0}) {
      const auto step = [&](const Arrays& c, const Arrays& x) {
        return Scanned{{c[0] * gain + x[0]}, {c[0] * gain}};
      };
      results.push_back(loops.scan(step, {zero}, {xs}, {.reverse = gain == 0.5}).ys[0]);
    }
    return results;
  };
  BOOST_TEST(matches_plain_loops(program));
}

BOOST_AUTO_TEST_CASE(a_scan_that_is_written_again_is_not_planned_or_compiled_again) {
  const auto run = [](std::uint64_t seed) { eval(decayed(real, noise({5, 19, 37}, seed)).all()); };
  run(1);
  const Stats before = stats();
  for (std::uint64_t seed = 2; seed < 6; ++seed) run(seed);
  BOOST_TEST(stats().plans == before.plans);
  BOOST_TEST(stats().compilations == before.compilations);
}

BOOST_AUTO_TEST_CASE(threads_may_ask_for_different_results_at_once,
                     *skip_if(on_opencl, "claims are the same on every device")) {
  const auto add = [](const Array& c, const Array& x) { return std::pair{c + x, c}; };
  for (int round = 0; round < 100; ++round) {
    const auto result = scan(add, zeros({}), ones({9, 5}));
    int last = 0;
    std::jthread other([&] { last = sum(result.first).item<int>(); });
    const int total = sum(result.second).item<int>();
    other.join();
    BOOST_TEST((last == 45 && total == 180));
  }
}

BOOST_AUTO_TEST_CASE(a_loop_of_scans_keeps_few_states,
                     *skip_if(on_opencl, "each is a new kernel")) {
  constexpr dim_t side = 256;
  const auto shift = [](const Array& c, const Array& x) { return std::pair{x, c}; };
  Array u = eval(ones({side, side}, f64));
  const dim_t peak = peak_bytes_of([&] {
    for (int round = 0; round < 150; ++round) u = scan(shift, zeros({}, f64), u).second;
    eval(u);
  });
  BOOST_TEST(peak < 8 * side * side * 8);
  BOOST_TEST(holds(u({148, 152}, 7), f64, {0, 0, 1, 1}));
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
