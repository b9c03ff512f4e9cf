#pragma once

#include <cstring>
#include <utility>
#include <vector>

#include "kernels/cuda/workspace.hpp"
#include "kullback/divergence.hpp"

namespace kullback::cuda::rowwise {

/// Saved rows as a matrix of doubles, to be moved like any other.
template <class Row>
auto as_doubles(vector_view<Row> rows) {
  using value = std::conditional_t<std::is_const_v<Row>, const double, double>;
  constexpr int fields = sizeof(saved_row) / sizeof(double);
  return matrix_view<value>{
      reinterpret_cast<value*>(rows.data), rows.size, fields, fields * rows.stride, 1, rows.device};
}
template <class Row, class View>
vector_view<Row> as_saved(const View& doubles) {
  return {static_cast<Row*>(doubles.data), doubles.rows, doubles.row_stride / doubles.columns,
          doubles.device};
}

/// Stands in for a call's two outputs where they are in host memory.
class host_results {
 public:
  explicit host_results(workspace& kept) : kept_(kept) {}

  /// Where a kernel is to write what belongs in `out`.
  any_output stand_in(int which, const any_output& out) {
    if (out.data == nullptr || out.device != host_memory) return out;
    owed_[which] = out;
    return {out.type, kept_.results[which].reserve<char>(bytes_of(out)),
            matrix_view<char>{{}, out.rows, out.columns}};
  }

  bool owes() const { return owed_[0].data != nullptr || owed_[1].data != nullptr; }

  /// Waits for the GPU, and brings any results that are owed to the host.
  void collect() {
    const any_output outs[] = {std::exchange(owed_[0], {}), std::exchange(owed_[1], {})};
    std::vector<char> dense[2];
    for (const int which : {0, 1}) {
      const any_output& out = outs[which];
      if (out.column_stride != 1 || out.row_stride != out.columns)
        dense[which].resize(bytes_of(out));
      kept_.gpu->copy(dense[which].empty() ? static_cast<char*>(out.data) : dense[which].data(),
                      kept_.results[which].reserve<char>(0), bytes_of(out));
    }
    kept_.gpu->synchronize();
    for (const int which : {0, 1}) {
      const any_output& out = outs[which];
      const int size = size_of(out.type);
      for (std::int64_t at = 0; at * size < std::ssize(dense[which]); ++at)
        std::memcpy(out.address(at / out.columns, at % out.columns), &dense[which][at * size],
                    size);
    }
  }

 private:
  static std::int64_t bytes_of(const any_output& out) {
    return out.rows * out.columns * size_of(out.type);
  }

  workspace& kept_;
  any_output owed_[2];
};

/// Whether the views that are given all lie in device memory.
inline bool are_resident(std::initializer_list<any_input> views) {
  return std::ranges::all_of(views, [](const any_input& view) {
    return view.data == nullptr || view.device != host_memory;
  });
}

/// Some rows of a view that may be absent.
template <class View>
View rows_of(const View& view, std::int64_t first, std::int64_t count) {
  return view.data == nullptr ? View{} : view.slice(first, count);
}

}  // namespace kullback::cuda::rowwise
