#pragma once

#include "kernels/math/random.hpp"
#include "kernels/math/urn.hpp"
#include "kernels/significance/count_pair.hpp"

// The p-value where G takes too few values for a smooth approximation: from every table that the
// null hypothesis allows, or else from a sample of them. Each lane fills one table.

namespace kullback::counts_test {

template <class Team>
class null_tables {
  using V = typename Team::V;

 public:
  KULLBACK_HD null_tables(const Team& team, const count_pair& pair) : team_(team), pair_(pair) {
    for (std::int64_t bin = 0; bin < pair.x.size; ++bin) {
      const double size = pooled(bin);
      occupied_ += size > 0;
      singles_ += is_single(size);
      if (size > pooled(largest_)) largest_ = bin;
      hash_ =
          (hash_ ^ (hash_ >> 29)) * 0x9e3779b97f4a7c15 + static_cast<std::uint64_t>(pair.x[bin]);
      if (!pair.model) hash_ += static_cast<std::uint64_t>(pair.y[bin]) << 32;
    }
  }

  KULLBACK_HD double p_value(double statistic, std::uint64_t seed) const {
    constexpr double most_enumerated = 1024;
    // Then every table has the same statistic.
    if (is_single(pooled(largest_))) return 1;
    double tables = 1;
    each_cell([&](cell each) { tables *= each.last ? 1 : choices(each); });
    // A table that ties must count, whatever the rounding.
    const double least = statistic * (1 - 1e-9) - 1e-9;
    if (tables <= most_enumerated) return enumerated(least, tables);
    // Draws could not tell a smaller p-value, and would take longest over it.
    const double bound = tail_bound(least, tables);
    return bound * (most_draws + 1) <= 1 ? bound : sampled(least, {seed, hash_});
  }

 private:
  static constexpr int most_draws = 9999;

  /// A bin, or all the bins with one observation, whose part of G depends only on x's share of
  /// them.
  struct cell {
    double size;
    bool of_singles;
    bool last;  ///< It takes the draws that are left.
  };

  KULLBACK_HD double pooled(std::int64_t bin) const {
    return pair_.pooled(pair_.x[bin], pair_.y[bin]);
  }
  KULLBACK_HD bool is_single(double size) const { return !pair_.model && size == 1; }
  KULLBACK_HD double choices(cell each) const {
    return 1 + (pair_.model ? pair_.n : math::min(pair_.n, each.size));
  }

  /// The largest comes last, which leaves the fewest choices.
  KULLBACK_EITHER_SIDE
  template <class Visit>
  KULLBACK_HD void each_cell(const Visit& visit) const {
    const std::int64_t bins = pair_.x.size;
    const bool singles_last = singles_ > pooled(largest_);
    for (std::int64_t at = 0; at < bins + 2; ++at) {
      const bool of_singles = at == bins + singles_last;
      const double size = of_singles ? singles_ : pooled(at < bins ? at : largest_);
      if (size == 0 || (at < bins && (at == largest_ || is_single(size)))) continue;
      visit(cell{size, of_singles, at == bins + 1});
    }
  }

  KULLBACK_HD V deviance(cell each, V count) const {
    if (!each.of_singles) return pair_.deviance(count, V(each.size));
    const double share = pair_.share();
    return -2 * math::log(share) * count - 2 * math::log1p(-share) * (each.size - count);
  }

