// The datasets of an HDF5 file, as arrays.
#include <fmt/core.h>

#include "ingot/create.hpp"
#include "ingot/views.hpp"
#include "runtime/device/backends.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/io/archive.hpp"
#include "runtime/io/elements.hpp"
#include "runtime/io/hdf5/chunks.hpp"
#include "runtime/io/opened.hpp"
#include "runtime/io/recent_chunks.hpp"

namespace ingot::io::hdf5 {
namespace {

// Nothing that comes from the server is trusted more than the file is.
NpyHeader layout_of(const Dataset& dataset) {
  if (static_cast<std::size_t>(dataset.dtype) >= std::size(detail::type_table))
    throw FileProblem("it is damaged: libhdf5 gave no type");
  return {
      .dtype = dataset.dtype, .shape = shape_in_file(dataset.extents), .swapped = dataset.swapped};
}

void check_size(std::string_view bytes, dim_t expected) {
  if (std::ssize(bytes) != expected) throw FileProblem("it is damaged: libhdf5 gave no value");
}

Array array_of(std::string_view bytes, const NpyHeader& layout) {
  check_size(bytes, data_bytes(layout));
  if (bytes.empty()) return zeros(layout.shape, layout.dtype);
  const auto memory = backend_of(Device::cpu()).allocate(std::ssize(bytes));
  std::memcpy(memory->host(), bytes.data(), bytes.size());
  normalise({memory->host(), bytes.size()}, layout);
  return graph::stored(memory, layout.shape, layout.dtype, Device::cpu()).to(default_device());
}

class Reader final : public detail::ArchiveReader {
 public:
  Reader(const std::filesystem::path& path, const std::string& label)
      : ArchiveReader(label), served_(open_seekable(path)) {
    check_start();
    served_.ask(Command::open);
  }

  std::vector<std::string> names() const override {
    return served_.ask(Command::list).take<std::vector<std::string>>();
  }

  std::optional<Array> open(std::string_view name, const std::string& member_label) const override {
    const auto found = served_.ask(Command::describe, name).take<std::vector<Dataset>>();
    if (found.empty()) return std::nullopt;
    const Dataset& dataset = found[0];
    const NpyHeader layout = layout_of(dataset);
    if (data_bytes(layout) == 0) return zeros(layout.shape, layout.dtype);
    if (dataset.layout == Layout::contiguous)
      return contiguous(dataset.offset, layout, member_label);
    check_size(dataset.fill, size_of(layout.dtype));
    if (dataset.layout == Layout::unwritten) {
      return broadcast_to(
          array_of(dataset.fill, {.dtype = layout.dtype, .swapped = layout.swapped}), layout.shape);
    }
    auto source = chunk_source(served_, std::string(name), dataset, member_label);
    if (dataset.layout == Layout::converted || !dataset.filters.empty())
      source = keeping_recent(std::move(source));
    return reshape(opened(source, {layout.dtype, source->grid.extents}), layout.shape);
  }

  std::optional<Array> attribute(std::string_view name, std::string_view key) const override {
    const auto found = served_.ask(Command::attribute, name, key).take<std::vector<Dataset>>();
    if (found.empty()) return std::nullopt;
    return array_of(found[0].fill, layout_of(found[0]));
  }

 private:
  // Other formats share the extensions .nc and .hdf, and libhdf5 would only find no signature.
  void check_start() const {
    std::string start(4, '\0');
    if (served_.file()->read_at(0, std::as_writable_bytes(std::span(start))) == 0)
      throw FileProblem("it is empty");
    if (start == "CDF\1" || start == "CDF\2" || start == "CDF\5")
      throw FileProblem("it is classic netCDF, not HDF5; `nccopy -k nc4` converts it");
    if (start == "\16\3\23\1") throw FileProblem("it is HDF4, not HDF5");
  }

  Array contiguous(dim_t offset, const NpyHeader& layout, const std::string& member_label) const {
    const auto& file = served_.file();
    if (offset < 0 || data_bytes(layout) > file->size() - offset) {
      throw FileProblem(fmt::format("its {} bytes from byte {} reach past the end of the file",
                                    data_bytes(layout), offset));
    }
    return opened(file_source(file, offset, layout, member_label), layout);
  }

  ServedFile served_;
};

}  // namespace
}  // namespace ingot::io::hdf5

ingot::Archive ingot::functions::open_hdf5(const std::filesystem::path& path) {
  return io::naming_file("open_hdf5", path, [&](const std::string& label) {
    return Archive(std::make_shared<io::hdf5::Reader>(path, label));
  });
}
