#include "kernels/cpu/tabulate_pairs.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/threads.hpp"
#include "kernels/models/cells/checks.hpp"

namespace kullback::cpu {
namespace {

constexpr auto comes_before = [](const counted_pair& a, const counted_pair& b) {
  return a.value < b.value || (a.value == b.value && a.partner < b.partner);
};

}  // namespace

void tabulate_pairs(data_kind kind, const data_view& data, tabulator tabulate, int threads,
                    tabulation& storage, tally& result) {
  // Exact values, and those that are open above, are most of a large sample of lifetimes.
  const bool splits = kind == data_kind::censored && data.weight_count == 0 && data.size > 256;
  large_vector<double> exact, open;
  large_vector<counted_pair> pairs;
  pairs.reserve(data.size);
  exact.reserve(splits ? data.size : 0);
  open.reserve(splits ? data.size : 0);
  for (std::int64_t i = 0; i < data.size; ++i) {
    const counted_pair own{data.values[i], data.partners[i], data.weight(i)};
    if (splits && own.value == own.partner) {
      exact.push_back(own.value);
    } else if (splits && own.partner == math::infinity && own.value > -math::infinity) {
      open.push_back(own.value);
    } else if (own.count > 0) {
      pairs.push_back(own);
    }
  }
  // Only a NaN that was not there when the data was checked could break the order.
  if (std::ranges::any_of(pairs, [](const counted_pair& own) {
        return std::isunordered(own.value, own.partner);
      })) {
    result.fault = {finding::input_changed};
    return;
  }
  std::ranges::sort(pairs, comes_before);
  allow_cancelling();

  const auto counted = [&](const large_vector<double>& values) {
    std::optional<tabulation> found = values.empty() ? tabulation() : tabulate(values, threads);
    if (!found) result.fault = {finding::input_changed};
    return std::move(found).value_or(tabulation());
  };
  const tabulation limits = counted(open), points = counted(exact);
  const std::int64_t others = std::ssize(pairs);
  for (std::size_t i = 0; i < limits.values.size(); ++i)
    pairs.push_back({limits.values[i], math::infinity, limits.counts[i]});
  std::ranges::inplace_merge(pairs, pairs.begin() + others, comes_before);

  const std::size_t most = points.values.size() + pairs.size();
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
}

}  // namespace kullback::cpu
