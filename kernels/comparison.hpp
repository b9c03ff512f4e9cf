#pragma once

#include <string_view>

namespace kullback {

/// A measure at run time: its position in `measure::list`, and its parameter if it has one.
struct measure_choice {
  int index;
  double parameter = 0;
};

/// How the numbers of a row become a histogram.
struct row_format {
  double pseudocount = 0;
  bool logits = false;
  double inverse_temperature = 1;

  constexpr bool operator==(const row_format&) const = default;
};

/// What a call on histograms computes, from the engine down to the kernels.
struct comparison_rules {
  measure_choice measure;
  double units_per_nat;
  row_format p_format = {};
  row_format q_format = {};

  /// By the name that errors give an argument. Queries are p, and a database q.
  row_format format_of(std::string_view argument) const {
    return argument == "p" || argument == "queries" ? p_format : q_format;
  }
};

}  // namespace kullback
