// Opens the array that a command line names, in any format that Ingot reads.
#pragma once

#include <cctype>
#include <filesystem>
#include <ingot/ingot.hpp>

inline constexpr std::string_view file_help =
    "FILE is a .npy file, a Zarr folder, or a .npz, .safetensors, .h5 or .nc file with the\n"
    "name of a member, as in ocean.nc/sst. The name of an only member may be left out.\n";

using OpenArchive = ingot::Archive (*)(const std::filesystem::path&);

/// Null unless the extension is an archive's.
inline OpenArchive archive_opener(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (extension == ".npz") return ingot::open_npz;
  if (extension == ".safetensors") return ingot::open_safetensors;
  for (const char* hdf5 : {".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4"}) {
    if (extension == hdf5) return ingot::open_hdf5;
  }
  return nullptr;
}

/// By netCDF's conventions: missing values become NaN, and packed ones are scaled.
inline ingot::Array unpacked(const ingot::Archive& archive, std::string_view name) {
  const ingot::Array stored = archive[name];
  ingot::Array values = stored;
  if (const auto scale = archive.attribute(name, "scale_factor")) values = values * *scale;
  if (const auto offset = archive.attribute(name, "add_offset")) values = values + *offset;
  for (const char* key : {"_FillValue", "missing_value"}) {
    const auto marks = archive.attribute(name, key);
    if (!marks) continue;
    if (!is_floating(values.dtype())) values = values.astype(ingot::f64);
    values = ingot::where(ingot::isin(stored, *marks), std::nan(""), values);
  }
  return values;
}

inline ingot::Array open_any(const std::filesystem::path& path) {
  std::error_code ignored;
  std::filesystem::path file = path;
  while (file.has_relative_path() && !exists(file, ignored)) file = file.parent_path();
  const bool is_in_group = exists(file / "zarr.json", ignored) || exists(file / ".zgroup", ignored);
  if (is_in_group || is_directory(path, ignored)) return ingot::open_zarr(path);
  if (!is_regular_file(file, ignored)) file = path;
  const OpenArchive open = archive_opener(file);
  if (open == nullptr) return ingot::open_npy(path);
  const ingot::Archive archive = open(file);
  if (file != path) return unpacked(archive, path.lexically_relative(file).string());

  const std::vector<std::string> names = archive.names();
  if (names.size() == 1) return unpacked(archive, names[0]);
  std::string message =
      file.string() + (names.empty() ? " holds no array" : " holds these arrays:");
  for (const std::string& name : names) message += "\n  " + (file / name).string();
  throw ingot::UsageError(message);
}
