#include "test/support/random_program.hpp"

#include <fmt/core.h>

#include "ingot/ingot.hpp"
#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/process.hpp"

namespace ingot::test {
namespace {

class RandomProgram : RandomExpressions {
 public:
  using RandomExpressions::RandomExpressions;
  using RandomExpressions::route;

  /// Throws at the first wrong result.
  void run() {
    const int count = dice.pick(std::array{1, 2, 3, 7});
    const ScopedThreads scoped(count);
    write(fmt::format("set_threads({})", count));
    define(any_shape());
    for (dim_t left = dice.between(1, 10); left > 0; --left) statement();
    if (dice.one_in(2)) evaluate(1);
    while (!variables.empty()) {
      const std::size_t chosen = any_variable();
      check(variables[chosen]);
      drop(chosen);
    }
  }

  const std::string& code() const { return code_; }

 private:
  void statement() {
    const std::size_t chosen = any_variable();
    Twin& variable = variables[chosen];
    switch (dice.below(14)) {
      case 0: return define(any_shape());
      case 1:
      case 2: return define(variable.host.shape);
      case 3: return declare(variable);
      case 4: return replace(variable);
      case 5: return assign_masked(variable);
      case 6: return accumulate(variable);
      case 7: return evaluate(2);
      case 8: return check(variable);
      case 9: return variables.size() > 1 ? drop(chosen) : check(variable);
      default: return assign(variable);
    }
  }

  std::size_t any_variable() { return static_cast<std::size_t>(dice.below(std::ssize(variables))); }
  Twin any_expression(const Shape& shape) {
    return expression(shape, static_cast<int>(dice.below(4)));
  }
  void write(const std::string& line) { code_ += "  " + line + ";\n"; }

  void declare(Twin value) {
    const std::string name = fmt::format("v{}", declared_++);
    write(fmt::format("Array {} = {}", name, value.code));
    value.code = name;
    variables.push_back(std::move(value));
  }

  void define(const Shape& shape) { declare(any_expression(shape)); }

  void replace(Twin& variable) {
    const Twin value = any_expression(variable.host.shape);
    write(fmt::format("{} = {}", variable.code, value.code));
    variable = {value.array, value.host, variable.code};
  }

  void drop(std::size_t chosen) {
    write(variables[chosen].code + " = Array()");
    variables.erase(variables.begin() + static_cast<dim_t>(chosen));
  }

  void assign(Twin& variable) {
    const std::vector<Index> indices = any_slice(variable.host.shape);
    const Twin x = any_expression(broadcastable(naive::slice(variable.host, indices).shape));
    write(fmt::format("{}({}) = {}", variable.code, code_of(indices), x.code));
    variable.array.slice(indices) = x.array;
    variable.host = naive::assign(variable.host, indices, x.host);
  }

  void accumulate(Twin& variable) {
    const DType type = variable.host.dtype;
    const std::vector<Index> indices = any_slice(variable.host.shape);
    const Host old = naive::slice(variable.host, indices);
    const Twin x = any_expression(broadcastable(old.shape));
    write(fmt::format("{}({}) += {}.astype({})", variable.code, code_of(indices), x.code,
                      name_of(type)));
    variable.array.slice(indices) += x.array.astype(type);
    variable.host = naive::assign(variable.host, indices,
                                  naive::apply("add", old, naive::astype(x.host, type)));
  }

  void assign_masked(Twin& variable) {
    const Twin limit = any_expression(broadcastable(variable.host.shape));
    const Twin x = any_expression(broadcastable(variable.host.shape));
    write(fmt::format("{0}({0} > {1}) = {2}", variable.code, limit.code, x.code));
    variable.array(variable.array > limit.array) = x.array;
    variable.host = naive::where(naive::apply("greater", variable.host, limit.host),
                                 naive::astype(x.host, variable.host.dtype), variable.host);
  }

  /// Evaluates together about one in `rarity` of the variables.
  void evaluate(dim_t rarity) {
    std::vector<Array> arrays;
    std::string names;
    for (const Twin& variable : variables) {
      if (!dice.one_in(rarity)) continue;
      arrays.push_back(variable.array);
      names += (names.empty() ? "" : ", ") + variable.code;
    }
    if (arrays.empty()) return;
    write(fmt::format("eval({{{}}})", names));
    eval(arrays);
  }

  void check(const Twin& variable) {
    write(fmt::format("BOOST_TEST(hash_of({}({})) == {:#x}U)", route.out_name, variable.code,
                      hash_of(variable.host)));
    const Verdict verdict = same_bits(route.out(variable.array), variable.host);
    if (!verdict)
      throw std::runtime_error(std::string(verdict.message().begin(), verdict.message().end()));
  }

  std::string code_;
  int declared_ = 0;
};

}  // namespace

Verdict run_random_program(std::uint64_t seed, dim_t size, const Route& route) {
  RandomProgram program(seed, size);
  program.route = route;
  try {
    program.run();
    return true;
  } catch (const std::exception& error) {
    Verdict verdict = false;
    verdict.message() << "\n  // seed " << seed << "\n" << program.code() << error.what();
    return verdict;
  }
}

}  // namespace ingot::test
