#include "test/support/files.hpp"

#include <fmt/core.h>

#include <fstream>

#include "ingot/error.hpp"
#include "ingot/eval.hpp"
#include "ingot/inspect.hpp"
#include "ingot/npy.hpp"
#include "test/support/process.hpp"

namespace ingot::test {

Array in_file(const Host& host) {
  const TempFolder folder;
  std::ofstream out(folder.file("data"), std::ios::binary);
  out << bytes_of(host);
  out.close();
  return open_raw(folder.file("data"), host.dtype, host.shape);
}

Host saved_within(const Array& a, dim_t memory_limit) {
  const TempFolder folder;
  // Opening a device takes memory for its probe.
  (void)explain(a);
  const dim_t peak =
      peak_bytes_of([&] { save_raw(folder.file("result"), a, {.memory_limit = memory_limit}); });
  if (peak > memory_limit)
    throw std::logic_error(fmt::format("took {} bytes under a limit of {}", peak, memory_limit));
  std::string bytes(static_cast<std::size_t>(a.size() * size_of(a.dtype())), '\0');
  std::ifstream in(folder.file("result"), std::ios::binary);
  in.read(bytes.data(), std::ssize(bytes));
  if (!in || in.peek() != EOF) throw std::logic_error("the saved file has the wrong length");
  return from_bytes(a.dtype(), a.shape(), bytes);
}

Host saved_frugally(const Array& a) {
  constexpr dim_t most = dim_t{1} << 30;
  for (dim_t limit = 1 << 13;; limit *= 2) {
    try {
      return saved_within(a, limit);
    } catch (const ResourceError&) {
      if (limit == most) throw;
    }
  }
}

void eval_hindered(const std::vector<Array>& arrays, dim_t memory_limit, dim_t reports) {
  std::stop_source source;
  const auto count = [&](Progress) {
    if (--reports == 0) source.request_stop();
  };
  try {
    eval(arrays, {.stop = source.get_token(), .progress = count, .memory_limit = memory_limit});
  } catch (const Cancelled&) {
    if (!source.stop_requested()) throw;
  } catch (const ResourceError&) {
    if (memory_limit == 0) throw;
  }
}

}  // namespace ingot::test
