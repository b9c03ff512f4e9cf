#pragma once

#include "kernels/measures/list.hpp"
#include "kernels/measures/normalising.hpp"
#include "support/rounding.hpp"

// Rows are loaded once, as stored masses, and then compared many times.

namespace kullback::pairs {

using measure::centre_bin;
using measure::log_sides;
using measure::mass_of;
using measure::measure_facts;
using measure::side;
using measure::visit_sum;

/// Longer rows are summed directly: a product's norms are simple sums, good to 2% up to this
/// length.
inline constexpr std::int64_t most_centred_bins = 1 << 18;
/// So are rows with a stored mass below this, whose square those norms could not hold. Only logits
/// give one.
inline constexpr double least_centred_mass = -0x1p40;

inline constexpr int bins_per_word = 32;

/// Normalised rows, on the host or a device.
template <class T>
struct stored_rows {
  const T* masses = nullptr;
  const std::uint32_t* empty_bins = nullptr;  ///< A bit for each bin, if the measure takes logs.
  std::int64_t rows = 0;
  std::int64_t bins = 0;
  bool any_empty = false;     ///< Whether any such bit is set.
  bool any_huge_log = false;  ///< Whether any mass is below `least_centred_mass`.

  bool can_be_centred() const { return bins <= most_centred_bins && !any_huge_log; }
  KULLBACK_HD std::int64_t words() const { return ceil_div(bins, bins_per_word); }
  KULLBACK_HD const T* row(std::int64_t index) const { return masses + index * bins; }
};

template <class T>
KULLBACK_HD bool can_be_infinite(log_sides logs, const stored_rows<T>& p, const stored_rows<T>& q) {
  return (logs.p && p.any_empty) || (logs.q && q.any_empty);
}

/// Whether D(p[i] || q[j]) is infinite.
template <class T>
KULLBACK_HD bool is_infinite(log_sides logs, const stored_rows<T>& p, std::int64_t i,
                             const stored_rows<T>& q, std::int64_t j) {
  if (!can_be_infinite(logs, p, q)) return false;
  const std::int64_t words = p.words();
  for (std::int64_t word = 0; word < words; ++word) {
    if (logs.clashes(p.empty_bins[i * words + word], q.empty_bins[j * words + word]) != 0) {
      return true;
    }
  }
  return false;
}

}  // namespace kullback::pairs
