#include "kernels/reference/formulas/formula_model.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss_kronrod.hpp>

namespace kullback::reference {
namespace {

using real = long double;

constexpr real undefined = std::numeric_limits<real>::quiet_NaN(),
               infinity = std::numeric_limits<real>::infinity();

/// The mass of stretches that have no peak inside, as a multiple of exp(`shift`).
class mass_sum {
 public:
  mass_sum(written_formula& density, real shift) : density_(density), shift_(shift) {}

  /// In panels that shrink towards the ends, which may be sharp or singular.
  void add_integral(real lower, real upper) {
    if (std::isfinite(upper - lower)) {
      march(lower, 1, (upper - lower) / 2, false);
      return march(upper, -1, (upper - lower) / 2, false);
    }
    const real anchor = std::isfinite(lower) ? lower : upper, way = std::isfinite(lower) ? 1 : -1;
    const real distance = std::max(std::abs(anchor), 1.0L);
    march(anchor, way, distance, false);
    march(anchor, way, distance, true);
  }

  /// Term by term from each end, and the middle of a long stretch by Euler and Maclaurin.
  void add_sum(real first, real end) {
    real last = end - 1;
    const auto take_from = [&](real& k, real way) {
      int negligible = 0;
      for (int step = 0; std::isfinite(k) && step < 2048 && first <= last && negligible < 16;
           ++step, k += way) {
        const real term = at(k);
        settled_ += term;
        negligible = term * std::min(last - first, 1e6L) <= 1e-24L * settled_ &&
                             at(k + way * (first < last)) <= term + 1e-30L * settled_
                         ? negligible + 1
                         : 0;
      }
      return std::isinf(k) || negligible == 16;
    };
    if (std::abs(first) > 1e18 && std::abs(last) > 1e18) return add_integral(first, end);
    const bool died_above = take_from(first, 1), died_below = take_from(last, -1);
    if (first > last || (died_above && died_below)) return;
    if (last - first < 4096) {
      for (; first <= last; ++first) settled_ += at(first);
      return;
    }
    if (std::isfinite(first)) settled_ += (at(first) - at(first - 1)) / 24;
    if (std::isfinite(last)) settled_ -= (at(last + 1) - at(last)) / 24;
    add_integral(first - 0.5L, last + 0.5L);
  }

  real add_panel(real lower, real upper) {
    return panels_.emplace_back(panel_over(std::min(lower, upper), std::max(lower, upper))).mass;
  }

  /// Halves the worst panel until all are accurate.
  real log_total() {
    const real tolerance = 1e-12 + 1e-16 * std::abs(shift_);
    for (int round = 0; round < 5000; ++round) {
      real total = settled_;
      for (const panel& each : panels_) total += each.mass;
      const auto worst = std::ranges::max_element(panels_, {}, &panel::error);
      if (!(total >= 0 && total < infinity)) return undefined;
      if (worst == panels_.end() || worst->error <= tolerance * total)
        return shift_ + std::log(total);
      const panel old = *worst;
      *worst = panel_over(old.lower, (old.lower + old.upper) / 2);
      add_panel((old.lower + old.upper) / 2, old.upper);
    }
    return undefined;
  }

 private:
  struct panel {
    real lower, upper, mass, error;
  };

  real at(real x) {
    const wide_number value = density_(x);
    if (density_.is_discrete && x != std::round(x) && !(value.factor >= 0))
      return at(std::round(x));
    const real scaled = std::exp(value.log_size() - shift_);
    return value.factor >= 0 ? scaled : scaled < 1e-12 && value.factor > -1e-12 ? 0 : undefined;
  }

  panel panel_over(real lower, real upper) {
    // On the unit interval, since old versions of Boost do not scale the error.
    const real half = (upper - lower) / 2, middle = lower + half;
    real error = 0;
    const real mass = boost::math::quadrature::gauss_kronrod<real, 21>::integrate(
        [&](real t) { return at(middle + half * t); }, -1.0L, 1.0L, 0, 0, &error);
    return {lower, upper, half * mass, half * error};
  }

