#include "host/engine/fitting/fit_setup.hpp"

#include <utility>

#include "host/engine/fail.hpp"
#include "kernels/math/normal_tails.hpp"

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
    : model_setup(family_name, chosen.model), quantile(confidence_quantile(chosen.confidence)) {
  within_support = true;
  std::vector<std::string_view> names;
  std::vector<double> values;
  for (const auto& [name, value] : chosen.fixed) {
    names.push_back(name);
    values.push_back(value);
  }
  const parameter_match match = match_parameters(family, names, false);
  report_alternative = match.alternative;
  search_alternative =
      match.alternative || (family.alternative && match.source[family.alternative->position] < 0);

  for (int i = 0; i < family.count(); ++i) {
    const family::parameter& parameter = family.parameter(i, match.alternative);
    const bool given = parameter.role == family::role::trials;
    if (match.source[i] < 0) {
      if (given)
        fail("{} needs {} to be fixed: the number of trials is never guessed", family.name,
             parameter.name);
      ++estimated;
      continue;
    }
    const double value = values[match.source[i]];
    if (!accepts(parameter, value))
      fail("{}, but it is fixed at {}", requirement(family, parameter), value);
    fixed[i] = value;
    constrained |= !given;
  }
  // Several starts come from stretches of the points.
  moments_suffice &= !constrained && family.optimum != family::optimum_kind::several;
}

}  // namespace kullback
