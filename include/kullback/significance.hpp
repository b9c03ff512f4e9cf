#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kullback/context.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// The q-value up to which a difference is reported as real.
inline constexpr double false_discovery_rate = 0.05;

struct significance_options {
  std::string measure = "js";
  std::optional<double> base = {};
  double pseudocount = 0;  ///< It smooths the divergence, and leaves the p-value as it is.
  bool model = false;      ///< q is a known distribution, not a sample, and may be fractional.
  std::uint64_t seed = 0;
};

/// Where the results go: an element for each pair, all in host memory or all on one device.
struct significance_results {
  vector_view<double> divergence;
  vector_view<double> noise_floor;  ///< The divergence to expect if both had one distribution.
  vector_view<double> lower;        ///< A one-sided 95% limit on the true divergence.
  vector_view<double> p_value;
  vector_view<double> q_value = {};  ///< May be left out, if the call is part of a larger one.
};

/// Tests whether the whole counts p[i] and q[i] came from one distribution. A single row on either
/// side meets every row of the other.
KULLBACK_API void significance(context& context, matrix_view<const double> p,
                               matrix_view<const double> q, const significance_results& out,
                               const significance_options& options = {});

/// Benjamini and Hochberg's q-values. Both views are in host memory, or on one device.
KULLBACK_API void q_values(context& context, vector_view<const double> p_values,
                           vector_view<double> out);

}  // namespace kullback
