#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/cpu/sample_passes.hpp"
#include "kullback/drift.hpp"

namespace kullback {

/// Numbers of any stored type, read as doubles a block at a time. NaN is a missing value.
struct sample {
  static constexpr std::int64_t block_size = 2048;
  using block = std::span<const double>;

  column_values values;
  bool as_float = false;  ///< Round them, so that 0.1 is one value beside a float32 sample.

  std::int64_t size() const {
    return std::visit([](auto view) { return view.size; }, values);
  }

  /// The values from `first` on, up to a block of them: in place, or in `scratch`.
  block read(std::int64_t first, std::int64_t end, double* scratch) const {
    const auto count = static_cast<std::size_t>(std::min(block_size, end - first));
    const auto convert = [&]<class T>(vector_view<const T> view) {
      if constexpr (std::is_same_v<T, double>) {
        if (view.stride == 1 && !as_float) return block(view.data + first, count);
      }
      const T* next = &view[first];
      for (std::size_t at = 0; at < count; ++at)
        scratch[at] = static_cast<double>(next[static_cast<std::int64_t>(at) * view.stride]);
      for (std::size_t at = 0; as_float && !std::is_same_v<T, float> && at < count; ++at)
        scratch[at] = static_cast<float>(scratch[at]);
      return block(scratch, count);
    };
    return std::visit(convert, values);
  }

  /// Calls use(block) for all the values, until it returns false.
  template <class Use>
  void each_block(const Use& use) const {
    double scratch[block_size];
    for (std::int64_t first = 0, end = size(); first < end; first += block_size) {
      if (!use(read(first, end, scratch))) return;
    }
  }

  /// Calls use(block, its extent) for all the finite values.
  template <class Use>
  void each_finite_block(const Use& use) const {
    double kept[block_size];
    each_block([&](block all) {
      const cpu::extent extent = cpu::passes().extent_of(all);
      if (!std::isnan(extent.lower)) return use(all, extent), true;
      std::size_t count = 0;
      for (const double value : all) {
        kept[count] = value;
        count += std::isfinite(value);
      }
      if (count > 0) use(block(kept, count), cpu::passes().extent_of({kept, count}));
      return true;
    });
  }
};

/// What the finite values of samples are like.
struct survey {
  std::int64_t count = 0;
  cpu::extent extent{HUGE_VAL, -HUGE_VAL, true};

  explicit survey(std::span<const sample> parts) {
    for (const sample& part : parts) {
      part.each_finite_block([&](sample::block values, cpu::extent own) {
        count += std::ssize(values);
        extent = {std::min(extent.lower, own.lower), std::max(extent.upper, own.upper),
                  extent.whole && own.whole};
      });
    }
  }
  explicit survey(const sample& whole) : survey(std::span(&whole, 1)) {}
};

/// The rule of `common_bins`. Missing values are passed over, and quantiles are of finite ones.
binning choose_bins(std::span<const sample> samples, std::span<const sample> reference,
                    std::int64_t count);

/// Throws `invalid_input` unless a value is finite, and unless bins rise.
void check_finite(double value);
void check_rising(const binning& bins);
[[noreturn]] void refuse_outside(const binning& bins, double value);

}  // namespace kullback
