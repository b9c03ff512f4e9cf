#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

#include "kullback/divergence.hpp"
#include "kullback/nearest.hpp"
#include "kullback/pairwise.hpp"

// The calls on histograms, for rows and results that need not fit in memory. T is float or double.

namespace kullback {

template <class T>
struct row_source {
  std::int64_t rows = 0;
  std::int64_t bins = 0;
  /// Returns `count` rows from `first` on, in host memory: in place, or made in `scratch`.
  std::function<matrix_view<const T>(std::int64_t first, std::int64_t count,
                                     std::vector<T>& scratch)>
      read = {};
};

/// The results of some rows of the first argument. They are contiguous, and last for one call.
template <class T>
struct result_block {
  std::int64_t first_row;
  matrix_view<const T> values;
  matrix_view<const std::int64_t> indices = {};  ///< Of `nearest`.
};

/// Takes each block of results, in order.
template <class T>
using result_sink = std::type_identity_t<std::function<void(const result_block<T>&)>>;

struct block_options {
  std::int64_t bytes = std::int64_t{128} << 20;  ///< Of an input or a result, held at a time.
  bool verify = false;  ///< Hold each block to the reference, and return the outcome.
};

template <class T>
KULLBACK_API verification divergence(context& context, const row_source<T>& p,
                                     const row_source<T>& q, const result_sink<T>& sink,
                                     const divergence_options& options = {},
                                     const block_options& blocks = {});
template <class T>
KULLBACK_API verification entropy(context& context, const row_source<T>& p,
                                  const result_sink<T>& sink, const entropy_options& options = {},
                                  const block_options& blocks = {});
/// Pass the same source twice to compare a set with itself.
template <class T>
KULLBACK_API verification pairwise(context& context, const row_source<T>& p, const row_source<T>& q,
                                   const result_sink<T>& sink, const pairwise_options& options = {},
                                   const block_options& blocks = {});
/// Pass the same source twice to search the queries and leave out each row itself.
template <class T>
KULLBACK_API verification nearest(context& context, const row_source<T>& queries,
                                  const row_source<T>& database, std::int64_t k,
                                  const result_sink<T>& sink, const nearest_options& options = {},
                                  const block_options& blocks = {});

}  // namespace kullback
