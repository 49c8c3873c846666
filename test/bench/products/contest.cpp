// Measures the errors of Ingot and a peer on each product, and times them in turns.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>

#include "ingot/ingot.hpp"
#include "jit/support/integers.hpp"
#include "test/bench/peers.hpp"
#include "test/bench/products/products.hpp"
#include "test/bench/turns.hpp"

namespace ingot::bench {
namespace {

// The bound of Ingot's order, in units of rounding times the magnitude. On random data any order
// stays far inside it, and a wrong formula does not.
constexpr double error_bound = 80;

// Signed, so that sums cancel, and with every bit in use.
template <class T>
Grid draw(const Shape& shape, random::Generator& rng) {
  Grid grid(shape, dtype_of<T>);
  (2 * rng.uniform(shape, grid.dtype()) - 1)
      .copy_to(std::span(grid.data<T>(), as_size(grid.size())));
  return grid;
}

class ProductContest {
 public:
  ProductContest(const Product& product, DType dtype)
      : product_(product), unit_(dtype == f32 ? 0x1p-24 : 0x1p-53) {
    random::Generator rng(1);
    for (const Shape& shape : product.inputs) {
      grids_.push_back((dtype == f32 ? draw<float> : draw<double>)(shape, rng));
      const Array a = grids_.back().array();
      arrays_.push_back(product.is_complex ? eval(complex(a(ellipsis, 0), a(ellipsis, 1))) : a);
    }
    const dim_t samples = std::clamp<dim_t>(8'000'000 / product.terms, 16, 4096);
    const auto size = static_cast<std::uint64_t>(product.results());
    std::mt19937_64 positions(1);
    for (dim_t k = 0; k < samples; ++k) {
      positions_.push_back(static_cast<dim_t>(k == 0 ? size - 1 : positions() % size));
      expected_.push_back(product.expected(grids_, positions_.back()));
    }
  }

  // A call builds the expression, allocates the result and releases it.
  void enter_ingot(const std::string& name, Executor executor) {
    const auto call = [this] { return eval(product_.build(arrays_)); };
    set_executor(executor);
    if (executor == Executor::automatic) {
      call();
      wait_for_compiler();
    }
    Array result = call();
    if (product_.is_complex) result = stack({real(result), imag(result)}, -1);
    if (result.shape() != product_.result) throw std::runtime_error(name + ": wrong shape");
    check(name, take(flatten(result), array(positions_)).to_vector<double>());
    contenders_.push_back({name, [executor, timed = settling(contender(name, call))](dim_t calls) {
                             set_executor(executor);
                             return timed.time(calls);
                           }});
  }

  void enter_peer(Peer& peer) {
    if (!peer.load(product_.formula, grids_)) {
      throw std::runtime_error(peer.name() + " has no " + product_.formula);
    }
    check("peer", peer.sample(positions_));
    peer.enter(contenders_, "peer");
  }

  Figures run() const {
    Figures figures = take_turns(contenders_, long_turns);
    figures.insert(errors_.begin(), errors_.end());
    return figures;
  }

 private:
  // Records the root mean square of the errors over that of the values, in units of rounding.
  void check(const std::string& name, const std::vector<double>& sample) {
    long double errors = 0, values = 0;
    for (std::size_t k = 0; k < positions_.size(); ++k) {
      const auto [value, magnitude] = expected_[k];
      const long double error = std::abs(sample.at(k) - value);
      if (!(error <= error_bound * unit_ * magnitude)) {
        throw std::runtime_error(
            fmt::format("{}: element {} is {}, not {}", name, positions_[k], sample[k], value));
      }
      errors += error * error;
      values += value * value;
    }
    errors_[name + "_error"] = static_cast<double>(std::sqrt(errors / values)) / unit_;
  }

  const Product& product_;
  double unit_;
  Grids grids_;
  std::vector<Array> arrays_;
  std::vector<dim_t> positions_;
  std::vector<Reference> expected_;
  std::vector<Contender> contenders_;
  Figures errors_;
};

}  // namespace

void add_products(const std::vector<std::string>& executors, const Python& openblas_python,
                  const Python& torch_python) {
  const auto peers = std::make_shared<std::map<std::string, Peer>>();  // started on first need
  const Executor first = executor_named(executors.front());
  const bool with_asmjit = (first == Executor::automatic || first == Executor::llvm) &&
                           std::ranges::count(executors, "asmjit") > 0;
  for (const Product& product : products()) {
    const Python python = product.peer == "torch" ? torch_python : openblas_python;
    for (const DType dtype : {f32, f64}) {
      add_figures(fmt::format("products/{}/{}", product.name, name_of(dtype)), [=, &product] {
        set_executor(first);
        ProductContest contest(product, dtype);
        contest.enter_ingot("ingot", first);
        if (with_asmjit) contest.enter_ingot("asmjit", Executor::asmjit);
        Peer* peer = nullptr;
        if (!python.empty()) {
          peer = &peers->try_emplace(product.peer, python, product.peer, "products").first->second;
          contest.enter_peer(*peer);
        }
        Figures figures = contest.run();
        if (peer != nullptr) {
          figures["peer_waited"] = peer->share_waited();
          peer->unload();
        }
        set_executor(first);
        return figures;
      });
    }
  }
}

}  // namespace ingot::bench
