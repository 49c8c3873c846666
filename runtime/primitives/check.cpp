#include "runtime/primitives/check.hpp"

#include "jit/kernel/backend.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/primitives/primitive.hpp"

namespace ingot::primitives {
namespace {

// The encoding of a function without values.
constexpr std::array<dim_t, 1> no_values{1};

class CheckBody final : public graph::Body {
 public:
  CheckBody(std::string_view rule, Judge own, std::span<const Array> numbers)
      : Body("check", graph::Function(no_values)), judge(std::move(own)) {
    whole_operands = numbers.size();
    first_companion = 1;
    facts.assign(rule.begin(), rule.end());
    for (const Array& number : numbers) {
      dtypes.push_back(number.dtype());
      facts.push_back(-1 - static_cast<dim_t>(number.dtype()));
    }
  }

  double most_work(std::span<const dim_t>, std::span<const std::uint64_t>) const override {
    return 1;
  }

  const Judge judge;
  std::vector<DType> dtypes;
};

class CheckLaunch final : public jit::Launch {
 public:
  CheckLaunch(jit::Backend& backend, std::shared_ptr<const CheckBody> body)
      : backend_(backend), body_(std::move(body)) {}

  std::string_view run(const jit::Arguments& arguments) const override {
    SmallVector<dim_t, 2> numbers;
    for (std::size_t i = 0; i < arguments.tables.size(); ++i)
      numbers.push_back(number_in(*arguments.tables[i], body_->dtypes[i]));
    body_->judge({numbers.begin(), numbers.end()});
    constexpr std::array<std::byte, sizeof(dim_t)> zero{};
    backend_.upload(zero, *arguments.operands.back().memory);
    return "host";
  }

 private:
  dim_t number_in(const jit::Memory& memory, DType dtype) const {
    dim_t word = 0;
    backend_.download(memory,
                      std::as_writable_bytes(std::span(&word, 1)).first(as_size(size_of(dtype))));
    const dim_t unused_bits = 64 - 8 * size_of(dtype);
    return is_signed_integer(dtype) ? word << unused_bits >> unused_bits : word;
  }

  jit::Backend& backend_;
  std::shared_ptr<const CheckBody> body_;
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
    const auto body = std::static_pointer_cast<const CheckBody>(expansion.formula().body);
    expansion.kernel.on_host = [body](jit::Backend& backend) {
      return std::make_unique<CheckLaunch>(backend, body);
    };
    return Primitive::emit(expansion, applications);
  }
};

constexpr Check the_check;

}  // namespace

Array check(std::string_view rule, Judge judge, std::span<const Array> numbers) {
  const auto body = graph::interned(std::make_shared<CheckBody>(rule, std::move(judge), numbers));
  std::vector<Array> operands(numbers.begin(), numbers.end());
  // The kernel's domain.
  operands.push_back(graph::constant(0, {}, i64, numbers[0].device()));
  const graph::ResultOf outcome{
      {.primitive = &the_check, .operation = body.get(), .kind = graph::Kind::primitive}, {}, i64};
  return graph::make_loop(body, std::span(&outcome, 1), operands)[0];
}

}  // namespace ingot::primitives
