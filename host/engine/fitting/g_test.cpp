#include "host/engine/fitting/g_test.hpp"

#include <algorithm>
#include <utility>

#include "kernels/cpu/threads.hpp"
#include "kernels/math/beta_tails.hpp"

namespace kullback {
namespace {

constexpr double least_expected = 5;
constexpr double most_cells = 1e7;

class pooling {
 public:
  /// What the open cell still lacks.
  double wanted() const { return least_expected - open_.expected; }
  double cells() const { return cells_; }

  void add(double observed, double expected) {
    open_.observed += observed;
    open_.expected += expected;
    if (wanted() > 0) return;
    if (cells_++ > 0) half_statistic_ += last_.deviance();
    last_ = std::exchange(open_, {});
  }

  /// What is left over joins the last full cell.
  g_test finish() const {
    const cell last{last_.observed + open_.observed, last_.expected + open_.expected};
    return {2 * (half_statistic_ + last.deviance()), std::max(cells_, 1.)};
  }

 private:
  struct cell {
    double observed = 0, expected = 0;
    // Both kinds of count have the same total, so this sums to that of O log(O / E).
    double deviance() const { return math::deviance(observed, expected, observed - expected); }
  };

  cell open_, last_;
  double half_statistic_ = 0, cells_ = 0;
};

/// The least edge up to `end` with `wanted` mass between `start` and itself, by doubling a guess at
/// the width and then halving.
double edge_holding(const model_evaluator& model, double start, double end, double wanted,
                    double width) {
  double short_of = start;
  for (; start + width < end && model.mass(start, start + width) < wanted; width *= 2)
    short_of = start + width;
  double enough = std::min(start + width, end);
  while (enough - short_of > 1) {
    const double middle = std::floor((short_of + enough) / 2);
    (model.mass(start, middle) < wanted ? short_of : enough) = middle;
  }
  return enough;
}

}  // namespace

g_test test_bins(const model_evaluator& model, std::span<const bin> bins, double sample_size) {
  pooling pool;
  pool.add(0, sample_size * model.mass(-math::infinity, bins.front().lower));
  for (const bin& cell : bins)
    pool.add(cell.count, sample_size * model.mass(cell.lower, cell.upper));
  pool.add(0, sample_size * model.mass(bins.back().upper, math::infinity));
  return pool.finish();
}

g_test test_outcomes(const model_evaluator& model, const tabulation& seen, double open_from,
                     double sample_size) {
  pooling pool;
  double edge = model.covered().lower, left = sample_size, width = 64;
  std::size_t next = 0;
  const auto take = [&](double upper, double expected) {
    double observed = 0;
    for (; next < seen.values.size() && seen.values[next] < upper; ++next)
      observed += seen.counts[next];
    pool.add(observed, expected);
    left -= expected;
    edge = upper;
  };

  const double end = std::min({open_from, model.covered().upper, 0x1p52});
  const auto unfinished = [&] { return edge < end && left >= pool.wanted(); };
  while (unfinished()) {
    const double cells = pool.cells();
    if (cells > most_cells) return {};
    std::array<double, 24> masses;
    model.masses(edge, masses);
    for (std::size_t i = 0; i < masses.size() && unfinished(); ++i)
      take(edge + 1, sample_size * masses[i]);
    // Where the mass is thin, jump to the cell's end rather than visit every outcome.
    if (pool.cells() == cells && unfinished()) {
      cpu::allow_cancelling();
      const double upper = edge_holding(model, edge, end, pool.wanted() / sample_size, width);
      width = upper - edge;
      take(upper, sample_size * model.mass(edge, upper));
    }
    // Subtracting leaves rounding errors of the sample's size.
    if (left < 1e-9 * sample_size) left = sample_size * model.mass(edge, math::infinity);
  }
  take(math::infinity, std::max(left, 0.));
  return pool.finish();
}

double chi_squared_tail(double statistic, double degrees_of_freedom) {
  return std::exp(
      math::gamma_tails(degrees_of_freedom / 2, statistic / 2, (degrees_of_freedom - statistic) / 2)
          .above);
}

}  // namespace kullback
