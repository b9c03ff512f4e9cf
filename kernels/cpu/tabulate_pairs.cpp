#include "kernels/cpu/tabulate_pairs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/cpu/sample_passes.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/models/cells/checks.hpp"

namespace kullback::cpu {
namespace {

constexpr auto comes_before = [](const counted_pair& a, const counted_pair& b) {
  return a.value < b.value || (a.value == b.value && a.partner < b.partner);
};

void sort_by_partner(std::span<counted_pair> pairs, std::span<double> spare) {
  const auto is_like_first = [&](const counted_pair& own) {
    return own.count == pairs[0].count && std::isfinite(own.partner);
  };
  if (pairs.size() < 8 || !std::ranges::all_of(pairs, is_like_first)) {
    std::ranges::sort(pairs, {}, &counted_pair::partner);
    return;
  }
  std::ranges::transform(pairs, spare.begin(), &counted_pair::partner);
  passes().sort(spare.first(pairs.size()));
  for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i].partner = spare[i];
}

/// A count and its place fit in one number, and numbers are sorted a vector at a time. Returns
/// false if the values are not such counts.
bool sort_by_count(large_vector<counted_pair>& pairs) {
  const std::size_t room = std::bit_ceil(pairs.size());
  const auto scale = static_cast<double>(room);
  large_vector<double> keys(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (!is_count(pairs[i].value) || pairs[i].value * scale >= 0x1p53) return false;
    keys[i] = pairs[i].value * scale + static_cast<double>(i);
  }
  passes().sort(keys);
  large_vector<counted_pair> sorted(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i)
    sorted[i] = pairs[static_cast<std::int64_t>(keys[i]) & (room - 1)];
  for (auto first = sorted.begin(), end = first; first != sorted.end(); first = end) {
    while (end != sorted.end() && end->value == first->value) ++end;
    if (end - first > 1) sort_by_partner({first, end}, keys);
  }
  pairs = std::move(sorted);
  return true;
}

/// Merges values that are open above into the tally's pairs from `first` on, from the greatest
/// down.
void merge_open(const tabulation& limits, std::int64_t first, tally& all) {
  std::int64_t unmoved = all.size, place = all.size += std::ssize(limits.values);
  const auto write = [&](double value, double partner, double count) {
    all.values[--place] = value;
    all.partners[place] = partner;
    all.counts[place] = count;
  };
  for (std::size_t i = limits.values.size(); i-- > 0;) {
    for (; unmoved > first && all.values[unmoved - 1] > limits.values[i]; --unmoved)
      write(all.values[unmoved - 1], all.partners[unmoved - 1], all.counts[unmoved - 1]);
    write(limits.values[i], math::infinity, limits.counts[i]);
  }
}

}  // namespace

void tabulate_pairs(data_kind kind, const data_view& data, tabulator tabulate, int threads,
                    tabulation& storage, tally& result) {
  // Exact values, and those that are open above, are most of a large sample of lifetimes.
  const bool splits = kind == data_kind::censored && data.weight_count == 0 && data.size > 256;
  large_vector<double> exact(splits ? data.size : 0), open(exact.size());
  large_vector<counted_pair> pairs(data.size);
  std::size_t exacts = 0, opens = 0, listed = 0;
  for (std::int64_t i = 0; i < data.size; ++i) {
    const double value = data.values[i], partner = data.partners[i], count = data.weight(i);
    const std::size_t before = exacts + opens;
    if (splits) {
      // A value goes to both lists and stays in its own, since a branch would be guessed wrongly.
      exact[exacts] = open[opens] = value;
      exacts += static_cast<std::size_t>(value >= partner);
      opens += static_cast<std::size_t>(partner - std::abs(value) >= math::infinity);
    }
    if (exacts + opens == before && count > 0) pairs[listed++] = {value, partner, count};
  }
  exact.resize(exacts);
  open.resize(opens);
  pairs.resize(listed);
  // Only a NaN that was not there when the data was checked could break the order.
  if (std::ranges::any_of(pairs, [](const counted_pair& own) {
        return std::isunordered(own.value, own.partner);
      })) {
    result.fault = {finding::input_changed};
    return;
  }
  if (!sort_by_count(pairs)) std::ranges::sort(pairs, comes_before);
  allow_cancelling();

  const auto counted = [&](const large_vector<double>& values) {
    std::optional<tabulation> found = values.empty() ? tabulation() : tabulate(values, threads);
    if (!found) result.fault = {finding::input_changed};
    return std::move(found).value_or(tabulation());
  };
  const tabulation limits = counted(open), points = counted(exact);
  const std::size_t most = points.values.size() + pairs.size() + limits.values.size();
  storage = {large_vector<double>(most), large_vector<double>(most), large_vector<double>(most)};
  result.values = storage.values.data();
  result.counts = storage.counts.data();
  result.partners = storage.partners.data();
  result.size = std::ssize(points.values);
  std::ranges::copy(points.values, result.values);
  std::ranges::copy(points.values, result.partners);
  std::ranges::copy(points.counts, result.counts);
  merge_pairs(
      {}, std::ssize(pairs), [&](std::int64_t i) { return pairs[i]; }, result);
  merge_open(limits, std::ssize(points.values), result);
}

}  // namespace kullback::cpu
