// The CPU's schedules for loops, against the same loops in C++.
#include <boost/test/unit_test.hpp>
#include <limits>
#include <numeric>

#include "jit/cpu/schedules/schedules.hpp"
#include "jit/cpu/single_call.hpp"
#include "jit/ir/arithmetic.hpp"
#include "jit/math/division.hpp"
#include "jit/support/integers.hpp"
#include "test/jit/executors.hpp"
#include "test/jit/scenario.hpp"

namespace ingot::cpu {
namespace {

using ir::Storage;
using ir::Type;
using ir::Value;
using ir::Values;
using jit::Axis;

constexpr dim_t forever = std::numeric_limits<dim_t>::max();

ir::Program function(const std::vector<Type>& types,
                     const std::function<Values(ir::Builder&, const Values&)>& results) {
  ir::Builder b;
  return b.finish(results(b, b.params(types)));
}

void on_each_executor(const std::function<void()>& check) {
  const Executor before = executor();
  for (const test::NamedExecutor& named : test::executors()) {
    if (named.name.find(' ') != std::string::npos) continue;
    set_executor(named.name == "llvm"     ? Executor::llvm
                 : named.name == "asmjit" ? Executor::asmjit
                                          : Executor::interpreter);
    BOOST_TEST_CONTEXT(named.name) { check(); }
  }
  set_executor(before);
}

// Only stores that start on a cache line bypass the cache.
template <class T>
struct Aligned {
  using value_type = T;
  static T* allocate(std::size_t n) { return static_cast<T*>(operator new(n * sizeof(T), line)); }
  static void deallocate(T* first, std::size_t /*n*/) { operator delete(first, line); }
  bool operator==(const Aligned&) const = default;
  static constexpr std::align_val_t line{64};
};

template <class T>
struct Buffer {
  explicit Buffer(dim_t count)
      : elements(as_size(count)),
        memory(reinterpret_cast<std::byte*>(elements.data()), count * dim_t{sizeof(T)}) {}
  T& operator[](dim_t i) { return elements[as_size(i)]; }

