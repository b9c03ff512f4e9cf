#pragma once

#include <functional>

#include "host/engine/formulas/trial_runner.hpp"
#include "host/engine/uncertainty/likelihood.hpp"

namespace kullback {

/// The parameters that a likelihood-ratio test would not reject. The ends of a profile-likelihood
/// interval are a figure's extremes over them.
class confidence_region {
 public:
  /// A smooth function of the parameters, on a scale that has no ends.
  using figure = std::function<double(const family::values&)>;
  struct extreme {
    double height;  ///< +inf if the figure has no bound, and NaN if the search failed.
    family::values theta;
  };

  /// `inside` is in the region and on no end of a domain; at a fit that converged, it is the fit.
  /// `width` is about that of the model.
  confidence_region(const fit_basis& basis, const likelihood& surface, const family::values& inside,
                    double width);

  extreme highest(const figure& height) const;

 private:
  class objective;
  void measure_steps(double width);
  family::values parameters_at(family::values searched) const;
  void minimise(trial_runner& scores, formula_descent& search) const;

  const fit_rules& fit_;
  trial_scorer& divergences_;
  double sample_size_, least_;
  bool is_rough_;
  family::values inside_;
  /// For each free parameter, the candidates to either side that cost about 1 in deviance.
  std::vector<family::values> neighbours_;
  formula_coordinates space_;
  /// A parameter that lies against a wall, as a Pareto's minimum does, is searched as the root of
  /// its distance from there. This is that distance at a root of 1, or else 0.
  family::values from_walls_{};
};

}  // namespace kullback
