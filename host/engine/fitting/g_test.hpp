#pragma once

#include "host/engine/models/binning.hpp"
#include "host/engine/models/evaluate.hpp"

// The G-test of fit over a model's whole support, with cells pooled from the left until each
// expects 5. Counts are absolute.

namespace kullback {

struct g_test {
  double statistic = math::not_a_number;
  double cells = math::not_a_number;
};

/// For bins in rising order with no gaps. What the model covers beyond them are empty cells.
g_test test_bins(const model_evaluator& model, std::span<const bin> bins, double sample_size);

/// For the outcomes of a discrete model, of which those from `open_from` up are one cell.
g_test test_outcomes(const model_evaluator& model, const tabulation& seen, double open_from,
                     double sample_size);

/// The chance of a chi-squared variable's exceeding the statistic.
double chi_squared_tail(double statistic, double degrees_of_freedom);

}  // namespace kullback
