#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "kullback/context.hpp"
#include "kullback/sides.hpp"
#include "kullback/verification.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// As `divergence_options`, but for the default measure.
struct nearest_options {
  std::string measure = "js";
  std::optional<double> base = {};
  double pseudocount = 0;
  sides logits = false;  ///< The queries are p, and the database q.
  double temperature = 1;
};

/// For each query, the k least D(query || row) in rising order, and those rows' indices.
/// k is the number of columns. Ties go to the lower index.
template <class T>
struct neighbours {
  matrix_view<T> values;
  matrix_view<std::int64_t> indices;
};

/// A database that is prepared once and kept on its device. T is float or double.
template <class T>
class KULLBACK_API nearest_index {
 public:
  /// Copies what it needs from `database`. The context must outlive the index.
  nearest_index(context& context, matrix_view<const T> database,
                const nearest_options& options = {});
  nearest_index(nearest_index&&) noexcept;
  nearest_index& operator=(nearest_index&&) noexcept;
  ~nearest_index();

  std::int64_t rows() const;
  std::int64_t bins() const;
  void search(matrix_view<const T> queries, neighbours<T> out);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// The exact nearest rows. Without a database, searches the queries and leaves out each row itself.
KULLBACK_API void nearest(context& context, matrix_view<const float> queries,
                          std::optional<matrix_view<const float>> database, neighbours<float> out,
                          const nearest_options& options = {});
KULLBACK_API void nearest(context& context, matrix_view<const double> queries,
                          std::optional<matrix_view<const double>> database, neighbours<double> out,
                          const nearest_options& options = {});

/// Recomputes results in host memory with the reference: every query, or a seeded sample of many.
KULLBACK_API verification verify_nearest(matrix_view<const float> queries,
                                         std::optional<matrix_view<const float>> database,
                                         neighbours<float> results,
                                         const nearest_options& options = {});
KULLBACK_API verification verify_nearest(matrix_view<const double> queries,
                                         std::optional<matrix_view<const double>> database,
                                         neighbours<double> results,
                                         const nearest_options& options = {});

}  // namespace kullback
