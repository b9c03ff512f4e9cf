#pragma once

#include <optional>
#include <string>

#include "kullback/context.hpp"
#include "kullback/elements.hpp"
#include "kullback/sides.hpp"
#include "kullback/verification.hpp"
#include "kullback/view.hpp"

namespace kullback {

struct divergence_options {
  std::string measure = "kl";
  std::optional<double> base = {};
  double pseudocount = 0;  ///< Added to every bin of weights before normalising.
  sides logits = false;    ///< Which rows hold logits or log-probabilities; -inf is an empty bin.
  double temperature = 1;  ///< Divides the logits.
};

struct entropy_options {
  std::optional<double> base = {};
  bool logits = false;
  double temperature = 1;
};

/// What a backward call needs to know of a row. Only the library reads it.
struct saved_row {
  double p_sum, p_shift, q_sum, q_shift, result;
};

/// Room for one `saved_row` for each result, and the sides that will be differentiated.
struct saved_rows {
  vector_view<saved_row> rows = {};
  sides by = true;
};

/// What only row-by-row calls take.
struct row_options {
  /// A vector of any type. Where it is 0 or false, the row is not read and its result is 0.
  any_input mask = {};
  /// If false, a bad row gives NaN, and a call on device memory only enqueues. A call whose stream
  /// is being captured always behaves so.
  bool check = true;
  saved_rows saved = {};  ///< Filled if given.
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

/// The same two for rows of any types, which are read in place. The type of the results, float or
/// double, sets their accuracy.
template <class T>
KULLBACK_API void divergence(context& context, any_input p, any_input q, vector_view<T> out,
                             const divergence_options& options = {}, const row_options& rows = {});
template <class T>
KULLBACK_API void entropy(context& context, any_input p, vector_view<T> out,
                          const entropy_options& options = {}, const row_options& rows = {});

/// Each bin's part of D(p || q), such as p log(p / q) - p + q, for one pair of rows in host memory.
/// None is negative, and they sum to the measure, or to its square if it is `rooted`.
KULLBACK_API void contributions(vector_view<const double> p, vector_view<const double> q,
                                vector_view<double> out, const divergence_options& options = {});
/// The same for each pair of rows. A single row on either side meets every row of the other.
KULLBACK_API void contributions_by_row(matrix_view<const double> p, matrix_view<const double> q,
                                       matrix_view<double> out,
                                       const divergence_options& options = {});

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
