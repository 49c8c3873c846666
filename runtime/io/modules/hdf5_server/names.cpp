#include "runtime/io/modules/hdf5_server/names.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "runtime/io/modules/hdf5_server/budget.hpp"

namespace ingot::io::hdf5 {
namespace {

constexpr std::size_t most_links = 1 << 20;

// netCDF stores a dimension that has no variable as an unwritten dataset whose attribute NAME
// starts so. A variable that has the name of a dimension, without being its coordinates, gets a
// prefix.
constexpr std::string_view dimension_mark = "This is a netCDF dimension but not a netCDF variable";
constexpr std::string_view variable_prefix = "_nc4_non_coord_";

bool is_bare_dimension(hid_t dataset) {
  constexpr std::size_t longest = 256;
  if (H5Aexists(dataset, "NAME") <= 0) return false;
  const Handle attribute = H5Aopen(dataset, "NAME", H5P_DEFAULT);
  const Handle type = H5Aget_type(attribute), space = H5Aget_space(attribute);
  if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) != 0 ||
      H5Tget_size(type) > longest || H5Sget_simple_extent_npoints(space) != 1)
    return false;
  std::string text(longest, '\0');
  checked(H5Aread(attribute, type, text.data()));
  return text.starts_with(dimension_mark);
}

// Empty if the path leads nowhere.
std::optional<Handle> open_object(hid_t parent, const std::string& path) {
  const auto stay_inside = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                              void* leaves) {
    *static_cast<bool*>(leaves) = true;
    return -1;
  };
  bool leaves = false;
  const Handle access = H5Pcreate(H5P_LINK_ACCESS);
  checked(H5Pset_elink_cb(access, stay_inside, &leaves));
  if (const hid_t object = H5Oopen(parent, path.c_str(), access); object >= 0) return object;
  if (leaves) throw FileProblem("it is a link to another file, which Ingot does not follow");
  if (last_error().kind != H5E_NOTFOUND) fail_in_library();
  return std::nullopt;
}

class Lister {
 public:
  explicit Lister(hid_t file) : file_(file) {
    add_group(Handle(H5Gopen2(file, "/", H5P_DEFAULT)), "");
  }

  std::vector<std::string> run() {
    for (; !groups_.empty(); groups_.pop_front()) {
      const auto& [prefix, address] = groups_.front();
      visit(Handle(H5Oopen_by_addr(file_, address)), prefix);
    }
    std::ranges::sort(names_);
    return std::move(names_);
  }

 private:
  struct Link {
    std::string name;
    bool is_hard;
  };

  // A group with several names is listed under the first, so that cycles end.
  void add_group(hid_t group, const std::string& prefix) {
    H5O_info_t info;
    checked(H5Oget_info2(group, &info, H5O_INFO_BASIC));
    if (seen_.insert(info.addr).second) groups_.emplace_back(prefix, info.addr);
  }

  static herr_t add_link(hid_t /*group*/, const char* name, const H5L_info_t* info, void* into) {
    auto& self = *static_cast<Lister*>(into);
    self.links_.push_back({name, info->type == H5L_TYPE_HARD});
    return ++self.count_ > most_links ? H5_ITER_STOP : H5_ITER_CONT;
  }

  void visit(hid_t group, const std::string& prefix) {
    renew_budget();
    if (checked(H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_link, this)) > 0)
      throw FileProblem("it has more than the limit of " + std::to_string(most_links) + " members");
    for (const Link& link : std::exchange(links_, {})) {
      renew_budget();
      if (!may_be_array(group, prefix, link)) continue;
      const bool has_prefix = link.name.starts_with(variable_prefix);
      names_.push_back(prefix + link.name.substr(has_prefix ? variable_prefix.size() : 0));
    }
  }

  bool may_be_array(hid_t group, const std::string& prefix, const Link& link) try {
    const std::optional<Handle> object = open_object(group, link.name);
    if (!object) return link.is_hard;
    const H5I_type_t kind = H5Iget_type(*object);
    if (kind == H5I_GROUP && link.is_hard) add_group(*object, prefix + link.name + "/");
    return kind == H5I_DATASET && !is_bare_dimension(*object);
  } catch (const FileProblem&) {
    return true;  // opening it will say what is wrong
  }

  hid_t file_;
  std::deque<std::pair<std::string, haddr_t>> groups_;
  std::set<haddr_t> seen_;
  std::vector<Link> links_;
  std::size_t count_ = 0;
  std::vector<std::string> names_;
};

std::optional<Handle> open_variable(hid_t file, const std::string& path) {
  std::optional<Handle> object = open_object(file, path);
  if (object && H5Iget_type(*object) == H5I_DATASET && !is_bare_dimension(*object)) return object;
  return std::nullopt;
}

}  // namespace

std::vector<std::string> list_datasets(hid_t file) { return Lister(file).run(); }

std::optional<Handle> open_dataset(hid_t file, const std::string& name) {
  if (name.empty() || name.find('\0') != std::string::npos) return std::nullopt;
  if (auto dataset = open_variable(file, name)) return dataset;
  return open_variable(file, std::string(name).insert(name.rfind('/') + 1, variable_prefix));
}

}  // namespace ingot::io::hdf5
