#include "host/engine/models/evaluate.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/fail.hpp"
#include "host/engine/models/binning.hpp"
#include "host/engine/models/moments.hpp"

namespace kullback {
namespace {

family::values values_of(const model& model) {
  const family_entry& family = find_family(model.family);
  std::vector<std::string_view> names;
  for (const named_value& entry : model.parameters) names.push_back(entry.name);
  const parameter_match match = match_parameters(family, names, true);
  family::values theta{{}, match.alternative};
  for (int i = 0; i < family.count(); ++i) {
    theta.at[i] = model.parameters.begin()[match.source[i]].value;
    const family::parameter& parameter = family.parameter(i, match.alternative);
    if (!accepts(parameter, theta[i])) fail("{}, not {}", requirement(family, parameter), theta[i]);
  }
  return theta;
}

family::origin origin_near(const family_entry& family, double x) {
  return family.support == family::support_kind::positive ? origin_at(x) : family::origin{};
}

}  // namespace

model_evaluator::model_evaluator(const model& model)
    : model_evaluator(find_family(model.family), values_of(model), model.truncate) {}

model_evaluator::model_evaluator(const family_entry& entry, const family::values& theta,
                                 std::optional<range> truncate)
    : family_(entry), theta_(theta), covered_(model_range(entry, truncate)) {
  if (truncate)
    log_total_ =
        entry.log_mass(theta, origin_near(entry, covered_.lower), covered_.lower, covered_.upper);
  if (std::isinf(log_total_)) fail("this {} has no mass within its truncation", entry.name);
  if (entry.has_trials()) covered_.upper = std::min(covered_.upper, theta[0] + 1);
}

void model_evaluator::masses(double first, std::span<double> out) const {
  family_.log_pdf(theta_, origin_near(family_, first), first, out);
  for (double& value : out) value = std::exp(value - log_total_);
}

double model_evaluator::pdf(double x) const {
  if (std::isnan(x)) return x;
  if (x < covered_.lower || x > covered_.upper || std::isinf(x)) return 0;
  if (family_.discrete() && (x != std::floor(x) || x == covered_.upper)) return 0;
  if (family_.support == family::support_kind::positive && x == 0) {
    // Near 0 each such density goes as a power of x, whose sign decides the limit.
    const double near = pdf(1e-100), nearer = pdf(1e-200);
    return nearer > near * (1 + 1e-9) ? math::infinity : nearer < near * (1 - 1e-9) ? 0 : nearer;
  }
  double value = 0;
  masses(x, {&value, 1});
  return value;
}

double model_evaluator::mass(double lower, double upper) const {
  lower = std::max(lower, covered_.lower);
  upper = std::min(upper, covered_.upper);
  if (lower >= upper) return 0;
  const family::origin from = origin_near(family_, lower > 0 ? lower : upper);
  return std::min(std::exp(family_.log_mass(theta_, from, lower, upper) - log_total_), 1.);
}

std::vector<double> pdf(const model& model, std::span<const double> x) {
  const model_evaluator law(model);
  std::vector<double> result(x.size());
  std::transform(x.begin(), x.end(), result.begin(), [&](double at) { return law.pdf(at); });
  return result;
}

std::vector<double> cdf(const model& model, std::span<const double> x) {
  const model_evaluator law(model);
  std::vector<double> result(x.size());
  std::transform(x.begin(), x.end(), result.begin(), [&](double at) {
    return std::isnan(at)
               ? at
               : law.mass(-math::infinity, law.family().discrete() ? std::floor(at) + 1 : at);
  });
  return result;
}

}  // namespace kullback
