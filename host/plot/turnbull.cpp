#include "host/plot/turnbull.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/plot/panel.hpp"

namespace kullback::plot {
namespace {

/// In the order that they take at one value. A continuous observation's limits are open, so one
/// that is censored at a time outlives those that end then.
enum class limit_kind { open_upper, closed_lower, closed_upper, open_lower };

struct limit {
  double value;
  limit_kind kind;
  std::size_t observation;

  bool is_lower() const {
    return kind == limit_kind::closed_lower || kind == limit_kind::open_lower;
  }
};

/// An observation, as the steps from `first` and before `end` in which it may lie.
struct stretch {
  std::size_t first = 0, end = 0;
  double count = 0;
};

/// Only where a lower limit is followed by an upper one can the distribution have mass.
std::vector<step> find_steps(const censored& data, const family_info& family,
                             std::vector<stretch>& stretches) {
  std::vector<limit> limits;
  for (std::size_t i = 0; i < data.lower.size(); ++i) {
    const double count = data.counts.empty() ? 1 : data.counts[i];
    if (count == 0) continue;
    double lower = std::max(data.lower[i], family.support.lower),
           upper = std::min(data.upper[i], family.support.upper);
    if (family.discrete) lower = std::ceil(lower), upper = std::floor(upper);
    require(lower <= upper, "an observation's limits are out of order, or outside the support");
    const bool closed = family.discrete || lower == upper;
    limits.push_back(
        {lower, closed ? limit_kind::closed_lower : limit_kind::open_lower, stretches.size()});
    limits.push_back(
        {upper, closed ? limit_kind::closed_upper : limit_kind::open_upper, stretches.size()});
    stretches.push_back({.count = count});
  }
  std::ranges::sort(limits, {}, [](const limit& each) { return std::pair(each.value, each.kind); });
  std::vector<step> steps;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    stretch& own = stretches[limits[i].observation];
    if (!limits[i].is_lower() && limits[i - 1].is_lower())
      steps.push_back({limits[i - 1].value, limits[i].value, 0});
    (limits[i].is_lower() ? own.first : own.end) = steps.size();
  }
  return steps;
}

}  // namespace

empirical turnbull(const censored& data, const family_info& family) {
  require(data.lower.size() == data.upper.size() &&
              (data.counts.empty() || data.counts.size() == data.lower.size()),
          "the limits and counts differ in length");
  std::vector<stretch> stretches;
  empirical made{find_steps(data, family, stretches)};
  const std::size_t size = made.steps.size();

  // Only what is neither in one step nor open to the right has to be shared out by iteration.
  std::vector<double> events(size), leaving(size);
  std::vector<stretch> spread;
  for (const stretch& each : stretches) {
    if (each.end == each.first + 1) {
      events[each.first] += each.count;
    } else if (each.end == size) {
      leaving[each.first] += each.count;
    } else {
      spread.push_back(each);
    }
  }
  const bool only_right = std::ranges::all_of(
      made.steps, [&](const step& each) { return each.is_exact() || &each == &made.steps.back(); });
  made.name = only_right && spread.empty() ? "Kaplan–Meier estimate" : "Turnbull estimate";

  // Each round shares those out in proportion to the masses, and then takes the product limit.
  constexpr double tolerance = 1e-7, most_work = 1e8;
  const double rounds =
      std::clamp(most_work / static_cast<double>(size + spread.size() + 1), 50., 2e4);
  std::vector<double> below(size + 1), rate(size + 1), expected(size), at_risk(size);
  for (std::size_t j = 0; j <= size; ++j) below[j] = static_cast<double>(j);
  for (int round = 0; round < rounds; ++round) {
    std::ranges::fill(rate, 0);
    for (const stretch& each : spread) {
      const double share = each.count / std::max(below[each.end] - below[each.first], 1e-15);
      rate[each.first] += share;
      rate[each.end] -= share;
    }
    std::partial_sum(rate.begin(), rate.end(), rate.begin());
    double later = 0;
    for (std::size_t j = size; j-- > 0;) {
      expected[j] = events[j] + std::max(rate[j], 0.) * (below[j + 1] - below[j]);
      at_risk[j] = later + expected[j];
      later = at_risk[j] + leaving[j];
    }
    double surviving = 1, change = 0;
    for (std::size_t j = 0; j < size; ++j) {
      made.steps[j].share = at_risk[j] > 0 ? surviving * (expected[j] / at_risk[j]) : 0;
      surviving -= made.steps[j].share;
      change = std::max(change, std::abs(1 - surviving - below[j + 1]));
      below[j + 1] = 1 - surviving;
    }
    if (spread.empty() || change < tolerance) break;
  }
  // The iteration only approaches the steps whose mass is 0.
  const double negligible = spread.empty() ? 0 : 1e-3 / static_cast<double>(stretches.size());
  std::size_t kept = 0;
  for (std::size_t j = 0; j < size; ++j) {
    if (made.steps[j].share > (events[j] > 0 ? 0 : negligible)) made.steps[kept++] = made.steps[j];
  }
  made.steps.resize(kept);
  return made;
}

}  // namespace kullback::plot
