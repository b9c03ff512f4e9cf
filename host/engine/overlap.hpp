#pragma once

#include <cstdint>
#include <span>

#include "host/engine/fail.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// The memory from an argument's first byte to its last, gaps included.
struct footprint {
  template <class T>
  footprint(std::string_view argument, matrix_view<T> view) : name(argument) {
    if (view.rows <= 0 || view.columns <= 0) return;
    first = reinterpret_cast<std::intptr_t>(view.data);
    end = first + std::intptr_t{sizeof(T)};
    for (const std::int64_t reach :
         {(view.rows - 1) * view.row_stride, (view.columns - 1) * view.column_stride})
      (reach < 0 ? first : end) += reach * std::intptr_t{sizeof(T)};
  }
  footprint(std::string_view argument, std::span<const double> values)
      : footprint(argument, matrix_view<const double>{values.data(), 1, std::ssize(values)}) {}

  std::string_view name;
  std::intptr_t first = 0, end = 0;
};

inline void check_apart(const footprint& output, const footprint& other) {
  if (output.first < other.end && other.first < output.end)
    fail("{} overlaps {}: results need memory of their own", output.name, other.name);
}

}  // namespace kullback