  std::vector<T, Aligned<T>> elements;
  jit::Memory memory;
};

// Runs a launch as a replay would, if it is one call.
bool run_single_call(const jit::Kernel& kernel, const jit::Launch& launch,
                     const jit::Arguments& arguments) {
  const auto single = dynamic_cast<const CpuLaunch&>(launch).single_call();
  if (!single) return false;
  single->sweep->routine->prepare(executor(), single->lane_steps);
  Invocation call(*single->sweep, {arguments, executor()});
  for (std::size_t i = 0; i < single->ports.size(); ++i) {
    Place origin = single->ports[i].origin;
    if (i < kernel.operands()) {
      const auto [memory, offset] = arguments.operands[i];
      const auto storage = storage_of(kernel, i);
      origin = storage ? place_of(memory->host()) + offset * size_of(*storage) : offset;
    }
    call.bind(origin, single->ports[i].strides);
  }
  call.run(single->rows, single->lanes);
  return true;
}

// Inputs: f64 x, u8 byte, the step's number, and a line's f64 seed. The state is (level, hash).
// The feed of x goes through so many square roots.
KernelPtr filter(int roots) {
  jit::Kernel kernel{.pattern = jit::Pattern::recur,
                     .inputs = {Storage::f64, Storage::u8, std::nullopt, Storage::f64},
                     .stores = {Storage::f64, Storage::i16},
                     .outputs = {Storage::f64, Storage::i32},
                     .scalars = 1};
  kernel.body =
      function({Type::f64, Type::i32, Type::i64, Type::f64}, [&](auto&, const Values& in) {
        Value x = in[0];
        for (int i = 0; i < roots; ++i) x = sqrt(x + 2);
        return Values{x + convert(in[2], Type::f64), in[1], in[1] < 200, in[3] * 3};
      });
  kernel.loop.start = function(kernel.body.result_types(), [](ir::Builder& b, const Values& feeds) {
    return Values{feeds[3], b.integer(Type::i32, 1)};
  });
  kernel.loop.step =
      function({Type::f64, Type::i32, Type::f64, Type::i32, Type::mask, Type::f64},
               [](ir::Builder& b, const Values& v) {
                 const Value level = select(v[4], v[0] * 0.5 + v[2], v[0] - v[5]);
                 const Value sum = v[1] * 31 + v[3];
                 const Value modulus = b.argument(Type::i32, 0);
                 return Values{level, sum - div_u(sum, modulus) * modulus, level - v[0], sum};
               });
  kernel.loop.finish = function({Type::f64, Type::i32}, [](auto&, const Values& s) { return s; });
  return std::make_shared<const jit::Kernel>(std::move(kernel));
}

// Scans the middle axis. Returns whether that can be one call.
bool check_filter(const KernelPtr& kernel, int roots, dim_t outer, dim_t steps, dim_t inner,
                  bool reverse) {
  constexpr std::uint32_t modulus = 65521;
  const dim_t lines = outer * inner;
  Buffer<double> x(lines * steps), seeds(lines), changes(lines * steps), levels(lines);
  Buffer<std::uint8_t> bytes(lines * steps);
  Buffer<std::uint16_t> sums(lines * steps);
  Buffer<std::uint32_t> hashes(lines);
  std::iota(x.elements.begin(), x.elements.end(), 0.3);
  std::iota(seeds.elements.begin(), seeds.elements.end(), 0.7);
  for (dim_t i = 0; i < lines * steps; ++i) bytes[i] = static_cast<std::uint8_t>(i * i / 7);

  const dim_t along = reverse ? -inner : inner;
  const dim_t first = reverse ? (steps - 1) * inner : 0;
  auto expected = std::tuple(changes.elements, sums.elements, levels.elements, hashes.elements);
  for (dim_t line = 0; line < lines; ++line) {
    double level = seeds[line] * 3;
    std::uint32_t hash = 1;
    for (dim_t step = 0; step < steps; ++step) {
      const dim_t at = line / inner * steps * inner + line % inner + first + step * along;
      double fed = x[at];
      for (int i = 0; i < roots; ++i) fed = std::sqrt(fed + 2);
      fed += static_cast<double>(step);
      const double next = bytes[at] < 200 ? level * 0.5 + fed : level - seeds[line] * 3;
      const std::uint32_t sum = hash * 31 + bytes[at];
      std::get<0>(expected)[as_size(at)] = next - level;
      std::get<1>(expected)[as_size(at)] = static_cast<std::uint16_t>(sum);
      std::get<2>(expected)[as_size(line)] = level = next;
      std::get<3>(expected)[as_size(line)] = hash = sum % modulus;
    }
  }

  const dim_t sheet = steps * inner;
  const auto launch =
      schedule(kernel, {{Axis{outer, {sheet, sheet, 0, inner, sheet, sheet, inner, inner}},
                         Axis{inner, {1, 1, 0, 1, 1, 1, 1, 1}}},
                        {Axis{steps, {along, along, 1, 0, along, along, 0, 0}}}});
  const std::array<jit::Binding, 8> operands{{{&x.memory, first},
                                              {&bytes.memory, first},
                                              {},
                                              {&seeds.memory},
                                              {&changes.memory, first},
                                              {&sums.memory, first},
                                              {&levels.memory},
                                              {&hashes.memory}}};
  const std::array<std::uint64_t, 1> scalars{modulus};
  const auto results = std::tie(changes.elements, sums.elements, levels.elements, hashes.elements);
  const auto check_and_clear = [&] {
    BOOST_TEST((results == expected), outer << " x " << steps << " x " << inner << ", " << reverse);
    std::apply([](auto&... result) { (std::ranges::fill(result, 0), ...); }, results);
  };
  launch->run({.operands = operands, .scalars = scalars});
  check_and_clear();
  if (!run_single_call(*kernel, *launch, {.operands = operands, .scalars = scalars})) return false;
  check_and_clear();
  return true;
}

// Gives each `state = (state + x) % modulus`, or with `state * x`.
KernelPtr residues(DType dtype, bool multiplies) {
  const Type type = size_of(dtype) == 8 ? Type::i64 : Type::i32;
  jit::Kernel kernel{.pattern = jit::Pattern::recur,
                     .inputs = {Storage::i64},
                     .stores = {Storage::i64},
                     .scalars = 1};
  kernel.body =
      function({Type::i64}, [&](auto&, const Values& in) { return Values{convert(in[0], type)}; });
  kernel.loop.start =
      function({type}, [&](ir::Builder& b, auto&) { return Values{b.integer(type, 1)}; });
  kernel.loop.step = function({type, type}, [&](ir::Builder& b, const Values& v) {
    Value next = multiplies ? (v[0] | 1) * v[1] : v[0] + v[1];
    const auto spare = bit_width(type) - 8 * size_of(dtype);
    next = is_unsigned_integer(dtype) ? next & (~std::uint64_t{0} >> (64 - 8 * size_of(dtype)))
                                      : next << spare >> spare;
    next = math::divide_flooring(next, b.argument(type, 0), dtype).remainder;
    return Values{next, convert(next, Type::i64)};
  });
  kernel.loop.finish = function({type}, [](auto&, auto&) { return Values{}; });
  return std::make_shared<const jit::Kernel>(std::move(kernel));
}

template <class T>
void check_residues(DType dtype, bool multiplies, dim_t lines = 1) {
  using Limits = std::numeric_limits<T>;
  constexpr dim_t steps = 600;
  test::Random random(1);
  Buffer<dim_t> x(steps), results(steps * lines);
  for (dim_t& term : x.elements)
    term = static_cast<dim_t>(+static_cast<T>(test::random_value(Type::i64, random)));
  const KernelPtr kernel = residues(dtype, multiplies);
  // The lines of a vector all read the same terms.
  const auto launch = schedule(kernel, {{{lines, {0, steps}}}, {{steps, {1, 1}}}});
  for (const T modulus :
       {T(0), T(1), T(-1), T(3), T(-7), T(64), T(-64), T(101), Limits::max(), T(Limits::max() / 2),
        T(Limits::max() / 2 + 1), T(Limits::max() / 2 + 2), Limits::min()}) {
    launch->run({.operands = std::array{jit::Binding{&x.memory}, jit::Binding{&results.memory}},
                 .scalars = std::array{static_cast<std::uint64_t>(modulus)}});
    dim_t wrong = 0;
    T state = 1;
    for (dim_t i = 0; i < steps; ++i) {
      const auto a = static_cast<std::uint64_t>(+state), b = static_cast<std::uint64_t>(x[i]);
      __extension__ const __int128 next = +static_cast<T>(multiplies ? (a | 1) * b : a + b);
      state = modulus == 0 ? T(0) : static_cast<T>((next % modulus + modulus) % modulus);
      if (static_cast<T>(results[i]) != state) ++wrong;
    }
    BOOST_TEST(wrong == 0,
               wrong << " wrong residues of " << +modulus << " in " << sizeof(T) << " bytes");
  }
}

// Counts Collatz's steps down to 1, which 0 never reaches. The condition shares `n >> 1` with them.
KernelPtr collatz(bool ends_in_region = false) {
  jit::Kernel kernel{.pattern = jit::Pattern::iterate,
                     .inputs = {Storage::i64},
                     .stores = {Storage::i64, Storage::f64},
                     .scalars = 1};
  const std::vector<Type> types{Type::i64, Type::f64, Type::i64};
  kernel.body = function({Type::i64}, [](auto&, const Values& in) { return in; });
  kernel.loop.start = function({Type::i64}, [](ir::Builder& b, const Values& feeds) {
    return Values{feeds[0], b.real(Type::f64, 0)};
  });
  kernel.loop.condition = function(types, [&](ir::Builder& b, const Values& v) {
    const Value is_large = (v[0] >> 1) != 0;
    if (!ends_in_region) return Values{is_large | (v[0] == 0)};
    return Values{b.when(!is_large, is_large, [&] { return v[0] == 0; })};
  });
  kernel.loop.step = function(types, [](ir::Builder& b, const Values& v) {
    const Value two = b.index(2);
    return Values{select(v[0] == div_u(v[0], two) * two, v[0] >> 1, v[0] * 3 + 1), v[1] + 1};
  });
  kernel.loop.finish =
      function(types, [](auto&, const Values& v) { return Values{v[0] + v[2], v[1]}; });
  return std::make_shared<const jit::Kernel>(std::move(kernel));
}

// The numbers count down to 1, but that the one at `endless` is 0.
void check_collatz(const KernelPtr& kernel, dim_t count, dim_t limit, dim_t endless = -1,
                   jit::Watcher* watcher = nullptr) {
  Buffer<dim_t> numbers(count), ends(count);
  Buffer<double> steps(count);
  for (dim_t i = 0; i < count; ++i) numbers[i] = i == endless ? 0 : count - i;
  const auto launch = schedule(kernel, {{Axis{count, {1, 1, 1}}}});
  const std::array<jit::Binding, 3> operands{{{&numbers.memory}, {&ends.memory}, {&steps.memory}}};
  const std::array scalars{static_cast<std::uint64_t>(limit)};
  const auto check_and_clear = [&] {
    dim_t wrong = 0;
    for (dim_t i = 0; i < count; ++i) {
      dim_t n = numbers[i], taken = 0;
      for (; n != 1 && taken < limit; ++taken) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
      if (ends[i] != n + numbers[i] || steps[i] != static_cast<double>(taken)) ++wrong;
      steps[i] = -1;
    }
    BOOST_TEST(wrong == 0, wrong << " of " << count << " are wrong at a limit of " << limit);
  };
  launch->run({.operands = operands, .scalars = scalars, .watcher = watcher});
  check_and_clear();
  if (run_single_call(*kernel, *launch, {.operands = operands, .scalars = scalars}))
    check_and_clear();
}

// Throws only once, so the launch must stop its other threads itself.
struct Impatient final : jit::Watcher {
  void poll() override {
    if (++polls == 40) throw std::runtime_error("enough");
  }
  std::atomic<int> polls{0};
};

BOOST_AUTO_TEST_SUITE(loops)

BOOST_AUTO_TEST_CASE(a_recurrence_runs_along_any_axis) {
  const KernelPtr kernel = filter(0);
  constexpr std::array<std::array<dim_t, 3>, 11> shapes{{{1, 40'001, 1},
                                                         {3, 20'001, 1},
                                                         {1, 20'001, 2},
                                                         {21, 1031, 1},
                                                         {67, 1024, 1},
                                                         {1029, 37, 1},
                                                         {777, 3, 1},
                                                         {1, 1, 100},
                                                         {1, 1031, 70},
                                                         {1, 37, 4999},
                                                         {5, 33, 19}}};
  on_each_executor([&] {
    for (const auto [outer, steps, inner] : shapes) {
      for (const bool reverse : {false, true})
        check_filter(kernel, 0, outer, steps, inner, reverse);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_recurrence_may_outgrow_the_cache) {
  const KernelPtr kernel = filter(0);
  on_each_executor([&] {
    check_filter(kernel, 0, 1, 20'001, 128, true);
    check_filter(kernel, 0, 1, 301, 8448, false);
  });
}

BOOST_AUTO_TEST_CASE(a_short_recurrence_is_one_call) {
  const KernelPtr kernel = filter(0);
  on_each_executor([&] {
    BOOST_TEST(check_filter(kernel, 0, 1, 200, 1, false));
    BOOST_TEST(check_filter(kernel, 0, 1, 1, 1, false));
    BOOST_TEST(check_filter(kernel, 0, 1, 20, 100, true));
  });
}

BOOST_AUTO_TEST_CASE(one_line_may_have_costly_feeds) {
  constexpr int roots = 20;
  const KernelPtr kernel = filter(roots);
  on_each_executor([&] {
    for (const dim_t steps : {5, 100, 10'001}) {
      for (const bool reverse : {false, true}) check_filter(kernel, roots, 1, steps, 1, reverse);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_step_takes_remainders_of_any_integers) {
  on_each_executor([] {
    for (const bool multiplies : {false, true}) {
      check_residues<std::int64_t>(i64, multiplies);
      check_residues<std::uint64_t>(u64, multiplies);
      check_residues<std::int64_t>(i64, multiplies, 4);
      check_residues<std::int32_t>(i32, multiplies);
      check_residues<std::uint32_t>(u32, multiplies);
      check_residues<std::int16_t>(i16, multiplies);
      check_residues<std::uint16_t>(u16, multiplies);
      check_residues<std::int8_t>(i8, multiplies);
      check_residues<std::uint8_t>(u8, multiplies);
    }
  });
}

BOOST_AUTO_TEST_CASE(each_element_iterates_until_it_is_done) {
  const KernelPtr kernel = collatz();
  on_each_executor([&] {
    for (const dim_t count : {1, 3, 27, 100, 5001}) {
      for (const dim_t limit : {dim_t{1}, dim_t{50}, forever}) check_collatz(kernel, count, limit);
      check_collatz(kernel, count, 100'003, count / 2);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_condition_may_end_in_a_region) {
  const KernelPtr kernel = collatz(true);
  on_each_executor([&] {
    for (const dim_t count : {1, 100}) check_collatz(kernel, count, 1000, count / 3 - 1);
  });
}

BOOST_AUTO_TEST_CASE(a_watcher_ends_an_endless_loop) {
  const KernelPtr kernel = collatz();
  on_each_executor([&] {
    for (const dim_t count : {1, 100, 500}) {
      Impatient watcher;
      BOOST_CHECK_THROW(check_collatz(kernel, count, forever, count - 1, &watcher),
                        std::runtime_error);
    }
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace ingot::cpu
