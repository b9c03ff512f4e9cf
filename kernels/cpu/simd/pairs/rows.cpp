#include "kernels/cpu/simd/pairs/rows.hpp"

#include <atomic>

#include "kernels/cpu/simd/loader/convert.hpp"
#include "kernels/cpu/simd/loader/row_loader.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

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

/// Writes the stored masses of a tile of rows, or of one longer row. Lowers `least` to the least of
/// them, or to 0 for any that might be 0.
template <class T>
void load(row_loader<T>& loader, matrix_view<const T> rows, row_format format, T* masses,
          T& least) {
  constexpr std::int64_t chunk_bins = tile_shape<T>::most_values;
  const auto write = [&](T* target) {
    const bool encodes = loader.may_underflow();
    if (encodes) loader.encode();
    loader.write(target);
    if (!loader.all_above_floor()) least = std::min<T>(least, 0);
    const auto [count, bins] = loader.shape();
    if (encodes) least = std::min(least, *std::min_element(target, target + count * bins));
  };
  if (rows.column_stride != 1 && rows.columns >= lanes<T>) {
    copy_densely<T>(rows, {masses, rows.rows, rows.columns});
    rows = {masses, rows.rows, rows.columns};
  }
  if (rows.columns <= chunk_bins) {
    loader.read(rows);
    if (loader.has_empty_row()) throw bad_row();
    return write(masses);
  }
  const auto chunk_at = [&](std::int64_t bin) {
    return matrix_view<const T>{rows.data + bin, 1, std::min(chunk_bins, rows.columns - bin)};
  };
  std::vector<std::pair<row_total, T>> chunks;
  for (std::int64_t bin = 0; bin < rows.columns; bin += chunk_bins) {
    loader.read(chunk_at(bin));
    chunks.emplace_back(loader.total(0), loader.least_weight());
  }
  const row_total whole = merged(chunks, &std::pair<row_total, T>::first, format);
  for (std::int64_t bin = 0; bin < rows.columns; bin += chunk_bins) {
    loader.read(chunk_at(bin), whole, chunks[bin / chunk_bins].second);
    write(masses + bin);
  }
}

}  // namespace

template <class T>
normalised_rows<T>::normalised_rows(const context_options& options, std::string_view argument,
                                    matrix_view<const T> values, row_format format, log_sides logs)
    : stored_rows<T>{.rows = values.rows, .bins = values.columns},
      masses_(values.rows * values.columns),
      empty_bins_(logs.any() ? values.rows * this->words() : 0) {
  const std::int64_t bins = this->bins, words = this->words();
  const std::int64_t tile_rows =
      tile_shape<T>::rows_for(std::clamp<std::int64_t>(bins, 1, tile_shape<T>::most_values));
  std::atomic<bool> any_empty = false, any_log = false, any_huge_log = false;
  for_each_run(options, values.rows, bins, [&](std::int64_t first, std::int64_t count, int) {
    row_loader<T> loader(format, logs.any());
    for (std::int64_t top = first; top < first + count; top += tile_rows) {
      const matrix_view<const T> tile = values.slice(top, std::min(tile_rows, first + count - top));
      T least = 1;
      try {
        load(loader, tile, format, &masses_[top * bins], least);
      } catch (const bad_row&) {
        in_tile({{argument, top}}, [&] { check_rows(argument, tile, format); });
        refuse_changing_input();
      }
      if (least > 0 || !logs.any()) continue;
      std::uint32_t empty = 0;
      for (std::int64_t row = top; row < top + tile.rows; ++row) {
        for (std::int64_t word = 0, bin = 0; word < words; ++word, bin += bins_per_word) {
          empty |= empty_bins_[row * words + word] = empty_bits(
              &masses_[row * bins + bin], std::min<std::int64_t>(bins_per_word, bins - bin));
        }
      }
      if (empty != 0 && !any_empty) any_empty = true;
      if (least < 0) any_log = true;
      if (least < least_centred_mass) any_huge_log = true;
    }
  });
  this->masses = masses_.data();
  this->empty_bins = empty_bins_.data();
  this->any_empty = any_empty;
  this->any_huge_log = any_huge_log;
  any_log_ = any_log;
}

template <class T>
normalised_rows<T>::normalised_rows(const normalised_rows& all,
                                    std::span<const std::int64_t> chosen)
    : stored_rows<T>(all), masses_(std::ssize(chosen) * all.bins), any_log_(all.any_log_) {
  const std::int64_t words = all.empty_bins_.empty() ? 0 : all.words();
  this->rows = std::ssize(chosen);
  empty_bins_.resize(this->rows * words);
  for (std::int64_t row = 0; row < this->rows; ++row) {
    std::copy_n(all.row(chosen[row]), all.bins, &masses_[row * all.bins]);
    std::copy_n(all.empty_bins + chosen[row] * words, words, empty_bins_.data() + row * words);
  }
  this->masses = masses_.data();
  this->empty_bins = empty_bins_.data();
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
