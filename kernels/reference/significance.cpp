// The test of two rows of counts as a textbook has it: over every table where they are few enough,
// by the chi-squared distribution where every count is large, and otherwise by simulation.

#include <Random123/philox.h>

#include <Random123/conventional/Engine.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <functional>
#include <numeric>
#include <random>

#include "kernels/bad_counts.hpp"
#include "kernels/progress.hpp"
#include "kernels/reference/kernels.hpp"
#include "kernels/reference/measures.hpp"

namespace kullback::reference {
namespace {

using generator = r123::Engine<r123::Philox4x64>;
using table = std::vector<real>;  ///< The counts of p.

/// The counts from `least` up that have any chance to speak of, and those chances.
struct outcomes {
  real least;
  std::vector<real> chances;
};

/// The marked among `draws` from an urn, with replacement or without. `whole` follows a short
/// range to its ends, for the sake of tiny p-values.
outcomes marked_among(real draws, real marked, real total, bool replaces, bool whole = false) {
  const real unmarked = std::max<real>(total - marked, 0);
  const real least = replaces ? (unmarked > 0 ? 0 : draws) : std::max<real>(0, draws - unmarked);
  const real most = replaces ? (marked > 0 ? draws : 0) : std::min(draws, marked);
  const auto rise = [&](real k) {  // The chance of k + 1 over that of k.
    return (draws - k) / (k + 1) *
           (replaces ? marked / unmarked : (marked - k) / (unmarked - draws + k + 1));
  };
  const real negligible = whole && most - least < 2000 ? 0 : 1e-20L;
  outcomes made{std::clamp(std::round(draws * marked / total), least, most), {1}};
  real top = made.least;
  for (; made.least > least && made.chances.back() > negligible; --made.least)
    made.chances.push_back(made.chances.back() / rise(made.least - 1));
  std::reverse(made.chances.begin(), made.chances.end());
  for (; top < most && made.chances.back() > negligible; ++top)
    made.chances.push_back(made.chances.back() * rise(top));
  const real sum = std::accumulate(made.chances.begin(), made.chances.end(), real(0));
  for (real& chance : made.chances) chance /= sum;
  return made;
}

real drawn_among(real draws, real marked, real total, bool replaces, generator& random) {
  const real share = marked / total, mean = draws * share;
  const real variance = mean * (1 - share) * (replaces ? 1 : (total - draws) / total);
  if (variance > 400)
    return std::round(mean + std::sqrt(variance) * std::normal_distribution()(random));
  const outcomes counts = marked_among(draws, marked, total, replaces);
  real rest = std::ldexp(static_cast<real>(random()), -64);
  std::size_t index = 0;
  while (index + 1 < counts.chances.size() && (rest -= counts.chances[index]) > 0) ++index;
  return counts.least + static_cast<real>(index);
}

class pair_test {
 public:
  pair_test(const significance_job& job, std::int64_t row)
      : job_(job), measure_(textbook_measure::of(job.measure)), bins_(job.p.columns) {
    for (std::int64_t at = 0; at < bins_; ++at) {
      seen_.push_back(job.p(row, at));
      urn_.push_back(job.q(row, at) + (job.model ? 0 : seen_.back()));
      n_ += seen_.back();
      m_ += job.q(row, at);
    }
    rest_.resize(bins_ + 1);
    for (std::int64_t at = bins_; at-- > 0;) rest_[at] = rest_[at + 1] + urn_[at];
  }

  /// Infinite terms are left out.
  double noise_floor() const {
    real mean = 0;
    if (job_.rooted) {  // The mean of a root needs whole tables.
      real all = 0;
      each_table(4000, [&](const table& counts, real chance) {
        all += chance;
        mean += chance * finished(sum(counts));
        return true;
      });
      return static_cast<double>(mean / all);
    }
    return static_cast<double>(finished(mean_sum()));
  }

