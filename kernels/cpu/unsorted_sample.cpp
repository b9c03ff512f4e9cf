#include "kernels/cpu/unsorted_sample.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>
#include <utility>

#include "kernels/cpu/sample_passes.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/models/cells/fine_histogram.hpp"

namespace kullback::cpu {
namespace {

constexpr std::int64_t values_per_task = 1 << 17;

/// The median of a few values drawn at random, unless many draws are tied. Were there four copies
/// of each value, the most that `fine_bins` suit, 54 ties would be expected.
std::optional<double> pivot_if_few_ties(std::span<const double> values) {
  constexpr int most_ties = 20;
  const auto draws = static_cast<std::size_t>(6 * std::sqrt(values.size()));
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): the same data must take the same path.
  std::mt19937 random;
  std::vector<std::uint32_t> places(draws);
  for (std::uint32_t& place : places) place = std::uint64_t{random()} * values.size() >> 32;
  std::vector<double> drawn(draws);
  for (std::size_t i = 0; i < draws; ++i) drawn[i] = values[places[i]];
  if (std::isnan(passes().extent_of(drawn).lower)) return {};

  // The last draw with each hash. In so empty a table, few ties are lost to another value.
  const int bits = static_cast<int>(std::bit_width(8 * draws));
  std::vector<std::uint32_t> last(std::size_t{1} << bits);
  int ties = 0;
  for (std::uint32_t i = 0; i < draws; ++i) {
    const auto hash = std::bit_cast<std::uint64_t>(drawn[i]) * 0x9e3779b97f4a7c15 >> (64 - bits);
    const std::uint32_t other = std::exchange(last[hash], i);
    if (drawn[other] == drawn[i] && places[other] != places[i] && ++ties > most_ties) return {};
  }
  std::nth_element(drawn.begin(), drawn.begin() + 31, drawn.begin() + 63);
  return drawn[31];
}

/// The sums of `pass` over the values. Tasks are merged in order, so threads change no bit.
template <class Pass>
distance_sums sum_in_tasks(std::span<const double> values, int threads, Pass pass) {
  std::vector<distance_sums> parts(ceil_div(std::ssize(values), values_per_task));
  parallel_runs({.threads = threads}, std::ssize(values), values_per_task,
                [&](std::int64_t first, std::int64_t end) {
                  allow_cancelling();
                  parts[first / values_per_task] = pass(values.subspan(first, end - first));
                });
  distance_sums all = parts[0];
  math::compensated sum, squares;
  for (const distance_sums& part : parts) {
    all.least = std::min(all.least, part.least);
    all.greatest = std::max(all.greatest, part.greatest);
    sum += part.sum;
    squares += part.squares;
  }
  const auto size = static_cast<double>(values.size());
  return {all.least, all.greatest, sum.value() / size, squares.value() / size};
}

std::vector<std::uint32_t> count_in_bins(std::span<const double> values, const fine_bins& bins,
                                         int threads) {
  std::vector<std::vector<std::uint32_t>> counts(threads);
  counts[0].resize(fine_bins::size);
  parallel_for({.threads = threads}, ceil_div(std::ssize(values), values_per_task),
               [&](std::int64_t task, int worker) {
                 allow_cancelling();
                 counts[worker].resize(fine_bins::size);
                 const std::span rest = values.subspan(task * values_per_task);
                 passes().count(rest.first(std::min(std::ssize(rest), values_per_task)), bins,
                                counts[worker].data());
               });
  for (int worker = 1; worker < threads; ++worker)
    std::ranges::transform(counts[worker], counts[0], counts[0].begin(), std::plus());
  return std::move(counts[0]);
}

/// Whether each value may stand several times, which a sorted sample would count as once.
bool share_a_factor(std::span<const std::uint32_t> counts) {
  std::uint32_t factor = 0;
  return std::ranges::none_of(counts, [&](std::uint32_t count) {
    return count > 0 && (factor = std::gcd(factor, count)) == 1;
  });
}

}  // namespace

std::optional<tally> tally_unsorted(std::span<const double> observations, tabulation& storage,
                                    int threads) {
  const auto size = static_cast<double>(observations.size());
  if (!fine_bins::suit(size, size) || size >= 0x1p32) return {};
  const std::optional<double> pivot = pivot_if_few_ties(observations);
  if (!pivot) return {};
  const distance_sums means = sum_in_tasks(
      observations, threads, [&](auto part) { return passes().sum_distances(part, *pivot); });
  if (!std::isfinite(means.squares) || !fine_bins::can_span(means.least, means.greatest)) return {};
  // `log_ratio` has a range.
  if (means.least > 0 && (means.least < 1e-140 || means.greatest > 1e140)) return {};
  const auto counts = count_in_bins(observations, {means.least, means.greatest}, threads);
  if (share_a_factor(counts)) return {};

  storage = {large_vector<double>(fine_histogram::room),
             large_vector<double>(fine_histogram::room)};
  tally sample{storage.values.data(), storage.counts.data(), 0, size, true};
  adopt_histogram(counts.data(), means.least, means.greatest, size, {sample.values, sample.counts},
                  sample);
  if (sample.histogram.size == 0) return {};
  sample.size = sample.histogram.size;
  sample.unsorted = {*pivot, means.sum, means.squares};
  return sample;
}

spread_sums log_sums_of(const double* values, std::int64_t size, double origin) {
  const distance_sums means =
      sum_in_tasks({values, static_cast<std::size_t>(size)}, 1,
                   [&](auto part) { return passes().sum_log_ratios(part, origin); });
  return {0, means.sum, means.squares};
}

}  // namespace kullback::cpu
