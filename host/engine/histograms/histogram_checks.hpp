#pragma once

#include <cstdlib>
#include <initializer_list>

#include "host/engine/fail.hpp"
#include "host/engine/measure_lookup.hpp"
#include "host/engine/overlap.hpp"
#include "kernels/interface/histograms.hpp"

// What the calls on histograms check before a back end sees their arguments.

namespace kullback {

template <class Options>
comparison_rules rules_of(const Options& options) {
  const sides logits = options.logits;
  const auto format = [&](bool has_logits) {
    return has_logits ? row_format{0, true, 1 / options.temperature}
                      : row_format{options.pseudocount};
  };
  const comparison_rules rules{choose_measure(options.measure), units_per_nat(options.base),
                               format(logits.p), format(logits.q)};
  if (!(options.pseudocount >= 0) || std::isinf(options.pseudocount))
    fail("pseudocount must be finite and 0 or more, not {}", options.pseudocount);
  if (logits.p && logits.q && options.pseudocount != 0)
    fail("a pseudocount cannot be added to logits, which have no scale");
  if (!(options.temperature >= 1e-30 && options.temperature <= 1e30))
    fail("temperature must be positive, from 1e-30 to 1e30, not {}", options.temperature);
  if (!logits && options.temperature != 1)
    fail("a temperature divides logits, but neither side is said to hold logits");
  return rules;
}

/// For a search among the queries themselves.
inline void check_one_format(const comparison_rules& rules) {
  if (rules.p_format != rules.q_format)
    fail("with one set of rows, logits must be chosen for both sides or for neither");
}

template <class T>
void check_shape(std::string_view argument, matrix_view<T> view) {
  if (view.rows < 0 || view.columns < 0) {
    fail("{} has a negative size, {} x {}", argument, view.rows, view.columns);
  }
  if (view.data == nullptr && view.rows > 0 && view.columns > 0) {
    fail("{} is a null pointer, but has a size of {} x {}", argument, view.rows, view.columns);
  }
}

template <class T>
void check_histograms(std::string_view argument, matrix_view<const T> rows) {
  check_shape(argument, rows);
  if (rows.rows > 0 && rows.columns == 0) fail("{} has no bins", argument);
}

template <class T>
void check_result_shape(std::string_view argument, matrix_view<T> view, std::int64_t rows,
                        std::int64_t columns) {
  check_shape(argument, view);
  if (view.rows != rows || view.columns != columns) {
    fail("{} is {} x {}, but the result is {} x {}", argument, view.rows, view.columns, rows,
         columns);
  }
  const bool repeats =
      (rows > 1 && view.row_stride == 0) || (columns > 1 && view.column_stride == 0);
  if (repeats && rows > 0 && columns > 0) fail("{} has a stride of 0", argument);
  const std::int64_t down = std::abs(view.row_stride), across = std::abs(view.column_stride);
  if (rows > 1 && columns > 1 && (columns - 1) * across >= down && (rows - 1) * down >= across)
    fail("{} overlaps itself, with strides of {} and {}", argument, down, across);
}

inline void check_same_bins(std::string_view first, std::int64_t first_bins,
                            std::string_view second, std::int64_t second_bins) {
  if (first_bins != second_bins) {
    fail("{} has {} bins, but {} has {}: their rows must be of one length", first, first_bins,
         second, second_bins);
  }
}

/// The GPU that holds any of these views, or `host_memory`. The others may be on the host.
inline int device_holding(std::initializer_list<int> devices) {
  int found = host_memory;
  for (const int device : devices) {
    if (device < host_memory)
      fail("a view's device must be host_memory or a CUDA ordinal, not {}", device);
    if (device == host_memory || device == found) continue;
    if (found != host_memory)
      fail("the arguments are on different devices, cuda:{} and cuda:{}", found, device);
    found = device;
  }
  return found;
}

inline void check_on_host(std::string_view call, std::initializer_list<int> devices) {
  if (device_holding(devices) != host_memory) fail("{} needs its arguments in host memory", call);
}

/// How many pairs of rows of this length a verification can afford: a few seconds' worth.
inline std::int64_t affordable_pairs(std::int64_t bins) {
  return std::max<std::int64_t>(16, 20'000'000 / std::max<std::int64_t>(bins, 16));
}

}  // namespace kullback
