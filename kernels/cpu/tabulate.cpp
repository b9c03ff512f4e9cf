#include "kernels/cpu/tabulate.hpp"

#include <algorithm>
#include <array>
#include <bit>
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

/// How often each finite value has been added, in a hash table that is at most a quarter full.
class value_counts {
 public:
  std::size_t size() const { return size_; }
  double of(double value) { return static_cast<double>(slot_of(value).count); }

  void add(double value) {
    slot& found = slot_of(value);
    if (found.count++ > 0) return;
    found.value = value;
    if (4 * ++size_ > slots_.size()) grow();
  }

  large_vector<double> values() const {
    large_vector<double> all;
    all.reserve(size_);
    for (const slot& each : slots_) {
      if (each.count > 0) all.push_back(each.value);
    }
    return all;
  }

 private:
  struct slot {
    double value = 0;
    std::int64_t count = 0;
  };

  slot& slot_of(double value) {
    // Adding 0 takes the sign from a zero. Short numbers differ only in their high bits.
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.);
    std::size_t at = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> shift_;
    while (slots_[at].value != value && slots_[at].count > 0) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void grow() {
    shift_ -= 2;
    for (const slot& each : std::exchange(slots_, std::vector<slot>(4 * slots_.size()))) {
      if (each.count > 0) slot_of(each.value) = each;
    }
  }

  int shift_ = 64 - 11;
  std::vector<slot> slots_ = std::vector<slot>(1 << 11);
  std::size_t size_ = 0;
};

/// For rounded measurements. Gives nothing once the values prove too many for it to beat a sort.
std::optional<tabulation> by_hashing(std::span<const double> observations) {
  if (observations.size() < 1 << 14) return {};
  const std::size_t most = std::min<std::size_t>(observations.size() / 16, 1 << 17);
  // Among so many draws from `most` values, 32 would be ties.
  const auto trial = static_cast<std::size_t>(8 * std::sqrt(most));
  value_counts seen;
  for (std::size_t at = 0; at < observations.size(); ++at) {
    allow_cancelling(at);
    if (seen.size() > most || (at == trial && at - seen.size() < 32)) return {};
    seen.add(observations[at]);
  }
  tabulation table{large_vector<double>(seen.size()), seen.values()};
  sort_into(table.counts, table.values.data(), table.counts.data(), 1);
  std::ranges::transform(table.values, table.counts.begin(), [&](double x) { return seen.of(x); });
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
  std::optional<tabulation> hashed = by_hashing(observations);
  return hashed ? std::move(hashed) : by_sorting(observations, threads);
}

}  // namespace kullback::cpu
