#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "support/large_array.hpp"

namespace kullback {

template <class T>
struct large_allocator {
  using value_type = T;

  large_allocator() = default;
  template <class Other>
  large_allocator(const large_allocator<Other>&) {}
  bool operator==(const large_allocator&) const = default;

  T* allocate(std::size_t size) {
    const page_plan pages(size * sizeof(T), std::max(alignof(T), alignof(std::max_align_t)));
    void* data = std::aligned_alloc(pages.unit, pages.bytes);
    if (data == nullptr) throw std::bad_alloc();
    pages.advise(data);
    return static_cast<T*>(data);
  }
  void deallocate(T* data, std::size_t) { std::free(data); }
  void construct(T* place) { ::new (static_cast<void*>(place)) T; }
};

/// A vector of plain data that takes huge pages, and whose `resize` does not initialise.
template <class T>
using large_vector = std::vector<T, large_allocator<T>>;

}  // namespace kullback
