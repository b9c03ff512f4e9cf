#include "host/engine/models/distribution.hpp"

#include <cmath>

#include "host/engine/fail.hpp"
#include "host/engine/formulas/candidate_checks.hpp"
#include "host/engine/models/model_setup.hpp"
#include "kernels/models/results/quantile.hpp"

namespace kullback {
namespace {

family::values checked_parameters(const model& model) {
  const family_definition& family = *find_family(model.family);
  std::vector<std::string_view> names;
  for (const named_value& entry : model.parameters) names.push_back(entry.name);
  const parameter_match match = match_parameters(family, names, true);
  family::values theta{{}, match.alternative};
  for (int i = 0; i < family.count(); ++i) {
    theta.at[i] = match.named.has(i) ? model.parameters.begin()[match.source[i]].value
                                     : family::usual_first_count;
    if (!accepts(family.traits.at(i, match.alternative), theta[i]))
      fail("{}, not {}", family.requirement(i, match.alternative), theta[i]);
  }
  if (family.defined != nullptr) {
    diagnosis why = check_total(family, theta, model_range(family, model.truncate));
    if (!why) why = check_claims(family, theta, {});
    if (why) throw invalid_input(fault_of_candidate(why, family, theta));
  }
  return theta;
}

}  // namespace

distribution::distribution(const model& model)
    : family(*find_family(model.family)),
      theta(checked_parameters(model)),
      law_(std::make_unique<law>(family.traits, theta, model_range(family, model.truncate),
                                 model.truncate.has_value())) {
  if (!law_->has_mass()) fail("this {} has no mass within its truncation", family.name);
}

distribution::distribution(const family_definition& chosen, const family::values& parameters,
                           range covered, bool truncated)
    : family(chosen),
      theta(parameters),
      law_(std::make_unique<law>(family.traits, theta, covered, truncated)) {}

distribution::~distribution() = default;

range distribution::covered() const { return law_->covered(); }

range distribution::ends() const {
  const range own = formulas::ends(family.traits, theta), all = covered();
  return {std::max(own.lower, all.lower), std::min(own.upper, all.upper - (discrete() ? 1 : 0))};
}

bool distribution::has_mass() const { return law_->has_mass(); }

double distribution::log_total() const { return law_->log_total(); }

double distribution::log_pdf(double x) const { return law_->log_pdf(x); }

double distribution::log_mass(double lower, double upper) const {
  return law_->log_mass(lower, upper);
}

std::vector<double> distribution::masses(std::vector<double> edges) const {
  std::vector<double> result(edges.size() - 1);
  law_->log_masses(edges.data(), result.data(), static_cast<int>(result.size()));
  for (double& mass : result) mass = std::exp(mass);
  return result;
}

double distribution::log_odds_at(double x) const { return log_odds(*law_, x, true).value(); }

double distribution::at_log_odds(double target, double guess) const {
  return quantile_at(*law_, ends(), target, guess);
}

double distribution::quantile(double p, double guess) const {
  // An outcome whose CDF is p but for rounding reaches p.
  const double slack = discrete() ? 1e-13 + 0x1p-54 / (1 - p) : 0;
  return at_log_odds(std::log(p / (1 - p)) - slack, guess);
}

}  // namespace kullback
