#pragma once

#include "kernels/math/beta_tails.hpp"
#include "kernels/models/cells/binning.hpp"
#include "kernels/models/results/law.hpp"

// The G-test of fit over a model's whole support, with cells pooled from the left until each
// expects 5. Counts are absolute.

namespace kullback {

struct g_test {
  double statistic = math::not_a_number;
  double cells = math::not_a_number;
};

/// The least that a cell should hold, for the statistic to be chi-squared.
inline constexpr double least_expected = 5;

class pooling {
 public:
  /// What the open cell still lacks.
  KULLBACK_HD double wanted() const { return least_expected - open_.expected; }
  KULLBACK_HD double cells() const { return cells_; }

  KULLBACK_HD void add(double observed, double expected) {
    open_.observed += observed;
    open_.expected += expected;
    if (wanted() > 0) return;
    if (cells_++ > 0) half_statistic_ += last_.deviance();
    excess_ += (1 + 1 / open_.expected) / (6 * open_.expected);
    last_ = open_;
    open_ = {};
  }

  /// What is left over joins the last full cell.
  KULLBACK_HD g_test finish() const {
    const cell last{last_.observed + open_.observed, last_.expected + open_.expected};
    // Each small cell adds a little more than 1 to the mean, which tells once there are many.
    const double correction = cells_ > most_uncorrected ? 1 + excess_ / cells_ : 1;
    return {2 * (half_statistic_ + last.deviance()) / correction, math::max(cells_, 1.)};
  }

 private:
  static constexpr double most_uncorrected = 15;

  struct cell {
    double observed = 0, expected = 0;
    // Both kinds of count have the same total, so this sums to that of O log(O / E).
    KULLBACK_HD double deviance() const {
      return math::deviance(observed, expected, observed - expected);
    }
  };

  cell open_, last_;
  double half_statistic_ = 0, cells_ = 0, excess_ = 0;
};

/// For bins with no gaps. What the model covers beyond them are empty cells.
KULLBACK_HD g_test test_bins(const law& model, const given_bins& bins, double sample_size,
                             const host_services& host) {
  pooling pool;
  pool.add(0, sample_size * model.mass(-math::infinity, bins.edge(0)));
  for (std::int64_t i = 0; i < bins.size(); ++i) {
    host.checkpoint(64 * i + 63);
    const bin cell = bins[i];
    pool.add(cell.count, sample_size * model.mass(cell.lower, cell.upper));
  }
  pool.add(0, sample_size * model.mass(bins.edge(bins.size()), math::infinity));
  return pool.finish();
}

/// The least edge up to `end` with `wanted` mass between `start` and itself, by doubling a guess at
/// the width and then halving.
KULLBACK_HD double edge_holding(const law& model, double start, double end, double wanted,
                                double width) {
  double short_of = start;
  for (; start + width < end && model.mass(start, start + width) < wanted; width *= 2)
    short_of = start + width;
  double enough = math::min(start + width, end);
  while (enough - short_of > 1) {
    const double middle = math::floor((short_of + enough) / 2);
    (model.mass(start, middle) < wanted ? short_of : enough) = middle;
  }
  return enough;
}

/// For the outcomes of a discrete model, of which those from `open_from` up are one cell.
KULLBACK_HD g_test test_outcomes(const law& model, const tally& seen, double open_from,
                                 const host_services& host) {
  constexpr double most_cells = 1e7;
  constexpr int at_once = 24;
  const double sample_size = seen.total;
  pooling pool;
  double edge = model.covered().lower, left = sample_size, width = 64;
  std::int64_t next = 0;
  const auto take = [&](double upper, double expected) {
    double observed = 0;
    for (; next < seen.size && seen.values[next] < upper; ++next) observed += seen.counts[next];
    pool.add(observed, expected);
    left -= expected;
    edge = upper;
  };

  if (edge == -math::infinity) {
    // A support with no least outcome starts with all that lies below the data.
    take(seen.values[0], sample_size * model.mass(edge, seen.values[0]));
  }
  const double end = math::min(math::min(open_from, model.covered().upper), 0x1p52);
  const auto unfinished = [&] { return edge < end && left >= pool.wanted(); };
  for (std::int64_t turn = 0; unfinished(); ++turn) {
    host.checkpoint(256 * turn + 255);
    const double cells = pool.cells();
    if (cells > most_cells) return {};
    double masses[at_once];
    model.masses(edge, masses, at_once);
    for (int i = 0; i < at_once && unfinished(); ++i) take(edge + 1, sample_size * masses[i]);
    // Where the mass is thin, jump to the cell's end rather than visit every outcome.
    if (pool.cells() == cells && unfinished()) {
      host.checkpoint();
      const double upper = edge_holding(model, edge, end, pool.wanted() / sample_size, width);
      width = upper - edge;
      take(upper, sample_size * model.mass(edge, upper));
    }
    // Subtracting leaves rounding errors of the sample's size.
    if (left < 1e-9 * sample_size) left = sample_size * model.mass(edge, math::infinity);
  }
  take(math::infinity, math::max(left, 0.));
  return pool.finish();
}

/// The chance of a chi-squared variable's exceeding the statistic.
KULLBACK_HD double chi_squared_tail(double statistic, double degrees_of_freedom) {
  return math::exp(
      math::gamma_tails(degrees_of_freedom / 2, statistic / 2, (degrees_of_freedom - statistic) / 2)
          .above);
}

}  // namespace kullback
