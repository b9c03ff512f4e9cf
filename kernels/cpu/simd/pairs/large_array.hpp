#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

#include "kernels/pairs/stored_mass.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {

/// Aligned memory for plain data, not initialised. A vector may be read from any element on.
template <class T>
class large_array {
 public:
  large_array() = default;
  explicit large_array(std::int64_t size) : size_(size) {
    constexpr std::int64_t line = 64, huge_page = 1 << 21;
    const std::int64_t needed = size * static_cast<std::int64_t>(sizeof(T)) + line;
    const std::int64_t alignment = needed >= 2 * huge_page ? huge_page : line;
    const std::int64_t bytes = kullback::pairs::rounded_up(needed, alignment);
    data_.reset(static_cast<T*>(std::aligned_alloc(alignment, bytes)));
    if (data_ == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    // Faulting in small pages would take longer than filling them.
    if (alignment == huge_page) madvise(data_.get(), bytes, MADV_HUGEPAGE);
#endif
  }

  /// Room for `size` elements. Growing loses the contents.
  T* reserve(std::int64_t size) {
    if (size > size_) *this = large_array(size);
    return data();
  }

  T* data() const { return data_.get(); }
  T& operator[](std::int64_t index) const { return data()[index]; }

 private:
  struct release {
    void operator()(T* data) const { std::free(data); }
  };
  std::unique_ptr<T, release> data_;
  std::int64_t size_ = 0;
};

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