  /// Panels whose distance from the anchor changes fourfold, until the function is flat or the
  /// geometric series that they tend to gives the rest.
  void march(real anchor, real way, real distance, bool outward) {
    const real closest = std::max(1e-15L * std::abs(anchor), 1e-4000L), start = distance;
    const real at_anchor = outward ? 0 : at(anchor + way * std::max(closest, 1e-40L * distance));
    // Beyond this, ratios of gamma functions are mostly rounding.
    const bool has_gamma = std::ranges::any_of(density_.parts, [](const formula::part& each) {
      return each.what >= formula::symbol::gamma && each.what <= formula::symbol::choose;
    });
    real sum = 0, before = 0, estimate = 0, least_change = infinity, best_rest = undefined;
    std::size_t best_panels = panels_.size();
    for (int steady = 0; distance > closest * 100 && distance < 1e300;) {
      const real here = outward ? 0 : at(anchor + way * distance);
      if (!outward && here > 0 && here < 2 * at_anchor && here > at_anchor / 2) break;
      const real next = outward ? 4 * distance : distance / 4;
      const real mass = add_panel(anchor + way * distance, anchor + way * next);
      distance = next;
      if (!std::isfinite(mass) && sum > 0 && before < 1e-20 * sum) return panels_.pop_back();
      if (!std::isfinite(mass)) return;
      sum += mass;
      const real rest = mass == 0 ? 0 : mass < before ? mass * mass / (before - mass) : infinity;
      const real change = sum == 0 ? 0 : std::abs(sum + rest - estimate) / (sum + settled_);
      before = mass, estimate = sum + rest;
      if (outward ? distance < 1e4 * start
                  : distance > std::max(1e-12L * start, 1e-7L * std::abs(anchor)))
        continue;
      if (change < least_change)
        least_change = change, best_rest = rest, best_panels = panels_.size();
      steady = change < 1e-15 ? steady + 1 : 0;
      if (steady == 2 || (outward && has_gamma && distance > 1e10 && least_change < 1e-9) ||
          (distance <= closest * 100 && least_change < 1e-9)) {
        panels_.resize(best_panels);
        settled_ += best_rest;
        return;
      }
    }
    const bool is_flat = !outward && (distance > closest * 100 || before < 1e-11 * sum || sum == 0);
    is_flat ? (void)add_panel(anchor, anchor + way * distance) : (void)(settled_ = undefined);
  }

  written_formula& density_;
  real shift_, settled_ = 0;
  std::vector<panel> panels_;
};

}  // namespace

formula_model::formula_model(const formula::expression& written, std::span<const double> parameters,
                             bool discrete, range covered, double reach)
    : density_(written, parameters, discrete), covered_(covered) {
  for (const double parameter : parameters) reach = std::max(reach, std::abs(parameter));
  turns_ = turning_points(density_, {covered.lower, covered.upper - (discrete ? 1 : 0)},
                          std::max(1e9, 100 * reach));
  log_total_ = unscaled_log_mass(covered.lower, covered.upper);
}

real formula_model::log_pdf(double x) {
  if (x < covered_.lower || x + (density_.is_discrete ? 1 : 0) > covered_.upper) return -infinity;
  const wide_number value = density_(x);
  return value.factor >= 0 && value.factor < infinity ? value.log_size() - log_total_ : undefined;
}

real formula_model::unscaled_log_mass(double lower, double upper) {
  const bool discrete = density_.is_discrete;
  std::vector<real> cuts{std::max(lower, covered_.lower)};
  const real end = std::min(upper, covered_.upper);
  if (cuts[0] >= end) return -infinity;
  bool is_smooth = cuts[0] > covered_.lower && end < covered_.upper;
  for (const real turn : turns_) {
    const real cut = discrete ? std::ceil(turn) : turn;
    is_smooth = is_smooth && !(cut > cuts[0] - (end - cuts[0]) && cut < end + (end - cuts[0]));
    if (cut > cuts.back() && cut < end) cuts.push_back(cut);
  }
  if (std::isinf(cuts.back()) && std::isinf(end)) cuts.push_back(0);
  cuts.push_back(end);

  real shift = -infinity;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    const real width =
        std::min(cuts[i + 1] - cuts[i], 1 + std::min(std::abs(cuts[i]), std::abs(cuts[i + 1])));
    for (const real inset : {0.0L, 1e-9L * width, width / 2}) {
      for (const real x : {cuts[i] + inset, cuts[i + 1] - inset - (discrete ? 1 : 0)}) {
        const real level = std::isfinite(x) && x >= cuts[0]
                               ? density_(discrete ? std::floor(x) : x).log_size()
                               : undefined;
        if (level < infinity) shift = std::max(shift, level);
      }
    }
  }
  // Beside such a logarithm the peak's width is lost in rounding.
  const bool is_rising = std::isinf(end) && density_(1e300L).log_size() >= shift;
  if (std::abs(shift) > 1e15 && shift > -infinity && !is_rising) return shift;

  mass_sum total(density_, shift > -infinity ? shift : 0);
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    if (discrete) {
      total.add_sum(cuts[i], cuts[i + 1]);
    } else if (is_smooth &&
               std::abs(density_(cuts[0]).log_size() - density_(end).log_size()) < 20) {
      total.add_panel(cuts[i], cuts[i + 1]);
    } else {
      total.add_integral(cuts[i], cuts[i + 1]);
    }
  }
  return total.log_total();
}

}  // namespace kullback::reference
