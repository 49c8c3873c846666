// The ways to find the elements of given ranks in lines. Each is a lazy graph of other operations.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ingot/array.hpp"

namespace ingot::quantiles {

/// Elements, of which there are some, and the booleans of the same shape that say which count.
struct Sample {
  Array values;
  std::optional<Array> mask{};

  /// Of those that count, which are NaN and which are not.
  Array nans() const;
  Array numbers() const;
};

/// A sample whose lines run along the axes that have a bit in `axes`.
struct Lines : Sample {
  Lines(Sample sample, std::uint32_t along);

  std::uint32_t axes;
  /// The other axes, alone and with an extent of 1 in place of those.
  Shape kept;
  Shape with_ones;
  dim_t length = 1;
};

/// Lines by their numbers.
struct Numbering {
  dim_t count;
  /// Each element's, as i64.
  Array of_elements;
  /// If the lines run along axes, as in `Lines`.
  std::optional<Shape> with_ones{};
};

/// The ranks from `first` to `last`.
struct Ranks {
  dim_t first;
  dim_t last;
};

/// What it tells of its lines has one element for each, in row-major order. It is a vector, unless
/// the selection serves only one level.
class Selection {
 public:
  virtual ~Selection() = default;

  /// How many elements count and are not NaN, as i64, and whether one that counts is NaN.
  virtual Array numbers() const = 0;
  virtual Array has_nan() const = 0;
  /// The shape of those.
  virtual Shape shape() const = 0;

  /// The keys at one or two arrays of i64 ranks, which have a row for each level. Ranks
  /// beyond a line's numbers give any key.
  virtual std::vector<Array> keys_at(const std::vector<Array>& ranks) = 0;
};

/// One that can find all ranks together.
class JointSelection : public Selection {
 public:
  Shape shape() const final { return {lines_}; }
  std::vector<Array> keys_at(const std::vector<Array>& ranks) override;

 protected:
  explicit JointSelection(dim_t lines) : lines_(lines) {}

  /// The keys at a matrix of ranks with a column for each line.
  virtual Array keys_in_columns(const Array& ranks) = 0;

 private:
  dim_t lines_;
};

/// A network of comparisons, which fuses as any element-wise expression does. It serves one level,
/// whose ranks lie within `wanted`.
std::unique_ptr<Selection> by_network(const Lines& lines, Ranks wanted);

/// Counts the keys' digits, in a pass for each, and keeps no element.
std::unique_ptr<Selection> by_counting(const Sample& sample, const Numbering& lines,
                                       dim_t ranks_per_line);
/// Whether the counts would be few beside the elements of lines of this mean length, and whether
/// those of all lines take little memory.
bool counting_pays(dim_t length, dim_t ranks_per_line);
bool counts_are_small(dim_t lines, dim_t ranks_per_line);

/// Sorts the keys of each line.
std::unique_ptr<Selection> by_sorting(const Lines& lines);
/// Sorts all keys by their line.
std::unique_ptr<Selection> by_sorting(const Array& values, const Numbering& lines);

}  // namespace ingot::quantiles
