#include "runtime/primitives/check.hpp"

#include "jit/kernel/backend.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

// The encoding of a function without values.
constexpr std::array<dim_t, 1> no_values{1};

class CheckBody final : public graph::Body {
 public:
  CheckBody(std::string_view rule, Judge own, std::size_t numbers)
      : Body("check", graph::Function(no_values)), judge(std::move(own)) {
    whole_operands = numbers;
    first_companion = 1;
    facts.assign(rule.begin(), rule.end());
  }

  double most_work(std::span<const dim_t>, std::span<const std::uint64_t>) const override {
    return 1;
  }

  const Judge judge;
};

class CheckLaunch final : public jit::Launch {
 public:
  CheckLaunch(jit::Backend& backend, Judge judge) : backend_(backend), judge_(std::move(judge)) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    SmallVector<dim_t, 2> numbers;
    for (const jit::Memory* table : arguments.tables) {
      dim_t number = 0;
      backend_.download(*table, std::as_writable_bytes(std::span(&number, 1)));
      numbers.push_back(number);
    }
    judge_({numbers.begin(), numbers.end()});
    constexpr std::array<std::byte, sizeof(dim_t)> zero{};
    backend_.upload(zero, *arguments.operands.back().memory);
    return "host";
  }

 private:
  jit::Backend& backend_;
  Judge judge_;
};

class Check final : public Primitive {
 public:
  constexpr Check()
      : Primitive({.name = "check",
                   .reason = "the outcome of a check",
                   .pattern = jit::Pattern::host,
                   .dependence = Dependence::data}) {}

  void lower(Lowering& lowering, const graph::Function& function, std::size_t id) const override {
    const graph::Value& value = function[id];
    for (std::size_t i = 0; is_table(value, i); ++i) lowering.table_of(value.operands[i]);
    lowering.formula.body = value.body;
    lowering.formula.applications.push_back({value.recipe.operation, value.dtype});
  }

  ir::Values emit(Expansion& expansion, std::span<const Application> applications) const override {
    const Judge& judge = static_cast<const CheckBody&>(*expansion.formula().body).judge;
    expansion.kernel.on_host = [judge](jit::Backend& backend) {
      return std::make_unique<CheckLaunch>(backend, judge);
    };
    return Primitive::emit(expansion, applications);
  }
};

constexpr Check the_check;

}  // namespace

Array check(std::string_view rule, Judge judge, std::span<const Array> numbers) {
  const auto body =
      graph::interned(std::make_shared<CheckBody>(rule, std::move(judge), numbers.size()));
  std::vector<Array> operands(numbers.begin(), numbers.end());
  // The kernel's domain.
  operands.push_back(graph::constant(0, {}, i64, numbers[0].device()));
  const graph::ResultOf outcome{
      {.primitive = &the_check, .operation = body.get(), .kind = graph::Kind::primitive}, {}, i64};
  return graph::make_loop(body, std::span(&outcome, 1), operands)[0];
}

}  // namespace ingot::primitives
