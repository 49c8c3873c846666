// .npy files: exchanged with real NumPy in both directions, damaged, and replaced safely.
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "test/support/numpy.hpp"

using namespace ingot;
using namespace ingot::test;
namespace fs = std::filesystem;

namespace {

// A version 1 file with any text for its header.
std::string npy_bytes(const std::string& header, const std::string& data = "") {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header + data;
}

std::string with_shape(const std::string& shape, const std::string& data = "") {
  return npy_bytes("{'descr': '|u1', 'fortran_order': False, 'shape': " + shape + "}\n", data);
}

struct Files : TempFolder {
  Array load_bytes(const std::string& contents) const {
    write_file(file("made.npy"), contents);
    return load_npy(file("made.npy"));
  }
  dim_t count() const { return std::distance(fs::directory_iterator(path()), {}); }
};

// Each element is a function of its position that C++ and Python can both compute, and fills its
// whole width, so that a wrong byte order or layout shows.
constexpr std::string_view python_patterns = R"(
types = dict(boolean='?', i8='i1', i16='i2', i32='i4', i64='i8', u8='u1', u16='u2', u32='u4',
             u64='u8', f16='f2', f32='f4', f64='f8')
shapes = [(), (0,), (2,), (3, 0, 2), (3, 5, 7)]
def pattern(code, shape):
    bits = np.arange(1, int(np.prod(shape)) + 1, dtype='u8') * np.uint64(0x9E3779B97F4A7C15)
    size = np.dtype(code).itemsize
    top = (bits >> np.uint64(64 - 8 * size)).astype(f'u{size}')
    return (top > 127 if code == '?' else top.view(code)).reshape(shape)
)";

std::vector<Shape> pattern_shapes() { return {{}, {0}, {2}, {3, 0, 2}, {3, 5, 7}}; }

Host pattern(DType dtype, const Shape& shape) {
  Host host{dtype, shape};
  const dim_t width = dtype == boolean ? 1 : 8 * size_of(dtype);
  for (Bits i = 1; host.size() < count_of(shape); ++i) {
    host.bits.push_back(i * 0x9E3779B97F4A7C15 >> (64 - width));
  }
  return host;
}

