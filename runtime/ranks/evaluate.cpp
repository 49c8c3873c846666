#include "runtime/ranks/evaluate.hpp"

#include <algorithm>

#include "ingot/error.hpp"
#include "jit/support/float_mode.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/plan/evaluate.hpp"
#include "runtime/plan/execute.hpp"
#include "runtime/plan/fit.hpp"
#include "runtime/plan/key.hpp"
#include "runtime/ranks/inputs.hpp"
#include "runtime/ranks/notes.hpp"
#include "runtime/ranks/part.hpp"
#include "runtime/ranks/steps.hpp"

namespace ingot::ranks {
namespace {

using graph::Entry;
using graph::Snapshot;
using graph::Standing;
using plan::Purpose;

const Part* part_at(Snapshot& snapshot, std::size_t entry) {
  return dynamic_cast<const Part*>(snapshot.memory(entry).get());
}

std::size_t digest(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

// The snapshot's own key has addresses, which differ between processes, and no values.
std::size_t digest_of(const std::vector<Entry>& entries, Snapshot& snapshot) {
  plan::Key key;
  const auto add_shape = [&](const Shape& shape) {
    key.add(plan::Extents(shape.begin(), shape.end()));
  };
  for (std::size_t id = 0; id < entries.size(); ++id) {
    const Entry& entry = entries[id];
    key.add(entry.kind(), entry.dtype, entry.standing.root, entry.standing.source, entry.operands);
    add_shape(entry.shape);
    if (entry.kind() == graph::Kind::stored) continue;
    key.add(entry.recipe.axes, entry.recipe.word_dtype, snapshot.word(id), entry.view.offset);
    add_shape(entry.view.shape);
    add_shape(entry.view.strides);
    if (entry.recipe.operation == nullptr) continue;
    const bool is_elementwise = entry.kind() == graph::Kind::elementwise;
    key.add(digest(is_elementwise ? entry.operation().name : entry.reduction().name));
  }
  return digest(key.bytes());
}

std::size_t digest_of(const plan::Schedule& schedule) {
  plan::Key key;
  for (const plan::Stage& stage : schedule.stages) {
    for (const plan::Output& output : stage.steps[0].outputs) key.add(output.buffer, output.bytes);
  }
  return digest(key.bytes());
}

// What a rank brings to the planning, besides its entries' standings.
struct Means {
  dim_t capacity;
  dim_t room;
};

// One rank may hold a handle that the others do not, and then none may write over that array.
Standing safer(Standing a, Standing b) {
  a.held = a.held || b.held;
  a.reached = a.reached && b.reached;
  a.variable = a.variable && b.variable;
  a.writable = a.writable && b.writable;
  return a;
}

class Evaluation {
 public:
  Evaluation(Team& team, std::span<graph::Node* const> roots, Purpose purpose,
             const RunOptions& run)
      : team_(team),
        roots_(roots),
        run_(run),
        device_(roots[0]->device),
        backend_(backend_of(device_)),
        conditions_(plan::conditions_for(device_, purpose)),
        snapshot_(roots, plan::salt_of(conditions_, backend_)) {}

  std::shared_ptr<jit::Memory> run(const std::shared_ptr<jit::Memory>& sink) {
    const std::vector<Entry> entries = snapshot_.entries();
    conditions_.interruptible = true;
    conditions_.parts = fewest_parts();
    plan::Key expression;
    expression.add(conditions_.purpose, conditions_.on_host, digest_of(entries, snapshot_),
                   digest_of_inputs(team_, roots_, entries, run_));
    team_.agree(Occasion::evaluate, "expression, built alike and over the same data,",
                expression.bytes());
    const std::size_t root = snapshot_.size() - 1;
    if (sink != nullptr) snapshot_.memory(root) = sink;
    const plan::Fit fit = common_fit(entries);
    Steps steps(team_, *fit.schedule, snapshot_, least_share(fit), run_.stop);
    const RunOptions watched{.stop = run_.stop, .progress = [&](Progress own) {
                               team_.poll();
                               if (run_.progress) run_.progress({steps.done(own.done), own.total});
                             }};
    const plan::StepSharer sharer = std::ref(steps);
    plan::execute(*fit.schedule, snapshot_, backend_, watched, fit.share, &sharer);
    return snapshot_.memory(root);
  }

 private:
  // Steps are divided evenly, or in the proportions of a part that they read.
  dim_t fewest_parts() {
    dim_t parts = team_.size();
    for (std::size_t id = 0; id < snapshot_.size(); ++id) {
      const Part* const part = part_at(snapshot_, id);
      if (part == nullptr) continue;
      if (!part->belongs_to(team_))
        throw UsageError("mpi: expected arrays that this team divided, got one of another team");
      parts = std::min(parts, part->elements().total() / part->elements().largest());
    }
    return parts;
  }

  // The plan is the one for the rank with the least memory.
  plan::Fit common_fit(const std::vector<Entry>& entries) {
    Means own{conditions_.capacity, std::max<dim_t>(backend_.capacity() - backend_.used(), 1)};
    if (run_.memory_limit > 0)
      own = {std::min(own.capacity, run_.memory_limit), std::min(own.room, run_.memory_limit)};
    std::string own_note = note_of(own);
    std::vector<Standing> standings;
    for (const Entry& entry : entries) {
      standings.push_back(entry.standing);
      own_note += note_of(entry.standing);
    }
    Means least = own;
    for (const std::string& note : team_.meet(Occasion::evaluate, own_note)) {
      const auto means = value_in<Means>(note);
      least = {std::min(least.capacity, means.capacity), std::min(least.room, means.room)};
      for (std::size_t id = 0; id < standings.size(); ++id) {
        standings[id] =
            safer(standings[id], value_in<Standing>(note, sizeof(Means) + id * sizeof(Standing)));
      }
    }
    conditions_.capacity = least.capacity;
    snapshot_.restate(plan::salt_of(conditions_, backend_), standings);
    plan::Fit fit = plan::fit_to_memory(snapshot_, conditions_, backend_, least.room);
    // The others hear of it at their next meeting.
    if (fit.need > fit.room && (own.room == least.room || fit.room < least.room))
      plan::refuse(fit, snapshot_, device_, run_.memory_limit);
    return fit;
  }

  dim_t least_share(const plan::Fit& fit) {
    const std::string plan = note_of(digest_of(*fit.schedule));
    dim_t share = fit.share;
    for (const std::string& note : team_.meet(Occasion::evaluate, plan + note_of(fit.share))) {
      if (!note.starts_with(plan))
        throw ResourceError("mpi: another thread took memory while the ranks made their plan");
      share = std::min(share, value_in<dim_t>(note, plan.size()));
    }
    return share;
  }

  Team& team_;
  std::span<graph::Node* const> roots_;
  const RunOptions& run_;
  Device device_;
  jit::Backend& backend_;
  plan::Conditions conditions_;
  Snapshot snapshot_;
};

}  // namespace

std::shared_ptr<jit::Memory> evaluate(Team& team, std::span<graph::Node* const> roots,
                                      Purpose purpose, const RunOptions& run,
                                      const std::shared_ptr<jit::Memory>& sink) {
  std::shared_ptr<jit::Memory> result;
  team.together([&] {
    const DefaultFloatMode mode;
    const Team::Scope alone(nullptr);  // for what a progress callback evaluates
    result = Evaluation(team, roots, purpose, run).run(sink);
  });
  return result;
}

bool holds_parts(Snapshot& snapshot) {
  for (std::size_t id = 0; id < snapshot.size(); ++id) {
    if (part_at(snapshot, id) != nullptr) return true;
  }
  return false;
}

void refuse_alone() {
  throw UsageError(
      "eval: the expression reads an array that is divided among ranks, so no rank can evaluate it "
      "alone; use the team's eval, or make this call on every rank inside the team's together");
}

}  // namespace ingot::ranks
