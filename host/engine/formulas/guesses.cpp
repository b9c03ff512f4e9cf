#include "host/engine/formulas/guesses.hpp"

#include <algorithm>

#include "kernels/models/search/starts.hpp"

namespace kullback {

guesser::guesser(const defined_family& family, const fit_rules& fit, const cell_table& data,
                 std::int64_t set)
    : family_(family), fit_(fit) {
  const cell_set& own = data.sets[set];
  std::vector<point> room(own.intervals > 0 ? own.points + 2 * own.intervals : 0);
  const point_span sample = representatives(data, own, fit.family.discrete(), room.data());
  double below = 0;
  for (std::int64_t i = 0; i < sample.size; ++i) {
    outcomes_.push_back(sample(i).at.x);
    shares_below_.push_back(below += sample(i).weight);
  }
  for (std::int64_t i = 0; own.exposed && i < own.points; ++i)
    exposure_ += sample(i).weight * data.inverses[own.first_point + i];
  centre_ = quantile(0.5);
  spread_ = (quantile(0.84) - quantile(0.16)) / 2;
  if (!(spread_ > 0))
    spread_ =
        std::max((outcomes_.back() - outcomes_.front()) / 4, fit.family.discrete() ? 0.5 : 1e-300);
  for (int i = 0; i < fit.family.count; ++i) {
    if (!fit.fixed.has(i)) free_.push_back(i);
  }
}

double guesser::quantile(double share) const {
  const auto at =
      std::ranges::lower_bound(shares_below_, share * shares_below_.back()) - shares_below_.begin();
  return outcomes_[std::min<std::size_t>(at, outcomes_.size() - 1)];
}

/// Among the data, where it is dense or anywhere; or just beyond it, as a threshold would be.
double guesser::place() {
  const double kind = uniform(), beyond = spread_ * std::exp(2 * bell() - 1);
  if (kind < 0.65) return quantile(uniform()) + 0.01 * spread_ * bell();
  if (kind < 0.8) return outcomes_.front() + uniform() * (outcomes_.back() - outcomes_.front());
  return kind < 0.92 ? outcomes_.front() - beyond : outcomes_.back() + beyond;
}

double guesser::size() {
  const double middle = std::max(std::abs(centre_), spread_), relative = middle / spread_;
  const double scales[] = {1,
                           1,
                           1,
                           3,
                           spread_,
                           spread_,
                           spread_ * std::exp(-6 * uniform()),
                           spread_ * std::exp(-3 * uniform()),
                           middle,
                           middle,
                           1 / middle,
                           1 / spread_,
                           spread_ * spread_,
                           1 / (spread_ * spread_),
                           relative * relative,
                           1 / relative,
                           relative / spread_,
                           spread_ / relative};
  return scales[static_cast<std::size_t>(uniform() * std::size(scales))] * std::exp(bell());
}

double guesser::guess(int position) {
  const family::domain& domain = fit_.family.parameters[position].domain;
  const formula::parameter_hints& hints = family_.program.hints;
  if (family_.has_start.has(position) && uniform() < 0.75) return family_.start[position];
  for (int attempt = 0; attempt < 4; ++attempt) {
    const double kind = uniform();
    double value = 0;
    if (hints.log_locations.has(position) && kind < 0.9) {
      value = std::log(place());
    } else if (kind < (hints.locations.has(position) ? 0.9 : 0.15)) {
      value = place();
    } else if (domain.has_lower() && domain.has_upper() && kind < 0.65) {
      break;
    } else {
      value = size();
      if (domain.lower < 0 && uniform() < 0.15) value = std::log(value);
      if (domain.lower < 0 && uniform() < 0.5) value = -value;
      if (!domain.contains(value) || uniform() < 0.3)
        value = domain.has_lower()   ? domain.lower + std::abs(value)
                : domain.has_upper() ? domain.upper - std::abs(value)
                                     : value;
    }
    if (position == fit_.family.exposed_position && exposure_ > 0) value /= exposure_;
    if (domain.contains(value)) return value;
  }
  const double value = domain.bounded(2 * bell());
  return domain.contains(value)
             ? value
             : std::nextafter(domain.has_lower() ? domain.lower : domain.upper,
                              domain.has_lower() ? math::infinity : -math::infinity);
}

family::values guesser::anywhere() {
  family::values theta = fit_.fixed_at;
  for (const int position : free_) theta.at[position] = guess(position);
  return theta;
}

family::values guesser::varied(family::values theta) {
  if (free_.empty()) return theta;
  const auto any = [&] {
    return free_[static_cast<std::size_t>(uniform() * static_cast<double>(free_.size()))];
  };
  for (int changes = uniform() < 0.6 ? 1 : 2; changes > 0; --changes) {
    const int position = any();
    const family::domain& domain = fit_.family.parameters[position].domain;
    const double nearby =
        uniform() < 0.3 ? link_at(position, theta[position])(bell()) : math::not_a_number;
    theta.at[position] = domain.contains(nearby) ? nearby : guess(position);
  }
  return theta;
}

family::values guesser::shaken(family::values theta) {
  for (const int position : free_) {
    const family::domain& domain = fit_.family.parameters[position].domain;
    const bool has_run_off =
        (domain.has_lower() || domain.has_upper()) &&
        !(std::abs(domain.unbounded(theta[position])) < 8 + 2 * std::abs(std::log(spread_)));
    if (has_run_off || uniform() < 1. / 3) theta.at[position] = guess(position);
  }
  return theta;
}

link guesser::link_at(int position, double value) const {
  const family::domain& domain = fit_.family.parameters[position].domain;
  const bool is_location = family_.program.hints.locations.has(position);
  double spread = 1;
  if (!domain.has_lower() && !domain.has_upper()) {
    spread = is_location ? spread_ : std::max(std::abs(value), std::min(1., 1 / spread_) / 8);
  } else if (is_location && domain.has_lower() != domain.has_upper()) {
    spread = std::min(1., spread_ * domain.stretch(value));
  }
  return link::within(domain, value, spread);
}

formula_coordinates guesser::about(const family::values& theta, family::parameter_set held) const {
  formula_coordinates space;
  for (int i = 0; i < fit_.family.count; ++i) {
    const bool is_free = !fit_.fixed.has(i) && !held.has(i);
    space.links[i] = is_free ? link_at(i, theta[i]) : link::fixed_at(theta[i]);
    space.free += is_free ? 1 : 0;
  }
  return space;
}

}  // namespace kullback
