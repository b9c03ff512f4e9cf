#include "host/engine/uncertainty/confidence_region.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/formulas/defined_family.hpp"
#include "kernels/formula/numerics/limits.hpp"

// No family need be written in terms of the figure h. A spring pulls it towards an anchor, and
//
//     the minimum of  -log L + stiffness (h - anchor)^2 / 2
//
// has the greatest likelihood for its own h, so it is a point of the profile, whose slope there is
// the spring's force. Newton's method moves the anchor until the root of the deviance is the normal
// quantile.

namespace kullback {

/// With a `height`, it scores the points of a search, and adds the spring.
class confidence_region::objective final : public trial_scorer {
 public:
  objective(const confidence_region& region, const figure* height)
      : region_(region), height_(height) {}

  void score(const trial_list& trials, double* scores) override {
    // A link can overflow, and the back ends take only what is in the domain.
    const auto is_valid = [&](const family::values& theta) {
      for (int i = 0; i < region_.fit_.family.count; ++i) {
        if (!accepts(region_.fit_.family.at(i, theta.alternative), theta[i])) return false;
      }
      return true;
    };
    trials_ = trials;
    if (height_ != nullptr) {
      for (family::values& theta : trials_.candidates) theta = region_.parameters_at(theta);
    }
    valid_ = trials_;
    std::ranges::replace_if(valid_.candidates, std::not_fn(is_valid), region_.inside_);
    region_.divergences_.score(valid_, scores);
    for (const family::values& theta : trials_.candidates) {
      double& own = *scores++;
      if (height_ != nullptr && is_valid(theta) && std::isfinite(own)) {
        const double stretch = (*height_)(theta)-anchor;
        own += stiffness * stretch * stretch / (2 * region_.sample_size_);
      }
      if (!is_valid(theta) || !std::isfinite(own)) own = math::infinity;
    }
  }

  double stiffness = 0, anchor = 0;

