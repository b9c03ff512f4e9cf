#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "kullback/any_rows.hpp"
#include "kullback/blocks.hpp"

// The calls on histograms, for sparse rows. Each gives the results of the dense call, within the
// same bound, and a pseudocount goes to every bin. None takes logits.

namespace kullback {

KULLBACK_API void divergence(context& context, const any_rows& p, const any_rows& q,
                             vector_view<float> out, const divergence_options& options = {});
KULLBACK_API void divergence(context& context, const any_rows& p, const any_rows& q,
                             vector_view<double> out, const divergence_options& options = {});

KULLBACK_API void entropy(context& context, const any_rows& p, vector_view<float> out,
                          const entropy_options& options = {});
KULLBACK_API void entropy(context& context, const any_rows& p, vector_view<double> out,
                          const entropy_options& options = {});

KULLBACK_API void pairwise(context& context, const any_rows& p, const any_rows& q,
                           matrix_view<float> out, const pairwise_options& options = {});
KULLBACK_API void pairwise(context& context, const any_rows& p, const any_rows& q,
                           matrix_view<double> out, const pairwise_options& options = {});

KULLBACK_API void nearest(context& context, const any_rows& queries,
                          const std::optional<any_rows>& database, neighbours<float> out,
                          const nearest_options& options = {});
KULLBACK_API void nearest(context& context, const any_rows& queries,
                          const std::optional<any_rows>& database, neighbours<double> out,
                          const nearest_options& options = {});

/// As `nearest_index`. The results may be float or double.
class KULLBACK_API sparse_index {
 public:
  /// Copies what it needs from `database`. The context must outlive the index.
  sparse_index(context& context, const any_rows& database, const nearest_options& options = {});
  sparse_index(sparse_index&&) noexcept;
  sparse_index& operator=(sparse_index&&) noexcept;
  ~sparse_index();

  std::int64_t rows() const;
  std::int64_t bins() const;
  void search(const any_rows& queries, neighbours<float> out);
  void search(const any_rows& queries, neighbours<double> out);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// As in reading.hpp, for rows in host memory.
KULLBACK_API std::string check_pseudocount(const any_rows& rows, double pseudocount,
                                           std::string_view argument);

/// The pairs (0, 1), (0, 2), ..., (1, 2), ... of one set of rows under a symmetric measure, as
/// SciPy's `pdist` orders them. `out` is in host memory. Dense rows must be of its type.
KULLBACK_API void condensed(context& context, const any_rows& rows, vector_view<float> out,
                            const pairwise_options& options = {});
KULLBACK_API void condensed(context& context, const any_rows& rows, vector_view<double> out,
                            const pairwise_options& options = {});

/// As in blocks.hpp, for rows in host memory. T is float or double.
template <class T>
KULLBACK_API verification divergence(context& context, const any_rows& p, const any_rows& q,
                                     const result_sink<T>& sink,
                                     const divergence_options& options = {},
                                     const block_options& blocks = {});
template <class T>
KULLBACK_API verification entropy(context& context, const any_rows& p, const result_sink<T>& sink,
                                  const entropy_options& options = {},
                                  const block_options& blocks = {});
template <class T>
KULLBACK_API verification pairwise(context& context, const any_rows& p, const any_rows& q,
                                   const result_sink<T>& sink, const pairwise_options& options = {},
                                   const block_options& blocks = {});
/// Pass the same object twice to search the queries and leave out each row itself.
template <class T>
KULLBACK_API verification nearest(context& context, const any_rows& queries,
                                  const any_rows& database, std::int64_t k,
                                  const result_sink<T>& sink, const nearest_options& options = {},
                                  const block_options& blocks = {});

}  // namespace kullback
