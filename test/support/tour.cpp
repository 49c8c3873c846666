#include "test/support/tour.hpp"

#include <limits>
#include <sstream>

#include "ingot/ingot.hpp"
#include "test/support/process.hpp"

namespace ingot::test {
namespace {

void configure(const std::string& folder) {
  const std::string cache = cache_dir();
  set_cache_dir("some/relative/folder");
  set_cache_dir(cache);
  set_dump_dir(folder + "/a/b/c");
  eval(arange(7) * 3);
  set_dump_dir("");
}

void compute(std::ostream& out, const Array& x) {
  const Array ids = (abs(x) * 3).astype(i32);
  Array written = x * 2;
  written(x > 1) = 0.1;
  Array scattered = zeros({40});
  put(scattered, flatten(ids), flatten(x));
  out << sum(x) << stddev(x, {.axis = 0, .correction = 0.1}) << cumsum(flatten(x)) << exact_sum(x)
      << softmax(x) << written << x(x > 2) << histogram(x, {.bins = 7}) << scattered
      << transpose(x).astype(f16) << lgamma(x.astype(f64)) + pow(abs(x), sin(x.astype(f64) * 1e30));
}

// The reductions share a pass, whose live values spill by the kilobyte.
void crowd(std::ostream& out, const Array& x) {
  if (on_opencl()) return;  // a device has a stack of its own, and would build this for long
  const Array row = eval(flatten(x)({0, 4096}).astype(f64));
  std::vector<Array> spreads;
  for (int scale = 2; scale < 41; ++scale) spreads.push_back(var(row * scale));
  eval(spreads);
  out << spreads.back();
}

void stream(std::ostream& out, const Array& x, const std::string& folder) {
  save_npy(folder + "/x.npy", x + 1, {.progress = [](Progress) {}});
  const Array opened = open_npy(folder + "/x.npy");
  save_npy(folder + "/y.npy", opened - mean(opened), {.memory_limit = 256 << 10});
  out << load_npy(folder + "/y.npy");
  // No link of this chain fits, so each is computed on demand, from within the next.
  Array chain = arange(1 << 16);
  for (int link = 0; link < 12; ++link) chain = cumsum(chain) ^ link;
  save_npy(folder + "/z.npy", chain, {.memory_limit = 512 << 10});
  out << load_npy(folder + "/z.npy");
}

void inspect(std::ostream& out, const Array& x) {
  const Plan plan = explain(x - max(x));
  out << plan << plan.graphviz() << history().empty() << (stats().launches > 0)
      << devices().front().name;
}

void provoke(std::ostream& out) {
  constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
  random::Generator generator(1);
  const auto refusal = [&](auto action) {
    try {
      static_cast<void>(action());
      out << "accepted";
    } catch (const Error&) {
      out << "refused";
    }
  };
  refusal([&] { return generator.bernoulli(not_a_number, {3}); });
  refusal([&] { return dropout(ones({3}), 1.1, generator); });
  refusal([&] { return generator.integers(0.1, 5, {3}); });
  refusal([&] { return var(ones({3}), {.correction = not_a_number}); });
  refusal([&] { return layer_norm(ones({3}), {.eps = not_a_number}); });
  refusal([&] { return histogram(ones({3}), {.bins = 2, .lo = not_a_number, .hi = 1}); });
  refusal([&] { return eval(arange((dim_t{1} << 55) + 1)); });
  refusal([&] { return arange((dim_t{1} << 55) + 1).to_vector<std::int8_t>(); });
  refusal([&] { return load_npy("/no/such/file.npy"); });
}

}  // namespace

std::string tour(const std::string& folder) {
  configure(folder);
  const ScopedThreads scoped(3);
  std::ostringstream out;
  const Array x = eval(random::Generator(1).normal({300, 700}));
  compute(out, x);
  crowd(out, x);
  stream(out, x, folder);
  inspect(out, x);
  provoke(out);
  return out.str();
}

}  // namespace ingot::test
