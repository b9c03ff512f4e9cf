#include "kernels/reference/measures.hpp"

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

real skewed_js(bin p, bin q, real weight) {
  const bin mixture{p.mass == q.mass ? p.mass : weight * p.mass + (1 - weight) * q.mass};
  return mixture.empty() ? 0 : weight * kl(p, mixture) + (1 - weight) * kl(q, mixture);
}

/// (p^A q^(1 - A) - A p - (1 - A) q) / (A - 1), given A - 1.
real renyi(bin p, bin q, real excess) {
  if (p.empty()) return q.mass;
  if (q.empty()) return excess > 0 ? infinity : -p.mass / excess - p.mass;
  const real gap = p.mass - q.mass;
  const bool close = std::abs(gap) < q.mass / 2;
  const real x = excess * (close ? std::log1p(gap / q.mass) : p.log() - q.log());
  return (x < 1 ? p.mass * std::expm1(x) : std::exp(p.log() + x) - p.mass) / excess - gap;
}

const textbook_measure without_parameter[] = {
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

real textbook_measure::log_of_power(bin p, bin q) const {
  return p.empty() ? -infinity : *order * p.log() + (1 - *order) * q.log();
}

real textbook_measure::renyi_of(real sum, const std::vector<real>& logs) const {
  const real excess = *order - 1;
  if (std::abs(excess * sum) < 0.5) return std::log1p(excess * sum) / excess;
  const real peak = *std::ranges::max_element(logs);
  if (std::isinf(peak)) return infinity;
  careful_sum total;
  for (const real log : logs) total.add(std::exp(log - peak));
  return (peak + std::log(total.value())) / excess;
}

bounded textbook_measure::finish(real sum, double units_per_nat, tolerance allowed) const {
  if (std::isinf(sum)) return {sum, 0};
  sum = sum > 0 ? sum : 0;
  const real unit = has_unit ? units_per_nat : 1;
  const real e = allowed.e;
  const real bound = unit * (allowed.r * sum + (linear_bound ? e : e * std::sqrt(sum) + e * e));
  if (!rooted) return {unit * sum, static_cast<double>(std::min<real>(bound, DBL_MAX))};
  const real root = std::sqrt(unit * sum);
  return {root, static_cast<double>(bound / (std::sqrt(unit * sum + bound) + root))};
}

textbook_measure textbook_measure::of(measure_choice measure) {
  const real value = measure.parameter;
  const std::size_t index = measure.index, listed = measures().size();
  const std::string_view name =
      (index < listed ? measures()[index] : measures_with_parameter()[index - listed]).name;
  if (name == "js:B") return {name, [value](bin p, bin q) { return skewed_js(p, q, value); }};
  if (name == "renyi:A") {
    // A - 1 would lose a tiny A, which is taken from the other side.
    const auto term = [value](bin p, bin q) {
      return value < 0.5 ? value / (1 - value) * renyi(q, p, -value) : renyi(p, q, value - 1);
    };
    return {.name = name, .term = term, .order = value};
  }
  for (const textbook_measure& known : without_parameter) {
    if (known.name == name) return known;
  }
  throw std::logic_error("the reference has no formula for " + std::string(name));
}

}  // namespace kullback::reference
