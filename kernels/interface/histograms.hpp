#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "kernels/bad_input.hpp"
#include "kullback/nearest.hpp"

// The engine has checked shapes and options. Back ends check the values, with bad_input.hpp.

namespace kullback {

/// Whether two views are one set of rows, which need then be loaded only once.
template <class T>
constexpr bool same_rows(matrix_view<const T> a, matrix_view<const T> b) {
  return a.data == b.data && a.rows == b.rows && a.row_stride == b.row_stride &&
         a.column_stride == b.column_stride && a.device == b.device;
}

/// out[i] = measure(p[i], q[i]). The views have the same, positive, shape: a row that is compared
/// with many has a row stride of 0. An entropy is a cross-entropy whose two views are the same.
template <class T>
struct rowwise_job : comparison_rules {
  matrix_view<const T> p;
  matrix_view<const T> q;
  vector_view<T> out;

  /// Throws `invalid_input` for the first bad row. The views must be of host memory.
  void check_on_host() const {
    check_rows("p", p.slice(0, p.row_stride == 0 ? 1 : p.rows), format);
    check_rows("q", q.slice(0, q.row_stride == 0 ? 1 : q.rows), format);
  }
};

/// out(i, j) = measure(p[i], q[j]).
template <class T>
struct pairwise_job : comparison_rules {
  matrix_view<const T> p;
  matrix_view<const T> q;
  matrix_view<T> out;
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

/// A job is complete when its call returns.
template <class T>
class histogram_kernels {
 public:
  virtual ~histogram_kernels() = default;
  virtual void rowwise(const rowwise_job<T>& job) = 0;
  virtual void pairwise(const pairwise_job<T>& job) = 0;
  virtual std::unique_ptr<prepared_database<T>> prepare(const database_job<T>& job) = 0;
};

}  // namespace kullback
