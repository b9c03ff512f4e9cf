#pragma once

#include "host/python/binding/broadcast.hpp"
#include "kullback/any_rows.hpp"

namespace kullback::python {

/// An argument of a call on sparse rows, and the arrays that it borrows.
class borrowed_rows {
 public:
  /// A dense matrix or vector.
  explicit borrowed_rows(nb::object dense)
      : owner_(std::move(dense)), values_(owner_, -1), rows_(whole(values_)) {}

  /// The indices and row pointers are contiguous, and of one type.
  borrowed_rows(nb::object values, const input& indices, const input& starts, std::int64_t columns)
      : owner_(std::move(values)),
        values_(owner_, 0),
        indices_(indices),
        starts_(starts),
        rows_(whole(values_)) {
    rows_.is_sparse = true;
    rows_.index_type = starts.itemsize() == 4 ? element::int32 : element::int64;
    rows_.indices = indices.data();
    rows_.row_starts = starts.data();
    rows_.rows = static_cast<std::int64_t>(starts.size()) - 1;
    rows_.columns = columns;
  }

  const any_rows& operator*() const { return rows_; }

 private:
  static any_input whole(const row_array& array) {
    return array.rows(0, array.axis(1).first, array.axis(1).second);
  }

  nb::object owner_;
  row_array values_;
  input indices_, starts_;
  any_rows rows_;
};

}  // namespace kullback::python
