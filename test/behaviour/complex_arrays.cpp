// Every function that is not element-wise either does to complex numbers what NumPy does, or
// refuses them. So do printing and .npy files.
#include "test/support/numpy.hpp"

namespace ingot::test {
BOOST_FIXTURE_TEST_SUITE(complex_arrays, TempFolder)

namespace {

using namespace std::complex_literals;

// `z` is 6 x 8 and `w` its first row. `n` has NaNs in either part, and `r` has repeats.
struct Operands {
  explicit Operands(DType dtype)
      : z(to_array(uniform_data(dtype, {6, 8}, 1))),
        w(z(0)),
        n(complex(where(real(z) > 0.7, not_a_number, real(z)),
                  where(imag(z) > 0.7, not_a_number, imag(z)))),
        r(complex(floor(real(z) * 2), floor(imag(z) * 2))) {}

  Array z, w, n, r;
  Array ids = array({2, 0, 2, 1, 0, 2});
};

struct Row {
  const char* numpy;
  Array (*call)(const Operands&);
};

// clang-format off
#define ROW(numpy, ...) Row{numpy, [](const Operands& x) -> Array { return __VA_ARGS__; }}
constexpr std::array meaningful{
    ROW("z.sum(0)", sum(x.z, 0)),
    ROW("z.sum(where=z.real > 0)", sum(x.z, {.where = real(x.z) > 0})),
    ROW("z.real.sum(dtype=z.dtype)", sum(real(x.z), {.dtype = x.z.dtype()})),
    ROW("z.sum(1, where=r != 0)", exact_sum(x.z, {.axis = 1, .where = x.r})),
    ROW("z.prod(1)", prod(x.z, 1)),
    ROW("z.mean(1)", mean(x.z, 1)),
    ROW("z.mean(where=z.real > 0)", mean(x.z, {.where = real(x.z) > 0})),
    ROW("z.var(1, ddof=1)", var(x.z, {.axis = 1, .correction = 1})),
    ROW("z.std(where=z.real > 0)", stddev(x.z, {.where = real(x.z) > 0})),
    ROW("np.linalg.norm(z, axis=0)", norm(x.z, 0)),
    ROW("np.nansum(n, 1)", nansum(x.n, 1)),
    ROW("np.nanmean(n, 1)", nanmean(x.n, 1)),
    ROW("np.nanvar(n, 1)", nanvar(x.n, 1)),
    ROW("np.nanstd(n, 1)", nanstd(x.n, 1)),
    ROW("r.all(0)", all(x.r, 0)),
    ROW("(r - r.real).any(0)", any(x.r - real(x.r), 0)),
    ROW("np.count_nonzero(r, 1)", count_nonzero(x.r, 1)),
    ROW("z.cumsum(1)", cumsum(x.z, 1)),
    ROW("z.cumprod(0)", cumprod(x.z, 0)),
    ROW("np.diff(z, 2)", diff(x.z, 2)),
    ROW("z.dot(w)", dot(x.z, x.w)),
    ROW("z.conj().dot(w)", vecdot(x.z, x.w)),
    ROW("z @ r.T", matmul(x.z, matrix_transpose(x.r))),
    ROW("z.real @ w", matmul(real(x.z), x.w)),
    ROW("np.einsum('ij,kj,j->ik', z, r, w)", einsum("ij,kj,j->ik", {x.z, x.r, x.w})),
    ROW("np.einsum('ij->j', z)", einsum("ij->j", {x.z})),
    ROW("np.tensordot(z, r)", tensordot(x.z, x.r)),
    ROW("np.outer(w, z)", outer(x.w, x.z)),
    ROW("np.trace(z, 1)", trace(x.z, {.offset = 1})),
    ROW("np.cov(z, dtype=z.dtype)", cov(x.z)),
    ROW("np.corrcoef(z, rowvar=False, dtype=z.dtype)", corrcoef(x.z, {.rowvar = false})),
    ROW("np.convolve(z.ravel(), w)", convolve(flatten(x.z), x.w)),
    ROW("np.correlate(z.ravel(), w)", correlate(flatten(x.z), x.w)),
    ROW("np.correlate(w, z.ravel(), 'same')", correlate(x.w, flatten(x.z), {"same"})),
    ROW("np.einsum('yxij,ij->yx', windows(z, (2, 4)), w.reshape(2, 4))",
        squeeze(conv2d(reshape(x.z, {1, 6, 8, 1}), reshape(x.w, {2, 4, 1, 1})))),
    ROW("windows(w, 3)", sliding_window(x.w, 3)),
    ROW("np.sort(n, 0)", sort(x.n, 0)),
    ROW("np.argsort(r, kind='stable')", argsort(x.r)),
    ROW("np.sort(r)[:, :-4:-1]", top_k(x.r, 3).values),
    ROW("np.searchsorted(np.sort(n.ravel()), n, 'right')",
        searchsorted(sort(flatten(x.n)), x.n, "right")),
    ROW("np.searchsorted([-1, 0, 1], r)", searchsorted(array({-1, 0, 1}), x.r)),
    ROW("np.searchsorted(np.sort(w), 0.5j)", searchsorted(sort(x.w), 0.5i)),
    ROW("np.unique(r)", unique_values(x.r)),
    ROW("np.unique(r, return_counts=True)[1]", unique_counts(x.r).counts),
    ROW("np.unique(r, return_inverse=True)[1].ravel()", flatten(unique_inverse(x.r).inverse_indices)),
    ROW("np.unique(r, return_index=True)[1]", unique_all(x.r).indices),
    ROW("np.isin(r, r[:2])", isin(x.r, x.r({0, 2}))),
    ROW("np.isin(r, [0, 1])", isin(x.r, {0, 1})),
    ROW("np.nonzero(r)[1]", nonzero(x.r)[1]),
    ROW("np.flatnonzero(r)", flatnonzero(x.r)),
    ROW("np.compress(r[0], z, 1)", compress(x.r(0), x.z, 1)),
    ROW("np.take(z, ids, 1)", take(x.z, x.ids, 1)),
    ROW("np.take_along_axis(z, ids[:, None], 1)", take_along_axis(x.z, expand_dims(x.ids, 1))),
    ROW("np.array([z[ids == i].sum(0) for i in range(3)])", segment_sum(x.z, x.ids)),
    ROW("np.array([z[ids == i].mean(0) for i in range(3)])", segment_mean(x.z, x.ids)),
    ROW("np.array([z[ids == i].var(0) for i in range(3)])", segment_var(x.z, x.ids)),
    ROW("np.array([w[:6][ids == i].sum() for i in range(3)])", bincount(x.ids, x.w({0, 6}))),
    ROW("np.histogram(z.real, 3, (-1, 1), weights=z)[0]",
        histogram(real(x.z), {.bins = 3, .lo = -1, .hi = 1, .weights = x.z})),
    ROW("np.concatenate([z, z.real])", concat({x.z, real(x.z)})),
    ROW("np.stack([z, r], 1)", stack({x.z, x.r}, 1)),
    ROW("z[2]", unstack(x.z)[2]),
    ROW("np.tile(z, 2)", tile(x.z, 2)),
    ROW("np.repeat(z, ids, 0)", repeat(x.z, x.ids, 0)),
    ROW("np.roll(z, 3)", roll(x.z, 3)),
    ROW("np.pad(z, 1, constant_values=2 - 1j)", pad(x.z, 1, 2.0 - 1i)),
    ROW("np.pad(z, 2, 'reflect')", pad(x.z, 2, "reflect")),
    ROW("np.tril(z) - np.triu(z, 2)", tril(x.z) - triu(x.z, 2)),
    ROW("np.meshgrid(w, w)[1]", meshgrid({x.w, x.w})[1]),
    ROW("np.zeros_like(w) + np.ones_like(w)", zeros_like(x.w) + ones_like(x.w)),
    ROW("np.full_like(w, 3j)", full_like(x.w, 3i)),
    ROW("np.eye(2, 3, 1, z.dtype)", eye(2, 3, 1, x.z.dtype())),
    ROW("np.arange(0, 1, 0.25).astype(z.dtype)", arange(0, 1, 0.25, x.z.dtype())),
    ROW("np.linspace(1j, 2, 5, dtype=z.dtype)", linspace(1i, 2, 5, x.z.dtype())),
    ROW("np.array([[1j, 2]], z.dtype)", array({{1i, 2.0 + 0i}}).astype(x.z.dtype())),
    ROW("z", copy(x.z)),
    ROW("z[:0].sum(0) + z[:0].prod(0)", sum(x.z({0, 0}), 0) + prod(x.z({0, 0}), 0)),
    ROW("np.full(8, complex(np.nan, np.nan), z.dtype)", mean(x.z({0, 0}), 0)),
};

// The first of each is the name that the message must give.
constexpr std::array meaningless{
    ROW("min", min(x.z)), ROW("max", max(x.z, {.where = x.r})), ROW("argmin", argmin(x.z)),
    ROW("argmax", argmax(x.z, 0)), ROW("nanmin", nanmin(x.z)), ROW("nanmax", nanmax(x.z)),
    ROW("max", max(x.ids, {.dtype = c64})), ROW("cummin", cummin(x.z)), ROW("cummax", cummax(x.z)),
    ROW("median", median(x.z)), ROW("nanmedian", nanmedian(x.z)),
    ROW("quantile", quantile(x.z, 0.5, {.method = "lower"})), ROW("quantile", quantile(x.ids, 0.5i)),
    ROW("nanquantile", nanquantile(x.z, 0.5)), ROW("segment_median", segment_median(x.z, x.ids)),
    ROW("segment_min", segment_min(x.z, x.ids)), ROW("segment_max", segment_max(x.z, x.ids)),
    ROW("histogram", histogram(x.z)), ROW("histogram", histogram(x.ids, {.bins = x.w})),
    ROW("histogram", histogram_bin_edges(x.z)), ROW("histogram2d", histogram2d(real(x.z), x.z)),
    ROW("softmax", softmax(x.z)), ROW("log_softmax", log_softmax(x.z)),
    ROW("logsumexp", logsumexp(x.z)), ROW("rms_norm", rms_norm(x.z)),
    ROW("layer_norm", layer_norm(x.z)), ROW("rms_norm", rms_norm(real(x.z), x.w)),
    ROW("arange", arange(1i, x.z.dtype())), ROW("linspace", linspace(0, 1i, x.z.size())),
    ROW("uniform", random::Generator(1).uniform({2}, x.z.dtype())),
    ROW("normal", random::Generator(1).normal({2}, x.z.dtype())),
};

// These would drop an imaginary part, or take a complex number for an integer.
constexpr std::array mistaken{
    ROW("abs", sum(x.z, {.dtype = f64})), ROW("abs", mean(x.z, {.dtype = f32})),
    ROW("abs", exact_sum(x.z, {.dtype = f64})), ROW("abs", cumsum(x.z, {.dtype = f64})),
    ROW("abs", matmul(x.z, x.w, {f64})), ROW("abs", einsum("ij", {x.z}, {f32})),
    ROW("abs", pad(x.ids, 1, 1i)), ROW("abs", full_like(x.ids, 1i)),
    ROW("integer", take(x.z, x.r)), ROW("integer", repeat(x.w, x.w)),
    ROW("integer", bincount(x.r)), ROW("integer", segment_sum(x.z, x.r)),
    ROW("integer", random::Generator(1).integers(0, 2, {2}, x.z.dtype())),
    ROW("integer", random::Generator(1).integers(0, 2i, x.z.shape())),
};
// clang-format on

std::string text_of(const Array& a) { return (std::ostringstream() << a).str(); }

}  // namespace

BOOST_AUTO_TEST_CASE(functions_agree_with_numpy, *boost::unit_test::label("long_on_opencl")) {
  std::string calls;
  for (const Row& row : meaningful) calls += fmt::format("\"{}\",", row.numpy);
  for (const DType dtype : complex_types) {
    const Operands x(dtype);
    for (const auto& [name, a] : {std::pair{"z", x.z}, {"n", x.n}, {"r", x.r}, {"ids", x.ids}})
      save_npy(file(fmt::format("{}.npy", name)), a);
    for (std::size_t i = 0; i < meaningful.size(); ++i)
      save_npy(file(fmt::format("{}.npy", i)), meaningful[i].call(x));
    BOOST_TEST(run_numpy(*this, "calls = [" + calls + R"(]
z, n, r, ids = (np.load(f'{name}.npy') for name in ['z', 'n', 'r', 'ids'])
w, windows = z[0], np.lib.stride_tricks.sliding_window_view
for i, call in enumerate(calls):
    got, wanted = np.load(f'{i}.npy'), np.asarray(eval(call))
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), (call, got.dtype, got.shape)
    bound = 16 * np.finfo(z.dtype).eps
    for part in np.real, np.imag:
        assert np.allclose(part(got), part(wanted), bound, bound, True), (call, got, wanted)
)"));
  }
}

BOOST_AUTO_TEST_CASE(the_others_refuse) {
  const Operands x(c64);
  for (const Row& row : meaningless) CHECK_REJECTS(row.call(x), row.numpy, "complex");
  for (const Row& row : mistaken) CHECK_REJECTS(row.call(x), row.numpy);
}

BOOST_AUTO_TEST_CASE(dropout_scales_each_part) {
  const Array z = to_array(special_values(c64));
  const auto dropped = [](const Array& a) {
    random::Generator generator(3);
    return dropout(a, 0.3, generator);
  };
  BOOST_TEST(same_bits(dropped(z), complex(dropped(real(z)), dropped(imag(z)))));
}

BOOST_AUTO_TEST_CASE(they_print_as_in_numpy) {
  const std::vector<ComplexValues> lists{{1.0 + 2i, 0.5 - 10i, {-3, 0}, {0, -0.0}},
                                         {{1e-7, 1}, {250, 0.125}, {-0.0, 3}, {1e20, -1e-9}},
                                         {{not_a_number, 1}, {1, not_a_number}, {2.5, -infinity}},
                                         {{infinity, infinity}, {-infinity, not_a_number}},
                                         ComplexValues(1001, 0.25 - 1i)};
  for (const DType dtype : complex_types) {
    for (std::size_t i = 0; i < lists.size(); ++i) {
      const Array a = to_array(complex_host(dtype, {std::ssize(lists[i])}, lists[i]));
      std::string text = text_of(a);
      for (dim_t j = 0; j < std::min<dim_t>(a.size(), 4); ++j) text += ';' + text_of(a(j));
      save_npy(file(fmt::format("{}{}.npy", name_of(dtype), i)), a);
      write_file(file(fmt::format("{}{}.txt", name_of(dtype), i)), text);
    }
  }
  BOOST_TEST(run_numpy(*this, R"(
for name in [f'{dtype}{i}' for dtype in ['c64', 'c128'] for i in range(5)]:
    a, got = np.load(name + '.npy'), open(name + '.txt').read()
    wanted = ';'.join(map(str, [a, *a[:4]]))
    assert got == wanted, (got, wanted)
)"));
}

BOOST_AUTO_TEST_CASE(files_keep_their_bits_in_any_order) {
  for (const DType dtype : complex_types) {
    const Host host = random_bits(dtype, {3, 5, 7}, 1);
    save_npy(file("saved.npy"), to_array(host));
    write_file(file("raw"), bytes_of(host));
    BOOST_TEST_REQUIRE(run_numpy(*this, R"(
a = np.load('saved.npy')
assert a.dtype.kind == 'c' and a.shape == (3, 5, 7) and a.tobytes() == open('raw', 'rb').read()
big = a.byteswap().view(a.dtype.newbyteorder('>'))
np.save('big.npy', big)
np.save('fortran.npy', big.copy('F'))
)"));
    for (const char* name : {"saved.npy", "big.npy", "fortran.npy"}) {
      BOOST_TEST(same_bits(load_npy(file(name)), host));
      BOOST_TEST(same_bits(open_npy(file(name)), host));
    }
    BOOST_TEST(same_bits(open_raw(file("raw"), dtype, host.shape), host));
  }
}

BOOST_AUTO_TEST_SUITE_END()
}  // namespace ingot::test
