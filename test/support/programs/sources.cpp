// Operations without operands: data in memory and in files, creation and random draws. Each gives
// exactly the shape that is asked for.
#include "test/support/arrange.hpp"
#include "test/support/files.hpp"
#include "test/support/naive/random.hpp"
#include "test/support/programs/generator.hpp"

namespace ingot::test::programs {
namespace {

struct Data {
  Host host;
  std::string code;
};

Data any_data(Generator& g, const Shape& shape) {
  const DType type = g.any_type();
  const auto seed = static_cast<std::uint64_t>(g.below(1000));
  const std::string given = fmt::format("{}, {}, {}", code_of(type), code_of(shape), seed);
  const dim_t kind = g.below(10);
  if (kind == 9 || type == boolean)
    return {random_bits(type, shape, seed), fmt::format("random_bits({})", given)};
  if (kind >= 7) return {special_data(type, shape, seed), fmt::format("special_data({})", given)};
  if (kind >= 5 && is_floating(real_type(type))) {
    return {cancelling_data(type, shape, seed), fmt::format("cancelling_data({})", given)};
  }
  if (kind >= 3 && is_floating(real_type(type))) {
    return {uniform_data(type, shape, seed), fmt::format("uniform_data({})", given)};
  }
  return {uniform_data(type, shape, seed, -9, 30), fmt::format("uniform_data({}, -9, 30)", given)};
}

Term draw_stored(Generator& g, const Shape& shape) {
  const Data data = any_data(g, shape);
  return stored(data.host, data.code);
}

Term draw_file(Generator& g, const Shape& shape) {
  if (!g.style.streams) return draw_stored(g, shape);
  const Data data = any_data(g, shape);
  return make_term("in_file", fmt::format("in_file({})", data.code), data.host,
                   [host = data.host](Machine&) { return in_file(host); });
}

Term draw_borrowed(Generator& g, const Shape& shape) {
  const Data data = any_data(g, shape);
  const dim_t step = g.pick(std::array{1, 1, 2, -1, 3});
  return make_term("borrowed", fmt::format("borrowed({}, {})", data.code, step), data.host,
                   [host = data.host, step](Machine&) { return borrowed(host, step); });
}

Host filled(DType type, const Shape& shape, const Term& number) {
  return naive::broadcast_to(naive::astype(number->host, type), shape);
}

Term draw_zeros(Generator& g, const Shape& shape) {
  const DType type = g.any_type();
  return CALL(zeros, filled(type, shape, integer(0)), shape, type);
}

Term draw_ones(Generator& g, const Shape& shape) {
  const DType type = g.any_type();
  return CALL(ones, filled(type, shape, integer(1)), shape, type);
}

Term draw_full(Generator& g, const Shape& shape) {
  const DType type = g.any_type();
  const Term value = g.number(type);
  return CALL(full, filled(type, shape, value), shape, *value->number, type);
}

Term draw_zeros_like(Generator& g, const Shape& shape) {
  const Term a = draw_stored(g, shape);
  return CALL(zeros_like, filled(a->host.dtype, shape, integer(0)), a);
}

Term draw_ones_like(Generator& g, const Shape& shape) {
  const Term a = draw_stored(g, shape);
  const DType type = g.any_type();
  return CALL(ones_like, filled(type, shape, integer(1)), a, type);
}

Term draw_full_like(Generator& g, const Shape& shape) {
  const Term a = draw_stored(g, shape);
  const Term value = g.number(a->host.dtype);
  return CALL(full_like, filled(a->host.dtype, shape, value), a, *value->number);
}

Term draw_arange(Generator& g, const Shape& shape) {
  const DType type = g.any_type();
  const dim_t count = count_of(shape);
  const dim_t start = g.pick(std::array{0, 0, 1, -7, 2147483640});
  const dim_t step = g.pick(std::array{1, 1, 3, -2});
  const dim_t stop = start + count * step;
  const Host whole = tabulate(
      i64, {count}, [&](const Shape& at) { return static_cast<Bits>(start + at[0] * step); });
  if (g.one_in(4)) {
    const auto eighths = [](dim_t n) { return static_cast<double>(n) / 8; };
    return reshaped(CALL(arange, inexact, eighths(start), eighths(stop), eighths(step), type),
                    shape);
  }
  return reshaped(CALL(arange, naive::astype(whole, type), start, stop, step, type), shape);
}

Term draw_linspace(Generator& g, const Shape& shape) {
  const DType type = g.any_type();
  const double start = g.pick(std::array{0.0, -1.0, 0.1, -3e38});
  const double stop = g.pick(std::array{1.0, 100.0, -7.3, 1e-40});
  return reshaped(CALL(linspace, inexact, start, stop, count_of(shape), type), shape);
}

Term draw_eye(Generator& g, const Shape& shape) {
  const DType type = g.any_type();
  const dim_t columns = shape.empty() ? 1 : shape[-1];
  const dim_t rows = columns == 0 ? 2 : count_of(shape) / columns;
  const dim_t k = g.pick(std::array{0, 1, -1, 5});
  const Host host = tabulate(boolean, {rows, columns},
                             [&](const Shape& at) { return at[1] - at[0] == k ? 1U : 0U; });
  return reshaped(CALL(eye, naive::astype(host, type), rows, columns, k, type), shape);
}

Term draw_random(Generator& g, std::string_view name, const Shape& shape) {
  const random::Generator start = any_stream(g);
  const auto term = [&](const std::string& arguments, std::optional<Host> host, const auto& draw) {
    return make_term(name, fmt::format("{}.{}({})", code_of(start), name, arguments),
                     std::move(host), [start, draw](Machine&) { return draw(own_copy(start)); });
  };
  using Stream = random::Generator;
  if (name == "bernoulli") {
    const double p = g.pick(std::array{0.5, 0.1, 0.0, 1.0});
    return term(fmt::format("{}, {}", p, code_of(shape)), naive::bernoulli(start, p, shape),
                [=](Stream rng) { return rng.bernoulli(p, shape); });
  }
  if (name == "integers") {
    const DType type = g.pick(integer_types);
    const dim_t low = is_signed_integer(type) ? -g.below(100) : g.below(3);
    const dim_t high =
        3 + g.below(static_cast<dim_t>(std::min(all_bits(type) / 2 - 3, all_bits(u32) * 9)));
    return term(fmt::format("{}, {}, {}, {}", low, high, code_of(shape), code_of(type)),
                naive::integers(start, low, high, shape, type),
                [=](Stream rng) { return rng.integers(low, high, shape, type); });
  }
  const DType type = g.pick(std::array{f32, f32, f64, f16, bf16});
  const std::string arguments = fmt::format("{}, {}", code_of(shape), code_of(type));
  if (name == "normal") {
    return term(arguments, inexact, [=](Stream rng) { return rng.normal(shape, type); });
  }
  return term(arguments, naive::uniform(start, shape, type),
              [=](Stream rng) { return rng.uniform(shape, type); });
}

}  // namespace

random::Generator any_stream(Generator& g) {
  const std::uint64_t seed = g.pick(std::array<std::uint64_t, 3>{0, 42, 0x9876543210FEDCBA});
  // Draws from the last two cross 2^32 and 2^64.
  const std::uint64_t offset = g.pick(std::array<std::uint64_t, 4>{0, 77, 0xFFFFFFFD, ~Bits{2}});
  return random::Generator(seed, offset,
                           g.pick(std::array{random::Engine::philox, random::Engine::fast}));
}

Term stored(const Host& host, const std::string& code) {
  return make_term("to_array", fmt::format("to_array({})", code), host,
                   [host](Machine& machine) { return machine.route.in(host); });
}

Operations source_operations() {
  Operations list{{"to_array", 90, draw_stored},
                  {"in_file", 6, draw_file},
                  {"borrowed", 6, draw_borrowed},
                  {"zeros", 2, draw_zeros},
                  {"ones", 2, draw_ones},
                  {"full", 3, draw_full},
                  {"zeros_like", 1, draw_zeros_like},
                  {"ones_like", 1, draw_ones_like},
                  {"full_like", 1, draw_full_like},
                  {"arange", 10, draw_arange},
                  {"linspace", 2, draw_linspace},
                  {"eye", 2, draw_eye}};
  for (const std::string_view name : {"uniform", "normal", "integers", "bernoulli"}) {
    list.push_back({name, 1, [name](Generator& g, const Shape& shape) {
                      return draw_random(g, name, shape);
                    }});
  }
  return list;
}

}  // namespace ingot::test::programs