  KULLBACK_HD double enumerated(double least, double tables) const {
    using namespace math;
    V all = 0, reaching = 0;
    for (double first = 0; first < tables; first += Team::size) {
      V digits = lane_numbers(team_) + first, left = pair_.n, statistic = 0;
      V log_chance = select(digits < tables, V(0), V(-infinity));
      each_cell([&](cell each) {
        V count = min(max(left, V(0)), V(choices(each) - 1));
        if (!each.last) {
          const V higher = floor((digits + 0.5) / choices(each));
          count = digits - higher * choices(each);
          digits = higher;
        }
        left -= count;
        // The binomial or Poisson mass, but for factors that all tables share.
        const V g = pair_.deviance(count, V(each.size));
        log_chance -= 0.5 * g + factorial_remainder(count);
        if (!pair_.model) log_chance -= factorial_remainder(each.size - count);
        statistic += each.of_singles ? deviance(each, count) : g;
      });
      const V chance = select(left == 0, exp(log_chance), V(0));
      all += chance;
      reaching += select(statistic >= least, chance, V(0));
    }
    return min(team_.sum(reaching) / team_.sum(all), 1.);
  }

  /// The statistics of the tables with the numbers from `first` on.
  KULLBACK_HD V drawn(const math::random_numbers& random, int first) const {
    constexpr int lanes = math::traits<V>::lanes, per_block = math::random_numbers::per_block;
    math::random_numbers::block blocks[lanes] = {};
    V left = pair_.n, statistic = 0;
    double total = pair_.pooled_total();
    std::uint32_t index = 0;
    each_cell([&](cell each) {
      V count = left;
      if (!each.last) {
        double shares[lanes];
        for (int lane = 0; lane < lanes; ++lane) {
          if (index % per_block == 0)
            blocks[lane] = random.at(first + team_.first_lane() + lane, index / per_block);
          shares[lane] = blocks[lane].uniform(static_cast<int>(index % per_block));
        }
        count = math::urn<V>(each.size, total, left, pair_.model).draw(team_.lanes_of(shares));
      }
      ++index;
      left -= count;
      total -= each.size;
      statistic += deviance(each, count);
    });
    return statistic;
  }

  /// Draws tables until enough of them reach the statistic (Besag and Clifford, 1991).
  KULLBACK_HD double sampled(double least, const math::random_numbers& random) const {
    constexpr int enough = 20;
    int reached = 0;
    for (int first = 0; first < most_draws; first += Team::size) {
      std::uint32_t reaching = team_.ballot(drawn(random, first) >= least);
      for (int draw = first; reaching != 0 && draw < most_draws; reaching >>= 1, ++draw) {
        reached += static_cast<int>(reaching & 1);
        if (reached == enough) return enough / (draw + 1.);
      }
    }
    return (reached + 1.) / (most_draws + 1);
  }

  /// P(G >= g) <= C exp(-g / 2) / Z. Two samples are independent binomials, given a sum whose
  /// chance is Z; for a model Z = 1. No table is likelier than exp(-G / 2) / Z, so C may be their
  /// number. For g > 2d it may also be (e g / 2d)^d, as in Agrawal (arXiv:1904.02291).
  KULLBACK_HD double tail_bound(double g, double tables) const {
    using namespace math;
    const double d = occupied_ - pair_.model, n = pair_.n, m = pair_.m;
    // The ways to place n observations in the occupied bins.
    double log_c = log_gamma_change(n + 1, occupied_ - 1) - log_gamma_change(1., occupied_ - 1);
    if (singles_ == 0) log_c = min(log_c, log(tables));
    if (g > 2 * d) log_c = min(log_c, d * (1 + log(g / (2 * d))));
    const double log_z =
        pair_.model ? 0
                    : factorial_remainder(n + m) - factorial_remainder(n) - factorial_remainder(m);
    return exp(log_c - g / 2 - log_z);
  }

  const Team& team_;
  const count_pair& pair_;
  double occupied_ = 0, singles_ = 0;
  std::int64_t largest_ = 0;
  std::uint64_t hash_ = 0;  ///< Of the counts, so that a pair's draws do not depend on its place.
};

template <class Team>
KULLBACK_HD_OUTLINED double p_value_from_tables(const Team& team, const count_pair& pair,
                                                double statistic, std::uint64_t seed) {
  return null_tables<Team>(team, pair).p_value(statistic, seed);
}

}  // namespace kullback::counts_test
