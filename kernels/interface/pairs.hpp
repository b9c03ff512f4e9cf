#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>

#include "kullback/nearest.hpp"
#include "kullback/view.hpp"

// The engine has checked shapes and options. Back ends check the weights, with bad_input.hpp.

namespace kullback {

struct pair_rules {
  int measure;  ///< A position in `measure::list`.
  double units_per_nat;
  double pseudocount;
};

/// Whether two views are one set of rows, which need then be prepared only once.
template <class T>
bool same_rows(matrix_view<const T> a, matrix_view<const T> b) {
  return a.data == b.data && a.rows == b.rows && a.row_stride == b.row_stride &&
         a.column_stride == b.column_stride && a.device == b.device;
}

template <class T>
class prepared_database {
 public:
  virtual ~prepared_database() = default;
  /// Without queries, searches for each of its own rows and leaves that row out.
  virtual void search(std::optional<matrix_view<const T>> queries, neighbours<T> out) = 0;
};

template <class T>
struct typed_pair_kernels {
  std::function<void(matrix_view<const T> p, matrix_view<const T> q, matrix_view<T> out,
                     const pair_rules& rules)>
      pairwise;
  /// Errors call the rows `argument`. With `expected_queries`, the result serves one search of that
  /// many, and may borrow the rows and the context's scratch memory until then, and leave the rows'
  /// check to the search. Without, it is an index.
  std::function<std::unique_ptr<prepared_database<T>>(
      std::string_view argument, matrix_view<const T> rows, const pair_rules& rules,
      std::optional<std::int64_t> expected_queries)>
      prepare;
};

class pair_kernels {
 public:
  /// Takes two generic callables, which serve float and double.
  template <class Pairwise, class Prepare>
  pair_kernels(const Pairwise& pairwise, const Prepare& prepare)
      : kernels_{{pairwise, prepare}, {pairwise, prepare}} {}

  template <class T>
  const typed_pair_kernels<T>& of() const {
    return std::get<typed_pair_kernels<T>>(kernels_);
  }

 private:
  std::tuple<typed_pair_kernels<float>, typed_pair_kernels<double>> kernels_;
};

}  // namespace kullback
