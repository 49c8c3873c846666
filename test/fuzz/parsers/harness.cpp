// libFuzzer's entry points. `--seeds=FOLDER` first writes the target's seeds there.
#include "test/fuzz/parsers/harness.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <span>

namespace parser_fuzzing {

void require(bool holds, const char* property) {
  if (holds) return;
  std::fputs((std::string("broken property: ") + property + "\n").c_str(), stderr);
  std::abort();
}

const std::string& scratch_folder() {
  static const struct Folder {
    Folder() { require(mkdtemp(path.data()) != nullptr, "a scratch folder can be made"); }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() { std::filesystem::remove_all(path); }

    std::string path = std::filesystem::temp_directory_path() / "ingot-fuzz-XXXXXX";
  } folder;
  return folder.path;
}

void write_file(const std::string& path, std::string_view bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  require(write(file, bytes.data(), bytes.size()) == std::ssize(bytes), "a file can be written");
  close(file);
}

}  // namespace parser_fuzzing

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  constexpr std::string_view option = "--seeds=";
  for (const std::string_view argument : std::span(*arguments, static_cast<std::size_t>(*count))) {
    if (!argument.starts_with(option)) continue;
    const std::filesystem::path folder = argument.substr(option.size());
    create_directories(folder);
    for (int number = 0; const std::string& seed : parser_fuzzing::seeds()) {
      parser_fuzzing::write_file(folder / ("seed-" + std::to_string(number++)), seed);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  parser_fuzzing::examine({reinterpret_cast<const char*>(data), size});
  return 0;
}
