// Runs one text through a small language model in several ways, and prints a hash of its logits
// for each. Exits with 1 unless they are all the same.
//
//   decoder [tokens = 80]
//
// Or runs the tokens with these numbers through GPT-2's weights, and says which come next:
//
//   decoder MODEL.safetensors [--heads=N] [--logits=OUT.npy] [TOKEN...]
#include "decoder.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cstdlib>
#include <optional>

namespace ig = ingot;

namespace {

struct Way {
  std::string name;
  /// How many texts run together. The last is the one that is hashed.
  ig::dim_t batch;
  /// How many tokens each call of the model takes.
  ig::dim_t step;
  int threads = ig::threads();
  ig::Executor executor = ig::Executor::automatic;
  ig::Device device = ig::Device::cpu();
};

std::vector<Way> ways_to_run(ig::dim_t tokens) {
  std::vector<Way> ways{
      {"alone, all at once", 1, tokens},
      {"alone, token by token", 1, 1},
      {"in a batch of 5, all at once", 5, tokens},
      {"in a batch of 5, token by token", 5, 1},
      {"in a batch of 2, 7 tokens at a time", 2, 7},
      {"on 1 thread", 5, tokens, 1},
      {"on 7 threads", 5, tokens, 7},
      {.name = "interpreted", .batch = 1, .step = tokens, .executor = ig::Executor::interpreter}};
  for (const ig::DeviceInfo& info : ig::devices()) {
    if (info.device.is_cpu() || !info.usable || !info.exact) continue;
    ways.push_back(
        {.name = fmt::format("on opencl:{}, in a batch of 2, token by token", info.device.number()),
         .batch = 2,
         .step = 1,
         .device = info.device});
  }
  return ways;
}

std::vector<float> logits_of(const decoder::Config& config, const Way& way, std::uint64_t seed) {
  ig::set_threads(way.threads);
  ig::set_executor(way.executor);
  const ig::DeviceScope scope(way.device);
  const decoder::Model model(config, decoder::random_weights(42));
  std::vector<ig::Array> texts;
  for (ig::dim_t others = way.batch - 1; others >= 0; --others) {
    ig::random::Generator rng(seed + static_cast<std::uint64_t>(others));
    texts.push_back(rng.integers(0, config.vocabulary, {config.context}));
  }
  const ig::Array tokens = ig::eval(ig::stack(texts));

  decoder::Cache cache(config, way.batch);
  std::vector<float> logits;
  for (ig::dim_t first = 0; first < config.context; first += way.step) {
    // Without `eval`, the other texts' logits might not be computed.
    const ig::Array all = ig::eval(model(tokens({}, {first, first + way.step}), cache));
    const std::vector<float> last = all(-1).to_vector<float>();
    logits.insert(logits.end(), last.begin(), last.end());
  }
  return logits;
}

// FNV-1a over the elements' bits. NaNs would agree whatever their cause, so they are refused.
std::uint64_t hash_of(const std::vector<float>& logits) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const float logit : logits) {
    if (!std::isfinite(logit)) throw std::runtime_error("a logit is not finite");
    hash = (hash ^ std::bit_cast<std::uint32_t>(logit)) * 0x100000001b3;
  }
  return hash;
}

ig::dim_t number_in(std::string_view text) {
  ig::dim_t number = -1;
  if (std::from_chars(text.begin(), text.end(), number).ptr != text.end() || number < 0)
    throw std::invalid_argument(fmt::format("expected a whole number, got '{}'", text));
  return number;
}

// Takes the likeliest token each time, as far as the context allows.
std::vector<ig::dim_t> continuation(const decoder::Model& model, decoder::Cache& cache,
                                    ig::Array logits, ig::dim_t context) {
  constexpr std::size_t most = 8;
  std::vector<ig::dim_t> tokens;
  for (;;) {
    tokens.push_back(ig::argmax(logits(0, -1)).item<ig::dim_t>());
    if (tokens.size() == most || cache.length == context) return tokens;
    logits = model(ig::full({1, 1}, tokens.back(), ig::i64), cache);
  }
}

bool run_checkpoint(const std::string& path, std::span<char*> arguments) {
  std::optional<ig::dim_t> heads;
  std::string logits_path;
  std::vector<ig::dim_t> text;
  for (const std::string_view argument : arguments) {
    const std::string_view value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--heads=")) {
      heads = number_in(value);
    } else if (argument.starts_with("--logits=")) {
      logits_path = value;
    } else {
      text.push_back(number_in(argument));
    }
  }
  const decoder::Checkpoint checkpoint(path);
  const decoder::Config config = checkpoint.config(heads);
  if (text.empty()) text = {config.vocabulary - 1};  // GPT-2's mark between texts
  if (std::ranges::max(text) >= config.vocabulary)
    throw std::invalid_argument(fmt::format("expected tokens below {}", config.vocabulary));
  const decoder::Model model(config, checkpoint);
  const ig::Array tokens = ig::reshape(ig::array(text), {1, -1});

  decoder::Cache cache(config, 1), other_cache(config, 1);
  const ig::Array logits = ig::eval(model(tokens, cache));
  std::vector<ig::Array> steps;
  steps.reserve(text.size());
  for (ig::dim_t i = 0; i < tokens.size(); ++i)
    steps.push_back(ig::eval(model(tokens({}, {i, i + 1}), other_cache)));
  const std::uint64_t at_once = hash_of(logits.to_vector<float>());
  const std::uint64_t by_token = hash_of(ig::concat(steps, 1).to_vector<float>());
  fmt::print("{:016x}  all at once\n{:016x}  token by token\n", at_once, by_token);
  fmt::print("next: {}\n", fmt::join(continuation(model, cache, logits, config.context), " "));
  if (!logits_path.empty()) ig::save_npy(logits_path, logits(0));
  return at_once == by_token;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc > 1 && std::string_view(argv[1]).ends_with(".safetensors"))
    return run_checkpoint(argv[1], {argv + 2, argv + argc}) ? 0 : 1;
  const ig::dim_t tokens = argc > 1 ? std::strtoll(argv[1], nullptr, 10) : 80;
  if (tokens < 1) throw std::invalid_argument("expected a positive number of tokens");
  const decoder::Config config{
      .layers = 2, .width = 96, .heads = 3, .vocabulary = 211, .context = tokens};
  const std::vector<Way> ways = ways_to_run(tokens);
  const std::uint64_t of_another_text = hash_of(logits_of(config, ways[0], 2));

  std::optional<std::uint64_t> expected;
  bool same = true;
  for (const Way& way : ways) {
    const std::uint64_t hash = hash_of(logits_of(config, way, 1));
    if (hash == of_another_text) throw std::runtime_error("another text has the same hash");
    if (!expected) expected = hash;
    fmt::print("{:016x}  {}{}\n", hash, way.name, hash == expected ? "" : ": DIFFERENT");
    same = same && hash == expected;
  }
  return same ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "decoder: {}\n", error.what());
  return 2;
}
