#pragma once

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
};

/// What a call on histograms computes, from the engine down to the kernels.
struct comparison_rules {
  measure_choice measure;
  double units_per_nat;
  row_format format;
};

}  // namespace kullback
