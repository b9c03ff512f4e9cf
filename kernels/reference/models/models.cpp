#include <algorithm>
#include <cmath>
#include <map>

#include "kernels/formula/program.hpp"
#include "kernels/interface/summary.hpp"
#include "kernels/models/search/descent.hpp"
#include "kernels/progress.hpp"
#include "kernels/reference/formulas/formula_model.hpp"
#include "kernels/reference/kernels.hpp"
#include "kernels/reference/models/textbook.hpp"
#include "kullback/family.hpp"
#include "kullback/measure.hpp"

namespace kullback::reference {
namespace {

struct cell {
  long double p, log_p, log_q;
};

long double divergence_of(std::string_view measure, const std::vector<cell>& cells) {
  long double sum = 0, unseen_mass = 1;
  for (const auto& [p, log_p, log_q] : cells) {
    const long double q = std::exp(log_q);
    const long double log_m = std::log((p + q) / 2);
    unseen_mass -= q;
    if (measure == "kl") {
      sum += p * (log_p - log_q);
    } else if (measure == "reverse_kl") {
      sum += q > 0 ? q * (log_q - log_p) : 0;
    } else if (measure == "js") {
      sum += (p * (log_p - log_m) + (q > 0 ? q * (log_q - log_m) : 0)) / 2;
    } else if (measure == "hellinger") {
      sum += std::pow(std::sqrt(p) - std::sqrt(q), 2) / 2;
    } else {
      throw std::logic_error("the reference cannot hold a model to " + std::string(measure));
    }
  }
  if (measure == "hellinger") return sum + unseen_mass / 2;  // The square.
  return measure == "js" ? sum + unseen_mass * std::log(2.0L) / 2 : sum;
}

/// `renormalised` is the log of the share of the data that counts.
template <class Law>
double divergence_from(Law& law, int measure, const cell_table& data, const cell_set& set,
                       long double renormalised) {
  std::vector<cell> cells;
  for (const point& seen : std::span(data.points_of(set), set.points)) {
    cells.push_back({seen.weight, seen.log_weight - renormalised, law.log_pdf(seen.at.x)});
  }
  for (const interval& seen : std::span(data.intervals_of(set), set.intervals)) {
    cells.push_back(
        {seen.weight, seen.log_weight - renormalised, law.log_mass(seen.lower.x, seen.upper.x)});
  }
  if (std::ranges::any_of(cells, [](const cell& each) { return std::isnan(each.log_q); }))
    return math::not_a_number;
  const auto result = static_cast<double>(divergence_of(measures()[measure].name, cells));
  return set.has_floor() ? std::max(result, 0.) : result;
}

/// Calls score(set, candidate) for each.
template <class Score>
void sweep_with(const sweep_job& job, std::int64_t sets, int parameters,
                const context_options& options, Score score) {
  const std::int64_t candidates = job.grid.candidates, items = sets * candidates;
  std::fill_n(job.best, sets, best_candidate{});
  for (std::int64_t item = 0; item < items; ++item) {
    const std::int64_t set = item / candidates, candidate = item % candidates;
    const double divergence =
        job.units(score(set, job.grid(candidate, parameters, job.scoring.alternative)));
    if (job.divergences != nullptr) job.divergences[item] = divergence;
    const best_candidate scored{divergence, candidate};
    job.best[set].merge(scored);
    if (job.summaries != nullptr) {
      running_summary& summary = job.summaries[set];
      if (summary.top() > 0) summary.offer({&scored, 1});
      for (int i = 0; i < parameters; ++i) {
        if (summary.has_profile(i))
          summary.lower(i, job.grid.axes[i].index_of(candidate), {&divergence, 1});
      }
    }
    report_progress(options, item + 1, items);
  }
}

class reference_formula_scorer final : public formula_scorer {
 public:
  reference_formula_scorer(const formula_job& job, const context_options& options)
      : job_(job), options_(options) {}

  void sweep(const sweep_job& job) override {
    sweep_with(
        job, job_.data.size, job_.program.parameters(), options_,
        [&](std::int64_t set, const family::values& theta) { return score_one(set, theta); });
  }
  void score(const trial_list& trials, double* scores) override {
    for (std::size_t i = 0; i < trials.sets.size(); ++i)
      scores[i] = score_one(trials.sets[i], trials.candidates[i]);
  }

