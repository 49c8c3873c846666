#include "runtime/io/modules/hdf5_server/dataset.hpp"

#include <algorithm>
#include <array>

#include "runtime/io/modules/hdf5/module.hpp"
#include "runtime/io/modules/hdf5_server/budget.hpp"
#include "runtime/io/modules/hdf5_server/driver.hpp"
#include "runtime/io/quoted.hpp"

namespace ingot::io::hdf5 {
namespace {

constexpr dim_t most_attribute_bytes = 16 << 20;
constexpr dim_t converted_chunk_elements = 1 << 17;

std::vector<dim_t> extents_of(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL)
    throw FileProblem("it has no shape (a null dataspace)");
  std::vector<hsize_t> extents(as_size(checked(H5Sget_simple_extent_ndims(space))));
  checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return {extents.begin(), extents.end()};
}

dim_t bytes_of(const std::vector<dim_t>& extents, DType dtype) {
  dim_t bytes = size_of(dtype);
  for (const dim_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
      throw FileProblem("its shape is too large");
  }
  return bytes;
}

// Asking for a virtual dataset's shape would already look for its other files.
void refuse_other_files(hid_t creation) {
  if (H5Pget_layout(creation) == H5D_VIRTUAL)
    throw FileProblem("it is a virtual dataset, whose sources Ingot does not follow");
  if (checked(H5Pget_external_count(creation)) > 0)
    throw FileProblem(
        "it is stored in other files (external storage), which Ingot does not follow");
}

// Zeros where libhdf5 would leave the reader's memory alone.
std::string fill_of(hid_t creation, const Reading& reading) {
  std::string element(as_size(size_of(reading.dtype)), '\0');
  H5D_fill_value_t kind{};
  H5D_fill_time_t time{};
  checked(H5Pfill_value_defined(creation, &kind));
  checked(H5Pget_fill_time(creation, &time));
  if (kind == H5D_FILL_VALUE_USER_DEFINED && time != H5D_FILL_TIME_NEVER)
    checked(H5Pget_fill_value(creation, reading.type, element.data()));
  return element;
}

// Runs of rows, for a dataset that has no chunks of its own.
std::vector<dim_t> rows_of(std::vector<dim_t> extents) {
  dim_t room = converted_chunk_elements;
  for (std::size_t axis = extents.size(); axis-- > 0; room /= extents[axis])
    extents[axis] = std::clamp<dim_t>(extents[axis], 1, room);
  return extents;
}

struct Filter {
  dim_t id = 0;
  bool is_undone_by_ingot = false;
};

Filter filter_at(hid_t creation, unsigned index, DType dtype) {
  unsigned flags = 0, parameter = 0;
  std::size_t parameters = 1;
  std::array<char, 64> name{};
  const H5Z_filter_t id = checked(H5Pget_filter2(creation, index, &flags, &parameters, &parameter,
                                                 name.size(), name.data(), nullptr));
  if (id == deflate_filter || id == fletcher32_filter) return {id, true};
  if (H5Zfilter_avail(id) <= 0) {
    throw FileProblem("it needs the unknown filter " + std::to_string(id) + ", " +
                      in_quotes(name.data()) + "; Ingot loads no plug-ins");
  }
  return {id, id == shuffle_filter && parameters == 1 && parameter == size_of(dtype)};
}

}  // namespace

std::vector<hsize_t> corner_of(const Dataset& dataset, dim_t number) {
  std::vector<hsize_t> corner(dataset.extents.size());
  for (std::size_t axis = corner.size(); axis-- > 0;) {
    const dim_t count = ceil_div(dataset.extents[axis], dataset.chunk[axis]);
    corner[axis] = as_size(number % count * dataset.chunk[axis]);
    number /= count;
  }
  return corner;
}

OpenDataset::OpenDataset(Handle dataset) : dataset_(std::move(dataset)) {
  const Handle creation = H5Dget_create_plist(dataset_);
  refuse_other_files(creation);
  reading_ = reading_of(Handle(H5Dget_type(dataset_)));
  const std::vector<dim_t> extents = extents_of(Handle(H5Dget_space(dataset_)));
  description_ = {.dtype = reading_.dtype,
                  .swapped = reading_.swapped,
                  .extents = extents,
                  .layout = Layout::converted,
                  .chunk = rows_of(extents),
                  .fill = fill_of(creation, reading_)};
  const H5D_layout_t layout = H5Pget_layout(creation);
  if (layout == H5D_CHUNKED) {
    describe_chunks(creation);
  } else if (layout == H5D_CONTIGUOUS) {
    describe_contiguous();
  } else {
    check_stored_size();
  }
}

