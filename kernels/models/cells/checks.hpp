#pragma once

#include "kernels/models/jobs.hpp"

// What makes a data set unfit for use. Each check finds the first fault, with its place.

namespace kullback {

KULLBACK_SHARED diagnosis check_finite(team crew, const double* values, std::int64_t size,
                                       finding otherwise) {
  if (size == 0) return {finding::empty};
  const std::int64_t at =
      crew.find(size, [=](std::int64_t i) { return !(math::abs(values[i]) < math::infinity); });
  return at < size ? diagnosis{otherwise, at, values[at]} : diagnosis{};
}

KULLBACK_SHARED diagnosis check_pairs(team crew, data_kind kind, const data_view& data) {
  const double *x = data.values, *partners = data.partners;
  if (data.partner_count != data.size)
    return {finding::partners_differ, 0, double(data.size), double(data.partner_count)};
  if (data.weight_count != 0 && data.weight_count != data.size)
    return {finding::sizes_differ, 0, double(data.size), double(data.weight_count)};
  if (data.size == 0) return {finding::empty};
  if (kind == data_kind::censored) {
    const std::int64_t at = crew.find(data.size, [=](std::int64_t i) {
      return !(x[i] <= partners[i] && x[i] < math::infinity && partners[i] > -math::infinity);
    });
    return at < data.size ? diagnosis{finding::bad_limits, at, x[at], partners[at]} : diagnosis{};
  }
  const std::int64_t at = crew.find(data.size, [=](std::int64_t i) {
    return !(partners[i] > 0 && partners[i] < math::infinity);
  });
  if (at < data.size) return {finding::bad_exposure, at, partners[at]};
  return check_finite(crew, x, data.size, finding::value_not_finite);
}

KULLBACK_SHARED diagnosis check_positions(team crew, data_kind kind, const data_view& data) {
  if (is_paired(kind)) return check_pairs(crew, kind, data);
  const double* x = data.values;
  if (data.size != data.weight_count + (kind == data_kind::bins ? 1 : 0))
    return {finding::sizes_differ, 0, double(data.size), double(data.weight_count)};
  if (kind != data_kind::bins) {
    if (const diagnosis fault = check_finite(crew, x, data.size, finding::value_not_finite))
      return fault;
  }
  if (kind == data_kind::density && data.size < 2) return {finding::single_position};
  if (is_sample(kind)) return {};
  const std::int64_t at =
      1 + crew.find(data.size - 1, [=](std::int64_t i) { return !(x[i + 1] > x[i]); });
  return at < data.size ? diagnosis{finding::not_rising, at, x[at], x[at - 1]} : diagnosis{};
}

/// Checks what holds whatever the family, and finds the total. The outcomes are left to tabulate.
KULLBACK_SHARED tally open_tally(team crew, data_kind kind, const data_view& data) {
  if (kind == data_kind::observations) {
    return {.total = double(data.size),
            .whole_counts = true,
            .fault = check_finite(crew, data.values, data.size, finding::value_not_finite)};
  }
  const double* weights = data.weights;
  const std::int64_t size = data.weight_count;
  if (const diagnosis fault = check_positions(crew, kind, data)) return {.fault = fault};
  if (is_paired(kind) && size == 0) return {.total = double(data.size), .whole_counts = true};
  if (const diagnosis fault = check_finite(crew, weights, size, finding::weight_not_finite))
    return {.fault = fault};
  if (const std::int64_t at = crew.find(size, [=](std::int64_t i) { return weights[i] < 0; });
      at < size)
    return {.fault = {finding::negative_weight, at, weights[at]}};

  const auto fractional = [=](std::int64_t i) {
    return weights[i] < 0x1p52 && weights[i] + 0x1p52 - 0x1p52 != weights[i];
  };
  const double total = crew.sum(size, [=](std::int64_t i) { return weights[i]; });
  return {.total = total,
          .whole_counts = kind != data_kind::density && crew.find(size, fractional) == size,
          .fault = {total == 0               ? finding::no_weight
                    : total < math::infinity ? finding::none
                                             : finding::weights_overflow}};
}

/// Writes the values that were seen to the tally's arrays, which may be the data's own. If they do
/// not fall, it adds up equal ones and returns true; otherwise sort them, and do it again.
KULLBACK_SHARED bool merge_ties(team crew, const data_view& data, tally& out) {
  struct seen {
    double value, count;
  };
  double *values = out.values, *counts = out.counts;
  const auto write = [=](std::int64_t place, seen entry) {
    values[place] = entry.value;
    counts[place] = entry.count;
  };
  const std::int64_t size = out.size = crew.compact(
      data.size, [&](std::int64_t i) { return data.weight(i) > 0; },
      [&](std::int64_t i) {
        return seen{data.values[i], data.weight(i)};
      },
      write);
  if (crew.find(size - 1, [=](std::int64_t i) { return values[i + 1] <= values[i]; }) >= size - 1)
    return true;
  if (crew.find(size - 1, [=](std::int64_t i) { return values[i + 1] < values[i]; }) < size - 1)
    return false;

  const auto with_its_ties = [=](std::int64_t i) {
    seen entry{values[i], 0};
    for (; i < size && values[i] == entry.value; ++i) entry.count += counts[i];
    return entry;
  };
  out.size = crew.compact(
      size, [=](std::int64_t i) { return i == 0 || values[i] != values[i - 1]; }, with_its_ties,
      write);
  return true;
}

struct counted_pair {
  double value, partner, count;

