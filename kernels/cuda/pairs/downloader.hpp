#pragma once

#include <algorithm>
#include <functional>

#include "kernels/cuda/device.hpp"
#include "kullback/view.hpp"

namespace kullback::cuda::pairs {

/// Brings blocks of results to the host through pinned memory, on a stream of its own, so that one
/// block travels while the next is computed. The device must be current.
class downloader {
 public:
  downloader() = default;
  downloader(const downloader&) = delete;
  downloader& operator=(const downloader&) = delete;
  ~downloader();

  /// Device memory for a block that belongs in `target`: in rows `row_of[i]`, or if that is null
  /// in the first `rows`. At most two blocks may be staged before they are sent.
  template <class T>
  matrix_view<T> stage(matrix_view<T> target, std::int64_t rows,
                       const std::int64_t* row_of = nullptr) {
    void* staged = stage_bytes(rows * target.columns * sizeof(T), [=](const void* arrived) {
      const T* next = static_cast<const T*>(arrived);
      for (std::int64_t row = 0; row < rows; ++row, next += target.columns) {
        const vector_view<T> line = target.row(row_of != nullptr ? row_of[row] : row);
        if (line.stride == 1) {
          std::copy_n(next, line.size, line.data);
        } else {
          for (std::int64_t at = 0; at < line.size; ++at) line[at] = next[at];
        }
      }
    });
    return {static_cast<T*>(staged), rows, target.columns};
  }

  /// Sends the staged blocks once the work now on the device's stream is done, and meanwhile
  /// delivers those that were sent before.
  void send(const device& gpu);
  void deliver_all();
  /// Ends a call, and forgets what a failure left undelivered.
  void rewind() noexcept;

 private:
  struct slot {
    buffer on_device;
    void* pinned = nullptr;
    std::size_t pinned_bytes = 0;
    std::size_t bytes = 0;
    cudaEvent_t event = nullptr;
    std::function<void(const void*)> delivery;
    bool sent = false;
  };

  void* stage_bytes(std::size_t bytes, std::function<void(const void*)> delivery);
  static void deliver(slot& block);

  cudaStream_t stream_ = nullptr;
  slot slots_[2];
  int turn_ = 0;
};

}  // namespace kullback::cuda::pairs
