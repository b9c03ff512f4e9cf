#include "host/engine/fit/fit_setup.hpp"

#include <utility>

#include "host/engine/fail.hpp"
#include "kernels/math/normal_tails.hpp"
#include "kernels/models/results/records.hpp"

namespace kullback {

double confidence_quantile(double confidence) {
  if (!(confidence > 0 && confidence < 1))
    fail("confidence must lie between 0 and 1, not {}", confidence);
  // Finding it takes a sixth of a small fit's time, and callers seldom change the level.
  thread_local double level = 0, z = 0;
  if (std::exchange(level, confidence) == confidence) return z;
  // Newton's method on the log of the normal tail, which is concave, so it cannot stray.
  const double target = std::log((1 - confidence) / 2);
  z = std::sqrt(-2 * target);
  for (int step = 0; step < 8; ++step)
    z += (math::normal_tails(z).above - target) * math::mills_ratio(z);
  return z;
}

fit_setup::fit_setup(std::string_view family_name, const fit_options& chosen)
    : model_setup(family_name, chosen.model),
      fit{.family = family.traits,
          .quantile = confidence_quantile(chosen.confidence),
          .units_per_nat = units_per_nat,
          .rooted = rooted} {
  std::vector<std::string_view> names;
  std::vector<double> values;
  for (const auto& [name, value] : chosen.fixed) {
    names.push_back(name);
    values.push_back(value);
  }
  const parameter_match match = match_parameters(family, names, false);
  const int alternative = family.traits.alternative_position;
  fit.fixed = match.named;
  fit.report_alternative = match.alternative;
  fit.search_alternative = match.alternative || (alternative >= 0 && !match.named.has(alternative));

  for (int i = 0; i < family.count(); ++i) {
    const family_traits::parameter& parameter = family.traits.at(i, match.alternative);
    const bool given = family::is_given(parameter.role);
    rules.centred |= parameter.role == family::role::location;
    if (!match.named.has(i) && parameter.role == family::role::first_count) {
      fit.fixed.add(i);
      fit.fixed_at.at[i] = family::usual_first_count;
      continue;
    }
    if (!match.named.has(i)) {
      if (given)
        fail("{} needs {} to be fixed: {} is never guessed", family.name, family.parameter_names[i],
             family.traits.has_trials() ? "the number of trials" : "it");
      ++fit.estimated;
      continue;
    }
    const double value = fit.fixed_at.at[i] = values[match.source[i]];
    if (!accepts(parameter, value))
      fail("{}, but it is fixed at {}", family.requirement(i, match.alternative), value);
    if (!given) fit.constrained.add(i);
  }
  rules.within_support = true;
  // Several starts come from stretches of the points.
  rules.moments_suffice &= fit.has_one_minimum(true);
  listed = family.count() + (alternative >= 0 && !match.alternative ? 1 : 0);
  fit_record().fields(family.traits, listed, [&](auto&&...) { ++fields; });
}

fit_rules fit_setup::limit(const family_definition& reached) const {
  // Only a number of trials is fixed, which the limit has in the same place.
  fit_rules simpler = fit;
  simpler.family = reached.traits;
  simpler.estimated -= family.count() - reached.count();
  simpler.search_alternative = simpler.family.alternative_position >= 0;
  return simpler;
}

}  // namespace kullback
