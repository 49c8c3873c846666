// Runs the same programs on every executor and device, and prints a hash of each result's bits.
// Exits with 1 if any differs from the interpreter, or if a device fails Ingot's own probe.
#include <fmt/core.h>

#include <algorithm>
#include <ingot/ingot.hpp>
#include <string>
#include <vector>

namespace ig = ingot;

namespace {

constexpr ig::dim_t rows = 300, columns = 4001;

struct Program {
  const char* name;
  ig::Array (*run)(const ig::Array& x);
  bool needs_f64 = false;
};

// Terms of sixty binary orders of magnitude that cancel, so that a sum shows its order.
ig::Array cancelling(const ig::Array& x) {
  const auto wide = ig::ldexp(x, ig::floor(x * 1000).astype(ig::i32) % 60);
  return wide - ig::flip(wide);
}

ig::Array ids_of(const ig::Array& x) { return ig::flatten(ig::abs(x) * 100).astype(ig::i64); }

const std::vector<Program> programs{
    {"random normal", [](const ig::Array& x) { return x; }},
    {"x * x + x / 3", [](const ig::Array& x) { return x * x + x / 3; }},
    {"subnormals", [](const ig::Array& x) { return x * 1e-30F * 1e-10F; }},
    {"subnormal fma",
     [](const ig::Array& x) { return ig::fma(x * 1e-20F, x * 1e-20F, x * 1e-40F); }},
    {"sqrt, with NaNs", [](const ig::Array& x) { return ig::sqrt(x); }},
    {"exp, log, sin", [](const ig::Array& x) { return ig::sin(ig::exp(x * 9)) + ig::log(x * x); }},
    {"f64 erfinv", [](const ig::Array& x) { return ig::erfinv(x.astype(ig::f64) / 4); }, true},
    {"bf16 arithmetic",
     [](const ig::Array& x) { return (x.astype(ig::bf16) / 7).astype(ig::f32); }},
    {"cancelling sum", [](const ig::Array& x) { return ig::sum(cancelling(x)); }},
    {"column sums", [](const ig::Array& x) { return ig::sum(cancelling(x), {.axis = 0}); }},
    {"row variances", [](const ig::Array& x) { return ig::var(x + 1000, {.axis = 1}); }},
    {"cumsum", [](const ig::Array& x) { return ig::cumsum(ig::flatten(cancelling(x))); }},
    {"softmax", [](const ig::Array& x) { return ig::softmax(x); }},
    {"compress", [](const ig::Array& x) { return x(x > 1); }},
    {"segment_sum", [](const ig::Array& x) { return ig::segment_sum(ig::flatten(x), ids_of(x)); }},
    {"put, duplicates", [](const ig::Array& x) {
       auto slots = ig::zeros({1000});
       ig::put(slots, ids_of(x), ig::flatten(x));
       return slots;
     }}};

// FNV-1a over the elements' bits.
std::string hash_of(const ig::Array& a) {
  std::uint64_t hash = 0xcbf29ce484222325;
  const auto add = [&](const auto& words) {
    for (const std::uint64_t word : words) hash = (hash ^ word) * 0x100000001b3;
  };
  a.dtype() == ig::f64 ? add(ig::bitcast(a, ig::u64).to_vector<std::uint64_t>())
                       : add(ig::bitcast(a, ig::u32).to_vector<std::uint32_t>());
  return fmt::format("{:08x}", static_cast<std::uint32_t>(hash ^ hash >> 32));
}

struct Column {
  std::string name;
  /// Empty for a program that needs what the device lacks.
  std::vector<std::string> hashes;
};

Column run_all(const std::string& name, const ig::DeviceInfo& info) {
  const ig::DeviceScope scope(info.device);
  const auto x = ig::eval(ig::random::Generator(42).normal({rows, columns}));
  Column column{name, {}};
  for (const Program& program : programs) {
    column.hashes.push_back(program.needs_f64 && !info.limits.f64 ? "" : hash_of(program.run(x)));
  }
  return column;
}

std::vector<Column> run_everywhere(const std::vector<ig::DeviceInfo>& devices) {
  std::vector<Column> table;
  for (const auto& [name, executor] : {std::pair{"interpreter", ig::Executor::interpreter},
                                       {"asmjit", ig::Executor::asmjit},
                                       {"llvm", ig::Executor::llvm}}) {
    try {
      ig::set_executor(executor);
      table.push_back(run_all(name, devices[0]));
    } catch (const ig::ResourceError&) {
      fmt::print("{} cannot be loaded here\n", name);
    } catch (const ig::UsageError&) {
      fmt::print("{} is not available here\n", name);
    }
  }
  ig::set_executor(ig::Executor::automatic);
  for (const ig::DeviceInfo& info : devices) {
    if (info.device.is_cpu()) continue;
    const std::string name = fmt::format("opencl:{}", info.device.number());
    fmt::print("{} is {}{}\n", name, info.name, info.exact ? "" : ", not exact: " + info.reason);
    if (info.usable && (info.exact || ig::allow_inexact())) {
      table.push_back(run_all(name, info));
    } else {
      fmt::print("{} is NOT COMPARED\n", name);
    }
  }
  return table;
}

bool print(const std::vector<Column>& table) {
  fmt::print("\n{:<16}", "");
  for (const Column& column : table) fmt::print("{:>13}", column.name);
  bool all_same = true;
  for (std::size_t row = 0; row < programs.size(); ++row) {
    fmt::print("\n{:<16}", programs[row].name);
    bool same = true;
    for (const Column& column : table) {
      const std::string& hash = column.hashes[row];
      fmt::print("{:>13}", hash.empty() ? "no f64" : hash);
      same = same && (hash.empty() || hash == table[0].hashes[row]);
    }
    all_same = all_same && same;
    fmt::print("  {}", same ? "same" : "DIFFERENT");
  }
  fmt::print("\n");
  return all_same;
}

}  // namespace

int main() {
  try {
    const std::vector<ig::DeviceInfo> devices = ig::devices();
    const auto differs = [](const ig::DeviceInfo& info) { return info.usable && !info.exact; };
    return print(run_everywhere(devices)) && std::ranges::none_of(devices, differs) ? 0 : 1;
  } catch (const ig::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