  double p_value() const {
    const real observed = statistic(seen_), least = observed * (1 - 1e-12L) - 1e-12L;
    if (std::isinf(observed)) return 0;
    real occupied = 0, inverses = 0, least_expected = n_;
    for (const real size : urn_) {
      if (size == 0) continue;
      ++occupied;
      inverses += rest_[0] / size;
      least_expected =
          std::min(least_expected, (job_.model ? n_ : std::min(n_, m_)) * size / rest_[0]);
    }
    if (occupied < 2 || least <= 0) return 1;
    if (!is_small() && least_expected >= 100) {
      // With Williams's correction.
      const real rows = job_.model ? 1 / n_ : (rest_[0] / n_ + rest_[0] / m_ - 1) / rest_[0];
      const real correction = 1 + (inverses - 1) * rows / (6 * (occupied - 1));
      return static_cast<double>(
          boost::math::gamma_q((occupied - 1) / 2, observed / correction / 2));
    }
    // A simulation counts the observed table too, and may stop once it is within 3%.
    const bool simulated = !is_small();
    real all = simulated, reaching = simulated;
    each_table(19'999, [&](const table& counts, real chance) {
      all += chance;
      if (statistic(counts) >= least) reaching += chance;
      return reaching < 1000;
    });
    return static_cast<double>(reaching / all);
  }

  /// The observed sum less its bias and 1.645 of its standard deviations.
  double lower() const {
    real all = 0, first = 0, second = 0;
    each_table(2000, [&](const table& counts, real chance) {
      const real g = statistic(counts);
      all += chance, first += chance * g, second += chance * g * g;
      return true;
    });
    real observed = 0;
    for (std::int64_t at = 0; at < bins_; ++at) observed += term(raised_masses(at));
    const real floor = mean_sum(),
               spread = std::clamp<real>(second * all / (first * first) - 1, 0, 2);
    const real variance = slope_variance(true) / n_ + (job_.model ? 0 : slope_variance(false) / m_);
    const real deviation = std::sqrt(std::max(floor * floor * spread, variance));
    return static_cast<double>(finished(observed - floor - 1.645L * deviation));
  }

 private:
  std::pair<real, real> masses(std::int64_t at, real count) const {
    const real added = job_.p_format.pseudocount, other = urn_[at] - (job_.model ? 0 : count);
    return {(count + added) / (n_ + added * bins_), (other + added) / (m_ + added * bins_)};
  }
  /// Those observed, with 0.4 more where a count is 3 short of its expectation, and none where it
  /// is 1 short. An infinite term that is not raised in full is left out.
  std::pair<real, real> raised_masses(std::int64_t at) const {
    auto [p, q] = masses(at, seen_[at]);
    const real shortfall = urn_[at] * n_ / rest_[0] - seen_[at], added = job_.p_format.pseudocount;
    if (std::isinf(measure_.term({p}, {q})) && std::abs(shortfall) < 3) return {0, 0};
    p += 0.4L * std::clamp<real>((shortfall - 1) / 2, 0, 1) / (n_ + added * bins_);
    if (!job_.model)
      q += 0.4L * std::clamp<real>((-shortfall - 1) / 2, 0, 1) / (m_ + added * bins_);
    return {p, q};
  }
  real term(std::pair<real, real> masses) const {
    const real value = measure_.term({masses.first}, {masses.second});
    return std::isinf(value) ? 0 : value;
  }
  real sum(const table& counts) const {
    real total = 0;
    for (std::int64_t at = 0; at < bins_; ++at) total += term(masses(at, counts[at]));
    return total;
  }
  real finished(real sum) const {
    if (const real excess = measure_.order.value_or(1) - 1; excess != 0 && sum > 0)
      sum = std::log1p(std::max<real>(excess * sum, -1)) / excess;
    return measure_.finish(sum, job_.units_per_nat, {}).value;
  }

  real mean_sum() const {
    real mean = 0;
    for (std::int64_t at = 0; at < bins_; ++at) {
      const outcomes counts = marked_among(n_, urn_[at], rest_[0], job_.model);
      for (real count = counts.least; const real chance : counts.chances)
        mean += chance * term(masses(at, count++));
    }
    return mean;
  }

  /// The variance, under one side's masses, of the terms' slopes in them.
  real slope_variance(bool of_p) const {
    constexpr real step = 1e-6L;
    real mean = 0, square = 0;
    for (std::int64_t at = 0; at < bins_; ++at) {
      const auto own = raised_masses(at);
      auto lowered = own;
      real& moved = of_p ? lowered.first : lowered.second;
      const real mass = std::exchange(moved, moved * (1 - step));
      const real slope = mass > 0 ? (term(own) - term(lowered)) / (mass * step) : 0;
      mean += mass * slope, square += mass * slope * slope;
    }
    return square - mean * mean;
  }

