#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>

#include "support/rounding.hpp"

namespace kullback {

/// How much memory to take for a request, and in what units. Faulting in small pages would take
/// longer than filling them, so a large request gets huge ones.
struct page_plan {
  static constexpr std::size_t huge_page = 1 << 21;
  std::size_t unit;
  std::size_t bytes;

  page_plan(std::size_t needed, std::size_t small_unit)
      : unit(needed >= 2 * huge_page ? huge_page : small_unit), bytes(round_up(needed, unit)) {}

  /// Tells the system, once the memory is taken.
  void advise(void* start) const {
    if (unit == huge_page) madvise(start, bytes, MADV_HUGEPAGE);
  }
};

/// Aligned memory for trivial types, not initialised. A vector may be read from any element on.
template <class T>
class large_array {
 public:
  large_array() = default;
  explicit large_array(std::int64_t size) : size_(size) {
    constexpr std::size_t line = 64;
    const page_plan pages(size * sizeof(T) + line, line);
    data_.reset(static_cast<T*>(std::aligned_alloc(pages.unit, pages.bytes)));
    if (data_ == nullptr) throw std::bad_alloc();
    pages.advise(data());
  }

  /// Room for `size` elements. Growing loses the contents.
  T* reserve(std::int64_t size) {
    if (size > size_) *this = large_array(size);
    return data();
  }

  T* data() const { return data_.get(); }
  std::int64_t size() const { return size_; }
  T& operator[](std::int64_t index) const { return data()[index]; }
  std::span<T> span() const { return {data(), static_cast<std::size_t>(size_)}; }

 private:
  struct release {
    void operator()(T* data) const { std::free(data); }
  };
  std::unique_ptr<T, release> data_;
  std::int64_t size_ = 0;
};

}  // namespace kullback
