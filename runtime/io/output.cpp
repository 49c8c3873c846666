#include "runtime/io/output.hpp"

#include <algorithm>

#include "runtime/evaluator/evaluate.hpp"
#include "runtime/exec/monitor.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/ranks/team.hpp"

namespace ingot::io {
namespace {

class LabelledSink final : public storage::Sink {
 public:
  LabelledSink(const storage::Sink& inner, dim_t start, std::string label)
      : inner_(inner), start_(start), label_(std::move(label)) {}

  // Converted here, so that other ranks hear of it as an IoError.
  void write(dim_t offset, std::span<const std::byte> bytes) const override {
    labelled(label_, [&] { inner_.write(start_ + offset, bytes); });
  }
  bool is_sequential() const override { return inner_.is_sequential(); }

 private:
  const storage::Sink& inner_;
  dim_t start_;
  std::string label_;
};

}  // namespace

Output::Output(const std::filesystem::path& path, std::string label, dim_t elements,
               const RunOptions& run, ranks::Team* team)
    : label_(std::move(label)), run_(run), team_(team), elements_{0, elements} {
  if (!leads()) return;
  const Destination destination = find_destination(path);
  if (!destination.is_stream()) {
    draft_.create(destination);
  } else if (team_ == nullptr) {
    stream_.emplace(destination, run.stop);
  } else {
    throw FileProblem("it is a descriptor, a pipe or a device, which ranks cannot write together");
  }
}

bool Output::leads() const { return team_ == nullptr || team_->rank() == 0; }

const storage::Sink& Output::file() const {
  if (stream_) return *stream_;
  return draft_;
}

int Output::descriptor() const {
  if (stream_)
    throw FileProblem(
        "it is a descriptor, a pipe or a device, which cannot be written in any order");
  return draft_.descriptor();
}

void Output::set_size(dim_t bytes) {
  if (stream_) return;
  draft_.reserve(bytes);
  if (team_ != nullptr) draft_.set_length(bytes);
}

// A name would outlast a killed job, so the draft gets one only if some rank cannot do without.
void Output::share() {
  if (team_ == nullptr) return;
  const std::string address = meet(leads() ? draft_.address() : "")[0];
  const bool is_open = leads() || draft_.join_at_address(address);
  if (const auto needs = meet(is_open ? "" : "name");
      std::ranges::find(needs, "name") != needs.end()) {
    const std::string name = meet(leads() ? draft_.name().string() : "")[0];
    if (!is_open) draft_.join_by_name(name);
  }
}

std::vector<std::string> Output::meet(std::string_view note) const {
  if (team_ == nullptr) return {std::string(note)};
  return team_->meet(ranks::Topic::save, note);
}

void Output::write(dim_t offset, std::string_view bytes) const {
  file().write(offset, std::as_bytes(std::span(bytes)));
}

void Output::write(dim_t offset, const Array& a) { compute(a, file(), offset); }

// Each of several arrays reports its progress as a share of all their elements.
RunOptions Output::options_for(const Array& a) const {
  RunOptions options = run_;
  if (!run_.progress || a.size() == elements_.total) return options;
  options.progress = [this, size = a.size()](Progress own) {
    const __int128_t part = own.total > 0 ? __int128_t{size} * own.done / own.total : size;
    run_.progress({elements_.done + static_cast<dim_t>(part), elements_.total});
  };
  return options;
}

void Output::compute(const Array& a, const storage::Sink& sink, dim_t start) {
  const std::shared_ptr<storage::Sink> moved = std::make_shared<LabelledSink>(sink, start, label_);
  watch(a, [&](const RunOptions& run) { evaluator::save(a, moved, run); });
}

void Output::watch(const Array& a, const std::function<void(const RunOptions&)>& save) {
  if (a.size() > 0) save(options_for(a));
  elements_.done += a.size();
  exec::check_stop(run_);
}

void Output::commit() {
  if (stream_) return stream_->finish();
  if (!leads()) draft_.finish();
  meet();
  if (leads()) draft_.commit();
}

void save_file(std::string_view operation, const std::filesystem::path& path,
               std::span<const Array> arrays, const std::string& layout, const RunOptions& run,
               const std::function<void(Output&)>& write) {
  dim_t elements = 0;
  for (const Array& a : arrays) {
    graph::require_readable(operation, graph::node_of(a));
    elements += a.size();
  }
  exec::check_options(operation, run);
  ranks::Team* const team = ranks::Team::current();
  const auto save = [&] {
    naming_file(operation, path, [&](const std::string& label) {
      if (team != nullptr)
        team->agree(ranks::Topic::save, "file, type and shape", path.string() + layout);
      Output output(path, label, elements, run, team);
      write(output);
      output.commit();
    });
  };
  team != nullptr ? team->together(save) : save();
}

}  // namespace ingot::io