  real statistic(const table& counts) const {
    const auto part = [](real seen, real expected) {
      return seen > 0 ? seen * std::log1p((seen - expected) / expected) : 0;
    };
    real half = 0;
    for (std::int64_t at = 0; at < bins_; ++at) {
      half += part(counts[at], urn_[at] * n_ / rest_[0]);
      if (!job_.model) half += part(urn_[at] - counts[at], urn_[at] * m_ / rest_[0]);
    }
    return 2 * half;
  }

  /// Whether there are at most 200,000 tables, by counting the ways to place the smaller sample.
  bool is_small() const {
    constexpr double most_tables = 200'000;
    const real draws = job_.model ? n_ : std::min(n_, m_);
    if (bins_ - std::count(urn_.begin(), urn_.end(), 0) > 1000) return false;
    const auto largest = std::max_element(urn_.begin(), urn_.end()) - urn_.begin();
    const auto room = [&](std::int64_t at) {
      return job_.model && urn_[at] > 0 ? draws : std::min(draws, urn_[at]);
    };
    std::vector<double> ways{1};  // To place so many outside the largest bin.
    for (std::int64_t at = 0; at < bins_; ++at) {
      if (at == largest || urn_[at] == 0) continue;
      if (room(at) > most_tables) return false;
      const auto reach = static_cast<std::size_t>(room(at));
      ways.resize(std::min(ways.size() + reach, static_cast<std::size_t>(draws) + 1));
      std::partial_sum(ways.begin(), ways.end(), ways.begin());
      for (std::size_t k = ways.size() - 1; k > reach; --k) ways[k] -= ways[k - reach - 1];
      if (std::accumulate(ways.begin(), ways.end(), 0.0) > 10 * most_tables) return false;
    }
    const auto fewest = static_cast<std::ptrdiff_t>(draws - room(largest));
    return std::accumulate(ways.begin() + fewest, ways.end(), 0.0) <= most_tables;
  }

  /// Visits every table with its chance, or else `draws` random ones until `visit` returns false.
  void each_table(int draws, const std::function<bool(const table&, real)>& visit) const {
    table counts(bins_);
    std::vector<std::int64_t> occupied;
    for (std::int64_t at = 0; at < bins_; ++at) {
      if (urn_[at] > 0) occupied.push_back(at);
    }
    if (is_small()) {
      const std::function<void(std::size_t, real, real)> fill = [&](std::size_t depth, real left,
                                                                    real so_far) {
        if (depth == occupied.size()) return void(visit(counts, so_far));
        const std::int64_t at = occupied[depth];
        const outcomes next = marked_among(left, urn_[at], rest_[at], job_.model, true);
        for (real count = next.least; const real chance : next.chances) {
          counts[at] = count++;
          fill(depth + 1, left - counts[at], so_far * chance);
        }
      };
      return fill(0, n_, 1);
    }
    generator random(job_.seed);
    for (int draw = 0; draw < draws; ++draw) {
      real left = n_;
      for (const std::int64_t at : occupied)
        left -= counts[at] = drawn_among(left, urn_[at], rest_[at], job_.model, random);
      if (!visit(counts, 1)) return;
    }
  }

  const significance_job& job_;
  textbook_measure measure_;
  std::int64_t bins_;
  table seen_;
  std::vector<real> urn_, rest_;  ///< What the urn holds of each bin, and of those from it on.
  real n_ = 0, m_ = 0;
};

class reference_significance final : public significance_kernels {
 public:
  explicit reference_significance(const context_options& options) : options_(options) {}

  void test(const significance_job& job) override {
    check_counts("p", job.p, false);
    check_counts("q", job.q, job.model);
    for (std::int64_t row = 0; row < job.p.rows; ++row) {
      const pair_test pair(job, row);
      job.noise_floor[row] = pair.noise_floor();
      job.p_value[row] = pair.p_value();
      job.lower[row] = job.p_value[row] > 0.05 ? 0 : pair.lower();
      report_progress(options_, row + 1, job.p.rows);
    }
  }

 private:
  const context_options& options_;
};

}  // namespace

std::unique_ptr<significance_kernels> make_significance_kernels(const context_options& options) {
  return std::make_unique<reference_significance>(options);
}

}  // namespace kullback::reference
