// The file that ranks write together, as it is while they do.
#include <fcntl.h>
#include <unistd.h>

#include "test/mpi/file_system.hpp"
#include "test/mpi/ranks.hpp"
#include "test/support/numpy.hpp"

namespace ingot::test {
namespace {

namespace fs = std::filesystem;

constexpr dim_t length = 10'001;
constexpr dim_t header_bytes = 128;

struct Folder {
  Folder() {
    fs::create_directories(path);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  ~Folder() {
    MPI_Barrier(MPI_COMM_WORLD);
    if (team().rank() == 0) fs::remove_all(path);
  }

  dim_t hidden_files() const {
    return std::ranges::count_if(fs::directory_iterator(path), [](const fs::path& entry) {
      return entry.filename().string().starts_with('.');
    });
  }

  // Of the file in the folder that this process has open, which may have no name.
  dim_t open_file_bytes() const {
    for (const fs::path& link : fs::directory_iterator("/proc/self/fd")) {
      std::error_code gone;
      if (fs::read_symlink(link, gone).parent_path() == fs::canonical(path))
        return static_cast<dim_t>(fs::file_size(link));
    }
    return -1;
  }

  struct Seen {
    dim_t bytes = -1;
    dim_t hidden_files = -1;
  };

  // Makes a file and then replaces it. Gives what there was before any element was written.
  Seen save_twice() const {
    Seen seen;
    const RunOptions run{.progress = [&](Progress now) {
      if (now.done != 0) return;
      seen = {open_file_bytes(), hidden_files()};
    }};
    for (const dim_t factor : {2, 3}) {
      team().save_npy(path / "a.npy", arange(length) * factor, run);
      BOOST_TEST(same_bits(load_npy(path / "a.npy"), arange(length) * factor));
      BOOST_TEST(hidden_files() == 0);
      MPI_Barrier(MPI_COMM_WORLD);
    }
    return seen;
  }

  fs::path path = common_path("saves");
};

bool has_unnamed_files() {
  return close(open(fs::temp_directory_path().c_str(), O_WRONLY | O_TMPFILE, 0600)) == 0;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(saves, Folder)

BOOST_AUTO_TEST_CASE(the_file_has_its_full_length_from_the_start) {
  for (const bool unnamed_files : {false, true}) {
    const ScopedLacks lacks({.fallocate = true, .unnamed_files = unnamed_files});
    BOOST_TEST(save_twice().bytes == header_bytes + 8 * length);
  }
}

BOOST_AUTO_TEST_CASE(on_one_machine_there_is_no_name_to_leave_behind,
                     *skip_unless(has_unnamed_files, "needs O_TMPFILE")) {
  BOOST_TEST(save_twice().hidden_files == 0);
}

BOOST_AUTO_TEST_CASE(a_rank_on_another_machine_is_given_a_name,
                     *skip_if(is_alone, "needs a second rank")) {
  const TempFolder own;
  const std::string stranger = own.file("stranger");
  write_file(stranger, "kept");
  for (const bool unnamed_files : {false, true}) {
    const ScopedLacks lacks(
        {.unnamed_files = unnamed_files, .stranger = is_last() ? stranger.c_str() : nullptr});
    BOOST_TEST(save_twice().hidden_files == 1);
    const RunOptions failing{.progress = [](Progress) { throw IoError("now"); }};
    CHECK_THROWS(IoError, team().save_npy(path / "a.npy", arange(3), failing), "now");
    MPI_Barrier(MPI_COMM_WORLD);
    BOOST_TEST(hidden_files() == 0);
    BOOST_TEST(load_npy(path / "a.npy").size() == length);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  BOOST_TEST(read_file(stranger) == "kept");
}

BOOST_AUTO_TEST_CASE(one_process_saves_without_unnamed_files) {
  if (team().rank() != 0) return;
  const ScopedLacks lacks({.fallocate = true, .unnamed_files = true});
  for (const dim_t size : {5, 3}) {
    save_npy(path / "a.npy", arange(size),
             {.progress = [&](Progress) { BOOST_TEST(hidden_files() == 1); }});
    BOOST_TEST(same_bits(load_npy(path / "a.npy"), arange(size)));
    BOOST_TEST(hidden_files() == 0);
  }
}

BOOST_AUTO_TEST_CASE(a_descriptor_is_refused_and_its_file_kept) {
  const TempFolder own;
  write_file(own.file("log"), "kept");
  constexpr int number = 200;
  const int log = open(own.file("log").c_str(), O_WRONLY | O_APPEND);
  BOOST_TEST(dup2(log, number) == number);
  CHECK_THROWS(IoError, team().save_npy(fmt::format("/dev/fd/{}", number), arange(3)),
               "descriptor");
  BOOST_TEST(read_file(own.file("log")) == "kept");
  close(log);
  close(number);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ingot::test
