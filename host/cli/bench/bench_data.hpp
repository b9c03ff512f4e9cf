#pragma once

#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "host/io/refuse.hpp"
#include "kullback/kullback.hpp"

// Random data for the jobs, on the host or on a device.

namespace kullback::cli {

/// `count` values, each of which `draw` makes from a generator.
template <class T, class Draw>
std::vector<T> drawn(std::int64_t count, Draw draw) {
  if (const double bytes = 1.0 * count * sizeof(T); bytes > 0.5 * available_memory())
    io::refuse(
        "a job would take {:.2f} GB, which is over half of the available memory: give smaller "
        "--sizes",
        bytes / 1e9);
  std::vector<T> values(count);
  std::minstd_rand random(std::random_device{}());
  for (T& value : values) value = static_cast<T>(draw(random));
  return values;
}

template <class T>
std::vector<T> random_weights(std::int64_t count) {
  return drawn<T>(count, [](std::minstd_rand& random) { return 1 + random() % 1000; });
}

/// A matrix on the host and, if it resides there, on the device.
template <class T>
class placed {
 public:
  placed(context& engine, std::vector<T> values, std::int64_t columns, bool resident)
      : values_(std::move(values)), columns_(columns) {
    if (resident) memory_.emplace(engine, std::as_bytes(std::span(values_)));
  }

  matrix_view<T> view() {
    matrix_view<T> result{values_.data(), std::ssize(values_) / columns_, columns_};
    if (memory_) {
      result.data = static_cast<T*>(memory_->data());
      result.device = memory_->device();
    }
    return result;
  }
  matrix_view<T> fetch() {
    if (memory_) memory_->read(std::as_writable_bytes(std::span(values_)));
    return {values_.data(), std::ssize(values_) / columns_, columns_};
  }
  /// Waits for the work that is enqueued on the device.
  void wait() {
    if (memory_) memory_->read(std::as_writable_bytes(std::span(values_).first(1)));
  }

 private:
  std::vector<T> values_;
  std::int64_t columns_;
  std::optional<device_memory> memory_;
};

template <class T>
auto place(context& engine, std::vector<T> values, std::int64_t columns, bool resident) {
  return std::make_shared<placed<T>>(engine, std::move(values), columns, resident);
}

template <class T>
auto matrix(context& engine, std::int64_t rows, std::int64_t columns, bool resident) {
  return place(engine, random_weights<T>(rows * columns), columns, resident);
}

}  // namespace kullback::cli
