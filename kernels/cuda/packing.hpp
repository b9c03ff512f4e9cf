#pragma once

#include <cstdlib>

#include "kernels/cuda/device.hpp"
#include "kernels/elements.hpp"

namespace kullback::cuda {

template <class View>
bool lies_by_column(const View& view) {
  return view.rows > 1 && view.columns > 1 && view.row_stride != 0 &&
         std::abs(view.row_stride) < std::abs(view.column_stride);
}

/// Enqueues a copy of a view of device memory to rows that lie `pitch` values apart, and returns
/// the copy. Any strides serve, but it is made for column-major views.
any_input pack_rows(const device& gpu, const any_input& source, void* target, std::int64_t pitch);

}  // namespace kullback::cuda
