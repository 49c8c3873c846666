// Answers each line of its input, whose fields are separated by tabs, with one line. The extension
// of a file gives its format. An answer starts with "ok", or with the type of an exception.
#include <ingot/ingot.hpp>
#include <iostream>
#include <sstream>

namespace ig = ingot;

namespace {

using Fields = std::vector<std::string>;

ig::Archive open(const std::string& path) {
  if (path.ends_with(".npz")) return ig::open_npz(path);
  return path.ends_with(".safetensors") ? ig::open_safetensors(path) : ig::open_hdf5(path);
}

void save(const std::string& path, const ig::NamedArrays& arrays, bool compress) {
  if (path.ends_with(".npz")) return ig::save_npz(path, arrays, {.compress = compress});
  if (path.ends_with(".safetensors")) return ig::save_safetensors(path, arrays);
  ig::save_hdf5(path, arrays, {.compress = compress});
}

// Writes the bare elements, and gives the type and the extents.
Fields dump(const ig::Array& a, const std::string& path) {
  ig::save_raw(path, a);
  Fields answer{std::string(name_of(a.dtype()))};
  for (const ig::dim_t extent : a.shape()) answer.push_back(std::to_string(extent));
  return answer;
}

ig::Array viewed(const ig::Array& a, const std::string& view) {
  if (view == "transposed") return ig::transpose(a);
  if (view == "broadcast") return ig::broadcast_to(a(0), a.shape());
  if (view == "first") return a(0);
  if (view == "last") return a(-1);
  return view == "sum" ? ig::sum(a) : a;
}

Fields answer(const Fields& request) {
  const std::string& command = request.at(0);
  const std::string& path = request.at(1);
  if (command == "names") return open(path).names();
  if (command == "npy") return dump(ig::open_npy(path), request.at(2));
  if (command == "read")
    return dump(viewed(open(path)[request.at(2)], request.at(3)), request.at(4));
  if (command == "attribute") {
    const auto found = open(path).attribute(request.at(2), request.at(3));
    return found ? dump(*found, request.at(4)) : Fields{};
  }
  if (command == "copy") {
    const ig::Archive archive = open(path);
    ig::NamedArrays arrays;
    for (const std::string& name : archive.names())
      arrays.emplace_back(name, viewed(archive[name], request.at(3)));
    save(request.at(2), arrays, request.at(4) == "True");
  } else if (command == "count") {
    const ig::Array bytes = (ig::arange(std::stoll(request.at(2))) % 251).astype(ig::u8);
    save(path, {{"bytes", bytes}, {"after", ig::arange(5)}}, request.at(3) == "True");
  } else {
    throw std::invalid_argument("unknown command " + command);
  }
  return {};
}

}  // namespace

int main() {
  ig::set_memory_limit(ig::dim_t{128} << 20);
  for (std::string line; std::getline(std::cin, line); std::cout << '\n' << std::flush) {
    Fields request;
    std::istringstream fields(line);
    for (std::string field; std::getline(fields, field, '\t');) request.push_back(field);
    try {
      const Fields results = answer(request);
      std::cout << "ok";
      for (const std::string& result : results) std::cout << '\t' << result;
    } catch (const ig::IoError& error) {
      std::cout << "IoError\t" << error.what();
    } catch (const ig::ResourceError& error) {
      std::cout << "ResourceError\t" << error.what();
    } catch (const ig::Error& error) {
      std::cout << "Error\t" << error.what();
    }
  }
}
