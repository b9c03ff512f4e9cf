#include <algorithm>
#include <cmath>

#include "host/engine/fail.hpp"
#include "host/engine/formulas/candidate_checks.hpp"
#include "host/engine/models/model_setup.hpp"
#include "kernels/models/results/law.hpp"

namespace kullback {
namespace {

law law_of(const family_definition& family, const model& model) {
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
  const range covered = model_range(family, model.truncate);
  if (family.defined != nullptr) {
    diagnosis why = check_total(family, theta, covered);
    if (!why) why = check_claims(family, theta, {});
    if (why) throw invalid_input(fault_of_candidate(why, family, theta));
  }
  const law result(family.traits, theta, covered, model.truncate.has_value());
  if (!result.has_mass()) fail("this {} has no mass within its truncation", family.name);
  return result;
}

double pdf_at(const law& model, const family::outcomes& support, double x) {
  if (std::isnan(x)) return x;
  const auto [lower, upper] = model.covered();
  if (x < lower || x > upper || std::isinf(x)) return 0;
  if (support.discrete && (x != std::floor(x) || x == upper)) return 0;
  if (support.in_logarithms() && x == 0) {
    // Near 0 each such density goes as a power of x, whose sign decides the limit.
    const double near = pdf_at(model, support, 1e-100), nearer = pdf_at(model, support, 1e-200);
    return nearer > near * (1 + 1e-9) ? math::infinity : nearer < near * (1 - 1e-9) ? 0 : nearer;
  }
  double value = 0;
  model.masses(x, &value, 1);
  return value;
}

/// Returns evaluate(law, support, x) at each x.
template <class Evaluate>
std::vector<double> at_each(const model& model, std::span<const double> x, Evaluate evaluate) {
  const family_definition& family = *find_family(model.family);
  const law checked = law_of(family, model);
  std::vector<double> result(x.size());
  std::ranges::transform(x, result.begin(),
                         [&](double at) { return evaluate(checked, family.traits.support, at); });
  return result;
}

}  // namespace

std::vector<double> pdf(const model& model, std::span<const double> x) {
  return at_each(model, x, pdf_at);
}

std::vector<double> cdf(const model& model, std::span<const double> x) {
  return at_each(model, x, [](const law& checked, const family::outcomes& support, double at) {
    return std::isnan(at)
               ? at
               : checked.mass(-math::infinity, support.discrete ? std::floor(at) + 1 : at);
  });
}

}  // namespace kullback
