#include "host/io/layout/binning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/io/refuse.hpp"
#include "kullback/context.hpp"

namespace kullback::io {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double most_unit_bins = 100;

std::span<const double> values_of(const data_sets& sample, std::size_t set) {
  const auto* raw = std::get_if<observations>(&sample.sets[set]);
  if (raw == nullptr) {
    refuse(
        "{}: only plain observations can be put in bins, without counts or an outcome such as "
        "10+",
        sample.source);
  }
  return raw->values;
}

/// Counts each observation in the bin that `bin_of` gives it.
template <class BinOf>
void count_into(histograms& made, const data_sets& sample, const BinOf& bin_of) {
  made.source = sample.source;
  made.names = sample.names;
  const std::int64_t rows = std::ssize(sample.sets), bins = made.labels.size();
  number_buffer weights = dense_histograms(made.source, rows, bins);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const double value : values_of(sample, row)) ++weights[row * bins + bin_of(value)];
  }
  made.weights = {std::move(weights), rows, bins};
}

histograms on_edges(const data_sets& sample, const std::vector<double>& edges) {
  histograms made;
  set_edges(made, edges);
  count_into(made, sample, [&](double value) {
    if (value < edges.front() || value > edges.back()) {
      refuse("{}: the observation {} lies outside the other file's bins, from {} to {}",
             sample.source, value, edges.front(), edges.back());
    }
    return std::upper_bound(edges.begin(), edges.end() - 1, value) - edges.begin() - 1;
  });
  return made;
}

histograms on_values(const data_sets& sample, const std::vector<double>& values) {
  histograms made;
  for (const double value : values) made.labels.push_back(fmt::format("{}", value));
  count_into(made, sample, [&](double value) {
    return std::lower_bound(values.begin(), values.end(), value) - values.begin();
  });
  return made;
}

}  // namespace

number_buffer dense_histograms(std::string_view source, std::int64_t rows, std::int64_t bins,
                               bool logits) {
  const double bytes = static_cast<double>(rows) * static_cast<double>(bins) * sizeof(double);
  // Asking what is free takes longer than a small job does.
  if (bytes > 1e7 && bytes > static_cast<double>(available_memory())) {
    refuse("{}: {} histograms of {} bins would take {:.2f} GB, but {:.2f} GB of memory is free",
           source, rows, bins, bytes / 1e9, static_cast<double>(available_memory()) / 1e9);
  }
  number_buffer weights(rows * bins);
  if (logits) std::fill_n(weights.data(), weights.size(), -infinity);
  return weights;
}

void set_edges(histograms& rows, std::vector<double> edges) {
  // Enough digits to tell neighbouring edges apart.
  double finest = 1;
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    const double size = std::max(std::abs(edges[bin]), std::abs(edges[bin + 1]));
    if (std::isfinite(size)) finest = std::min(finest, (edges[bin + 1] - edges[bin]) / size);
  }
  const int digits = static_cast<int>(std::clamp(3 - std::log10(finest), 6.0, 17.0));
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    rows.labels.push_back(fmt::format("[{:.{}g}, {:.{}g}{}", edges[bin], digits, edges[bin + 1],
                                      digits, bin + 2 == edges.size() ? ']' : ')'));
  }
  rows.edges = std::move(edges);
}

histograms bin_together(const data_sets& sample, std::span<const data_sets* const> all,
                        std::optional<std::int64_t> count) {
  double least = infinity, most = -infinity, smallest = infinity;
  bool whole = true;
  for (const data_sets* file : all) {
    for (std::size_t set = 0; set < file->sets.size(); ++set) {
      const auto values = values_of(*file, set);
      smallest = std::min(smallest, static_cast<double>(values.size()));
      for (const double value : values) {
        least = std::min(least, value);
        most = std::max(most, value);
        whole &= value == std::floor(value);
      }
    }
  }
  std::vector<double> points;
  if (least == most || (whole && !count && most - least < most_unit_bins)) {
    for (int step = 0; step <= most - least; ++step) points.push_back(least + step);
    histograms made = on_values(sample, points);
    made.binning = fmt::format("observations in {}, one for each value from {} to {}",
                               counted(made.bins(), "bin"), least, most);
    return made;
  }
  const std::int64_t bins =
      count.value_or(std::max(2L, std::lround(std::ceil(std::sqrt(smallest)))));
  // As NumPy's linspace has them, so that a value on an edge falls in the same bin.
  const double width = (most - least) / static_cast<double>(bins);
  if (std::isinf(width))
    refuse("{}: the range from {} to {} is too wide", sample.source, least, most);
  for (std::int64_t edge = 0; edge < bins; ++edge) {
    points.push_back(std::min(most, least + static_cast<double>(edge) * width));
  }
  points.push_back(most);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  histograms made = on_edges(sample, points);
  made.binning = fmt::format("observations in {} from {} to {}", counted(made.bins(), "equal bin"),
                             least, most);
  return made;
}

histograms bin_like(const data_sets& sample, const histograms& other) {
  if (!other.edges.empty()) {
    histograms made = on_edges(sample, other.edges);
    made.binning = fmt::format("observations in the bins of {}", other.source);
    return made;
  }
  bool numbered = !other.labels.empty();
  for (std::int64_t bin = 0; bin < other.labels.size(); ++bin) {
    numbered &= parse_number(other.labels[bin]).has_value();
  }
  if (!numbered) {
    refuse(
        "{} holds observations, but the bins of {} have no edges or outcomes to count them by; "
        "if it is one histogram, pass --counts 1",
        sample.source, other.source);
  }
  std::vector<double> distinct;
  for (std::size_t set = 0; set < sample.sets.size(); ++set) {
    const auto values = values_of(sample, set);
    distinct.insert(distinct.end(), values.begin(), values.end());
  }
  std::sort(distinct.begin(), distinct.end());
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  histograms made = on_values(sample, distinct);
  made.binning = "observations counted by value";
  return made;
}

void refuse_probabilities(const data_sets& sample) {
  const auto values = values_of(sample, 0);
  const auto is_share = [](double value) { return value >= 0 && value < 1; };
  if (std::all_of(values.begin(), values.end(), is_share) &&
      std::abs(std::accumulate(values.begin(), values.end(), 0.0) - 1) < 1e-3) {
    refuse(
        "{}: the column sums to 1, so it may be one histogram: name it with --counts, or with "
        "--column if it holds observations",
        sample.source);
  }
}

}  // namespace kullback::io
