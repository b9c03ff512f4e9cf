#include "kernels/cpu/simd/pairs/selection.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {

template <class T>
void scan_directly(selection<T>& best, std::int64_t first, std::int64_t end,
                   const std::int64_t* chosen) {
  constexpr int height = patch<T>::height, width = patch<T>::width;
  const measure_kernels<T>& kernels = best.whole().kernels;
  const normalised_rows<T>&queries = best.whole().queries, &database = best.whole().database;
  const auto row_at = [&](std::int64_t place) { return chosen != nullptr ? chosen[place] : place; };
  const std::int64_t bins = database.bins, row_size = bins * kernels.direct.vectors_per_step;
  if (best.count() < tuning::least_tiled_rows ||
      end - first < std::max<std::int64_t>(tuning::least_filtered_rows, 2 * best.whole().k) ||
      bins > most_centred_bins) {
    for (std::int64_t place = first; place < end; ++place) {
      for (std::int64_t query = 0; query < best.count(); ++query)
        best.nominate(query, row_at(place));
    }
    return best.score_nominees();
  }

  const large_array<T> asked(round_up(best.count(), lanes<T>) * row_size), panels(width * row_size);
  for (std::int64_t query = 0; query < best.count(); query += lanes<T>) {
    kernels.expand_panel_of(queries, nullptr, best.first() + query, &asked[query * row_size]);
  }
  patch<T> block;
  for (std::int64_t left = first; left < end; left += width) {
    const auto columns = static_cast<int>(std::min<std::int64_t>(width, end - left));
    for (int column = 0; column < columns; column += lanes<T>) {
      kernels.expand_panel_of(database, chosen, left + column, &panels[column * row_size]);
    }
    for (std::int64_t top = 0; top < best.count(); top += height) {
      const auto rows = static_cast<int>(std::min<std::int64_t>(height, best.count() - top));
      block.compute(kernels.direct, &asked[top * row_size], rows, panels.data(), columns, bins);
      for (int column = 0; column < columns; column += lanes<T>) {
        for (int row = 0; row < rows; ++row) {
          const pack<T> bounds = pack<T>::load(&block.sums[row][column]) * direct_sum_share;
          for (unsigned passed = bits_of_mask(bounds <= best.limits()[top + row]); passed != 0;
               passed &= passed - 1) {
            const std::int64_t place = left + column + std::countr_zero(passed);
            if (place < end) best.nominate(top + row, row_at(place));
          }
        }
        best.score_nominees();
      }
    }
  }
}

template void scan_directly(selection<float>&, std::int64_t, std::int64_t, const std::int64_t*);
template void scan_directly(selection<double>&, std::int64_t, std::int64_t, const std::int64_t*);

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
