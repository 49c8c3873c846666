#include "test/fuzz/costs/loop.hpp"

#include <fmt/core.h>

#include <bit>

#include "ingot/ingot.hpp"
#include "test/support/data.hpp"
#include "test/support/process.hpp"

namespace ingot::test::costs {
namespace {

constexpr std::size_t grid_count = 3;

class Runner {
 public:
  Runner(const Loop& loop, dim_t steps, bool is_eager)
      : loop_(loop),
        is_eager_(is_eager),
        results_{zeros({}, f64), zeros({steps}, f64), zeros(loop.shape, f64)} {
    random::Generator generator(1);
    for (Array& grid : grids_) {
      grid = generator.uniform(loop.shape, f64);
      if (is_eager || !loop.starts_generated) eval(grid);
    }
  }

  void step(dim_t step) {
    const dim_t row = 1 + step % (std::min(loop_.shape[0], loop_.shape[1]) - 2);
    for (const auto& [statement, a, b, k] : loop_.body) {
      const std::size_t records = results_.records.size();
      statement->run({grids_[a], grids_[b], results_, step, row, k});
      if (is_eager_) settle(grids_[a], results_.records.size() > records);
    }
  }

  std::uint64_t finish() {
    std::vector<Array> all(results_.records.begin(), results_.records.end());
    all.insert(all.end(), results_.window.begin(), results_.window.end());
    all.insert(all.end(), grids_.begin(), grids_.end());
    all.insert(all.end(), {results_.total, results_.history, results_.average});
    if (!loop_.asks_singly) eval(all);
    std::uint64_t hash = 0;
    const auto add = [&](const std::vector<double>& values) {
      for (const double value : values)
        hash = std::rotl((hash + std::bit_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15, 23);
    };
    for (const Array& each : all) add(eval(each).to_vector<double>());
    add(results_.readings);
    return hash;
  }

 private:
  // A run that can be stopped is planned for its own offsets, and so checks those that are rebound.
  void settle(const Array& changed, bool has_new_record) {
    if (has_new_record) results_.records.back() = copy(results_.records.back());
    std::vector<Array> all{changed, results_.total, results_.history};
    if (!results_.window.empty()) all.push_back(results_.window.back());
    all.push_back(results_.average);
    eval(all, {.stop = never_.get_token()});
  }

  const Loop& loop_;
  bool is_eager_;
  std::array<Array, grid_count> grids_;
  Results results_;
  std::stop_source never_;
};

}  // namespace

Loop random_loop(std::uint64_t seed) {
  Dice dice(seed);
  // Only large grids show a leak, and small ones show repeated work as well.
  const dim_t side = dice.one_in(8) ? 256 : 48;
  Loop loop{.shape = {side + dice.below(side / 2), side + dice.below(side / 2)},
            .starts_generated = dice.one_in(3),
            .asks_singly = dice.one_in(2),
            .limit = dice.one_in(4) ? dice.between(2, 4) : 0};
  const auto grid = [&] { return static_cast<std::size_t>(dice.one_in(2) ? 0 : dice.below(3)); };
  for (dim_t lines = dice.between(1, 6); lines > 0; --lines) {
    const auto which = static_cast<std::size_t>(dice.below(std::ssize(statements())));
    loop.body.push_back({&statements()[which], grid(), grid(), dice.between(1, 7)});
  }
  return loop;
}

std::string text_of(const Loop& loop) {
  std::string text = fmt::format("  {} x {}, {}, results asked for {}, limit {}\n", loop.shape[0],
                                 loop.shape[1], loop.starts_generated ? "generated" : "stored",
                                 loop.asks_singly ? "singly" : "together", loop.limit);
  for (const auto& [statement, a, b, k] : loop.body)
    text +=
        fmt::format("  {};  // a is grid {}, b is grid {}, k is {}\n", statement->text, a, b, k);
  return text;
}

Outcome run(const Loop& loop, dim_t steps, bool is_eager) {
  Outcome outcome;
  const double before = stats().work;
  outcome.peak_bytes = peak_bytes_of([&] {
    Runner runner(loop, steps, is_eager);
    for (dim_t step = 0; step < steps; ++step) runner.step(step);
    outcome.hash = runner.finish();
  });
  outcome.work = stats().work - before;
  return outcome;
}

}  // namespace ingot::test::costs
