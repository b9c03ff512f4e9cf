#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace kullback::io {

/// Doubles that start as zeros, and grow by remapping so that no second copy is ever held.
class number_buffer {
 public:
  number_buffer() = default;
  explicit number_buffer(std::size_t size) { append(size); }

  /// Returns the first of `count` new values. Throws `std::bad_alloc`.
  double* append(std::size_t count) {
    if (size_ + count > capacity()) grow(size_ + count);
    size_ += count;
    return data() + size_ - count;
  }
  /// Values that are appended after this start as whatever was removed.
  void remove_last(std::size_t count) { size_ -= count; }

  double* data() const { return values_.get(); }
  std::size_t size() const { return size_; }
  double& operator[](std::size_t index) const { return data()[index]; }
  std::span<double> span() const { return {data(), size_}; }

 private:
  struct unmap {
    std::size_t bytes;
    void operator()(double* values) const;
  };
  std::size_t capacity() const {
    return values_ ? values_.get_deleter().bytes / sizeof(double) : 0;
  }
  void grow(std::size_t least);

  std::unique_ptr<double, unmap> values_{nullptr, unmap{0}};
  std::size_t size_ = 0;
};

}  // namespace kullback::io
