#include "runtime/ops/subscripts.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "jit/support/integers.hpp"
#include "runtime/graph/reject.hpp"

namespace ingot::ops {
namespace {

constexpr std::size_t most_quoted = 100;

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    shown += c >= ' ' && c <= '~' ? std::string(1, c)
                                  : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return shown;
}

// The text between two commas.
struct Term {
  std::string letters;
  // The number of letters before it.
  std::optional<std::size_t> ellipsis;

  Labels labels(dim_t unnamed) const {
    Labels all = letters;
    for (dim_t place = 1; place <= unnamed; ++place)
      all.insert(ellipsis.value_or(0), 1, static_cast<char>(place));
    return all;
  }
};

class Parser {
 public:
  Parser(std::string_view text, const std::vector<Array>& operands)
      : text_(text), rest_(text), operands_(operands) {}

  Subscripts run() {
    if (operands_.empty()) fail("expected at least one operand, got none");
    Subscripts parsed;
    do {
      if (parsed.operands.size() == operands_.size())
        fail("there are more terms than the {} operands", operands_.size());
      parsed.operands.push_back(read_operand(parsed.operands.size()));
    } while (accept(","));
    if (parsed.operands.size() < operands_.size())
      fail("there are {} terms for {} operands", parsed.operands.size(), operands_.size());
    parsed.result = accept("->") ? read_result() : implied_result();
    if (!rest_.empty()) fail_here();
    if (std::ssize(parsed.result) > max_rank)
      fail("the result has {} axes, and at most {} are allowed", parsed.result.size(), max_rank);
    return parsed;
  }

 private:
  struct Use {
    dim_t count = 0;
    dim_t extent = 1;
    // The one that gave the extent.
    std::size_t operand = 0;
  };

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    reject("einsum", "in \"{}\"{}, {}", printable(text_.substr(0, most_quoted)),
           text_.size() > most_quoted ? fmt::format(" (of {} characters)", text_.size()) : "",
           fmt::format(cause, std::forward<Args>(args)...));
  }

  [[noreturn]] void fail_here() const {
    fail("'{}' is unexpected at position {}", printable(rest_.substr(0, 1)),
         text_.size() - rest_.size());
  }

  static std::string name_of_label(char label) {
    return is_letter(label) ? fmt::format("'{}'", label) : "the ellipsis";
  }

  Use& use_of(char label) { return uses_[static_cast<unsigned char>(label)]; }

  bool accept(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Term read_term() {
    Term term;
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
      if (rest_.empty() || rest_.starts_with(',') || rest_.starts_with("->")) return term;
      if (accept("...")) {
        if (term.ellipsis) fail("a term has two ellipses");
        term.ellipsis = term.letters.size();
      } else if (is_letter(rest_[0])) {
        if (std::ssize(term.letters) == max_rank) fail("a term has more than {} labels", max_rank);
        term.letters += rest_[0];
        rest_.remove_prefix(1);
      } else {
        fail_here();
      }
    }
  }

  Labels read_operand(std::size_t number) {
    const Term term = read_term();
    const Shape shape = operands_[number].shape();
    const dim_t unnamed = shape.size() - std::ssize(term.letters);
    if (unnamed < 0 || (unnamed > 0 && !term.ellipsis))
      fail("operand {} has {} labels for shape {}", number, term.letters.size(), shape);
    unnamed_ = std::max(unnamed_, unnamed);
    Labels labels = term.labels(unnamed);
    for (dim_t axis = 0; axis < shape.size(); ++axis) {
      const char label = labels[as_size(axis)];
      if (shape[static_cast<dim_t>(labels.find(label))] != shape[axis])
        fail("'{}' is on axes of different extents in shape {}", label, shape);
      Use& use = use_of(label);
      ++use.count;
      if (use.extent == 1) use = {use.count, shape[axis], number};
      if (shape[axis] != 1 && shape[axis] != use.extent) {
        fail("{} has extents {} and {} in shapes {} and {}", name_of_label(label), use.extent,
             shape[axis], operands_[use.operand].shape(), shape);
      }
    }
    return labels;
  }

  Labels read_result() {
    const Term term = read_term();
    for (const char label : term.letters) {
      if (use_of(label).count == 0) fail("the result's '{}' is in no operand", label);
      if (std::ranges::count(term.letters, label) > 1) fail("the result repeats '{}'", label);
    }
    if (unnamed_ > 0 && !term.ellipsis) fail("the result needs an ellipsis too");
    return term.labels(unnamed_);
  }

  // The axes under ellipses, and then the letters that occur once, in ASCII order.
  Labels implied_result() {
    Term term;
    for (char label = 'A'; label <= 'z'; ++label) {
      if (use_of(label).count == 1) term.letters += label;
    }
    return term.labels(unnamed_);
  }

  std::string_view text_;
  std::string_view rest_;
  const std::vector<Array>& operands_;
  std::array<Use, 128> uses_;
  // The most axes under one ellipsis.
  dim_t unnamed_ = 0;
};

}  // namespace

Subscripts parse_subscripts(std::string_view text, const std::vector<Array>& operands) {
  return Parser(text, operands).run();
}

}  // namespace ingot::ops
