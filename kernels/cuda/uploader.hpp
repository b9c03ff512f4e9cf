#pragma once

#include <algorithm>
#include <vector>

#include "kernels/cuda/packing.hpp"

namespace kullback::cuda {

/// Brings pieces of host inputs to the device on a stream of its own, so that one piece is copied
/// while the one before is worked on. The device must be current.
class uploader {
 public:
  uploader() = default;
  uploader(const uploader&) = delete;
  uploader& operator=(const uploader&) = delete;
  ~uploader() {
    if (stream_ != nullptr) (void)cudaStreamDestroy(stream_);
  }

  /// A view of the piece in device memory, to be used after `wait`. Two pieces of each input
  /// (`side` 0 to 3) are held, so work on the last but one must have ended.
  template <class T>
  matrix_view<const T> upload(int side, matrix_view<const T> piece) {
    if (piece.device != host_memory) return piece;
    if (stream_ == nullptr) {
      check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
    }
    // Column-major pieces stay so: the GPU turns them faster than the host could.
    const bool repeats = piece.row_stride == 0;
    const bool by_column = lies_by_column(piece);
    matrix_view<const T> lines = by_column ? transposed(piece) : piece;
    if (repeats) lines.rows = 1;

    lane& input = lanes_[side];
    const std::int64_t count = lines.rows * lines.columns;
    const bool dense =
        lines.column_stride == 1 && (lines.rows == 1 || lines.row_stride == lines.columns);
    const T* source = dense ? lines.data : packed(lines, input.packed);
    input.turn ^= 1;
    T* target = input.slots[input.turn].reserve<T>(count);
    check(cudaMemcpyAsync(target, source, count * sizeof(T), cudaMemcpyHostToDevice, stream_),
          "copying an input to the GPU");
    if (by_column) return {target, piece.rows, piece.columns, 1, piece.rows};
    return {target, piece.rows, piece.columns, repeats ? 0 : piece.columns};
  }

  any_input upload(int side, any_input piece) {
    visit_size(piece.type, [&]<class Bits>(Bits) {
      const matrix_view<const Bits> copy = upload(side, piece.as<const Bits>());
      piece = {piece.type, copy.data, copy};
    });
    return piece;
  }

  void wait() const {
    if (stream_ != nullptr) check(cudaStreamSynchronize(stream_), "copying an input to the GPU");
  }

  /// Ends a call: the next starts from the first slots, so a small one needs no others.
  void rewind() noexcept {
    if (stream_ != nullptr) (void)cudaStreamSynchronize(stream_);
    for (lane& input : lanes_) input.turn = 0;
  }

 private:
  struct lane {
    buffer slots[2];
    int turn = 0;
    std::vector<std::byte> packed;
  };

  template <class T>
  static matrix_view<const T> transposed(matrix_view<const T> view) {
    return {view.data, view.columns, view.rows, view.column_stride, view.row_stride};
  }

  template <class T>
  static const T* packed(matrix_view<const T> lines, std::vector<std::byte>& memory) {
    memory.resize(std::max(memory.size(), lines.rows * lines.columns * sizeof(T)));
    T* next = reinterpret_cast<T*>(memory.data());
    for (std::int64_t line = 0; line < lines.rows; ++line) {
      if (lines.column_stride == 1) {
        next = std::copy_n(&lines(line, 0), lines.columns, next);
      } else {
        for (std::int64_t index = 0; index < lines.columns; ++index) *next++ = lines(line, index);
      }
    }
    return reinterpret_cast<const T*>(memory.data());
  }

  cudaStream_t stream_ = nullptr;
  lane lanes_[4];
};

}  // namespace kullback::cuda
