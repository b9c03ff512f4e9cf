#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "kernels/bad_input.hpp"
#include "kullback/divergence.hpp"
#include "kullback/nearest.hpp"

// The engine has checked shapes and options. Back ends check the values, with bad_input.hpp.

namespace kullback {

/// Whether two views are one set of rows, which need then be loaded only once.
constexpr bool same_rows(const any_input& a, const any_input& b) {
  return a.data == b.data && a.type == b.type && a.rows == b.rows && a.row_stride == b.row_stride &&
         a.column_stride == b.column_stride && a.device == b.device;
}

/// Pairs of rows. The views have the same, positive, shape: a row that is compared with many has a
/// row stride of 0. An entropy is a cross-entropy whose two views are the same.
struct paired_rows : comparison_rules {
  any_input p;
  any_input q;

  constexpr bool has_one_input() const { return same_rows(p, q) && p_format == q_format; }
};

/// out[i] = measure(p[i], q[i]).
struct rowwise_job : paired_rows {
  any_output out = {};  ///< A column of float32 or float64, whatever type is computed in.
  any_input mask = {};
  vector_view<saved_row> saved = {};
  bool check = true;

  KULLBACK_HD bool includes(std::int64_t row) const {
    return mask.data == nullptr || value_at<float>(mask, row, 0) != 0;
  }

  /// Throws `invalid_input` for the first bad row. The views must be of host memory.
  void check_on_host() const {
    const auto check_side = [&](std::string_view argument, any_input rows) {
      for (std::int64_t row = 0; row < rows.rows; ++row) {
        if (!includes(row)) continue;
        check_row(argument, row, rows.slice(row, 1), format_of(argument));
        if (rows.row_stride == 0) break;
      }
    };
    check_side("p", p);
    check_side("q", q);
  }
};

/// The gradients of those results, each times its `upstream`. One without data is not wanted.
struct gradient_job : paired_rows {
  vector_view<const saved_row> saved;
  any_input upstream;  ///< A column.
  any_output p_gradient;
  any_output q_gradient;
};

/// out(i, j) = measure(p[i], q[j]).
template <class T>
struct pairwise_job : comparison_rules {
  matrix_view<const T> p;
  matrix_view<const T> q;
  matrix_view<T> out;

  bool has_one_input() const { return same_rows(p, q) && p_format == q_format; }
};

/// Rows to prepare for searches.
template <class T>
struct database_job : comparison_rules {
  std::string_view argument;  ///< What errors call them.
  matrix_view<const T> rows;
  /// If given, the result serves one search of that many, and may borrow the rows and the context's
  /// scratch memory until then, and leave the rows' check to the search. If not, it is an index.
  std::optional<std::int64_t> expected_queries;
};

template <class T>
class prepared_database {
 public:
  virtual ~prepared_database() = default;
  /// Without queries, searches for each of its own rows and leaves that row out.
  virtual void search(std::optional<matrix_view<const T>> queries, neighbours<T> out) = 0;
};

/// T is the computed type. A job is complete when its call returns, but for a row-wise one without
/// `check` and a gradient, which on device memory are only enqueued.
template <class T>
class histogram_kernels {
 public:
  virtual ~histogram_kernels() = default;
  virtual void rowwise(const rowwise_job& job) = 0;
  /// For float, every view's type `fits_float32`.
  virtual void gradient(const gradient_job& job) = 0;
  virtual void pairwise(const pairwise_job<T>& job) = 0;
  virtual std::unique_ptr<prepared_database<T>> prepare(const database_job<T>& job) = 0;
};

}  // namespace kullback
