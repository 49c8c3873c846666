// A transformer decoder with GPT-2's architecture and a key-value cache. Nothing in it is arranged
// for reproducibility: see docs/decoder.md for why its logits have the same bits however it is run.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <ingot/ingot.hpp>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace decoder {

namespace ig = ingot;

struct Config {
  ig::dim_t layers;
  ig::dim_t width;
  ig::dim_t heads;
  ig::dim_t vocabulary;
  /// The most tokens in a sequence.
  ig::dim_t context;
};

/// 124 million parameters.
inline constexpr Config gpt2{
    .layers = 12, .width = 768, .heads = 12, .vocabulary = 50257, .context = 1024};

/// Gives the parameter that has this name and shape in GPT-2's checkpoint.
using Weights = std::function<ig::Array(const std::string& name, const ig::Shape& shape)>;

/// Parameters of about the size that training starts from.
inline Weights random_weights(std::uint64_t seed) {
  return
      [rng = ig::random::Generator(seed)](const std::string& name, const ig::Shape& shape) mutable {
        const bool is_gain = shape.size() == 1 && name.ends_with(".weight");
        return ig::eval((is_gain ? 1.0 : 0.0) + 0.02 * rng.normal(shape));
      };
}

/// GPT-2's parameters in a safetensors file, as Hugging Face publishes them.
class Checkpoint {
 public:
  explicit Checkpoint(const std::string& path) : archive_(ig::open_safetensors(path)) {
    const std::vector<std::string> names = archive_.names();
    // A model that was saved with its output layer has this prefix.
    if (std::ranges::count(names, "transformer.wte.weight") > 0) prefix_ = "transformer.";
    layers_ = std::ranges::count_if(
        names, [](const std::string& name) { return name.ends_with(".ln_1.weight"); });
  }

  /// The file does not have the number of heads. In every size of GPT-2, one has 64 features.
  Config config(std::optional<ig::dim_t> heads = {}) const {
    const ig::Array words = archive_[prefix_ + "wte.weight"];
    const ig::dim_t width = words.dim(1), count = heads.value_or(width / 64);
    if (count < 1 || width % count != 0) {
      throw std::invalid_argument("expected a number of heads that divides the width, " +
                                  std::to_string(width));
    }
    return {layers_, width, count, words.dim(0), archive_[prefix_ + "wpe.weight"].dim(0)};
  }

  /// As `Weights`. Every token needs every parameter, so each is read now.
  ig::Array operator()(const std::string& name, const ig::Shape& shape) const {
    const ig::Array stored = archive_[prefix_ + name];
    if (stored.shape() != shape) throw std::invalid_argument(name + " does not have GPT-2's shape");
    return ig::eval(stored.astype(ig::f32));
  }

 private:
  ig::Archive archive_;
  std::string prefix_;
  ig::dim_t layers_ = 0;
};

/// What attention remembers of the tokens so far.
struct Cache {
  Cache(const Config& config, ig::dim_t batch) {
    const ig::Shape shape{batch, config.heads, config.context, config.width / config.heads};
    for (ig::dim_t i = 0; i < config.layers; ++i) {
      layers.push_back({ig::zeros(shape), ig::zeros(shape)});
    }
  }

  /// Both are (batch, head, position, feature).
  struct Layer {
    ig::Array keys, values;
  };
  std::vector<Layer> layers;
  /// How many positions are filled. Lowering it forgets the later ones.
  ig::dim_t length = 0;
};

struct Linear {
  Linear(const Weights& get, const std::string& name, ig::dim_t in, ig::dim_t out)
      : weight(get(name + ".weight", {in, out})), bias(get(name + ".bias", {out})) {}

  ig::Array operator()(const ig::Array& x) const { return ig::matmul(x, weight) + bias; }

  ig::Array weight, bias;
};

struct Norm {
  Norm(const Weights& get, const std::string& name, ig::dim_t width)
      : weight(get(name + ".weight", {width})), bias(get(name + ".bias", {width})) {}

