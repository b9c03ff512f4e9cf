#include "kernels/reference/formulas.hpp"

#include <cfloat>

#include "kullback/measure.hpp"

namespace kullback::reference {
namespace {

constexpr real infinity = std::numeric_limits<real>::infinity();

// Even extended precision cannot afford sum p log(p / q) on close rows, so each term carries
// q - p, which sums to zero.
real kl(bin p, bin q) {
  if (p.empty()) return q.mass;
  if (q.empty()) return infinity;
  const real gap = p.mass - q.mass;
  const bool close = std::abs(gap) < q.mass / 2;
  return p.mass * (close ? std::log1p(gap / q.mass) : p.log() - q.log()) - gap;
}

real reverse_kl(bin p, bin q) { return kl(q, p); }

real jeffreys(bin p, bin q) { return kl(p, q) + kl(q, p); }

real js(bin p, bin q) {
  const bin middle{(p.mass + q.mass) / 2};
  return middle.empty() ? 0 : (kl(p, middle) + kl(q, middle)) / 2;
}

real cross_entropy(bin p, bin q) {
  if (p.empty()) return 0;
  return q.empty() ? infinity : -p.mass * q.log();
}

real hellinger(bin p, bin q) {
  const real gap = std::sqrt(p.mass) - std::sqrt(q.mass);
  return gap * gap / 2;
}

real total_variation(bin p, bin q) { return std::abs(p.mass - q.mass) / 2; }

real symmetric_chi2(bin p, bin q) {
  const real gap = p.mass - q.mass;
  return gap == 0 ? 0 : gap * gap / (p.mass + q.mass) / 2;
}

constexpr formula formulas[] = {
    {.name = "kl", .term = kl},
    {.name = "reverse_kl", .term = reverse_kl},
    {.name = "jeffreys", .term = jeffreys},
    {.name = "js", .term = js},
    {.name = "js_distance", .term = js, .rooted = true},
    {.name = "cross_entropy", .term = cross_entropy, .linear_bound = true},
    {.name = "hellinger", .term = hellinger, .has_unit = false, .rooted = true},
    {.name = "total_variation", .term = total_variation, .has_unit = false, .linear_bound = true},
    {.name = "symmetric_chi2", .term = symmetric_chi2, .has_unit = false},
};

}  // namespace

real formula::contribution(bin p, bin q, double units_per_nat) const {
  return std::max<real>(0, term(p, q)) * (has_unit ? units_per_nat : 1);
}

bounded formula::finish(real sum, double units_per_nat, tolerance allowed) const {
  if (std::isinf(sum)) return {sum, 0};
  sum = sum > 0 ? sum : 0;
  const real unit = has_unit ? units_per_nat : 1;
  const real e = allowed.e;
  const real bound = unit * (allowed.r * sum + (linear_bound ? e : e * std::sqrt(sum) + e * e));
  if (!rooted) return {unit * sum, static_cast<double>(std::min<real>(bound, DBL_MAX))};
  const real root = std::sqrt(unit * sum);
  return {root, static_cast<double>(bound / (std::sqrt(unit * sum + bound) + root))};
}

const formula& formula_of(measure_choice measure) {
  const std::string_view name = measures()[measure.index].name;
  for (const formula& known : formulas) {
    if (known.name == name) return known;
  }
  throw std::logic_error("the reference has no formula for " + std::string(name));
}

}  // namespace kullback::reference
