#include "kernels/cpu/tabulate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "kernels/cpu/sample_passes.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback::cpu {
namespace {

tabulation by_counting(std::span<const double> observations, extent range) {
  const auto least = static_cast<std::int64_t>(range.lower);
  std::vector<std::int64_t> counts(static_cast<std::int64_t>(range.upper) - least + 1);
  for (const double x : observations) ++counts[static_cast<std::int64_t>(x) - least];
  const auto seen = counts.size() - std::count(counts.begin(), counts.end(), 0);
  tabulation table;
  table.values.reserve(seen);
  table.counts.reserve(seen);
  for (std::size_t offset = 0; offset < counts.size(); ++offset) {
    if (counts[offset] == 0) continue;
    table.values.push_back(range.lower + static_cast<double>(offset));
    table.counts.push_back(static_cast<double>(counts[offset]));
  }
  return table;
}

/// The least gap between some of the values, which for rounded ones is their step.
double likely_step(std::span<const double> values) {
  std::array<double, 1024> sample;
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = values[i * (values.size() / sample.size())];
  passes().sort(sample);
  double step = HUGE_VAL;
  for (std::size_t i = 1; i < sample.size(); ++i) {
    if (sample[i] > sample[i - 1]) step = std::min(step, sample[i] - sample[i - 1]);
  }
  return step;
}

/// Counts rounded measurements in slots a little narrower than their step. Gives nothing if the
/// slots would outnumber them, or if two values meet in one.
std::optional<tabulation> by_steps(std::span<const double> observations, extent range) {
  constexpr std::size_t block = 1 << 14;
  if (observations.size() < block) return {};
  const double per_unit = 1.05 / likely_step(observations);
  const double last = (range.upper - range.lower) * per_unit;
  if (!(last < static_cast<double>(observations.size()))) return {};
  struct slot {
    double value = 0;
    std::int64_t count = 0;
  };
  std::vector<slot> slots(static_cast<std::size_t>(last) + 1);
  const auto slot_of = [=, first = slots.data(), most = slots.size() - 1](double x) {
    // The limit matters only if another thread changes the values.
    const auto at = static_cast<std::int64_t>((x - range.lower) * per_unit);
    return first + std::min(static_cast<std::size_t>(at), most);
  };
  for (std::size_t first = 0; first < observations.size(); first += block) {
    allow_cancelling();
    bool met = false;
    for (const double x :
         observations.subspan(first, std::min(block, observations.size() - first))) {
      slot& own = *slot_of(x);
      met |= (own.count > 0) & (own.value != x);
      own = {x, own.count + 1};
    }
    if (met) return {};
  }
  std::erase_if(slots, [](const slot& each) { return each.count == 0; });
  tabulation table{large_vector<double>(slots.size()), large_vector<double>(slots.size())};
  std::ranges::transform(slots, table.values.begin(), &slot::value);
  std::ranges::transform(slots, table.counts.begin(),
                         [](slot each) { return static_cast<double>(each.count); });
  return table;
}

/// Values that lie, in some order, where they will when sorted.
struct piece {
  std::span<const double> values;
  std::size_t first = 0;
};

double rough_median(std::span<const double> values) {
  std::array<double, 63> sample;
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i] = values[i * (values.size() / sample.size())];
  std::nth_element(sample.begin(), sample.begin() + sample.size() / 2, sample.end());
  return sample[sample.size() / 2];
}

tabulation by_sorting(std::span<const double> observations, int threads) {
  const std::size_t size = observations.size();
  tabulation table{large_vector<double>(size), large_vector<double>(size)};
  double *values = table.values.data(), *counts = table.counts.data();
  sort_into(observations, values, counts, threads);

  std::size_t next = std::adjacent_find(values, values + size) - values;
  std::fill_n(counts, next, 1);
  if (next == size) return table;
  std::size_t last = next;
  std::int64_t count = 0;
  // Without branches, since ties come at random.
  for (double before = values[next]; next < size; ++next) {
    allow_cancelling(next);
    const bool tied = values[next] == before;
    last += tied ? 0 : 1;
    count = (count & -std::int64_t{tied}) + 1;
    values[last] = before = values[next];
    counts[last] = static_cast<double>(count);
  }
  table.values.resize(last + 1);
  table.counts.resize(last + 1);
  if (2 * last < size) {
    table.values.shrink_to_fit();
    table.counts.shrink_to_fit();
  }
  return table;
}

}  // namespace

/// Halves the values, back and forth between the two arrays, until the pieces can be shared among
/// threads and each is sorted soon enough to cancel between them.
void sort_into(std::span<const double> values, double* sorted, double* spare, int threads) {
  const std::size_t largest =
      threads == 1 ? 1 << 22
                   : std::clamp<std::size_t>(values.size() / 4 / threads, 1 << 15, 1 << 22);
  const auto finish = [&](const piece& part) {
    double* place = sorted + part.first;
    if (part.values.data() != place) std::copy(part.values.begin(), part.values.end(), place);
    passes().sort({place, part.values.size()});
  };
  if (values.size() <= largest) return finish({values});

  std::vector<piece> pieces{{values}}, halves;
  for (int round = 0; !pieces.empty(); ++round) {
    halves.assign(2 * pieces.size(), {});
    parallel_for({.threads = threads}, std::ssize(pieces), [&](std::int64_t i, int) {
      const auto [part, first] = pieces[i];
      if (part.size() <= largest || round > 24) return finish(pieces[i]);
      const std::span out((round % 2 == 0 ? sorted : spare) + first, part.size());
      const std::size_t below = passes().split(part, rough_median(part), out.data());
      if (below == 0) return finish({out, first});
      halves[2 * i] = {out.first(below), first};
      halves[2 * i + 1] = {out.subspan(below), first + below};
    });
    allow_cancelling();
    std::erase_if(halves, [](const piece& half) { return half.values.empty(); });
    pieces.swap(halves);
  }
}

std::optional<tabulation> tabulate(std::span<const double> observations, int threads) {
  const extent range = passes().extent_of(observations);
  if (std::isnan(range.lower)) return {};
  // Whole numbers within a range no wider than the data need no sorting.
  const bool countable =
      range.whole && std::max(-range.lower, range.upper) < 0x1p53 &&
      range.upper - range.lower <= 2. * static_cast<double>(observations.size()) + 64;
  if (countable) return by_counting(observations, range);
  std::optional<tabulation> rounded = by_steps(observations, range);
  return rounded ? std::move(rounded) : by_sorting(observations, threads);
}

}  // namespace kullback::cpu