 private:
  const confidence_region& region_;
  const figure* height_;
  trial_list trials_, valid_;
};

confidence_region::confidence_region(const fit_basis& basis, const likelihood& surface,
                                     const family::values& inside, double width)
    : fit_(basis.setup.fit),
      divergences_(surface.divergences),
      sample_size_(basis.result.sample_size),
      least_(surface.least),
      inside_(inside) {
  const defined_family* defined = basis.setup.family.defined;
  is_rough_ = defined != nullptr ? defined->program.hints.has_kinks || fit_.family.has_moving_ends
                                 : fit_.family.kinked >= 0 && !fit_.fixed.has(fit_.family.kinked);
  space_.alternative = inside.alternative;
  measure_steps(width);
  objective plain(*this, nullptr);
  trial_runner scores(plain, formula::most_panels);
  scores.add(0, inside);
  if (basis.result.status != fit_status::converged) return;
  least_ = scores.score()[0];
  if (!(std::abs(least_ - surface.least) < 1e-6 * (1 + std::abs(least_)))) basis.refuse_data();
}

void confidence_region::measure_steps(double width) {
  constexpr int most_turns = 40;
  constexpr double longest = 2;
  objective plain(*this, nullptr);
  trial_runner scores(plain, formula::most_panels);
  for (int i = 0; i < fit_.family.count; ++i) {
    space_.links[i] = link::fixed_at(inside_[i]);
    if (fit_.fixed.has(i)) continue;
    auto [ends, role] = fit_.family.at(i, inside_.alternative);
    // Below this the likelihood has no maximum.
    if (role == family::role::tail_index && inside_[i] > -1) ends.lower = -1;
    const bool is_real = !ends.has_lower() && !ends.has_upper();
    double step = 0.1 * (role == family::role::location ? width : 1);
    family::values ahead = inside_, behind = inside_;
    for (int turn = 0; turn < most_turns; ++turn) {
      ahead.at[i] = ends.bounded(ends.unbounded(inside_[i]) + step);
      behind.at[i] = ends.bounded(ends.unbounded(inside_[i]) - step);
      for (const family::values& theta : {ahead, behind, inside_}) scores.add(0, theta);
      const std::span<const double> values = scores.score();
      // Against a wall, the open side stands for both.
      const double both = values[0] + values[1],
                   sum = both < math::infinity ? both : 2 * std::min(values[0], values[1]);
      const double deviance = sample_size_ * std::abs(sum - 2 * values[2]);
      if (deviance < 4 && (deviance > 0.25 || (!is_real && step == longest))) break;
      step *= std::clamp(1 / std::sqrt(deviance), 0.03, 20.);
      if (!is_real) step = std::min(step, longest);
    }
    neighbours_.insert(neighbours_.end(), {ahead, behind});
    const double spread = step * std::sqrt(sample_size_);
    space_.links[i] = link::within(ends, inside_[i], is_real || spread < 1e-2 ? spread : 1);
    ++space_.free;

    for (const family::values& side : {ahead, behind}) {
      family::values near = inside_;
      near.at[i] += 1e-6 * (side[i] - inside_[i]);
      scores.add(0, near);
    }
    const std::span<const double> values = scores.score();
    if (std::isinf(values[0]) == std::isinf(values[1])) continue;
    from_walls_.at[i] = (std::isinf(values[0]) ? behind[i] : ahead[i]) - inside_[i];
    space_.links[i] = link::within(family::real, 0, std::sqrt(sample_size_));
  }
}

family::values confidence_region::parameters_at(family::values searched) const {
  for (int i = 0; i < fit_.family.count; ++i) {
    if (from_walls_[i] != 0)
      searched.at[i] = inside_[i] + from_walls_[i] * searched[i] * searched[i];
  }
  return searched;
}

void confidence_region::minimise(trial_runner& scores, formula_descent& search) const {
  if (!is_rough_ || std::ranges::count(from_walls_.at, 0) < max_parameters) {
    formula_descent* only = &search;
    scores.descend({&only, 1});
    if (!is_rough_ && search.state == formula_descent::phase::converged &&
        !search.local.was_misled())
      return;
  }
  // A simplex can flatten against a wall or along a kink, so it starts afresh until nothing is
  // gained.
  constexpr int most_starts = 12;
  double before = math::infinity;
  for (int start = 0; start < most_starts; ++start) {
    scores.shrink_simplex(search, (start % 2 == 0 ? 0.5 : -0.1) / std::sqrt(sample_size_));
    if (!(sample_size_ * (before - search.value) > 1e-7)) break;
    before = search.value;
  }
  const auto reached = search.position;
  (search = formula_descent(0, space_)).position = reached;
}

confidence_region::extreme confidence_region::highest(const figure& height) const {
  constexpr int most_turns = 60;
  // The spring is so many times stiffer than the profile.
  constexpr double firmness = 10, most_growth = 3;
  // The last step is taken unseen, and its error is about the square of this.
  const double close = is_rough_ ? 1e-3 : 1e-4;
  // Farther out than this the likelihood may be too flat to come back from.
  constexpr double plateau = 7;
  const double level = fit_.quantile, base = height(inside_);
  double error = 0;
  for (const family::values& theta : neighbours_) {
    if (const double change = height(theta) - base; std::isfinite(change))
      error = std::hypot(error, change / std::numbers::sqrt2);
  }
  if (!(error > 0)) return {base, inside_};
  // A logarithm that has risen so far has no bound.
  const double endless = std::min(60 * (1 + error), 500.);

  objective pulled(*this, &height), plain(*this, nullptr);
  trial_runner scores(pulled, formula::most_panels), divergences(plain, formula::most_panels);
  formula_descent start(0, space_);
  std::optional<family::values> outside;
  range bracket{base, math::infinity};
  double aim = base + level * error, slope = 1 / error;
  for (int turn = 0; turn < most_turns; ++turn) {
    const double steepness = std::max(slope, level / (aim - base));
    pulled.stiffness = firmness * steepness * steepness;
    pulled.anchor = aim + level * slope / pulled.stiffness;
    formula_descent search = start;
    search.resume(0);
    minimise(scores, search);

    const family::values theta = parameters_at(space_(search.position));
    divergences.add(0, theta);
    const double root =
        std::sqrt(std::max(2 * sample_size_ * (divergences.score()[0] - least_), 1e-6));
    const double reached = height(theta), force = pulled.stiffness * (pulled.anchor - reached);
    if (!std::isfinite(root + reached)) break;
    if (std::ranges::all_of(search.position.at, [](double u) { return std::abs(u) < plateau; }))
      start = search;
    if (root < level && reached - base > endless) return {math::infinity, theta};
    if (root < level) bracket.lower = std::max(bracket.lower, reached);
    if (root >= level && reached < bracket.upper) bracket.upper = reached, outside = theta;

    slope = std::max(force, 0.) / root;
    aim = reached + (level - root) / slope;
    // A figure that stops well short of the level has met a bound of its own.
    if (std::abs(aim - reached) < close * (bracket.lower - base + error))
      return {root < level / 2 ? reached : aim, theta};
    if (bracket.upper - bracket.lower < close * error) return {bracket.upper, theta};
    if (bracket.upper == math::infinity) {
      aim = std::clamp(aim, bracket.lower + close * error,
                       bracket.lower + most_growth * (bracket.lower - base + error));
    } else if (!(aim > bracket.lower && aim < bracket.upper)) {
      aim = (bracket.lower + bracket.upper) / 2;
      slope = level / (aim - base);
    }
  }
  // The profile jumps between two maxima of the likelihood, or the figure has run out of digits.
  if (outside) return {bracket.upper, *outside};
  return {math::not_a_number, inside_};
}

}  // namespace kullback
