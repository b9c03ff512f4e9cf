#pragma once

#include <array>
#include <optional>

#include "kernels/interface/models.hpp"
#include "kullback/context.hpp"
#include "kullback/data.hpp"

namespace kullback {

/// The positions, and their weights if there are any.
std::array<std::span<const double>, 2> arrays_of(const data_set& data);
inline std::int64_t size_of(const data_set& data) { return std::ssize(arrays_of(data)[0]); }

/// A data set, and what is known of it whatever the family, so that a ranking finds that only once.
class data_source {
 public:
  data_source(const data_set& given) : data(given) {}

  /// Checks and tabulates the data, unless that is done. Throws `invalid_input`. Without an engine
  /// it stays on this thread.
  void prepare(context* engine);
  /// The estimate for continuous observations.
  double entropy();

  const data_set& data;
  tabulation outcomes;  ///< Empty unless the data is observations or counts.
  double total = 1;
  bool whole_counts = false;

 private:
  bool prepared_ = false;
  std::optional<double> entropy_;
};

/// Data sets that a call works on together.
using source_group = std::span<data_source* const>;

/// Owns the sources of some data sets.
class source_list {
 public:
  explicit source_list(std::span<const data_set> batch) : sources_(batch.begin(), batch.end()) {
    group_.reserve(batch.size());
    for (data_source& source : sources_) group_.push_back(&source);
  }
  source_list(const source_list&) = delete;
  source_list& operator=(const source_list&) = delete;

  operator source_group() const { return group_; }

 private:
  std::vector<data_source> sources_;
  std::vector<data_source*> group_;
};

}  // namespace kullback
