#pragma once

#include "kullback/divergence.hpp"

namespace kullback {

using pairwise_options = divergence_options;

/// out(i, j) = D(p[i] || q[j]). Pass the same view twice to compare a set with itself.
KULLBACK_API void pairwise(context& context, matrix_view<const float> p, matrix_view<const float> q,
                           matrix_view<float> out, const pairwise_options& options = {});
KULLBACK_API void pairwise(context& context, matrix_view<const double> p,
                           matrix_view<const double> q, matrix_view<double> out,
                           const pairwise_options& options = {});

/// Recomputes results in host memory with the reference: every entry, or a seeded sample of many.
KULLBACK_API verification verify_pairwise(matrix_view<const float> p, matrix_view<const float> q,
                                          matrix_view<const float> results,
                                          const pairwise_options& options = {});
KULLBACK_API verification verify_pairwise(matrix_view<const double> p, matrix_view<const double> q,
                                          matrix_view<const double> results,
                                          const pairwise_options& options = {});

}  // namespace kullback