  KULLBACK_HD bool ties_with(const counted_pair& other) const {
    return value == other.value && partner == other.partner;
  }
};

/// Appends so many pairs to the tally, and adds up equal ones. pair_at(i) gives them in order.
template <class PairAt>
KULLBACK_HD void merge_pairs(team crew, std::int64_t size, PairAt pair_at, tally& out) {
  const auto with_its_ties = [&](std::int64_t i) {
    counted_pair entry = pair_at(i);
    while (++i < size && entry.ties_with(pair_at(i))) entry.count += pair_at(i).count;
    return entry;
  };
  const std::int64_t first = out.size;
  out.size += crew.compact(
      size, [&](std::int64_t i) { return i == 0 || !pair_at(i).ties_with(pair_at(i - 1)); },
      with_its_ties,
      [&](std::int64_t place, counted_pair entry) {
        out.values[first + place] = entry.value;
        out.partners[first + place] = entry.partner;
        out.counts[first + place] = entry.count;
      });
}

KULLBACK_HD bool is_count(double x) {
  return x >= 0 && x <= 0x1p53 - 2 && x == double(static_cast<std::int64_t>(x));
}

/// A count or, for a family that reaches below 0, any whole number of such a size.
KULLBACK_HD bool is_outcome(const family_traits& family, double x) {
  return is_count(family.support.ends.lower < 0 ? math::abs(x) : x);
}

KULLBACK_HD finding check_outcome(const cell_rules& rules, double x) {
  if (rules.family.discrete() && !is_outcome(rules.family, x)) return finding::not_a_count;
  if (rules.within_support && !rules.family.support.ends.contains(x))
    return finding::outside_support;
  return x < rules.truncation.lower || x > rules.truncation.upper ? finding::outside_truncation
                                                                  : finding::none;
}

/// That the family can be held against this kind of data, and against what was seen.
KULLBACK_SHARED diagnosis check_against(team crew, const cell_rules& rules, data_kind kind,
                                        const data_view& data, const tally& seen) {
  const bool discrete = rules.family.discrete();
  if (discrete && kind == data_kind::density) return {finding::density_of_discrete};
  if (!discrete && kind == data_kind::open_counts) return {finding::open_continuous};
  if (is_paired(kind) && !rules.likelihood()) return {finding::needs_likelihood};
  if (!is_paired(kind) && rules.needs_pairs) return {finding::has_histogram};
  if (kind == data_kind::exposed && rules.family.exposed_position < 0)
    return {finding::takes_no_exposure};
  if (!is_sample(kind)) return {};

  // The distinct outcomes show whether one is at fault; only then is the data searched for it.
  const double least = seen.values[0], greatest = seen.values[seen.size - 1];
  if (check_outcome(rules, least) != finding::none ||
      check_outcome(rules, greatest) != finding::none ||
      (discrete && crew.find(seen.size, [&](std::int64_t i) {
        return !is_outcome(rules.family, seen.values[i]);
      }) < seen.size)) {
    const std::int64_t at = crew.find(data.size, [&](std::int64_t i) {
      return data.weight(i) > 0 && check_outcome(rules, data.values[i]) != finding::none;
    });
    if (at == data.size) return {finding::input_changed};
    return {check_outcome(rules, data.values[at]), at, data.values[at]};
  }
  if (!discrete && seen.size == 1) return {finding::constant_sample, 0, least};
  return {!discrete && greatest - least == math::infinity ? finding::range_overflows
                                                          : finding::none};
}

}  // namespace kullback
