#include "host/engine/fitting/estimates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/engine/fitting/starts.hpp"

namespace kullback {
namespace {

using math::not_a_number;

/// A parameter on the scale where its domain has no ends, and back.
double unbounded(const family::domain& domain, double x) {
  return domain.lower == -math::infinity ? x
         : domain.upper == 1             ? std::log(x) - std::log1p(-x)
                                         : std::log(x);
}
double bounded(const family::domain& domain, double u) {
  return domain.lower == -math::infinity ? u
         : domain.upper == 1             ? 1 / (1 + std::exp(-u))
                                         : std::exp(u);
}

/// The parameters about a descent's end, under the names and in the order that the result has.
class neighbourhood {
 public:
  neighbourhood(const descent& found, const fit_setup& setup) : found_(found), setup_(setup) {}

  family::values along(int axis, double distance) const {
    family::values theta = found_.space(found_.position.moved(distance, found_.axes[axis]));
    if (theta.alternative && !setup_.report_alternative)
      theta = setup_.family.from_alternative(theta);
    return setup_.family.ordered != nullptr && !setup_.constrained ? setup_.family.ordered(theta)
                                                                   : theta;
  }

  /// For each parameter: +1 or -1 if it runs to an end of its domain, 2 if the data leaves it open.
  std::array<int, max_parameters> runaways(const family::values& theta) const {
    std::array<int, max_parameters> signs{};
    for (int axis = 0; axis < found_.space.free; ++axis) {
      if (found_.open[axis] == 0) continue;
      const bool directed = found_.open[axis] != 2;
      const double way = directed ? found_.open[axis] : 1;
      const family::values before = along(axis, -2 * way);
      for (int i = 0; i < setup_.family.count(); ++i) {
        if (setup_.fixed[i]) continue;
        const family::domain& domain = setup_.family.parameter(i, theta.alternative).domain;
        const link& map = found_.space.links[i];
        double change =
            unbounded(domain, theta[i] - map.floor) - unbounded(domain, before[i] - map.floor);
        if (map.shape == link::line)
          change /= std::max(std::abs(theta[i] - map.centre), map.spread);
        if (domain.upper == 1 && theta[i] > 1 - 1e-14) {
          signs[i] = 1;
        } else if (map.floor > 0 && theta[i] < map.floor * (1 + 1e-9)) {
          signs[i] = -1;
        } else if (std::abs(change) > 0.3 && (directed || signs[i] == 0)) {
          signs[i] = !directed ? 2 : change > 0 ? 1 : -1;
        }
      }
    }
    return signs;
  }

  /// From the inverse of the Hessian, carried to each parameter by its slope along each axis.
  family::values standard_errors(double sample_size) const {
    constexpr double reach = 1e-4;
    family::values errors{};
    for (int axis = 0; axis < found_.space.free; ++axis) {
      if (found_.open[axis] != 0) continue;
      const family::values ahead = along(axis, reach), behind = along(axis, -reach);
      const double scale = 1 / (2 * reach * std::sqrt(found_.curvature[axis] * sample_size));
      for (int i = 0; i < setup_.family.count(); ++i)
        errors.at[i] = std::hypot(errors[i], (ahead[i] - behind[i]) * scale);
    }
    return errors;
  }

