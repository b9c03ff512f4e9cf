#pragma once

#include <cstdint>

#include "kernels/comparison.hpp"

namespace kullback {

/// The size of a call to `pairwise` or `nearest`, or of one tile of it.
struct pair_shape {
  measure_choice measure;
  std::int64_t value_bytes;
  std::int64_t bins;
  std::int64_t p_rows;
  std::int64_t q_rows;
  std::int64_t k = 0;          ///< 0 for `pairwise`.
  bool q_is_prepared = false;  ///< Whether an index holds it already.
};

/// What the engine asks of a back end in order to cut a call into tiles that fit.
class memory_planner {
 public:
  virtual ~memory_planner() = default;
  /// An upper bound on the bytes that the back end allocates. It never falls as the rows grow.
  virtual double needed(const pair_shape& shape) const = 0;
  /// How many of these bytes a call may allocate. May free what earlier calls kept.
  virtual double claim(double bytes) = 0;
  /// Copies from the host into the back end's memory.
  virtual void write(void* target, const void* source, std::int64_t bytes) = 0;
  /// Gives back memory that is too much to keep.
  virtual void end_call() noexcept {}
};

}  // namespace kullback
