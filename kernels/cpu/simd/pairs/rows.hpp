#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "kernels/cpu/simd/strips.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/cpu/tuning.hpp"
#include "kernels/interface/histograms.hpp"
#include "kernels/pairs/stored_rows.hpp"
#include "support/large_array.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {

using namespace kullback::pairs;

template <class T>
KULLBACK_HD T lane_at(const pack<T>& vector, std::int64_t lane) {
  T value;
  std::memcpy(&value, reinterpret_cast<const char*>(&vector) + lane * sizeof(T), sizeof(T));
  return value;
}

/// Bit i is set if lane i is.
template <class T>
KULLBACK_HD std::uint16_t bits_of_mask(math::pack_mask<T> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(typename pack<T>::tag(), mask.raw, bytes);
  return bytes[0] | bytes[1] << 8;
}

/// Calls body(first, count, worker) on runs of `items`.
template <class Body>
void for_each_run(const context_options& options, std::int64_t items, std::int64_t values_per_item,
                  const Body& body) {
  const std::int64_t run = ceil_div(tuning::loading_task_values, values_per_item + 16);
  parallel_for(options, ceil_div(items, run), [&](std::int64_t task, int worker) {
    body(task * run, std::min(run, items - task * run), worker);
  });
}

/// An argument's rows, checked and normalised.
template <class T>
class normalised_rows : public stored_rows<T> {
 public:
  normalised_rows(const context_options& options, std::string_view argument,
                  matrix_view<const T> values, row_format format, log_sides logs);
  /// A copy of some of the rows.
  normalised_rows(const normalised_rows& all, std::span<const std::int64_t> chosen);

  /// Whether any mass is stored as a log.
  bool any_log() const { return any_log_; }

  /// Writes a panel, which is a vector for each bin with one row in each lane. The rows are
  /// first, first + 1, ... or those that `chosen` lists there. Lanes beyond the
  /// matrix, or with `no_row`, hold some other row.
  void fill_panel(T* panel, const std::int64_t* chosen, std::int64_t first = 0) const;

  /// Writes the empty bins of the rows from `first` on: a vector for each word, a row in each lane.
  template <class Word>
  void fill_empty_panel(Word* panel, std::int64_t first) const {
    const std::int64_t words = this->words();
    for (std::int64_t at = 0; at < words * lanes<Word>; ++at) {
      const std::int64_t row = std::min(first + at % lanes<Word>, this->rows - 1);
      panel[at] = static_cast<Word>(empty_bins_[row * words + at / lanes<Word>]);
    }
  }

  /// The lanes of such a panel, as q, against which this row, as p, is infinite.
  template <class Word>
  KULLBACK_HD math::pack_mask<Word> clashes(std::int64_t row, log_sides logs,
                                            const Word* panel) const {
    const std::int64_t words = this->words();
    pack<Word> found = 0;
    for (std::int64_t at = 0; at < words; ++at) {
      found = found | logs.clashes(pack<Word>(empty_bins_[row * words + at]),
                                   pack<Word>::load(panel + at * lanes<Word>));
    }
    return found != 0;
  }

 private:
  large_array<T> masses_;
  std::vector<std::uint32_t> empty_bins_;
  bool any_log_ = false;
};

extern template class normalised_rows<float>;
extern template class normalised_rows<double>;

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
