// Follows what stored steps read down through the steps that run on demand.
#pragma once

#include "runtime/plan/executable.hpp"
#include "runtime/regions/footprints.hpp"

namespace ingot::plan {

class Demands {
 public:
  /// What is asked of a buffer in all, counting what several ask for, or one several times, as
  /// often.
  struct Total {
    double elements = 0;
    double boxes = 0;
  };

  /// Of a step's positions, and of the bytes that it reads.
  struct Shares {
    double positions = 0;
    double bytes = 0;
  };

  /// `gaps` has, for each buffer that is followed, the unneeded elements that a load takes along.
  Demands(const Function& function, std::vector<std::optional<dim_t>> gaps)
      : function_(function), gaps_(std::move(gaps)), requests_(function.size()) {}

  /// The step computes all of its positions.
  void ask_all(const Step& step);
  /// It computes them `times` over, in tiles that are all like one of so many from their middle.
  void ask_in_tiles(const Step& step, dim_t tile_elements, double times);
  /// It computes what is asked of its outputs.
  Shares pass_on(const Step& step);

  /// Once all of the buffer's readers have asked.
  Total total(std::size_t buffer);

 private:
  using Footprint = regions::Footprint;
  // Parts that are asked for together, so that what they have in common is computed once.
  struct Request {
    std::size_t asker;
    double times;
    std::vector<Footprint> parts;
  };

  void add(std::size_t buffer, std::size_t asker, double times, const Footprint& part);
  void add_reads(const Dispatch& dispatch, const Box& piece, std::size_t asker, double times);
  void pass_on(const Step& step, const Request& request, Shares& sum);
  dim_t pass_on(std::size_t id, const Dispatch& dispatch, const Box& box, const Request& request,
                Shares& sum);
  double bytes_moved(const Dispatch& dispatch, const Box& piece) const;

  const Function& function_;
  std::vector<std::optional<dim_t>> gaps_;
  std::vector<std::vector<Request>> requests_;
};

}  // namespace ingot::plan
