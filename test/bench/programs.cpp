// The whole programs as a user of Ingot would write them, checked against their loops and timed.
#include "test/bench/programs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "ingot/ingot.hpp"
#include "test/bench/turns.hpp"
#include "test/bench/workloads.hpp"

namespace ingot::bench {
namespace {

constexpr Index mid{1, -1}, lo{0, -2}, hi{2, end}, head{0, -1}, tail{1, end};

void run_heat_3d(Arrays& state) {
  using namespace heat_3d;
  Array& u = state[0];
  for (int step = 0; step < steps; ++step) {
    u(mid, mid, mid) +=
        rate * (u(lo, mid, mid) + u(hi, mid, mid) + u(mid, lo, mid) + u(mid, hi, mid) +
                u(mid, mid, lo) + u(mid, mid, hi) - 6 * u(mid, mid, mid));
  }
}

void run_fdtd_2d(Arrays& state) {
  using namespace fdtd_2d;
  Array &ez = state[0], &hx = state[1], &hy = state[2];
  for (int step = 0; step < steps; ++step) {
    hx({}, head) -= courant * (ez({}, tail) - ez({}, head));
    hy(head, {}) += courant * (ez(tail, {}) - ez(head, {}));
    ez(mid, mid) += courant * (hy(mid, mid) - hy(lo, mid) - hx(mid, mid) + hx(mid, lo));
    ez(side / 2, side / 2) += source(step);
  }
}

void step_cavity(Arrays& state) {
  using namespace cavity;
  Array &u = state[0], &v = state[1], &p = state[2];
  const auto across = [](const Array& f) { return f(mid, hi) - f(mid, lo); };
  const auto up = [](const Array& f) { return f(hi, mid) - f(lo, mid); };
  const auto around = [](const Array& f) {
    return f(mid, hi) + f(mid, lo) + f(hi, mid) + f(lo, mid);
  };
  const auto moved = [&](const Array& f) {
    return f(mid, mid) - advection * (u(mid, mid) * across(f) + v(mid, mid) * up(f)) +
           diffusion * (around(f) - 4 * f(mid, mid));
  };
  const Array u1 = moved(u), v1 = moved(v);
  u(mid, mid) = u1;
  v(mid, mid) = v1;
  const Array b = h / (2 * dt) * (across(u) + up(v));
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    p(mid, mid) = 0.25 * (around(p) - b);
    p({}, 0) = p({}, 1);
    p({}, -1) = p({}, -2);
    p(0, {}) = p(1, {});
    p(-1, {}) = 0;
  }
  u(mid, mid) -= advection * across(p);
  v(mid, mid) -= advection * up(p);
}

void run_cavity(Arrays& state) {
  for (int step = 0; step < cavity::steps; ++step) step_cavity(state);
}

void run_compiled_cavity(Arrays& state) {
  static const auto advanced = compile([](Arrays fields) {
    step_cavity(fields);
    return fields;
  });
  for (int step = 0; step < cavity::steps; ++step) state = advanced(std::move(state));
}

void run_n_body(Arrays& state) {
  using namespace n_body;
  const auto gaps = [](const Array& x) { return x - x({}, newaxis); };
  const Arrays gap{gaps(state[0]), gaps(state[1]), gaps(state[2])};
  const Array squared = square(gap[0]) + square(gap[1]) + square(gap[2]) + softening;
  const Array weight = state[6] / (squared * sqrt(squared));
  for (std::size_t k = 0; k < 3; ++k) {
    state[3 + k] += dt * sum(weight * gap[k], {.axis = 1});
    state[k] += dt * state[3 + k];
  }
}

Grids random_state(std::size_t fields, const Shape& shape) {
  Grids state;
  while (state.size() < fields) state.push_back(Grid::uniform(shape, f64, state.size() + 1));
  return state;
}

Grids cavity_at_rest() {
  using cavity::side;
  Grids state;
  while (state.size() < 3) state.emplace_back(Shape{side, side}, f64);
  std::fill_n(state[0].data<double>() + (side - 1) * side, side, 1);
  return state;
}

void require_same(const Arrays& arrays, const Grids& grids) {
  constexpr double tolerance = 1e-11;  // the loops fuse multiplications with additions
  for (std::size_t field = 0; field < grids.size(); ++field) {
    const std::vector<double> got = arrays[field].to_vector<double>();
    for (dim_t i = 0; i < grids[field].size(); ++i) {
      const double value = got.at(static_cast<std::size_t>(i)), expected = grids[field][i];
      if (std::abs(value - expected) <= tolerance * std::max(1.0, std::abs(expected))) continue;
      throw std::runtime_error(
          fmt::format("element {} of field {} is {}, not {}", i, field, value, expected));
    }
  }
}

// Every call goes on from the state that the last one left.
void add_program(const std::string& name, Grids (*start)(), void (*run)(Arrays&),
                 ProgramLoop loop) {
  add_figures(name, [=] {
    Grids grids = start(), spare = start();
    Arrays arrays;
    for (const Grid& grid : grids) arrays.push_back(eval(grid.array() * 1));
    const auto call = [&] {
      run(arrays);
      eval(arrays);
    };
    for (const dim_t parts : {threads(), 1}) {
      call();
      wait_for_compiler();
      loop(grids, spare, parts);
      require_same(arrays, grids);
    }
    return take_turns({contender("ingot", call),
                       contender("loop", [&] { loop(grids, spare, threads()); }),
                       contender("serial", [&] { loop(grids, spare, 1); })});
  });
}

}  // namespace

void add_programs() {
  add_program(
      "program/heat_3d",
      [] { return random_state(1, {heat_3d::side, heat_3d::side, heat_3d::side}); }, run_heat_3d,
      heat_3d::loop);
  add_program(
      "program/fdtd_2d", [] { return random_state(3, {fdtd_2d::side, fdtd_2d::side}); },
      run_fdtd_2d, fdtd_2d::loop);
  add_program("program/cavity", cavity_at_rest, run_cavity, cavity::loop);
  add_program(
      "program/n_body", [] { return random_state(7, {n_body::bodies}); }, run_n_body, n_body::loop);
  add_program("compiled/cavity", cavity_at_rest, run_compiled_cavity, cavity::loop);
}

}  // namespace ingot::bench
