#include "kernels/cpu/simd/pairs/rows.hpp"

#include <atomic>

#include "kernels/cpu/simd/transpose.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

using measure::row_total;

/// Calls visit(first, length) on strips that cover a row of at least a vector, without overlap.
template <class Visit>
KULLBACK_HD void for_each_strip(std::int64_t bins, const Visit& visit) {
  constexpr int strip = 1 << 16;
  std::int64_t first = 0;
  for (; bins - first >= 2 * strip; first += strip) visit(first, strip);
  visit(first, static_cast<int>(bins - first));
}

template <class T>
struct survey {
  T sum;
  T least;
};

template <class T>
survey<T> survey_of(const T* values, std::int64_t bins) {
  if (bins < lanes<T>) {
    double sum = 0;
    T least = values[0];
    for (std::int64_t bin = 0; bin < bins; ++bin)
      sum += values[bin], least = math::min(least, values[bin]);
    return {static_cast<T>(sum), least};
  }
  measure::compensated_sum<pack<T>> sum;
  pack<T> least = math::infinity;
  for_each_strip(bins, [&](std::int64_t first, int length) KULLBACK_INLINE {
    sum.add(lane_sums(values + first, length, vectors_in<T>(length), least));
  });
  return {sum_of_lanes(sum.value), hn::GetLane(hn::MinOfLanes(typename pack<T>::tag(), least.raw))};
}

template <class T>
void scale_row(const T* values, T* masses, std::int64_t bins, T added, T scale) {
  if (bins < lanes<T>) {
    for (std::int64_t bin = 0; bin < bins; ++bin) masses[bin] = (values[bin] + added) * scale;
    return;
  }
  for_each_strip(bins, [&](std::int64_t first, int length) {
    transform(values + first, masses + first, length,
              [&](pack<T> value) { return (value + added) * scale; });
  });
}

/// Whether a weight is positive but no more than `limit`.
template <class T>
bool any_up_to(const T* values, std::int64_t bins, T added, T limit) {
  const auto small = [&](auto value) { return value + added > 0 && value + added <= limit; };
  if (bins < lanes<T>) return std::any_of(values, values + bins, small);
  auto found = pack<T>(0) < 0;
  for_each_strip(bins, [&](std::int64_t first, int length) {
    scan(values + first, length, [&](pack<T> value) { found = found || small(value); });
  });
  return any(found);
}

/// A bit for each empty bin among the first `count`, of at most a word's worth.
template <class T>
std::uint32_t empty_bits(const T* masses, int count) {
  std::uint32_t bits = 0;
  int bin = 0;
  for (; bin + lanes<T> <= count; bin += lanes<T>) {
    bits |= std::uint32_t{bits_of_mask(pack<T>::load(masses + bin) == 0)} << bin;
  }
  for (; bin < count; ++bin) bits |= static_cast<std::uint32_t>(masses[bin] == 0) << bin;
  return bits;
}

enum class row_kind { full, sparse, faint };

/// Returns whether the row may hold an empty bin, or a faint one too.
template <class T>
row_kind normalise(std::string_view argument, std::int64_t row, vector_view<const T> values,
                   row_format format, bool keeps_logs, T* masses) {
  const std::int64_t bins = values.size;
  const T* source = values.data;
  if (values.stride != 1) {
    for (std::int64_t bin = 0; bin < bins; ++bin) masses[bin] = values[bin];
    source = masses;
  }
  const T added = measure::pseudocount_as<T>(format);
  const auto [plain_sum, least] = survey_of(source, bins);
  const auto sum = static_cast<T>(plain_sum + format.pseudocount * static_cast<double>(bins));
  const bool ordinary = least >= 0 && measure::is_ordinary(sum, format);
  row_total total{sum, 0};
  if (ordinary) {
    const T limit = measure::floor_weight(sum);
    const bool full = least + added > limit;
    const bool plain = full || !any_up_to(source, bins, added, limit);
    scale_row(source, masses, bins, added, measure::scale_of(sum));
    if (plain) return full ? row_kind::full : row_kind::sparse;
  } else {
    check_row(argument, row, values, format);
    total = measure::total_of_extreme_row(values, format.pseudocount);
  }
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    // Without a branch on empty bins, which come at random.
    const bool lost = (masses[bin] < T(measure::mass_floor<T>)) & (values[bin] + added > 0);
    if (lost || !ordinary) {
      masses[bin] = stored_mass(values[bin], format.pseudocount, total, keeps_logs);
    }
  }
  return row_kind::faint;
}

}  // namespace

template <class T>
normalised_rows<T>::normalised_rows(const context_options& options, std::string_view argument,
                                    matrix_view<const T> weights, double pseudocount,
                                    log_sides logs)
    : stored_rows<T>{.rows = weights.rows, .bins = weights.columns},
      masses_(weights.rows * weights.columns),
      empty_bins_(logs.any() ? weights.rows * this->words() : 0) {
  const std::int64_t bins = this->bins, words = this->words();
  std::atomic<bool> any_empty = false, any_faint = false;
  for_each_run(options, weights.rows, bins, [&](std::int64_t first, std::int64_t count, int) {
    bool empty = false, faint = false;
    for (std::int64_t row = first; row < first + count; ++row) {
      T* masses = &masses_[row * bins];
      const row_kind kind =
          normalise(argument, row, weights.row(row), {pseudocount}, logs.any(), masses);
      if (kind == row_kind::full || !logs.any()) continue;
      faint = faint || (kind == row_kind::faint && *std::min_element(masses, masses + bins) < 0);
      for (std::int64_t word = 0; word < words; ++word) {
        const std::int64_t bin = word * bins_per_word;
        const std::uint32_t bits =
            empty_bits(masses + bin, std::min<std::int64_t>(bins_per_word, bins - bin));
        empty_bins_[row * words + word] = bits;
        empty |= bits != 0;
      }
    }
    if (empty) any_empty = true;
    if (faint) any_faint = true;
  });
  this->masses = masses_.data();
  this->empty_bins = empty_bins_.data();
  this->any_empty = any_empty;
  any_faint_ = any_faint;
}

template <class T>
void normalised_rows<T>::fill_panel(T* panel, const std::int64_t* chosen,
                                    std::int64_t first) const {
  const T* sources[lanes<T>];
  for (int lane = 0; lane < lanes<T>; ++lane) {
    const std::int64_t row = chosen != nullptr ? chosen[first + lane] : first + lane;
    sources[lane] = this->row(std::clamp<std::int64_t>(row, 0, this->rows - 1));
  }
  const std::int64_t bins = this->bins;
  for (std::int64_t next = 0; bins >= lanes<T> && next < bins; next += lanes<T>) {
    const std::int64_t bin = std::min(next, bins - lanes<T>);
    pack<T> square[lanes<T>];
    KULLBACK_UNROLLED
    for (int lane = 0; lane < lanes<T>; ++lane) square[lane] = pack<T>::load(sources[lane] + bin);
    unzip<lanes<T>>(square);
    KULLBACK_UNROLLED
    for (int lane = 0; lane < lanes<T>; ++lane) square[lane].store(panel + (bin + lane) * lanes<T>);
  }
  for (std::int64_t bin = 0; bins < lanes<T> && bin < bins; ++bin) {
    for (int lane = 0; lane < lanes<T>; ++lane) panel[bin * lanes<T> + lane] = sources[lane][bin];
  }
}

template class normalised_rows<float>;
template class normalised_rows<double>;

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
