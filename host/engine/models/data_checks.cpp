#include "host/engine/models/data_checks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/engine/fail.hpp"
#include "kernels/cpu/sample_passes.hpp"

namespace kullback {
namespace {

bool is_count(double x) {
  return x >= 0 && x <= 0x1p53 - 2 && x == static_cast<double>(static_cast<std::int64_t>(x));
}

/// Returns the least and greatest value.
range check_finite(std::span<const double> values, std::string_view noun) {
  if (values.empty()) fail("the data is empty");
  const cpu::extent found = cpu::passes().extent_of(values);
  for (std::size_t i = 0; std::isnan(found.lower) && i < values.size(); ++i) {
    if (!std::isfinite(values[i])) fail("{} {} is {}, not a finite number", noun, i, values[i]);
  }
  return {found.lower, found.upper};
}

void check_weights(std::span<const double> weights, std::string_view noun) {
  const auto [least, greatest] = check_finite(weights, noun);
  for (std::size_t i = 0; least < 0 && i < weights.size(); ++i) {
    if (weights[i] < 0) fail("{} {} is negative: {}", noun, i, weights[i]);
  }
  if (greatest == 0) fail("the data is empty: every {} is 0", noun);
  if (greatest > 1e280 && std::isinf(std::reduce(weights.begin(), weights.end())))
    fail("the sum of every {} overflows: scale them down", noun);
}

void check_rising(std::span<const double> values, std::string_view noun) {
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (!(values[i] > values[i - 1]))
      fail("{} {} is {}, which is not above the one before, {}", noun, i, values[i], values[i - 1]);
  }
}

/// Calls visit(noun, index, x) for each outcome of observations or counts that was seen.
template <class Visit>
void for_each_seen(const data_set& data, Visit visit) {
  if (const auto* raw = std::get_if<observations>(&data)) {
    for (std::size_t i = 0; i < raw->values.size(); ++i) visit("observation", i, raw->values[i]);
  } else if (const auto* table = std::get_if<counts>(&data)) {
    for (std::size_t i = 0; i < table->values.size(); ++i) {
      if (table->counts[i] > 0) visit("outcome", i, table->values[i]);
    }
  }
}

}  // namespace

void check_data(const data_set& data) {
  if (const auto* raw = std::get_if<observations>(&data)) {
    check_finite(raw->values, "observation");
  } else if (const auto* table = std::get_if<counts>(&data)) {
    if (table->values.size() != table->counts.size())
      fail("there are {} outcomes but {} counts", table->values.size(), table->counts.size());
    check_finite(table->values, "outcome");
    check_weights(table->counts, "count");
  } else if (const auto* binned = std::get_if<bins>(&data)) {
    if (binned->edges.size() != binned->counts.size() + 1)
      fail("{} bins need {} edges, not {}", binned->counts.size(), binned->counts.size() + 1,
           binned->edges.size());
    check_rising(binned->edges, "edge");
    check_weights(binned->counts, "count");
  } else {
    const auto& curve = std::get<density>(data);
    if (curve.x.size() != curve.density.size())
      fail("the density has {} values but {} of x", curve.density.size(), curve.x.size());
    check_finite(curve.x, "x");
    if (curve.x.size() < 2) fail("a density needs at least two values of x");
    check_rising(curve.x, "x");
    check_weights(curve.density, "density");
  }
}

void check_outcomes(const data_set& data, const tabulation& outcomes, const family_entry& family,
                    std::optional<range> truncate, bool within_support) {
  const bool discrete = family.discrete();
  if (discrete && std::holds_alternative<density>(data))
    fail("{} is discrete and has no density: give the outcomes with their weights as counts",
         family.name);
  if (const auto* table = std::get_if<counts>(&data);
      table != nullptr && table->open_last && !discrete) {
    fail("{} is continuous, and an open last outcome needs a discrete family or bins", family.name);
  }

  const double first = within_support ? lower_end(family.support) : -math::infinity;
  const bool excludes_zero = within_support && family.support == family::support_kind::positive;
  const range allowed = truncate.value_or(range{-math::infinity, math::infinity});
  // The distinct outcomes show whether one is at fault; only then is the data searched for its
  // place.
  const std::span<const double> seen = outcomes.values;
  if (seen.empty() ||
      (seen.front() >= std::max(first, allowed.lower) && seen.back() <= allowed.upper &&
       !(excludes_zero && seen.front() == 0) && (!discrete || holds_counts(outcomes))))
    return;
  for_each_seen(data, [&](const char* noun, std::size_t index, double x) {
    if (discrete && !is_count(x)) {
      fail("{} {} is {}, which is {}, but {} takes whole numbers from 0 up", noun, index, x,
           x < 0        ? "negative"
           : x < 0x1p52 ? "fractional"
                        : "too large to count exactly",
           family.name);
    }
    if (x < first)
      fail("{} {} is {}, which is impossible: the support of {} starts at {}", noun, index, x,
           family.name, first);
    if (excludes_zero && x == 0) {
      fail(
          "{} {} is zero, outside the support of {}, where the likelihood is 0 or unbounded; bins "
          "that start at 0 are fine",
          noun, index, family.name);
    }
    if (x < allowed.lower || x > allowed.upper)
      fail("{} {} is {}, outside the truncation from {} to {}", noun, index, x, allowed.lower,
           allowed.upper);
  });
}

bool holds_counts(const tabulation& outcomes) {
  return !outcomes.values.empty() &&
         std::all_of(outcomes.values.begin(), outcomes.values.end(), is_count);
}

}  // namespace kullback