template <class Visit>
void for_each_pattern(Visit visit) {
  for (const DType dtype : real_types) {
    if (dtype == bf16) continue;
    int number = 0;
    for (const Shape& shape : pattern_shapes()) {
      const std::string name = fmt::format("{}_{}", name_of(dtype), number++);
      BOOST_TEST_CONTEXT(name) { visit(name, pattern(dtype, shape)); }
    }
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(npy, Files)

BOOST_AUTO_TEST_CASE(reads_every_type_order_and_version_that_numpy_writes) {
  BOOST_TEST_REQUIRE(run_numpy(*this, std::string(python_patterns) + R"(
for name, code in types.items():
    for number, shape in enumerate(shapes):
        a = pattern(code, shape)
        big = a.byteswap().view(a.dtype.newbyteorder('>'))
        for form, b, version in [('plain', a, 1), ('big', big, 2), ('fortran', big.copy('F'), 3)]:
            with open(f'{name}_{number}_{form}.npy', 'wb') as f:
                np.lib.format.write_array(f, b, (version, 0))
)"));
  Batch batch;
  for_each_pattern([&](const std::string& name, const Host& expected) {
    for (const char* form : {"plain", "big", "fortran"}) {
      const std::string label = fmt::format("{}_{}.npy", name, form);
      batch.expect(label, load_npy(file(label)), expected);
    }
  });
  BOOST_TEST(batch.check());
}

BOOST_AUTO_TEST_CASE(numpy_reads_every_type_that_is_saved) {
  for_each_pattern([&](const std::string& name, const Host& host) {
    save_npy(file(name + ".npy"), to_array(host));
  });
  save_npy(file("view.npy"), transpose(reshape(arange(6), {2, 3})) * 2);
  save_npy(file("rank16.npy"), ones(Shape(std::vector<dim_t>(16, 1)), i8));
  BOOST_TEST(run_numpy(*this, std::string(python_patterns) + R"(
for name, code in types.items():
    for number, shape in enumerate(shapes):
        path = f'{name}_{number}.npy'
        got, expected = np.load(path), pattern(code, shape)
        assert (got.dtype, got.shape) == (expected.dtype, shape), path
        assert got.tobytes() == expected.tobytes(), path
        assert (os.path.getsize(path) - got.nbytes) % 64 == 0, path
assert np.load('view.npy').tolist() == [[0, 6], [2, 8], [4, 10]]
assert np.load('rank16.npy').shape == (1,) * 16
)"));
}

BOOST_AUTO_TEST_CASE(swaps_bytes_across_chunks) {
  BOOST_TEST_REQUIRE(run_numpy(*this, "np.save('a.npy', np.arange(200001, dtype='>i8'))"));
  BOOST_TEST(same_bits(load_npy(file("a.npy")), arange(200001)));
}

BOOST_AUTO_TEST_CASE(reads_headers_as_other_writers_spell_them) {
  std::string padded = "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }";
  padded.resize(1013, ' ');
  BOOST_TEST(holds(load_bytes(npy_bytes(padded + '\n', "\1\2\3")), u8, {3}, {1, 2, 3}));
  BOOST_TEST(holds(load_bytes(with_shape("(3L, 1L)", "\1\2\3")), u8, {3, 1}, {1, 2, 3}));
  const std::string terse = R"({"shape":(2,),"fortran_order":True,"descr":"<u1"})";
  BOOST_TEST(holds(load_bytes(npy_bytes(terse, "\4\5")), u8, {2}, {4, 5}));
  // NumPy can save several arrays into one file, and loads the first.
  BOOST_TEST(holds(load_bytes(with_shape("(1,)", "\7") + with_shape("(1,)", "\6")), u8, {7}));
  const std::string flags = "{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}";
  BOOST_TEST(holds(load_bytes(npy_bytes(flags, {2, 0, -1})), boolean, {1, 0, 1}));
}

BOOST_AUTO_TEST_CASE(names_the_file_and_the_type_it_cannot_hold) {
  BOOST_TEST_REQUIRE(run_numpy(*this, R"(
for i, code in enumerate(['O', 'U3', 'S3', [('x', 'f4'), ('y', 'i2')], 'G', 'g', 'V2']):
    np.save(f'{i}.npy', np.zeros(2, code))
np.savez('both.npz', a=np.ones(2))
np.save('deep.npy', np.zeros((1,) * 17))
)"));
  int number = 0;
  for (const char* cause :
       {"objects", "strings", "strings", "records", "complex", "long doubles", "raw bytes"}) {
    const std::string path = file(fmt::format("{}.npy", number++));
    CHECK_THROWS(IoError, load_npy(path), "load_npy", path, cause);
  }
  CHECK_THROWS(IoError, load_npy(file("both.npz")), "both.npz", "zip archive");
  CHECK_THROWS(IoError, load_npy(file("deep.npy")), "deep.npy", "16 axes");
}

BOOST_AUTO_TEST_CASE(refuses_what_is_not_an_npy_file) {
  CHECK_THROWS(IoError, load_npy(file("absent.npy")), "absent.npy", "No such file");
  CHECK_THROWS(IoError, load_npy(path()), path().string(), "folder");
  CHECK_THROWS(IoError, load_bytes(""), "made.npy", "empty");
  CHECK_THROWS(IoError, load_bytes("1,2,3\n4,5,6\n"), "not a .npy file");
  CHECK_THROWS(IoError, load_bytes(std::string("\x93NUMPY\4\0\0\0", 10)), "version is 4.0");
  CHECK_THROWS(IoError, load_bytes(std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12)), "4294967295",
               "65535");
}

BOOST_AUTO_TEST_CASE(refuses_damaged_headers) {
  for (const char* shape : {"(-1,)", "(2.5,)", "(2 3)", "[2]", "(,)", "(99999999999999999999,)"}) {
    CHECK_THROWS(IoError, load_bytes(with_shape(shape)), "header is damaged");
  }
  CHECK_THROWS(IoError, load_bytes(with_shape("(4294967296, 4294967296)")), "too large");
  CHECK_THROWS(IoError, load_bytes(with_shape("(), 'more': 1")), "unknown key 'more'");
  CHECK_THROWS(IoError, load_bytes(with_shape("()} {")), "expected the end");
  CHECK_THROWS(IoError, load_bytes(npy_bytes("{'descr': '<f4', 'shape': ()}")), "'fortran_order'");
  CHECK_THROWS(IoError, load_bytes(npy_bytes("{'fortran_order': 0}")), "True or False");
  CHECK_THROWS(IoError, load_bytes(npy_bytes("{'descr': ''}")), "unknown type");
}

BOOST_AUTO_TEST_CASE(refuses_a_file_cut_anywhere) {
  const std::string whole = with_shape("(2, 2)", "abcd");
  for (std::size_t length = 1; length < whole.size(); ++length) {
    CHECK_THROWS(IoError, load_bytes(whole.substr(0, length)), "made.npy", "cut short");
  }
  CHECK_THROWS(IoError, load_bytes(with_shape("(1000000000000000,)", "ab")), "cut short", "and 2");
}

BOOST_AUTO_TEST_CASE(any_changed_header_byte_gives_an_array_or_an_io_error) {
  const std::string whole = with_shape("(2, 2)", "abcd");
  dim_t refused = 0;
  for (std::size_t at = 0; at < whole.size() - 4; ++at) {
    for (const char byte : std::string("\0\xff'(){},:9L ", 12)) {
      std::string changed = whole;
      changed[at] = byte;
      try {
        BOOST_TEST(load_bytes(changed).size() <= 4);
      } catch (const IoError&) {
        ++refused;
      }
    }
  }
  BOOST_TEST(refused > 600);
}

BOOST_AUTO_TEST_CASE(a_file_larger_than_the_memory_limit_is_a_resource_error) {
  write_file(file("large.npy"), with_shape("(100000000,)"));
  fs::resize_file(file("large.npy"), 100'001'000);
  const ScopedMemoryLimit limit(50'000'000);
  CHECK_THROWS(ResourceError, load_npy(file("large.npy")), "large.npy");
}

BOOST_AUTO_TEST_CASE(goes_through_a_pipe_without_replacing_it) {
  const std::string pipe = file("pipe");
  BOOST_TEST_REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const Array sent = arange(100'000);
  {
    const std::jthread writer([&] { save_npy(pipe, sent); });
    BOOST_TEST(same_bits(load_npy(pipe), sent));
  }
  BOOST_TEST(fs::is_fifo(pipe));
  const std::jthread writer([&] { write_file(pipe, with_shape("(5,)", "abc")); });
  CHECK_THROWS(IoError, load_npy(pipe), "cut short", "5 bytes", "and 3");
}

BOOST_AUTO_TEST_CASE(saving_refuses_bf16_and_bad_paths) {
  CHECK_REJECTS(save_npy(file("a.npy"), ones({2}, bf16)), "save_npy", "bf16", "astype(f32)");
  CHECK_THROWS(IoError, save_npy(file("no/a.npy"), ones({2})), "save_npy", "no/a.npy", "No such");
  CHECK_THROWS(IoError, save_npy(path(), ones({2})), "folder");
  CHECK_THROWS(IoError, save_npy("", ones({2})), "No such file");
  BOOST_TEST(count() == 0);
  fs::create_symlink("loop", file("loop"));
  CHECK_THROWS(IoError, save_npy(file("loop"), ones({2})), "symbolic links");
}

BOOST_AUTO_TEST_CASE(saving_follows_links_and_keeps_permissions) {
  const Array first = array_of(i32, {1, 2}), second = array_of(i32, {3});
  fs::create_directory(file("data"));
  fs::create_symlink("real.npy", file("data/inner"));
  fs::create_symlink("data/inner", file("outer"));
  const mode_t previous_mask = umask(027);
  save_npy(file("outer"), first);
  BOOST_TEST((fs::status(file("data/real.npy")).permissions() == fs::perms(0640)));
  fs::permissions(file("data/real.npy"), fs::perms(0664));
  save_npy(file("outer"), second);
  umask(previous_mask);
  BOOST_TEST((fs::is_symlink(file("outer")) && fs::is_symlink(file("data/inner"))));
  BOOST_TEST((fs::status(file("data/real.npy")).permissions() == fs::perms(0664)));
  BOOST_TEST(same_bits(load_npy(file("data/real.npy")), second));
}

BOOST_AUTO_TEST_CASE(a_read_only_file_is_not_replaced) {
  const Array a = array_of(i32, {1, 2});
  write_file(file("kept.npy"), "kept");
  fs::permissions(file("kept.npy"), fs::perms(0444));
  fs::permissions(path(), fs::perms::all);
  BOOST_TEST(true_in_child([&] {
    constexpr uid_t nobody = 65534;  // root may write to anything
    return (geteuid() != 0 || seteuid(nobody) == 0) &&
           throws(typeid(IoError), [&] { save_npy(file("kept.npy"), a); }, {"Permission denied"});
  }));
  BOOST_TEST(read_file(file("kept.npy")) == "kept");
}

// A limit on the size of files stands in for a full disk, which only root could arrange.
BOOST_AUTO_TEST_CASE(a_full_disk_leaves_the_previous_file) {
  const Array a = eval(arange(10'000));
  write_file(file("kept.npy"), "kept");
  BOOST_TEST(true_in_child([&] {
    const rlimit limit{4096, 4096};
    std::signal(SIGXFSZ, SIG_IGN);
    return setrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           throws(typeid(IoError), [&] { save_npy(file("kept.npy"), a); }, {"kept.npy", "large"});
  }));
  BOOST_TEST(read_file(file("kept.npy")) == "kept");
  BOOST_TEST(count() == 1);
}

BOOST_AUTO_TEST_CASE(a_failed_evaluation_leaves_the_previous_file) {
  write_file(file("kept.npy"), "kept");
  const ScopedMemoryLimit limit(1);
  CHECK_THROWS(ResourceError, save_npy(file("kept.npy"), arange(1'000'000)), "");
  BOOST_TEST(read_file(file("kept.npy")) == "kept");
  BOOST_TEST(count() == 1);
}

BOOST_AUTO_TEST_CASE(a_lazy_array_is_saved_in_pieces_and_its_reduction_runs_once) {
  constexpr dim_t rows = 3, columns = 3'000'001;
  const Array x = reshape(arange(rows * columns), {rows, columns});
  const Array centred = transpose(x - max(x));
  const dim_t launches = stats().launches;
  {
    const ScopedMemoryLimit limit(stats().live_bytes + (16 << 20));
    save_npy(file("centred.npy"), centred);
  }
  const std::vector<LaunchRecord> records = history();
  const auto whole_passes =
      std::count_if(records.end() - (stats().launches - launches), records.end(),
                    [](const LaunchRecord& record) { return record.elements == rows * columns; });
  BOOST_TEST(whole_passes == 2);  // the maximum, and the result
  BOOST_TEST(run_numpy(*this, R"(
x = np.arange(3 * 3000001).reshape(3, -1)
assert np.array_equal(np.load('centred.npy'), (x - x.max()).T)
)"));
}

BOOST_AUTO_TEST_CASE(pieces_may_be_shorter_than_a_row) {
  const Array a = reshape(arange(3 * 2 * 20'001), {3, 1, 2, 20'001});
  {
    const ScopedMemoryLimit limit(stats().live_bytes + (512 << 10));
    save_npy(file("a.npy"), a);
  }
  BOOST_TEST(same_bits(load_npy(file("a.npy")), a));
}

BOOST_AUTO_TEST_CASE(a_scan_larger_than_the_memory_limit_is_saved) {
  {
    const ScopedMemoryLimit limit(stats().live_bytes + (16 << 20));
    save_npy(file("scan.npy"), cumsum(arange(3'000'000)));
  }
  BOOST_TEST(run_numpy(*this, R"(
assert np.array_equal(np.load('scan.npy'), np.arange(3000000).cumsum())
)"));
}

BOOST_AUTO_TEST_SUITE_END()
