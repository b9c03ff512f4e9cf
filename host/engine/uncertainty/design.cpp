#include "host/engine/uncertainty/design.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/engine/context_state.hpp"
#include "host/engine/fail.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/math/random.hpp"
#include "kernels/models/cells/pairs.hpp"
#include "kernels/models/resampling/edf.hpp"

namespace kullback {
namespace {

/// Of the values that are drawn one at a time, and of the outcomes that are counted.
constexpr double most_values = 1e8;

}  // namespace

design::design(const fit_basis& basis) : basis_(basis), observed_(basis.data) {
  if (std::isnan(basis.result.sample_size))
    fail("a bootstrap needs a sample size, which a density and fractional weights do not have");
  const data_batch batch = std::span(&observed_, 1);
  kind_ = batch_reader(batch).kind(0);
  const data_view given = batch_reader(batch)[0];
  if (kind_ == data_kind::censored && !check_pairs({}, kind_, given)) find_side(given);

  context host("cpu", {.threads = 1});
  stage_session session(*host.internals().choose({}).models, {});
  const data_group group(session, batch_reader(batch), 0, 1);
  const tally& seen = group.tallies()[0];
  basis.check_same(seen.fault, side() == censoring::none ? seen.total : job_.total);
  job_.total = seen.total;
  if (kind_ == data_kind::bins) {
    plan_bins(given);
  } else if (kind_ == data_kind::censored) {
    plan_censored(seen);
  } else if (kind_ == data_kind::exposed) {
    plan_exposed(seen);
  } else {
    plan_sample(seen, open_outcome({}, kind_, given));
  }
}

void design::find_side(const data_view& data) {
  const cell_rules& rules = basis_.setup.rules;
  // An end that the fit estimated does not make a limit open.
  range ends = rules.covered;
  if (const int given = basis_.setup.fit.family.given();
      family::is_given(rules.family.parameters[given].role)) {
    const double value = basis_.setup.fit.given();
    ends = rules.family.has_trials() ? range{ends.lower, std::min(ends.upper, value + 1)}
                                     : range{std::max(ends.lower, value), ends.upper};
  }
  bool right = false, left = false;
  double total = 0;
  for (std::int64_t i = 0; i < data.size; ++i) {
    range limits{data.values[i], data.partners[i]};
    total += data.weight(i);
    if (data.weight(i) == 0) continue;
    if (limits.lower != limits.upper) {
      const range cell = cell_of_limits(rules, limits.lower, limits.upper);
      const bool open_below = cell.lower <= ends.lower, open_above = cell.upper >= ends.upper;
      if (open_below && open_above) continue;
      right |= !open_below;
      left |= !open_above;
      limits = {open_below ? -math::infinity : cell.lower,
                open_above ? math::infinity : cell.upper - (rules.family.discrete() ? 1 : 0)};
    }
    lower_.push_back(limits.lower);
    upper_.push_back(limits.upper);
    counts_.push_back(data.weight(i));
  }
  if (right && left) return;
  job_.side = left ? censoring::left : censoring::right;
  job_.total = total;
  observed_ = censored{lower_, upper_, counts_};
}

void design::take_size() {
  if (job_.total > most_values) {
    fail("a bootstrap draws at most {:.0f} values for a data set, not {:.0f}: put them in bins",
         most_values, job_.total);
  }
  job_.size = std::llround(job_.total);
}

void design::draw_values(draw_scheme scheme, const distribution& from) {
  take_size();
  job_.scheme = scheme;
  table_.emplace(from);
}

void design::draw_counts(std::vector<double> masses) {
  job_.scheme = draw_scheme::counts;
  job_.size = std::ssize(masses);
  chances_ = std::move(masses);
  double rest = 0;
  for (auto mass = chances_.rbegin(); mass != chances_.rend(); ++mass) {
    rest += *mass;
    if (rest > 0) *mass /= rest;
  }
}

/// Ties among values that are evenly spaced show that they were rounded.
void design::find_rounding(const tally& seen) {
  if (basis_.model.discrete()) return;
  std::vector<double> values;
  bool tied = false;
  for (std::int64_t i = 0; i < seen.size; ++i) {
    if (seen.partners != nullptr && seen.partners[i] != seen.values[i]) continue;
    values.push_back(seen.values[i]);
    tied |= seen.counts[i] > 1;
  }
  if (!tied || values.size() < 2) return;
  const double least = values.front(), width = values.back() - least;
  double gap = width;
  for (std::size_t i = 1; i < values.size(); ++i) gap = std::min(gap, values[i] - values[i - 1]);
  // No two values need be neighbours, and float32 leaves them a little off.
  for (int steps = 1; steps <= 4; ++steps) {
    const double step = width / std::round(steps * width / gap);
    const auto is_on_it = [&](double x) {
      return std::abs(std::remainder(x - least, step)) < step / 100;
    };
    if (!std::ranges::all_of(values, is_on_it)) continue;
    range ends = basis_.setup.rules.covered;
    if (basis_.setup.fit.family.parameters[0].role == family::role::threshold)
      ends.lower = std::max(ends.lower, basis_.setup.fit.given());
    job_.rounding = {least,
                     step,
                     {std::min(least, ends.lower + step / 100),
                      std::max(values.back(), ends.upper - step / 100)}};
    return;
  }
}

void design::plan_sample(const tally& seen, double open_from) {
  const distribution& model = basis_.model;
  if (model.discrete()) {
    // One data set in a thousand million would have an outcome beyond these.
    const double odds = std::log(1e9 * seen.total);
    const double least = std::min(model.at_log_odds(-odds), open_from),
                 greatest = std::min(model.at_log_odds(odds), open_from - 1);
    const bool is_open = kind_ == data_kind::open_counts;
    if (is_open && !(greatest - least < most_values))
      fail("a bootstrap cannot count each outcome from {} to {}", least, greatest);
    if (is_open || greatest - least < std::min(seen.total / 2, most_values)) {
      std::vector<double> masses;
      for (double step = 0; step <= greatest - least; ++step) {
        values_.push_back(least + step);
        masses.push_back(std::exp(model.log_pdf(least + step)));
      }
      if (is_open) {
        values_.push_back(open_from);
        masses.push_back(std::exp(model.log_mass(open_from, math::infinity)));
      }
      kind_ = is_open ? kind_ : data_kind::counts;
      return draw_counts(std::move(masses));
    }
  }
  kind_ = data_kind::observations;
  find_rounding(seen);
  draw_values(draw_scheme::observations, model);
}

/// Nothing was seen beyond the bins, but something may be drawn there.
void design::plan_bins(const data_view& data) {
  const distribution& model = basis_.model;
  const given_bins bins{kind_, data, model.discrete()};
  const auto mass = [&](double lower, double upper) {
    return std::exp(model.log_mass(lower, upper));
  };
  std::vector<double> masses;
  if (const double below = mass(-math::infinity, bins.edge(0)); below > 0) {
    values_.push_back(-math::infinity);
    masses.push_back(below);
  }
  values_.insert(values_.end(), data.values, data.values + data.size);
  for (std::int64_t i = 0; i < bins.size(); ++i)
    masses.push_back(mass(bins.edge(i), bins.edge(i + 1)));
  if (const double above = mass(bins.edge(bins.size()), math::infinity); above > 0) {
    values_.back() = bins.edge(bins.size());
    values_.push_back(math::infinity);
    masses.push_back(above);
  }
  draw_counts(std::move(masses));
}

/// The limits are drawn from Kaplan and Meier's estimate, in which an exact value hides its limit.
void design::plan_censored(const tally& seen) {
  if (redraws_rows()) {
    values_.assign(seen.values, seen.values + seen.size);
    partners_.assign(seen.partners, seen.partners + seen.size);
    return draw_counts({seen.counts, seen.counts + seen.size});
  }
  const bool right = side() == censoring::right;
  for_each_in_order(seen, side(), basis_.model.discrete(),
                    [&](double limit, double count, bool exact, double before) {
                      if (exact) return;
                      values_.push_back(limit);
                      chances_.push_back(count / (right ? seen.total - before : before + count));
                    });
  if (!right) {
    std::ranges::reverse(values_);
    std::ranges::reverse(chances_);
  }
  double beyond = 1;
  for (double& chance : chances_) chance = 1 - (beyond *= 1 - chance);
  values_.push_back(right ? math::infinity : -math::infinity);
  job_.limit_count = std::ssize(values_);
  find_rounding(seen);
  draw_values(draw_scheme::censored, basis_.model);
}

/// Each built-in family that takes an exposure stays itself when events are lost at random, so one
/// model, for the greatest exposure, serves every observation. A formula or a truncated one need
/// not.
void design::plan_exposed(const tally& seen) {
  const distribution& model = basis_.model;
  take_size();
  for (std::int64_t i = 0; i < seen.size; ++i)
    partners_.insert(partners_.end(), std::llround(seen.counts[i]), seen.partners[i]);
  std::ranges::sort(partners_);
  if (basis_.setup.rules.truncated || model.family.defined != nullptr) {
    job_.scheme = draw_scheme::exposed;
    return;
  }
  const double greatest = partners_.back();
  draw_values(draw_scheme::exposed, model_for(greatest));
  for (const double exposure : partners_) chances_.push_back(exposure / greatest);
}

distribution design::model_for(double exposure) const {
  const distribution& model = basis_.model;
  return {model.family, formulas::exposed_to(model.family.traits, model.theta, exposure),
          model.covered(), basis_.setup.rules.truncated};
}

std::vector<double> design::invert_each(std::uint64_t seed, std::int64_t first,
                                        std::int64_t count) const {
  std::vector<double> drawn(count * size());
  for (std::int64_t set = 0; set < count; ++set) {
    math::random_numbers{seed, 1}.for_each_fine(
        static_cast<std::uint32_t>(first + set), 0, size(),
        [&](std::int64_t i, double share) { drawn[set * size() + i] = share; });
  }
  for (std::int64_t i = 0; i < size(); ++i) {
    cpu::allow_cancelling();
    const distribution model = model_for(partners_[i]);
    const double median = model.at_log_odds(0);
    for (std::int64_t set = 0; set < count; ++set)
      drawn[set * size() + i] = model.quantile(drawn[set * size() + i], median);
  }
  return drawn;
}

double design::bytes() const {
  std::size_t all = (values_.size() + partners_.size() + chances_.size()) * sizeof(double);
  if (table_) all += std::span(table_->pieces).size_bytes() + std::span(table_->guide).size_bytes();
  return static_cast<double>(all);
}

design::resident design::brought_to(stage_runner& stages) const {
  double* room = stages.reserve<double>(
      scratch::design, std::ssize(values_) + std::ssize(partners_) + std::ssize(chances_));
  const auto row_of = [&](const std::vector<double>& values) {
    const std::int64_t size = std::ssize(values);
    if (size == 0) return matrix_view<const double>{};
    stages.copy(room, values.data(), size * sizeof(double));
    room += size;
    return matrix_view<const double>{room - size, 1, size, size, 1, stages.location()};
  };
  resident own{job_, {kind_, row_of(values_)}};
  (kind_ == data_kind::exposed ? own.shared.exposure : own.shared.upper) = row_of(partners_);
  own.job.chances = row_of(chances_).data;
  own.job.limits = own.shared.values.data;
  if (table_) {
    own.job.model = table_->view();
    own.job.model.pieces = stages.bring<inverse_piece>(scratch::pieces, table_->pieces);
    own.job.model.guide = stages.bring<std::int32_t>(scratch::guide, table_->guide);
  }
  return own;
}

data_arrays design::draw(stage_runner& stages, resident own, std::uint64_t seed, std::int64_t first,
                         std::int64_t count) const {
  auto& [job, sets] = own;
  const bool has_upper = job.scheme == draw_scheme::censored;
  job.seed = seed;
  job.first = first;
  job.drawn = stages.reserve<double>(scratch::drawn, count * job.size * (has_upper ? 2 : 1));
  matrix_view<const double> rows{job.drawn, count, job.size, job.size, 1, stages.location()};
  (job.scheme == draw_scheme::counts ? sets.weights : sets.values) = rows;
  if (has_upper) {
    rows.data = job.upper = job.drawn + count * job.size;
    sets.upper = rows;
  }
  if (job.scheme == draw_scheme::exposed && !table_) {
    const std::vector<double> drawn = invert_each(seed, first, count);
    stages.copy(job.drawn, drawn.data(), drawn.size() * sizeof(double));
    stages.take_census();
  } else {
    stages.run(job, count, job.parts(), job.size / job.parts());
  }
  return sets;
}

}  // namespace kullback