 private:
  const descent& found_;
  const fit_setup& setup_;
};

/// The bin, or failing that the two neighbours, that hold all of a continuous model's mass.
std::optional<range> sole_bins(const descent& found, const cell_store& store,
                               const fit_setup& setup, bool allow_two) {
  const cell_set& set = store.sets[found.set];
  const family::values theta = found.space(found.position);
  const auto log_mass = [&](double lower, double upper) {
    return setup.family.log_mass(theta, set.moments.origin, lower, upper);
  };
  const double log_total =
      set.truncated ? log_mass(set.truncation_lower.x, set.truncation_upper.x) : 0;
  const std::span<const interval> cells = store.intervals_of(set);
  for (std::size_t more = 0; more <= (allow_two ? 1U : 0U); ++more) {
    for (std::size_t i = 0; i + more < cells.size(); ++i) {
      if (more > 0 && cells[i].upper.x != cells[i + 1].lower.x) continue;
      const range held{cells[i].lower.x, cells[i + more].upper.x};
      if (log_mass(held.lower, held.upper) - log_total > -1e-4) return held;
    }
  }
  return {};
}

void add_clause(std::string& message, const std::string& clause) {
  message += (message.empty() ? "" : ", ") + clause;
}

}  // namespace

fit_result read_estimates(const descent& found, const cell_store& store, const fit_setup& setup,
                          double centre, double sample_size) {
  const family_entry& family = setup.family;
  const cell_set& set = store.sets[found.set];
  const neighbourhood around(found, setup);
  family::values theta = around.along(0, 0);
  const bool converged = found.state == descent::phase::converged;
  std::array<int, max_parameters> runs = around.runaways(theta);
  if (has_closed_form(setup, set)) {
    theta = family.start({set.moments, {}, family.has_trials() ? *setup.fixed[0] : 0});
    for (int i = 0; i < family.count(); ++i) {
      const family::domain& domain = family.parameters[i].domain;
      runs[i] = setup.fixed[i]             ? 0
                : theta[i] == domain.lower ? -1
                : theta[i] == domain.upper ? 1
                                           : 0;
    }
  }
  // Any model that is narrow enough scores the same there, so no parameter has a limit to name.
  const bool unsettled = !converged || runs != decltype(runs){};
  const std::optional<range> held =
      unsettled && !family.discrete() ? sole_bins(found, store, setup, !converged) : std::nullopt;
  if (held) runs = {};
  const family::values errors =
      around.standard_errors(converged && !held ? sample_size : not_a_number);

  fit_result result{.family = family.name, .divergence = found.value * setup.units_per_nat};
  result.fitted = {family.name, {}, setup.options.truncate};
  for (int i = 0; i < family.count(); ++i) {
    const auto& [name, domain, role] = family.parameter(i, theta.alternative);
    const double value =
        setup.fixed[i].value_or(theta[i] + (role == family::role::location ? centre : 0));
    const double floor = found.space.links[i].floor;
    const double end = runs[i] == 1 ? domain.upper : floor > 0 ? floor : domain.lower;
    if (runs[i] != 0)
      add_clause(result.message, runs[i] == 2
                                     ? fmt::format("the data does not determine {}", name)
                                     : fmt::format("{} -> {:g}{}", name, end,
                                                   end == floor && floor > 0
                                                       ? " (the narrowest that these bins can show)"
                                                       : ""));
    result.fitted.parameters.push_back({name, value});
    result.parameters.push_back({name, std::abs(runs[i]) == 1 ? end : value});

    const double error =
        !setup.fixed[i] && runs[i] == 0 && errors[i] > 0 && errors[i] < math::infinity
            ? errors[i]
            : not_a_number;
    // The interval is symmetric where the domain has no ends, so it stays within the domain.
    const double half = setup.quantile * error /
                        (domain.lower == -math::infinity ? 1
                         : domain.upper == 1             ? value * (1 - value)
                                                         : value);
    result.standard_errors.push_back({name, error});
    result.lower.push_back({name, bounded(domain, unbounded(domain, value) - half)});
    result.upper.push_back({name, bounded(domain, unbounded(domain, value) + half)});
  }

  result.status = fit_status::converged;
  if (held) {
    result.status = fit_status::boundary;
    result.message = fmt::format(
        "the best model lies wholly between {:g} and {:g}, so these bins do not determine its "
        "parameters: use narrower ones",
        held->lower + centre, held->upper + centre);
  } else if (!converged && !has_closed_form(setup, set)) {
    result.status = fit_status::not_converged;
    result.message = "the search did not converge: these are the best parameters that it saw";
  } else if (!result.message.empty()) {
    result.status = fit_status::boundary;
    result.message += ": no single optimum lies inside the family's domain";
  }
  return result;
}

void restate_as_limit(fit_result& simpler, const fit_setup& setup, std::string_view meaning) {
  const family_entry& family = setup.family;
  family::values inner{};
  for (std::size_t i = 0; i < simpler.parameters.size(); ++i)
    inner.at[i] = simpler.parameters.begin()[i].value;
  const parameter_values limit = family.named(family.from_nested(inner));
  // A parameter may go by another name at the limit, as a location does as the normal's mean.
  const family::values places = family.from_nested({{-1, -2, -3, -4, -5}});
  for (parameter_values* figures : {&simpler.standard_errors, &simpler.lower, &simpler.upper}) {
    parameter_values kept;
    for (int i = 0; i < family.count(); ++i) {
      const bool carried =
          places[i] < 0 && std::count(places.at, places.at + family.count(), places[i]) == 1;
      kept.push_back(
          {family.parameters[i].name,
           carried ? figures->begin()[static_cast<int>(-1 - places[i])].value : not_a_number});
    }
    // At the limit only the alternative parameter still says which model it is.
    if (family.alternative)
      kept.push_back({family.alternative->parameter.name, figures->begin()->value});
    *figures = kept;
  }
  simpler.parameters = limit;
  if (family.alternative)
    simpler.parameters.push_back({family.alternative->parameter.name, inner[0]});
  simpler.family = family.name;
  if (simpler.status == fit_status::not_converged) return;
  simpler.message =
      std::string(meaning) + (simpler.message.empty() ? "" : "; there, " + simpler.message);
  simpler.status = fit_status::boundary;
}

}  // namespace kullback
