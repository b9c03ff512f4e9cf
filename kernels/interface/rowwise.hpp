#pragma once

#include "kernels/bad_input.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// out[i] = measure(p[i], q[i]). The views have the same, positive, shape: a row that is compared
/// with many has a row stride of 0. An entropy is a cross-entropy whose two views are the same.
template <class T>
struct rowwise_job {
  int measure;
  matrix_view<const T> p;
  matrix_view<const T> q;
  vector_view<T> out;
  row_format format;
  double units_per_nat;

  constexpr bool one_input() const {
    return p.data == q.data && p.row_stride == q.row_stride && p.column_stride == q.column_stride;
  }

  /// Throws `invalid_input` for the first bad row. The views must be of host memory.
  void check_on_host() const {
    check_rows("p", p.slice(0, p.row_stride == 0 ? 1 : p.rows), format);
    check_rows("q", q.slice(0, q.row_stride == 0 ? 1 : q.rows), format);
  }
};

/// For a kernel that saw a bad row which the host then could not find.
[[noreturn]] inline void refuse_changing_input() {
  throw invalid_input("an input changed while it was being read");
}

/// A job is complete when `run` returns.
class rowwise_kernels {
 public:
  virtual ~rowwise_kernels() = default;
  virtual void run(const rowwise_job<float>& job) = 0;
  virtual void run(const rowwise_job<double>& job) = 0;
};

}  // namespace kullback
