#include <algorithm>
#include <cmath>

#include "host/engine/fail.hpp"
#include "host/engine/uncertainty/confidence_region.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/models/formulas.hpp"
#include "kullback/uncertainty.hpp"

namespace kullback {
namespace {

/// With the parameters that the search has.
family::values searched(const fit_setup& setup, const model& fitted) {
  family::values theta = distribution(fitted).theta;
  if (setup.fit.search_alternative && !theta.alternative) {
    theta.at[setup.fit.family.alternative_position] =
        formulas::alternative_of(setup.fit.family.code, theta);
    theta.alternative = true;
  }
  return theta;
}

/// The likelihood is flat towards a boundary, so no search could start from a fit there. This holds
/// a parameter back from its end, just so far that the likelihood falls a little.
std::optional<family::values> step_inside(context& engine, const fit_basis& basis) {
  const fit_setup& setup = basis.setup;
  const fit_result& result = basis.result;
  std::optional<family::values> inside;
  if (result.fitted.family == result.family) inside = searched(setup, result.fitted);
  for (int i = 0; result.status == fit_status::boundary && i < setup.family.count(); ++i) {
    const std::string name(setup.family.parameter(i, setup.fit.search_alternative));
    const auto* listed = std::ranges::find(result.parameters, name, &named_value::name);
    const family::domain& ends = setup.fit.family.at(i, setup.fit.search_alternative).domain;
    if (setup.fit.fixed.has(i) || listed == result.parameters.end() ||
        (listed->value > ends.lower && listed->value < ends.upper))
      continue;
    const double way = listed->value >= ends.upper ? 1 : -1,
                 allowed = setup.fit.quantile * setup.fit.quantile / 4;
    fit_options held = basis.options;
    for (range distance{-30, 30}; distance.upper - distance.lower > 0.2;) {
      const double middle = (distance.lower + distance.upper) / 2;
      const bool is_real = !ends.has_lower() && !ends.has_upper();
      held.fixed[name] = is_real ? way * std::exp(middle) : ends.bounded(way * middle);
      const fit_result refit = fit(engine, std::span(&basis.data, 1), result.family, held)[0];
      const double deviance = 2 * (result.log_likelihood - refit.log_likelihood);
      (deviance < allowed ? distance.upper : distance.lower) = middle;
      if (deviance < allowed) inside = searched(setup, refit.fitted);
      if (deviance < allowed && deviance > allowed / 10) break;
    }
    break;
  }
  return inside;
}

/// The quantiles of the models in a confidence region, measured from the data's centre.
class quantile_profile {
 public:
  quantile_profile(const fit_basis& basis, const likelihood& surface, family::values inside)
      : setup_(basis.setup),
        centre_(surface.centre),
        inside_(centred(inside)),
        region_(basis, surface, inside_, width_of(basis.model)),
        width_(width_of(basis.model)) {}

  /// `way` is 1 for the upper end of the interval, and -1 for the lower.
  double end(double p, double way) const {
    return centre_ + (setup_.family.traits.discrete() ? last_count(p, way) : last_value(p, way));
  }

 private:
  static double width_of(const distribution& model) {
    return model.discrete() ? 1 : model.at_log_odds(1) - model.at_log_odds(-1);
  }
  family::values centred(family::values theta) const {
    for (int i = 0; i < setup_.family.count(); ++i) {
      if (setup_.family.traits.parameters[i].role == family::role::location) theta.at[i] -= centre_;
    }
    return theta;
  }
  distribution model_at(const family::values& theta) const {
    const range covered = setup_.rules.covered;
    return {setup_.family,
            theta,
            {covered.lower - centre_, covered.upper - centre_},
            setup_.rules.truncated};
  }

  double last_value(double p, double way) const {
    const double middle = model_at(inside_).quantile(p);
    const family::domain ends{setup_.rules.covered.lower - centre_,
                              setup_.rules.covered.upper - centre_};
    // Far out, the figure is the logarithm of the quantile.
    const bool is_real = !ends.has_lower() && !ends.has_upper();
    const double scale = width_ + std::abs(middle - model_at(inside_).quantile(0.5));
    const auto figure_of = [&](double x) {
      return is_real ? std::asinh((x - middle) / scale) : ends.unbounded(x);
    };
    if (!std::isfinite(figure_of(middle))) return math::not_a_number;
    double latest = middle;
    const auto height = [&](const family::values& theta) {
      const double x = model_at(theta).quantile(p, latest);
      if (std::isfinite(x)) latest = x;
      return way * figure_of(x);
    };
    const double found = way * region_.highest(height).height;
    return is_real ? middle + scale * std::sinh(found) : ends.bounded(found);
  }

  /// A count's quantile is a staircase, but the chance of passing the next step is smooth.
  double last_count(double p, double way) const {
    constexpr int most_turns = 30;
    double count = model_at(inside_).quantile(p);
    for (int turn = 0; turn < most_turns; ++turn) {
      const double step = way > 0 ? count : count - 1;
      const auto height = [&](const family::values& theta) {
        return -way * model_at(theta).log_odds_at(step);
      };
      if (std::isinf(height(inside_))) return count;
      const confidence_region::extreme found = region_.highest(height);
      if (std::isnan(found.height)) return found.height;
      const double next = model_at(found.theta).quantile(p, count);
      if (!(way * (next - count) > 0)) return count;
      count = next;
      if (std::abs(count) > 0x1p53) return count;
    }
    return math::not_a_number;
  }

  const fit_setup& setup_;
  double centre_;
  family::values inside_;
  confidence_region region_;
  double width_;
};

/// A mixture that is one component has no way back to two, so it stands for that component.
fit_result as_its_limit(const fit_result& result) {
  fit_result simpler = result;
  simpler.family = result.fitted.family;
  simpler.parameters = result.fitted.parameters;
  return simpler;
}

}  // namespace

std::vector<quantile_estimate> quantile(context& context, const data_set& data,
                                        const fit_options& options, const fit_result& result,
                                        std::span<const double> p) {
  constexpr double rounds_for_each = 40;
  const cpu::cancellation_scope cancellable(context.options());
  const fit_basis basis(data, options, result);
  for (const double share : p) {
    if (!(share > 0 && share < 1))
      fail("a quantile's probability must lie between 0 and 1, not {}", share);
  }
  std::vector<quantile_estimate> found;
  for (const double value : quantile(result.fitted, p))
    found.push_back({value, math::not_a_number, math::not_a_number});
  if (std::isnan(result.log_likelihood) || result.status == fit_status::not_converged ||
      basis.setup.fit.estimated == 0 || p.empty())
    return found;

  const bool at_limit = result.fitted.family != result.family;
  const auto inside = at_limit && basis.setup.family.traits.has_components
                          ? std::nullopt
                          : step_inside(context, basis);
  if (!inside) return quantile(context, data, options, as_its_limit(result), p);
  with_likelihood(context, basis, rounds_for_each * static_cast<double>(p.size()),
                  [&](const likelihood& surface) {
                    const quantile_profile profile(basis, surface, *inside);
                    for (std::size_t i = 0; i < p.size(); ++i) {
                      // The order of the arguments keeps a NaN.
                      found[i].lower = std::min(profile.end(p[i], -1), found[i].value);
                      found[i].upper = std::max(profile.end(p[i], 1), found[i].value);
                    }
                  });
  return found;
}

}  // namespace kullback
