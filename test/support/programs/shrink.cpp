// Shrinks a failing program by editing its choices and replaying them. It knows no operation.
#include <tuple>

#include "test/support/programs/program.hpp"

namespace ingot::test::programs {
namespace {

constexpr int most_attempts = 5000;

/// The parts in an order in which editing one does not move those before it.
void list_parts(Choices& part, std::vector<Choices*>& list) {
  list.push_back(&part);
  for (Choices& inner : part.parts) list_parts(inner, list);
}

std::vector<Choices*> parts_of(Choices& root) {
  std::vector<Choices*> list;
  list_parts(root, list);
  return list;
}

/// Less is simpler: first the parts and statements, then the draws that are not 0, then their sum.
std::tuple<std::size_t, dim_t, dim_t> complexity(Choices choices, std::size_t statements) {
  const std::vector<Choices*> parts = parts_of(choices);
  dim_t nonzero = 0;
  dim_t total = 0;
  for (const Choices* part : parts) {
    for (const dim_t draw : part->draws) {
      nonzero += draw != 0 ? 1 : 0;
      total += draw;
    }
  }
  return {parts.size() + statements, nonzero, total};
}

class Shrinker {
 public:
  Shrinker(Program program, const std::function<bool(const Program&)>& fails)
      : best_(std::move(program)), fails_(fails) {}

  Program run() {
    for (int before = -1; before != successes_;) {
      before = successes_;
      for (place_ = 0; place_ < parts_of(best_.choices).size(); ++place_) prune();
      for (place_ = 0; place_ < parts_of(best_.choices).size(); ++place_) lower_draws();
    }
    return best_;
  }

 private:
  const Choices& current() { return part_of(best_.choices); }

  Choices& part_of(Choices& root) {
    const std::vector<Choices*> parts = parts_of(root);
    return place_ < parts.size() ? *parts[place_] : gone_;
  }

  /// Keeps the program with `part` in place of the current one, if it is simpler and still fails.
  bool attempt(const Choices& part) {
    if (attempts_++ >= most_attempts) return false;
    Choices choices = best_.choices;
    part_of(choices) = part;
    Program candidate = replayed_program(best_.style, choices);
    if (complexity(candidate.choices, candidate.statements.size()) >=
            complexity(best_.choices, best_.statements.size()) ||
        !fails_(candidate)) {
      return false;
    }
    best_ = std::move(candidate);
    ++successes_;
    return true;
  }

  /// Tries nothing in place of the part, then each part inside it, then leaving each of those out.
  void prune() {
    if (attempt({})) return;
    Choices whole = current();
    for (const Choices* inner : parts_of(whole)) {
      if (inner != &whole && attempt(*inner)) return;
    }
    for (dim_t i = std::ssize(whole.parts); i-- > 0;) {
      Choices part = current();
      if (i >= std::ssize(part.parts)) continue;
      Choices removed = part.parts[static_cast<std::size_t>(i)];
      part.parts.erase(part.parts.begin() + i);
      if (attempt(part) || i == 0) continue;
      // A statement may need the one before it only for its shape, and can then lend it its parts.
      std::vector<Choices>& lent = part.parts[static_cast<std::size_t>(i - 1)].parts;
      lent = removed.parts;
      if (attempt(part) || place_ > 0) continue;
      // Or any one expression from deep inside it, as from a loop's body.
      for (const Choices* inner : parts_of(removed)) {
        lent = {*inner};
        if (attempt(part)) break;
      }
    }
  }

  /// Tries 0 for each draw, and then ever smaller steps down.
  void lower_draws() {
    for (std::size_t i = 0; i < current().draws.size(); ++i) {
      for (dim_t step = current().draws[i]; step > 0 && i < current().draws.size();) {
        Choices part = current();
        part.draws[i] -= step;
        if (part.draws[i] < 0 || !attempt(part)) step /= 2;
      }
    }
  }

  Program best_;
  const std::function<bool(const Program&)>& fails_;
  std::size_t place_ = 0;
  Choices gone_;
  int attempts_ = 0;
  int successes_ = 0;
};

}  // namespace

Program shrunk(Program program, const std::function<bool(const Program&)>& fails) {
  return Shrinker(std::move(program), fails).run();
}

}  // namespace ingot::test::programs
