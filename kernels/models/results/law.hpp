#pragma once

#include "kernels/models/cells/moments.hpp"
#include "kernels/models/formulas.hpp"

namespace kullback {

/// One model, ready to evaluate. Masses are renormalised over its truncation.
class law {
 public:
  /// `covered` is the family's support within the truncation, as a cell.
  KULLBACK_HD law(const family_traits& traits, const family::values& theta, range covered,
                  bool truncated)
      : family_(traits), theta_(theta), covered_(covered) {
    if (truncated || traits.defined != nullptr)
      log_total_ = formulas::log_mass(family_, theta, origin_near(covered.lower), covered.lower,
                                      covered.upper);
    if (family_.has_trials()) covered_.upper = math::min(covered_.upper, theta[0] + 1);
  }

  KULLBACK_HD bool has_mass() const { return log_total_ > -math::infinity; }
  /// What the masses are divided by.
  KULLBACK_HD double log_total() const { return log_total_; }
  KULLBACK_HD range covered() const { return covered_; }
  KULLBACK_HD bool discrete() const { return family_.discrete(); }

  /// Whatever the model covers.
  KULLBACK_HD double log_pdf(double x) const {
    double value = 0;
    formulas::log_pdfs(family_, theta_, origin_near(x), x, &value, 1);
    return value - log_total_;
  }

  /// The masses of the outcomes `first`, `first` + 1, and so on, whatever the model covers.
  KULLBACK_HD void masses(double first, double* out, int count) const {
    formulas::log_pdfs(family_, theta_, origin_near(first), first, out, count);
    for (int i = 0; i < count; ++i) out[i] = math::exp(out[i] - log_total_);
  }

  /// The logs of the masses between rising edges, which it first cuts down to what it covers.
  KULLBACK_HD void log_masses(double* edges, double* out, int count) const {
    edges[0] = math::max(edges[0], covered_.lower);
    edges[count] = math::min(edges[count], covered_.upper);
    formulas::log_masses(family_, theta_, origin_near(edges[1]), edges, out, count);
    for (int i = 0; i < count; ++i) out[i] -= log_total_;
  }

  /// The mass in [lower, upper).
  KULLBACK_HD double mass(double lower, double upper) const {
    return math::exp(log_mass(lower, upper));
  }
  KULLBACK_HD_OUTLINED double log_mass(double lower, double upper) const {
    lower = math::max(lower, covered_.lower);
    upper = math::min(upper, covered_.upper);
    if (lower >= upper) return -math::infinity;
    const family::origin from = origin_near(lower > 0 ? lower : upper);
    return math::min(formulas::log_mass(family_, theta_, from, lower, upper) - log_total_, 0.);
  }

 private:
  KULLBACK_HD family::origin origin_near(double x) const {
    return family_.support.in_logarithms() ? origin_at(x) : family::origin{};
  }

  const family_traits& family_;
  family::values theta_;
  range covered_;
  double log_total_ = 0;
};

}  // namespace kullback
