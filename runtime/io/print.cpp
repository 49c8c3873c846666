// Printing an array: choosing the elements to show, and laying them out in brackets.
#include <algorithm>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "ingot/array.hpp"
#include "jit/support/integers.hpp"
#include "runtime/graph/build.hpp"
#include "runtime/graph/trace.hpp"
#include "runtime/io/element_text.hpp"

namespace ingot {
namespace {

// NumPy's defaults.
constexpr dim_t most_shown_whole = 1000;
constexpr dim_t usual_edge = 3;
constexpr dim_t line_width = 75;

// With many axes even a summary is vast, so its edges narrow until it has no more elements than
// this. Edges of one element always get there, and the summary's view then fits in `max_rank` axes.
constexpr dim_t most_shown = dim_t{1} << max_rank;

// The extents that are printed. Where one is below the array's, half of it comes from each end.
Shape shown_shape(const Shape& shape) {
  if (graph::volume(shape) <= most_shown_whole) return shape;
  for (dim_t edge = usual_edge;; --edge) {
    Shape shown;
    for (const dim_t extent : shape) shown.push_back(std::min(extent, 2 * edge));
    if (graph::volume(shown) <= most_shown) return shown;
  }
}

// Views that hold the shown elements, in order. The ends of the outermost axis are kept apart, so
// that a scan has only two short stretches to store, and not all that lies between them.
std::vector<Array> shown_parts(const Array& a, const Shape& shown) {
  const auto whole = graph::Strided::whole(a.shape());
  if (shown == whole.shape) return {a};
  graph::Strided head;
  dim_t tail_offset = 0;
  const auto add_axis = [&](dim_t extent, dim_t stride) {
    if (extent > 1) head.add_axis(extent, stride);
  };
  for (dim_t axis = 0; axis < shown.size(); ++axis) {
    const dim_t stride = whole.strides[axis];
    if (shown[axis] == whole.shape[axis]) {
      add_axis(shown[axis], stride);
      continue;
    }
    const dim_t edge = shown[axis] / 2;
    const dim_t jump = (whole.shape[axis] - edge) * stride;
    if (head.shape.empty() && tail_offset == 0) {
      tail_offset = jump;
    } else {
      add_axis(2, jump);
    }
    add_axis(edge, stride);
  }
  if (tail_offset == 0) return {graph::view(a, head)};
  return {graph::view(a, head), graph::view(a, {head.shape, head.strides, tail_offset})};
}

class Layout {
 public:
  explicit Layout(const Array& a)
      : shape_(a.shape()),
        shown_(shown_shape(shape_)),
        elements_(io::aligned_texts(shown_parts(a, shown_))) {
    write_axis(0);
  }

  const std::string& text() const { return text_; }

 private:
  void write_axis(dim_t axis) {
    const bool innermost = axis == shape_.size() - 1;
    text_ += '[';
    for (dim_t i = 0; i < shown_[axis]; ++i) {
      if (shown_[axis] < shape_[axis] && i == shown_[axis] / 2) write_item(axis, "...");
      if (innermost) {
        write_item(axis, elements_[next_++]);
      } else {
        write_item(axis, "");
        write_axis(axis + 1);
      }
    }
    text_ += ']';
  }

  // Rows start on a new line, blocks after empty lines, and elements wrap before the brackets that
  // close them would overflow.
  void write_item(dim_t axis, std::string_view item) {
    const dim_t rank = shape_.size();
    if (text_.back() != '[') {
      const dim_t column = std::ssize(text_) - line_start_ + 1;
      if (axis < rank - 1 || column + std::ssize(item) > line_width - rank) {
        text_.erase(text_.find_last_not_of(' ') + 1);
        text_.append(as_size(std::max<dim_t>(rank - 1 - axis, 1)), '\n');
        line_start_ = std::ssize(text_);
        text_.append(as_size(axis), ' ');
      }
      text_ += ' ';
    }
    text_ += item;
  }

  Shape shape_;
  Shape shown_;
  std::vector<std::string> elements_;
  std::size_t next_ = 0;
  std::string text_;
  dim_t line_start_ = 0;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Array& a) {
  graph::require_readable("printing", graph::node_of(a));
  if (a.size() == 0) return out << "[]";
  if (a.ndim() == 0) return out << io::lone_text(a);
  return out << Layout(a).text();
}

}  // namespace ingot
