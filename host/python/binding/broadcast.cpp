#include "host/python/binding/broadcast.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace kullback::python {
namespace {

element element_in(const input& array) {
  using code = nb::dlpack::dtype_code;
  const auto from = [&](element first) {
    return static_cast<element>(static_cast<int>(first) + std::countr_zero(array.itemsize()));
  };
  const auto kind = static_cast<code>(array.dtype().code);
  if (array.dtype().bits >= 8 && array.itemsize() <= 8) {
    if (kind == code::Bool || kind == code::UInt) return from(element::uint8);
    if (kind == code::Int) return from(element::int8);
    if (kind == code::Bfloat) return element::bfloat16;
    if (kind == code::Float && array.itemsize() > 1) return from(element::bfloat16);
  }
  throw invalid_input("the array's type is not one that is read in place");
}

}  // namespace

row_array::row_array(nb::handle array, int row_axis) : given_(!array.is_none()) {
  if (!given_) return;
  row_.columns = 1;
  if (nb::isinstance<nb::tuple>(array)) {
    const auto parts = nb::borrow<nb::tuple>(array);
    const auto shape = nb::cast<nb::tuple>(parts[2]), strides = nb::cast<nb::tuple>(parts[3]);
    row_.data = std::bit_cast<void*>(nb::cast<std::uintptr_t>(parts[0]));
    row_.type = static_cast<element>(nb::cast<int>(parts[1]));
    row_.device = nb::cast<int>(parts[4]);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      add_axis(axis == shape.size() + row_axis, nb::cast<std::int64_t>(shape[axis]),
               nb::cast<std::int64_t>(strides[axis]));
    }
  } else {
    take(nb::cast<input>(array), row_axis);
  }
}

void row_array::take(const input& array, int row_axis) {
  owner_ = array;
  row_.columns = 1;
  row_.data = const_cast<void*>(owner_.data());
  row_.type = element_in(owner_);
  row_.device = device_of(owner_);
  for (std::size_t axis = 0; axis < owner_.ndim(); ++axis)
    add_axis(axis == owner_.ndim() + row_axis, owner_.shape_ptr()[axis], stride_of(owner_, axis));
}

void row_array::add_axis(bool is_row, std::int64_t size, std::int64_t stride) {
  if (is_row) {
    row_.columns = size;
    row_.column_stride = stride;
  } else {
    if (axes_ == most_axes) throw invalid_input("an array has too many axes");
    sizes_[axes_] = size;
    strides_[axes_++] = stride;
  }
}

std::pair<std::int64_t, std::int64_t> row_array::axis(int back) const {
  if (back > axes_ || sizes_[axes_ - back] == 1) return {1, 0};
  return {sizes_[axes_ - back], strides_[axes_ - back]};
}

any_output row_array::rows(std::int64_t start, std::int64_t count, std::int64_t stride) const {
  if (!given_) return {};
  any_output view = row_;
  view.data = static_cast<char*>(row_.data) + start * size_of(row_.type);
  view.rows = count;
  view.row_stride = stride;
  return view;
}

broadcast_walk::broadcast_walk(std::span<const row_array> arrays) : arrays_(arrays) {
  std::int64_t rows = 1;
  for (int back = 1; back <= arrays[0].axes(); ++back) {
    dimension next{arrays[0].axis(back).first};
    for (std::size_t which = 0; which < arrays.size(); ++which) {
      const auto [size, stride] = arrays[which].axis(back);
      if (size != 1 && size != next.size) throw invalid_input("the shapes do not match");
      next.strides[which] = stride;
    }
    if (next.size == 1) continue;
    next.strides.back() = std::exchange(rows, rows * next.size);
    const auto continues = [&](std::int64_t stride, std::int64_t inner) {
      return stride == inner * inner_.size;
    };
    if (inner_.size > 1 && std::ranges::equal(next.strides, inner_.strides, continues)) {
      inner_.size *= next.size;
    } else {
      if (inner_.size > 1) outer_.push_back(inner_);
      inner_ = next;
    }
  }
  if (rows == 0) {
    inner_.size = 0;
    outer_.clear();
  }
  for (dimension& axis : outer_) {
    if (axis.size > inner_.size) std::swap(axis, inner_);
  }
}

std::int64_t broadcast_walk::blocks() const {
  std::int64_t count = 1;
  for (const dimension& axis : outer_) count *= axis.size;
  return count;
}

void broadcast_walk::go_to(std::int64_t block) {
  start_ = {};
  for (const dimension& axis : outer_) {
    for (std::size_t which = 0; which < start_.size(); ++which)
      start_[which] += block % axis.size * axis.strides[which];
    block /= axis.size;
  }
}

any_output broadcast_walk::rows_of(std::size_t array) const {
  return arrays_[array].rows(start_[array], inner_.size, inner_.strides[array]);
}

}  // namespace kullback::python
