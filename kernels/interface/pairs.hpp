#pragma once

#include <cstdint>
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
class typed_pair_kernels {
 public:
  virtual ~typed_pair_kernels() = default;
  virtual void pairwise(matrix_view<const T> p, matrix_view<const T> q, matrix_view<T> out,
                        const pair_rules& rules) = 0;
  /// Errors call the rows `argument`. How many queries will come decides how much to prepare.
  virtual std::unique_ptr<prepared_database<T>> prepare(std::string_view argument,
                                                        matrix_view<const T> rows,
                                                        const pair_rules& rules,
                                                        std::int64_t expected_queries) = 0;
};

class pair_kernels {
 public:
  /// Builds `Kernels<float>` and `Kernels<double>` from the same arguments.
  template <template <class> class Kernels, class... Arguments>
  static std::unique_ptr<pair_kernels> make(const Arguments&... arguments) {
    auto made = std::make_unique<pair_kernels>();
    made->kernels_ = {std::make_unique<Kernels<float>>(arguments...),
                      std::make_unique<Kernels<double>>(arguments...)};
    return made;
  }

  template <class T>
  typed_pair_kernels<T>& of() {
    return *std::get<owner<T>>(kernels_);
  }

 private:
  template <class T>
  using owner = std::unique_ptr<typed_pair_kernels<T>>;
  std::tuple<owner<float>, owner<double>> kernels_;
};

}  // namespace kullback
