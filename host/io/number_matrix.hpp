#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "host/io/input_file.hpp"
#include "host/io/number_buffer.hpp"
#include "kullback/any_rows.hpp"
#include "kullback/blocks.hpp"

namespace kullback::io {

/// A type of number as NumPy describes it.
struct element_type {
  char kind = 'f';  ///< b, i, u, f, or V, as which NumPy saves bfloat16.
  int size = 8;
  bool swapped = false;  ///< Its bytes are in the other order than this machine's.

  bool supported() const;
};

struct matrix_entry {
  std::int64_t row, bin;
  double value;
};

/// Numbers of any common type, in memory or in a mapped file; or the entries of a sparse matrix.
class number_matrix {
 public:
  number_matrix() = default;
  /// Row-major doubles.
  number_matrix(number_buffer values, std::int64_t rows, std::int64_t columns);
  number_matrix(shared_bytes storage, element_type type, std::int64_t rows, std::int64_t columns,
                bool column_major);
  /// Sparse. Entries for one cell add up.
  number_matrix(std::span<const matrix_entry> entries, std::int64_t rows, std::int64_t columns);

  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return columns_; }
  /// Whether it is of a floating type that float32 holds.
  bool is_float32() const { return (type_.kind == 'f' || type_.kind == 'V') && type_.size <= 4; }
  bool is_sparse() const { return sparse_ != nullptr; }
  /// Of a dense matrix.
  number_matrix transposed() const;

  /// If it was an array of more than two axes: all but the last, which number its rows in C order.
  std::vector<std::int64_t> row_axes = {};

  /// These rows in place if they are stored as T, and otherwise converted in `scratch`.
  template <class T>
  matrix_view<const T> view(std::int64_t first, std::int64_t count, std::vector<T>& scratch) const;
  std::vector<double> row(std::int64_t index) const;
  /// What these rows store, without the zeros of a dense one.
  std::vector<matrix_entry> entries(std::int64_t first, std::int64_t count) const;
  /// The whole matrix for a call on sparse rows. A dense one may be converted in `scratch`.
  any_rows whole(std::vector<double>& scratch) const;

  /// The rows for the engine to read in blocks. This matrix must outlive it.
  template <class T>
  row_source<T> source() const {
    return {rows_, columns_,
            [this](std::int64_t first, std::int64_t count, std::vector<T>& scratch) {
              if (count < rows_) release_pages();
              return view(first, count, scratch);
            }};
  }

 private:
  /// Lets go of the mapped pages that have been read. Views stay valid.
  void release_pages() const;

  struct compressed {
    std::vector<std::int64_t> starts, bins;
    std::vector<double> values;
  };

  std::shared_ptr<const compressed> sparse_;
  shared_bytes storage_;
  element_type type_;
  std::int64_t rows_ = 0, columns_ = 0;
  bool column_major_ = false;
};

}  // namespace kullback::io
