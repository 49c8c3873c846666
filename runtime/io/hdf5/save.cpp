// Writing an HDF5 file. A server of its own writes the structure, and places the chunks.
#include <mutex>
#include <set>

#include "runtime/graph/reject.hpp"
#include "runtime/io/archive.hpp"
#include "runtime/io/chunks.hpp"
#include "runtime/io/hdf5/server.hpp"
#include "runtime/io/hidden.hpp"
#include "runtime/io/modules/hdf5/module.hpp"
#include "runtime/io/quoted.hpp"

namespace ingot::io::hdf5 {
namespace {

class Writer {
 public:
  explicit Writer(const Output& output) : file_(output.descriptor()) {}

  template <class... Arguments>
  Message ask(Command command, const Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    auto reply = server_.ask(file_, 0, Message::of(command, arguments...));
    if (!reply) throw FileProblem("cannot write to it: the process that runs libhdf5 has died");
    return std::move(*reply);
  }

 private:
  int file_;
  Server server_{false};
  std::mutex mutex_;
};

Dataset dataset_for(const Array& a, bool compress) {
  const Shape shape = a.shape();
  Dataset dataset{
      .dtype = a.dtype(), .extents = {shape.begin(), shape.end()}, .layout = Layout::contiguous};
  if (compress && a.size() > 1) {
    dataset.layout = Layout::chunked;
    dataset.chunk = usual_chunk(dataset.extents, size_of(a.dtype()));
  }
  return dataset;
}

// On the new file's disk, wherever a link to it is.
std::filesystem::path waiting_folder(const std::filesystem::path& path) {
  return absolute(find_destination(path).path).parent_path() / hidden_name();
}

class Saver {
 public:
  Saver(Output& output, const std::filesystem::path& path, const NamedArrays& arrays, bool compress)
      : output_(output), path_(path), arrays_(arrays) {
    for (const auto& [name, a] : arrays) datasets_.push_back(dataset_for(a, compress));
  }

  void write() {
    const std::vector<dim_t> own = output_.leads() ? write_structure() : std::vector<dim_t>();
    output_.share();
    const std::string offsets =
        output_.meet({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(dim_t)})[0];
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      dim_t offset = 0;
      std::memcpy(&offset, &offsets[i * sizeof offset], sizeof offset);
      if (datasets_[i].layout == Layout::contiguous) output_.write(offset, arrays_[i].second);
    }
  }

 private:
  // All but the elements of contiguous datasets, whose offsets it gives.
  std::vector<dim_t> write_structure() {
    Writer writer(output_);
    std::vector<std::string> names;
    for (const auto& [name, a] : arrays_) names.push_back(name);
    auto offsets = writer.ask(Command::create, names, datasets_).take<std::vector<dim_t>>();
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      if (datasets_[i].layout == Layout::chunked)
        write_chunks(writer, names[i], arrays_[i].second, datasets_[i]);
    }
    output_.set_size(writer.ask(Command::finish).take<dim_t>());
    return offsets;
  }

  void write_chunks(Writer& writer, const std::string& name, const Array& a,
                    const Dataset& dataset) {
    const storage::ChunkGrid grid{dataset.extents, dataset.chunk, size_of(a.dtype())};
    const auto encode = [&](dim_t number, std::span<const std::byte> elements,
                            std::span<std::byte> scratch) {
      const auto bytes = module().encode(elements, grid.element_bytes, scratch);
      writer.ask(Command::add_chunk, name, number,
                 std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
    };
    output_.watch(a, [&](const RunOptions& run) {
      save_chunks(a, {grid, scratch_for(grid.chunk_bytes(), 2), output_.label()}, encode,
                  waiting_folder(path_), run);
    });
  }

  Output& output_;
  const std::filesystem::path& path_;
  const NamedArrays& arrays_;
  std::vector<Dataset> datasets_;
};

// Without the slash of the root group.
NamedArrays with_paths(NamedArrays arrays) {
  std::set<std::string, std::less<>> names;
  for (auto& [name, a] : arrays) {
    if (name.starts_with('/')) name.erase(0, 1);
    const std::string framed = "/" + name + "/";
    if (framed.find("//") != std::string::npos || framed.find("/./") != std::string::npos)
      reject("save_hdf5", "expected a name such as 'group/name', got {}", in_quotes(name));
    names.insert(name);
  }
  for (const std::string& name : names) {
    const auto inner = names.lower_bound(name + "/");
    if (inner != names.end() && inner->starts_with(name + "/")) {
      reject("save_hdf5", "{} cannot be both an array and the group of {}", in_quotes(name),
             in_quotes(*inner));
    }
  }
  return arrays;
}

}  // namespace
}  // namespace ingot::io::hdf5

void ingot::functions::save_hdf5(const std::filesystem::path& path, const NamedArrays& arrays,
                                 const ArchiveOptions& options, const RunOptions& run) {
  const NamedArrays named = io::hdf5::with_paths(arrays);
  io::save_archive("save_hdf5", path, named, options, run, [&](io::Output& output) {
    io::hdf5::Saver(output, path, named, options.compress).write();
  });
}
