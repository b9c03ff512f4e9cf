#include "host/io/layout/binning.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/io/refuse.hpp"
#include "host/text/edges.hpp"
#include "kullback/binning.hpp"
#include "kullback/context.hpp"

namespace kullback::io {
namespace {

std::vector<observations> samples_of(const data_sets& file) {
  std::vector<observations> samples;
  for (const data_set& set : file.sets) {
    if (!std::holds_alternative<observations>(set)) {
      refuse(
          "{}: only plain observations can be put in bins, without counts or an outcome such as "
          "10+",
          file.source);
    }
    samples.push_back(std::get<observations>(set));
  }
  return samples;
}

histograms counted_in(const binning& bins, const data_sets& file, std::string description) {
  histograms made;
  made.source = file.source;
  made.reading = file.reading;
  made.names = file.names;
  made.binning = std::move(description);
  set_edges(made, bins.edges);
  for (const double value : bins.values) made.labels.push_back(fmt::format("{}", value));
  const std::vector<observations> samples = samples_of(file);
  number_buffer weights = dense_histograms(file.source, std::ssize(samples), bins.size());
  try {
    for (std::int64_t row = 0; row < std::ssize(samples); ++row)
      count_into(bins, samples[row], weights.span().subspan(row * bins.size(), bins.size()));
  } catch (const invalid_input& error) {
    refuse("{}: {}{}", file.source, error.what(),
           error.cause == cause::outside_bins ? ", that the other file has" : "");
  }
  made.weights = {std::move(weights), std::ssize(samples), bins.size()};
  return made;
}

/// By default there are as many as the square root of the number of observations.
binning equal_bins(std::span<const observations> samples, std::optional<std::int64_t> count) {
  double least = HUGE_VAL, greatest = -HUGE_VAL, size = 0;
  for (const observations& sample : samples) {
    const auto [low, high] = std::minmax_element(sample.values.begin(), sample.values.end());
    least = std::min(least, *low);
    greatest = std::max(greatest, *high);
    size += static_cast<double>(sample.values.size()) / static_cast<double>(samples.size());
  }
  if (least == greatest) return {.values = {least}};
  const std::int64_t usual = std::max(2L, std::lround(std::ceil(std::sqrt(size))));
  return {.edges = equal_edges(least, greatest, count.value_or(usual))};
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
  if (logits) std::fill_n(weights.data(), weights.size(), -HUGE_VAL);
  return weights;
}

void set_edges(histograms& rows, std::vector<double> edges) {
  const int digits = text::digits_apart(edges, 6);
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    rows.labels.push_back(fmt::format("[{:.{}g}, {:.{}g}{}", edges[bin], digits, edges[bin + 1],
                                      digits, bin + 2 == edges.size() ? ']' : ')'));
  }
  rows.edges = std::move(edges);
}

std::vector<histograms> bin_together(std::span<const data_sets* const> files,
                                     const histogram_options& wanted) {
  const std::vector<observations> first = samples_of(*files.front());
  const std::vector<observations> last = samples_of(*files.back());
  binning bins = common_bins(first, files.size() == 1 ? first : last, wanted.bins.value_or(10));
  std::string description = fmt::format("observations in {}, cut at the quantiles of {}",
                                        counted(bins.size(), "bin"), files.back()->source);
  if (wanted.equal_bins && (wanted.bins || !bins.edges.empty())) {
    bins = equal_bins(first, wanted.bins);
    description = fmt::format("observations in {}", counted(bins.size(), "equal bin"));
  }
  if (bins.edges.empty())
    description =
        fmt::format("observations in {}, one for each value", counted(bins.size(), "bin"));
  std::vector<histograms> all;
  for (const data_sets* file : files) all.push_back(counted_in(bins, *file, description));
  return all;
}

histograms bin_like(const data_sets& sample, const histograms& other, const read_options& options) {
  if (!other.edges.empty())
    return counted_in({.edges = other.edges}, sample,
                      "observations in the bins of " + other.source);
  bool numbered = !other.labels.empty();
  for (std::int64_t bin = 0; bin < other.labels.size(); ++bin) {
    numbered &= parse_number(other.labels[bin]).has_value();
  }
  if (!numbered) {
    refuse(
        "{} holds observations, but the bins of {} have no edges or outcomes to count them by; "
        "if it is one histogram, pass {}",
        sample.source, other.source, options.spell(option::counts, "1"));
  }
  return counted_in(bins_by_value(samples_of(sample)), sample, "observations counted by value");
}

void refuse_probabilities(const data_sets& sample, const read_options& options) {
  const auto values = samples_of(sample).front().values;
  const auto is_share = [](double value) { return value >= 0 && value < 1; };
  if (std::all_of(values.begin(), values.end(), is_share) &&
      std::abs(std::accumulate(values.begin(), values.end(), 0.0) - 1) < 1e-3) {
    refuse(
        "{}: the column sums to 1, so it may be one histogram: name it with {}, or with {} if it "
        "holds observations",
        sample.source, options.spell(option::counts), options.spell(option::column));
  }
}

}  // namespace kullback::io