  ig::Array operator()(const ig::Array& x) const { return ig::layer_norm(x, weight, bias); }

  ig::Array weight, bias;
};

inline ig::Array gelu(const ig::Array& x) {
  return 0.5 * x * (1 + ig::tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
}

/// Causal attention of the last positions' queries. All are (batch, head, position, feature).
inline ig::Array attend(const ig::Array& queries, const ig::Array& keys, const ig::Array& values) {
  const ig::dim_t length = keys.dim(2), first = length - queries.dim(2);
  const ig::Array scores =
      ig::matmul(queries, ig::moveaxis(keys, -1, -2)) / std::sqrt(static_cast<double>(keys.dim(3)));
  const ig::Array is_past = ig::arange(length) <= ig::expand_dims(ig::arange(first, length), 1);
  const float hidden = -std::numeric_limits<float>::infinity();
  return ig::matmul(ig::softmax(ig::where(is_past, scores, hidden)), values);
}

class Block {
 public:
  Block(const Weights& get, const std::string& name, const Config& config)
      : heads_(config.heads),
        attention_norm_(get, name + ".ln_1", config.width),
        attention_in_(get, name + ".attn.c_attn", config.width, 3 * config.width),
        attention_out_(get, name + ".attn.c_proj", config.width, config.width),
        mlp_norm_(get, name + ".ln_2", config.width),
        mlp_in_(get, name + ".mlp.c_fc", config.width, 4 * config.width),
        mlp_out_(get, name + ".mlp.c_proj", 4 * config.width, config.width) {}

  /// `x` is (batch, position, width), for the positions from `first` on.
  ig::Array operator()(ig::Array x, Cache::Layer& cache, ig::dim_t first) const {
    const ig::dim_t batch = x.dim(0), count = x.dim(1);
    const ig::Array projected =
        ig::reshape(attention_in_(attention_norm_(x)), {batch, count, 3, heads_, -1});
    const ig::Array qkv = ig::permute_dims(projected, {2, 0, 3, 1, 4});
    const ig::Index fresh{first, first + count}, seen{0, first + count};
    cache.keys({}, {}, fresh) = qkv(1);
    cache.values({}, {}, fresh) = qkv(2);
    const ig::Array mixed = attend(qkv(0), cache.keys({}, {}, seen), cache.values({}, {}, seen));
    x += attention_out_(ig::reshape(ig::moveaxis(mixed, 1, 2), x.shape()));
    return x + mlp_out_(gelu(mlp_in_(mlp_norm_(x))));
  }

 private:
  ig::dim_t heads_;
  Norm attention_norm_;
  Linear attention_in_, attention_out_;
  Norm mlp_norm_;
  Linear mlp_in_, mlp_out_;
};

class Model {
 public:
  Model(const Config& config, const Weights& get)
      : words_(get("wte.weight", {config.vocabulary, config.width})),
        positions_(get("wpe.weight", {config.context, config.width})),
        final_norm_(get, "ln_f", config.width) {
    for (ig::dim_t i = 0; i < config.layers; ++i) {
      blocks_.emplace_back(get, "h." + std::to_string(i), config);
    }
  }

  /// Appends (batch, position) tokens to the cache, and gives their (batch, position, word) logits.
  ig::Array operator()(const ig::Array& tokens, Cache& cache) const {
    const ig::dim_t first = cache.length, length = first + tokens.dim(1);
    if (length > positions_.dim(0)) throw std::length_error("more tokens than the context holds");
    ig::Array x = ig::take(words_, tokens, 0) + positions_({first, length});
    for (std::size_t i = 0; i < blocks_.size(); ++i) x = blocks_[i](x, cache.layers[i], first);
    cache.length = length;
    return ig::matmul(final_norm_(x), ig::transpose(words_));
  }

 private:
  ig::Array words_, positions_;
  Norm final_norm_;
  std::vector<Block> blocks_;
};

}  // namespace decoder
