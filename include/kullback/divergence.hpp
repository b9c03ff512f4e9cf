#pragma once

#include <optional>
#include <string>

#include "kullback/context.hpp"
#include "kullback/verification.hpp"
#include "kullback/view.hpp"

namespace kullback {

struct divergence_options {
  std::string measure = "kl";
  std::optional<double> base = {};
  double pseudocount = 0;  ///< Added to every bin of both sides before normalising.
  bool logits = false;     ///< Rows hold logits or log-probabilities; -inf is an empty bin.
};

struct entropy_options {
  std::optional<double> base = {};
  bool logits = false;
};

/// out[i] = D(p[i] || q[i]). A single row on either side is compared with every row of the other.
KULLBACK_API void divergence(context& context, matrix_view<const float> p,
                             matrix_view<const float> q, vector_view<float> out,
                             const divergence_options& options = {});
KULLBACK_API void divergence(context& context, matrix_view<const double> p,
                             matrix_view<const double> q, vector_view<double> out,
                             const divergence_options& options = {});

/// out[i] = H(p[i]).
KULLBACK_API void entropy(context& context, matrix_view<const float> p, vector_view<float> out,
                          const entropy_options& options = {});
KULLBACK_API void entropy(context& context, matrix_view<const double> p, vector_view<double> out,
                          const entropy_options& options = {});

/// Each bin's part of D(p || q), such as p log(p / q) - p + q, for one pair of rows in host memory.
/// None is negative, and they sum to the measure, or to its square if it is `rooted`.
KULLBACK_API void contributions(vector_view<const double> p, vector_view<const double> q,
                                vector_view<double> out, const divergence_options& options = {});

/// Recomputes results in host memory with the reference: every row, or a seeded sample of many.
KULLBACK_API verification verify_divergence(matrix_view<const float> p, matrix_view<const float> q,
                                            vector_view<const float> results,
                                            const divergence_options& options = {});
KULLBACK_API verification verify_divergence(matrix_view<const double> p,
                                            matrix_view<const double> q,
                                            vector_view<const double> results,
                                            const divergence_options& options = {});
KULLBACK_API verification verify_entropy(matrix_view<const float> p,
                                         vector_view<const float> results,
                                         const entropy_options& options = {});
KULLBACK_API verification verify_entropy(matrix_view<const double> p,
                                         vector_view<const double> results,
                                         const entropy_options& options = {});

}  // namespace kullback
