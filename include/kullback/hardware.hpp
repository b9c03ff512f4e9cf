#pragma once

#include <cstddef>
#include <span>

#include "kullback/context.hpp"

namespace kullback {

/// What a device reaches on loops that do nothing else. A multiply-add is two operations.
struct hardware_limits {
  double bytes_per_second;
  double float32_per_second, float64_per_second;
};

/// Measures the context's device, in about a second. `auto` stands for the CPU; the reference has
/// no limits of its own, and is an error.
KULLBACK_API hardware_limits measure_limits(context& context);

/// Memory on a context's device, for programs that keep data there without using CUDA themselves.
/// The context must outlive it.
class KULLBACK_API device_memory {
 public:
  /// Holds a copy of `contents`.
  device_memory(context& context, std::span<const std::byte> contents);

  void* data() const { return data_.get(); }
  /// For the `device` of a view.
  int device() const { return device_; }
  /// Copies the first `target.size()` bytes to the host.
  void read(std::span<std::byte> target) const;

 private:
  class hardware_probe* hardware_;
  std::shared_ptr<void> data_;
  std::size_t bytes_;
  int device_;
};

}  // namespace kullback
