#pragma once

#include "kernels/cpu/simd/pairs/patch.hpp"
#include "kernels/pairs/centred_product.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {

/// The loops that depend on the measure. Everything else is compiled once for each type.
template <class T>
struct measure_kernels : measure_facts {
  using pair_sum = std::function<T(const T* p, const T* q, std::int64_t bins)>;
  using centring = std::function<row_summary<pack<T>>(
      const T* panel, std::span<const centre_bin<T>> centre, T* features)>;

  /// One pair's sum, within the tighter bound: for rows with no mass stored as a log, and for any.
  pair_sum sum;
  pair_sum sum_with_logs;
  /// One pair's result in nats, if the measure `defers`.
  pair_sum deferred;

  /// Turns a panel into what `direct` reads.
  std::function<void(const T* panel, std::int64_t bins, T* expanded)> expand;
  strip_kernel<T> direct;

  /// Turn a panel into a panel of features.
  centring centre_p;
  centring centre_q;

  const pair_sum& sum_for(const normalised_rows<T>& p, const normalised_rows<T>& q) const {
    return p.any_log() || q.any_log() ? sum_with_logs : sum;
  }

  /// The result of two rows with that sum.
  KULLBACK_HD T result(const measure::finisher& finish, T total, const T* p, const T* q,
                       std::int64_t bins) const {
    const T value = finish(total);
    return std::isnan(value) ? static_cast<T>(finish.unit * deferred(p, q, bins)) : value;
  }

  /// The rows that `fill_panel` would take, as one panel for `direct`.
  void expand_panel_of(const normalised_rows<T>& rows, const std::int64_t* chosen,
                       std::int64_t first, T* target) const {
    // The masses go at the end of the space that their features then fill from its start.
    T* masses = target + (direct.vectors_per_step - 1) * rows.bins * lanes<T>;
    rows.fill_panel(masses, chosen, first);
    expand(masses, rows.bins, target);
  }
  /// Every row as adjacent panels for `direct`.
  large_array<T> expanded(const context_options& options, const normalised_rows<T>& rows) const;

  static measure_kernels of(measure_choice measure);
};

extern template struct measure_kernels<float>;
extern template struct measure_kernels<double>;

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
