// What draws a random program. Every draw is a statement of its own, since C++ leaves the order of
// arguments open, and a draw of 0 is always the simplest.
#pragma once

#include "test/support/naive/elementwise.hpp"
#include "test/support/naive/views.hpp"
#include "test/support/programs/term.hpp"

namespace ingot::test::programs {

class Generator;

/// A way to draw an expression. The shape is a wish, which the result is cut or tiled to meet.
struct Operation {
  std::string_view name;
  dim_t weight;
  std::function<Term(Generator&, const Shape&)> draw;
  /// Not if it reads its operands' elements at once.
  bool is_traceable = true;
};
using Operations = std::vector<Operation>;

/// A way to draw a statement about a variable.
struct Action {
  std::string_view name;
  dim_t weight;
  std::function<void(Generator&, Term& variable)> draw;
  /// Whether it may stand in a traced function.
  bool is_traceable = true;
};

/// What to draw a traced function from.
struct Signature {
  /// The parameters' naive values.
  std::vector<Host> arguments;
  /// If there is one, it is called `k`.
  std::optional<Scalar> number{};
  /// Whether its operations are to be element-wise, so that a loop over it is one kernel.
  bool is_elementwise = false;
  std::function<Terms(const Terms& parameters)> results{};
};

/// The body of a loop or of a compiled function: a program of its own, which also sees the
/// variables around it.
struct Function {
  Terms parameters;
  std::vector<Statement> statements;
  Terms results;
  Choices choices;
  /// The number of its first variable.
  int first_name = 0;
};

const Operations& operations();
const std::vector<Action>& actions();

Operations source_operations();
Operations elementwise_operations();
Operations view_operations();
Operations assembling_operations();
Operations reducing_operations();
Operations quantile_operations();
Operations selecting_operations();
Operations grouping_operations();
Operations subscript_operations();
Operations product_operations();
Operations sorting_operations();
Operations transform_operations();
std::vector<Action> subscript_actions();
std::vector<Action> loop_actions();

class Generator : public Chooser {
 public:
  Generator(const Style& wanted, Chooser chooser) : Chooser(std::move(chooser)), style(wanted) {}

  Program program();

  /// Around vector widths and block lengths, and now and then 0.
  dim_t any_extent(dim_t most);
  /// One that keeps an array within the style's size when it is added to `shape`.
  dim_t extent_beside(const Shape& shape);
  Shape any_shape();
  /// A shape that broadcasts to `shape`, and often is it.
  Shape broadcastable(const Shape& shape);
  DType any_type();
  Shape shuffled_axes(dim_t rank);
  /// The axis, counted from either end.
  dim_t spelled(dim_t axis, dim_t rank) { return one_in(4) ? axis - rank : axis; }
  /// Indices that are valid for `shape`.
  std::vector<Index> any_slice(const Shape& shape);

  Term expression(const Shape& shape);
  /// One that is not complex, or else a part or the magnitude of one that is.
  Term real_expression(const Shape& shape) { return made_real(expression(shape)); }
  Term made_real(const Term& a);
  /// Stored or created data, or part of a variable.
  Term leaf(const Shape& shape);
  /// An expression that broadcasts to `shape`, or a number to go with an array of type `beside`.
  /// It is complex only if that is.
  Term operand(const Shape& shape, DType beside);
  Term number(DType beside);
  /// Integers from `low`, which is at most 0, to below `high`.
  Term indices(const Shape& shape, dim_t low, dim_t high);
  /// Booleans, a fair share of which are usually true.
  Term mask(const Shape& shape);
  /// Part of `a`, or of copies of it.
  Term fit(const Term& a, const Shape& shape);
  /// A name for `a` until the statement ends, so that all its uses are one node.
  Term shared(const Term& a);

  /// Adds a statement. `Route::watch` sees it under `name`, unless that is empty.
  void write(std::string_view name, std::string code, std::function<void(Machine&)> run);
  Term declare(std::string_view name, const Term& value);
  void release(const Term& variable);
  /// Draws the latest statement again, with the same choices, as a loop would.
  void repeat();

  Function function(const Signature& signature);
  /// Its naive results for other arguments, from drawing it again with the same choices.
  std::vector<Host> results_of(const Function& drawn, const Signature& signature);
  /// How many functions are being drawn.
  dim_t nesting() const { return scope_.nesting; }

  const Style style;
  Terms variables;

 private:
  /// The function that is being drawn.
  struct Scope {
    dim_t nesting = 0;
    /// The variables from these on are traced, and the function's own.
    dim_t first_traced = 0;
    dim_t first_local = 0;
    std::optional<Scalar> number;
    bool is_elementwise = false;
  };

  Function draw_function(const Signature& signature);
  /// Draws it from the variables that are not traced.
  Term untraced(const Operation& operation, const Shape& shape);
  Term passed_number(DType beside);
  Index range_within(dim_t length, dim_t extent);
  Term window(const Term& source, const Shape& shape);
  /// Any operation, whose result may have another shape.
  Term attempt(const Shape& shape);
  void statement();

  DType usual_type_ = f32;
  /// Whether most data is in files.
  bool streams_ = false;
  dim_t budget_ = style.length;
  dim_t depth_left_ = 0;
  int declared_ = 0;
  Terms temporaries_;
  Choices latest_;
  Scope scope_;
  std::vector<Statement> statements_;
};

/// The size with empty axes counted as 1, which is what an operand that broadcasts may have.
dim_t bulk_of(const Shape& shape);
bool broadcasts(const Shape& from, const Shape& to);
Shape inserted(const Shape& shape, dim_t axis, dim_t extent);
Shape without(const Shape& shape, dim_t axis);

/// Terms that several operations need. Each leaves out a call that would change nothing. `cast`
/// takes the real parts where it must.
Term cast(const Term& a, DType type);
Term part_of(const Term& a, bool is_imaginary);
Term reshaped(const Term& a, const Shape& shape);
Term permuted(const Term& a, const Shape& axes);
Term sliced(const Term& a, const std::vector<Index>& indices);
/// An exact function of two operands, by name.
Term combined(std::string_view name, const Term& a, const Term& b);
Term stored(const Host& host, const std::string& code);
random::Generator any_stream(Generator& g);
/// The same stream, made where a traced function may draw from it.
inline random::Generator own_copy(const random::Generator& stream) {
  return random::Generator(stream.seed(), stream.offset(), stream.engine());
}
Term integer(dim_t value);
Term named(const std::string& name, Host host);

/// Add a statement that compares `x` with its naive value: in memory, or streamed to a file.
void check(Generator& g, const Term& x);
void check_saved(Generator& g, const Term& x);

/// The place of a row in a table with weights.
template <class Table>
dim_t weighted(Dice& dice, const Table& table) {
  dim_t total = 0;
  for (const auto& row : table) total += row.weight;
  dim_t left = dice.below(total);
  dim_t place = 0;
  for (const auto& row : table) {
    left -= row.weight;
    if (left < 0) break;
    ++place;
  }
  return place;
}

}  // namespace ingot::test::programs
