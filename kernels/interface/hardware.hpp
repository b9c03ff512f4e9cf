#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "kullback/hardware.hpp"

namespace kullback {

/// A card's peak arithmetic, from its attributes. A multiply-add is two operations.
struct card_rating {
  double float32_per_second = 0, float64_per_second = 0;
};

class hardware_probe {
 public:
  virtual ~hardware_probe() = default;

  virtual hardware_limits measure() = 0;
  /// The device's ordinal, or `host_memory`.
  virtual int ordinal() const = 0;
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  /// In either direction. It has finished on return.
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
};

/// The best rate of run(repeats), which returns how much it did once it has finished. The repeats
/// double until a run is long enough to time.
template <class Run>
double best_rate(Run run) {
  double best = 0;
  int timed = 0;
  for (std::int64_t repeats = 1; timed < 3;) {
    const auto start = std::chrono::steady_clock::now();
    const double done = run(repeats);
    const double seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (seconds < 0.02) {
      repeats *= 2;
    } else {
      best = std::max(best, done / seconds);
      ++timed;
    }
  }
  return best;
}

}  // namespace kullback