// libhdf5 would read past a compact dataset, and Ingot past a contiguous one.
void OpenDataset::check_stored_size() const {
  const std::size_t element_bytes = H5Tget_size(Handle(H5Dget_type(dataset_)));
  if (H5Dget_storage_size(dataset_) / element_bytes != as_size(bytes_of(description_.extents, u8)))
    throw FileProblem("it is damaged: its stored size does not match its shape");
}

void OpenDataset::describe_chunks(hid_t creation) {
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const int rank = checked(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data()));
  if (rank != std::ssize(description_.extents))
    throw FileProblem("it is damaged: its chunks have another number of axes");
  description_.chunk.assign(chunk.begin(), chunk.begin() + rank);
  bool is_raw = reading_.is_plain;
  const auto count = static_cast<unsigned>(checked(H5Pget_nfilters(creation)));
  for (unsigned index = 0; index < count; ++index) {
    const Filter filter = filter_at(creation, index, reading_.dtype);
    description_.filters.push_back(filter.id);
    is_raw = is_raw && filter.is_undone_by_ingot;
  }
  if (is_raw) description_.layout = Layout::chunked;
  unsigned options = 0;
  checked(H5Pget_chunk_opts(creation, &options));
  has_raw_edges_ = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
}

void OpenDataset::describe_contiguous() {
  if (H5Dget_storage_size(dataset_) == 0) {
    description_.layout = Layout::unwritten;
    return;
  }
  check_stored_size();
  if (!reading_.is_plain) return;
  description_.layout = Layout::contiguous;
  description_.offset = static_cast<dim_t>(H5Dget_offset(dataset_));
}

ChunkPlace OpenDataset::place_of(const std::vector<hsize_t>& corner) const {
  // Only this text tells a chunk that was never written from a damaged index.
  constexpr std::string_view unwritten = "chunk storage is not allocated";
  hsize_t bytes = 0;
  if (H5Dget_chunk_storage_size(dataset_, corner.data(), &bytes) < 0 &&
      last_error().text != unwritten)
    fail_in_library();
  if (bytes == 0) return {};
  ChunkPlace place = place_of_chunk(dataset_, corner.data());
  for (std::size_t axis = 0; has_raw_edges_ && axis < corner.size(); ++axis) {
    if (corner[axis] + as_size(description_.chunk[axis]) > as_size(description_.extents[axis]))
      place.skipped = ~0U;
  }
  return place;
}

std::vector<ChunkPlace> OpenDataset::locate(dim_t first, dim_t count) const {
  dim_t total = 1;
  for (std::size_t axis = 0; axis < description_.extents.size(); ++axis)
    total *= ceil_div(description_.extents[axis], description_.chunk[axis]);
  std::vector<ChunkPlace> places;
  for (dim_t number = first; number < std::min(first + count, total); ++number)
    places.push_back(place_of(corner_of(description_, number)));
  return places;
}

std::string OpenDataset::convert(dim_t number) const {
  const dim_t bytes = bytes_of(description_.chunk, description_.dtype);
  renew_budget(bytes);
  const std::vector<hsize_t> corner = corner_of(description_, number), origin(corner.size());
  std::vector<hsize_t> counts = as_sizes(description_.chunk);
  const Handle in_file = H5Dget_space(dataset_);
  const Handle in_memory =
      H5Screate_simple(static_cast<int>(counts.size()), counts.data(), nullptr);
  for (std::size_t axis = 0; axis < counts.size(); ++axis)
    counts[axis] =
        std::min<hsize_t>(counts[axis], as_size(description_.extents[axis]) - corner[axis]);
  const auto select = [&](hid_t space, const std::vector<hsize_t>& start) {
    if (start.empty()) return;
    checked(
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, counts.data(), nullptr));
  };
  select(in_file, corner);
  select(in_memory, origin);
  std::string elements(as_size(bytes), '\0');
  checked(H5Dread(dataset_, reading_.type, in_memory, in_file, H5P_DEFAULT, elements.data()));
  return elements;
}

std::vector<Dataset> OpenDataset::attribute(const std::string& key) const {
  if (key.empty() || checked(H5Aexists(dataset_, key.c_str())) == 0) return {};
  const Handle attribute = H5Aopen(dataset_, key.c_str(), H5P_DEFAULT);
  const Reading reading = reading_of(Handle(H5Aget_type(attribute)));
  Dataset found{reading.dtype, reading.swapped, extents_of(Handle(H5Aget_space(attribute)))};
  const dim_t bytes = bytes_of(found.extents, found.dtype);
  if (bytes > most_attribute_bytes) {
    throw FileProblem("it has more than the limit of " + std::to_string(most_attribute_bytes) +
                      " bytes");
  }
  found.fill.resize(as_size(bytes));
  checked(H5Aread(attribute, reading.type, found.fill.data()));
  return {found};
}

}  // namespace ingot::io::hdf5
