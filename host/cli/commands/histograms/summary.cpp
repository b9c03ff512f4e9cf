#include "host/cli/commands/histograms/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace kullback::cli {
namespace {

template <class T>
std::int64_t top_bin(const io::number_matrix& matrix, std::int64_t row, std::vector<T>& scratch) {
  const vector_view<const T> values = matrix.view(matrix.rows() == 1 ? 0 : row, 1, scratch).row(0);
  // The peak of each stretch comes from a loop with no branch, and only the best is searched.
  constexpr std::int64_t lanes = 16, stretch = 16 * lanes;
  std::int64_t best_stretch = 0, first = 0;
  T peak = -INFINITY;
  for (; values.stride == 1 && first + stretch <= values.size; first += stretch) {
    std::array<T, lanes> peaks;
    peaks.fill(peak);
    for (const T* at = values.data + first; at < values.data + first + stretch; at += lanes) {
      for (std::int64_t lane = 0; lane < lanes; ++lane)
        peaks[lane] = at[lane] > peaks[lane] ? at[lane] : peaks[lane];
    }
    if (const T own = std::ranges::max(peaks); own > peak) peak = own, best_stretch = first;
  }
  std::int64_t best = best_stretch;
  const auto search = [&](std::int64_t bin, std::int64_t end) {
    for (; bin < end; ++bin) best = values[bin] > values[best] ? bin : best;
  };
  search(best_stretch, std::min(best_stretch + stretch, first));
  search(first, values.size);
  return best;
}

}  // namespace

summary::summary(std::vector<double>& results) : rows(std::ssize(results)) {
  const auto count = static_cast<double>(rows);
  mean = static_cast<double>(std::accumulate(results.begin(), results.end(), 0.0L) / count);
  long double squares = 0;
  for (const double result : results) squares += (result - mean) * (result - mean + 0.0L);
  standard_error = static_cast<double>(std::sqrt(squares / (count - 1) / count));

  // Between the two nearest results, as NumPy's are.
  for (auto unsorted = results.begin(); const int percent : percents) {
    const double place = percent * (count - 1) / 100, fraction = place - std::floor(place);
    const auto below = results.begin() + static_cast<std::int64_t>(place);
    std::nth_element(unsorted, below, results.end());
    const double above = *std::min_element(below + 1, results.end());
    percentiles.push_back(fraction == 0 ? *below : (1 - fraction) * *below + fraction * above);
    unsorted = below;
  }
}

std::string summary::table() const {
  text_table lines("l");
  lines.add({"mean", std::isinf(mean) ? figure(mean)
                                      : fmt::format("{}, with a standard error of {}", figure(mean),
                                                    figure(standard_error, 3))});
  for (std::size_t at = 0; at < percentiles.size(); ++at) {
    lines.add({percents[at] == 50 ? "median" : fmt::format("{}th percentile", percents[at]),
               figure(percentiles[at])});
  }
  if (top_agreement)
    lines.add({"top token", fmt::format("agrees in {}% of rows", figure(100 * *top_agreement))});
  return lines.str();
}

void summary::write(json_writer& json) const {
  json.key("summary").open('{').key("rows").number(rows);
  json.key("mean").number(mean).key("standard_error").number(standard_error);
  for (std::size_t at = 0; at < percentiles.size(); ++at) {
    json.key(percents[at] == 50 ? "median" : fmt::format("percentile_{}", percents[at]))
        .number(percentiles[at]);
  }
  if (top_agreement) json.key("top_agreement").number(*top_agreement);
  json.close();
}

std::int64_t count_agreeing(const io::number_matrix& p, const io::number_matrix& q,
                            std::int64_t first, std::int64_t count) {
  const auto counted = [&]<class T>(T) {
    std::vector<T> scratch;
    std::int64_t agreeing = 0;
    for (std::int64_t row = first; row < first + count; ++row) {
      const std::int64_t of_p = top_bin(p, row, scratch);
      agreeing += of_p == top_bin(q, row, scratch);
    }
    return agreeing;
  };
  return p.is_float32() && q.is_float32() ? counted(0.0F) : counted(0.0);
}

}  // namespace kullback::cli
