#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "kernels/comparison.hpp"
#include "kullback/any_rows.hpp"

// The engine has checked shapes and options, and neither side holds logits. Back ends check the
// structure and the values, with sparse_input.hpp. Results are float32 or float64.

namespace kullback {

constexpr bool same_rows(const any_rows& a, const any_rows& b) {
  return a.values.data == b.values.data && a.values.type == b.values.type &&
         a.values.row_stride == b.values.row_stride &&
         a.values.column_stride == b.values.column_stride && a.indices == b.indices &&
         a.row_starts == b.row_starts && a.rows == b.rows && a.device() == b.device();
}

/// out[i] = measure(p[i], q[i]). A side with one row meets every row of the other.
struct sparse_rowwise_job : comparison_rules {
  any_rows p;
  any_rows q;
  any_output out;  ///< A column.
};

/// Rows to prepare as the side q. They are copied.
struct sparse_database_job : comparison_rules {
  std::string_view argument;  ///< What errors call them.
  any_rows rows;
  /// The r of the error bound that `pairwise` will keep, or 0 for a database that is searched.
  double tolerance = 0;
};

/// Where the other side is not given, it is the database's own rows.
class sparse_database {
 public:
  virtual ~sparse_database() = default;
  virtual void pairwise(const std::optional<any_rows>& p, const any_output& out) = 0;
  /// A row does not find itself.
  virtual void search(const std::optional<any_rows>& queries, const any_output& values,
                      matrix_view<std::int64_t> indices) = 0;
};

class sparse_kernels {
 public:
  virtual ~sparse_kernels() = default;
  virtual void rowwise(const sparse_rowwise_job& job) = 0;
  virtual std::unique_ptr<sparse_database> prepare(const sparse_database_job& job) = 0;
};

}  // namespace kullback