 private:
  double score_one(std::int64_t index, const family::values& theta) const {
    const cell_set& set = job_.data.sets[index];
    if (set.cells() == 0) return math::not_a_number;
    const formula::statement& stated = job_.program.stated;
    const double reach = set.points > 0 ? job_.data.points_of(set)[set.points - 1].at.x
                                        : job_.data.intervals_of(set)[set.intervals - 1].lower.x;
    formula_model law(stated.density, std::span(theta.at, stated.domains.size()),
                      stated.support.discrete, job_.covered,
                      std::isfinite(reach) ? std::abs(reach) : 1);
    if (law.log_total() == -HUGE_VAL) return HUGE_VAL;
    const double result = divergence_from(law, job_.measure, job_.data, set, 0);
    return std::isnan(result) ? -HUGE_VAL : result;
  }

  formula_job job_;
  const context_options& options_;
};

/// Each count has a model of its own, whose mean is the candidate's times its exposure.
double score_exposed(const scoring& scoring, const cell_table& data, const cell_set& set,
                     const family::values& theta) {
  const std::string_view family = families()[scoring.family].name;
  const bool has_size = family == "negative_binomial";
  const long double mean = !has_size             ? theta[0]
                           : scoring.alternative ? theta[1]
                                                 : theta[0] * (1.0L - theta[1]) / theta[1];
  long double sum = 0;
  for (std::int64_t i = set.first_point; i < set.first_point + set.points; ++i) {
    family::values own = theta;
    own.at[has_size ? 1 : 0] = static_cast<double>(mean * data.inverses[i]);
    const textbook_model model{family, std::span(own.at).first(scoring.parameters), has_size};
    const truncated_model law(model, set.truncated ? set.truncation_lower.x : -HUGE_VAL,
                              set.truncated ? set.truncation_upper.x : HUGE_VAL);
    if (!law.has_mass()) return HUGE_VAL;
    sum -= data.points[i].weight * law.log_pdf(data.points[i].at.x);
  }
  return static_cast<double>(sum);
}

double score(const scoring& scoring, const cell_table& data, const cell_set& set,
             const family::values& theta) {
  if (set.cells() == 0) return math::not_a_number;
  if (set.exposed) return score_exposed(scoring, data, set, theta);
  const family_info& family = families()[scoring.family];
  const textbook_model model{family.name, std::span(theta.at).first(scoring.parameters),
                             scoring.alternative};
  const truncated_model law(model, set.truncated ? set.truncation_lower.x : -HUGE_VAL,
                            set.truncated ? set.truncation_upper.x : HUGE_VAL);
  if (!law.has_mass()) return HUGE_VAL;
  const bool tail_is_beyond_trials =
      family.discrete && family.parameters[0].given && theta[0] < set.tail_start;
  return divergence_from(law, scoring.measure, data, set,
                         tail_is_beyond_trials ? set.log_without_tail : 0);
}

std::optional<tabulation> tabulate(std::span<const double> observations, int /*threads*/) {
  std::map<double, double> counts;
  for (const double x : observations) {
    if (!std::isfinite(x)) return {};
    ++counts[x];
  }
  tabulation table;
  for (const auto& [value, count] : counts) {
    table.values.push_back(value);
    table.counts.push_back(count);
  }
  return table;
}

class reference_models final : public model_kernels {
 public:
  explicit reference_models(const context_options& options)
      : options_(options), stages_(make_host_stages(options, tabulate)) {}

  stage_runner& stages() override { return *stages_; }

  void sweep(const sweep_job& job) override {
    sweep_with(job, job.data.size, job.scoring.parameters, options_,
               [&](std::int64_t set, const family::values& theta) {
                 return score(job.scoring, job.data, job.data.sets[set], theta);
               });
  }

  void descend(const descent_job& job) override {
    for (descent& search : std::span(job.descents, job.count)) {
      while (!search.done()) {
        std::vector<double> scores(descent::width(search.space.free));
        for (int i = 0; i < std::ssize(scores); ++i)
          scores[i] = score(job.scoring, job.data, job.data.sets[search.set], search.ask(i));
        search.tell(scores.data());
        report_progress(options_, &search - job.descents, job.count);
      }
    }
  }

  std::unique_ptr<formula_scorer> prepare(const formula_job& job) override {
    return std::make_unique<reference_formula_scorer>(job, options_);
  }

  bool shares_sums() const override { return false; }

 private:
  const context_options& options_;
  std::unique_ptr<stage_runner> stages_;
};

}  // namespace

std::unique_ptr<model_kernels> make_model_kernels(const context_options& options) {
  return std::make_unique<reference_models>(options);
}

}  // namespace kullback::reference
