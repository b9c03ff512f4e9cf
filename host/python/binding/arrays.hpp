#pragma once

#include <nanobind/ndarray.h>

#include <span>

#include "host/python/binding/binding.hpp"
#include "kullback/error.hpp"
#include "kullback/view.hpp"

namespace kullback::python {

/// Arrays of any layout, in host or CUDA memory. The package has given them one element type.
using input = nb::ndarray<nb::ro>;
using output = nb::ndarray<>;

using doubles = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

inline std::span<const double> span_of(const doubles& array) {
  return {array.data(), array.size()};
}

template <class Array>
int device_of(const Array& array) {
  const int type = array.device_type();
  const bool on_gpu = type == nb::device::cuda::value || type == nb::device::cuda_managed::value;
  return on_gpu ? array.device_id() : host_memory;
}

template <class T, class Array>
T* elements_of(const Array& array) {
  if (array.dtype() != nb::dtype<T>()) throw invalid_input("the arrays differ in element type");
  return static_cast<T*>(array.data());
}

/// In elements. CuPy divides a stride's bytes as an unsigned number, and so exports -1 as 2^62 - 1
/// or 2^61 - 1. Taken back to bytes, it wraps round to its sign.
template <class Array>
std::int64_t stride_of(const Array& array, std::size_t axis) {
  const std::size_t bytes = static_cast<std::size_t>(array.stride(axis)) * array.itemsize();
  return static_cast<std::int64_t>(bytes) / static_cast<std::int64_t>(array.itemsize());
}

template <class T, class Array>
matrix_view<T> matrix_of(const Array& array) {
  if (array.ndim() != 2) throw invalid_input("the array must have two axes");
  return {elements_of<T>(array), array.shape_ptr()[0], array.shape_ptr()[1],
          stride_of(array, 0),   stride_of(array, 1),  device_of(array)};
}

/// Calls `body` with a float or a double, whichever the array holds.
template <class Body>
void with_precision(const input& array, const Body& body) {
  if (array.dtype() == nb::dtype<float>()) {
    body(float{});
  } else {
    body(double{});
  }
}

/// A NumPy vector that takes over the elements.
template <class T>
nb::object to_numpy(std::vector<T> elements) {
  auto* kept = new std::vector<T>(std::move(elements));
  const nb::capsule owner(kept, [](void* at) noexcept { delete static_cast<decltype(kept)>(at); });
  return nb::ndarray<nb::numpy, T>(kept->data(), {kept->size()}, owner).cast();
}

}  // namespace kullback::python
