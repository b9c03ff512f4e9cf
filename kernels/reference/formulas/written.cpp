#include "kernels/reference/formulas/written.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/reference/models/textbook.hpp"

namespace kullback::reference {
namespace {

using formula::symbol;
using real = long double;

constexpr real undefined = std::numeric_limits<real>::quiet_NaN();

wide_number from_log(real sign, real log_size) {
  if (std::abs(log_size) > 5000 && std::isfinite(log_size) && sign != 0) return {sign, log_size};
  return {sign * std::exp(log_size)};
}
real sign_of(real x) { return x > 0 ? 1 : x < 0 ? -1 : x; }

wide_number product(wide_number a, wide_number b) {
  if (a.is_failed_condition || b.is_failed_condition) return {0, 0, true};
  const real plain = a.factor * b.factor;
  if (plain == 0 || !std::isfinite(plain)) return {plain};
  if (a.power == 0 && b.power == 0 && std::abs(plain) < 1e2100L && std::abs(plain) > 1e-2100L)
    return {plain};
  return from_log(sign_of(plain), a.log_size() + b.log_size());
}
wide_number inverse(wide_number a) { return {1 / a.factor, -a.power}; }

wide_number sum(wide_number a, wide_number b) {
  if (a.power == b.power) return {a.factor + b.factor, a.factor + b.factor == 0 ? 0 : a.power};
  if (a.factor == 0 || b.factor == 0)
    return a.factor == 0 ? wide_number{b.factor, b.power} : wide_number{a.factor, a.power};
  const real top = std::max(a.power, b.power);
  const real total = a.factor * std::exp(a.power - top) + b.factor * std::exp(b.power - top);
  return from_log(sign_of(total), top + std::log(std::abs(total)));
}
wide_number negated(wide_number a) { return {-a.factor, a.power, a.is_failed_condition}; }

wide_number power(wide_number base, real exponent) {
  if (exponent == 0) return {1};
  if (exponent == 2) return product(base, base);
  const real sign = base.factor < 0 ? std::pow(-1.0L, exponent) : 1;
  return from_log(sign, exponent * base.log_size());
}

wide_number gamma(real x) {
  const bool negative = x < 0 && x != std::floor(x) && std::fmod(std::floor(x), 2) != 0;
  return from_log(negative ? -1 : 1, std::lgamma(x));
}

wide_number erfc(real x) {
  if (x < 100) return {std::erfc(x)};
  const real t = 1 / (2 * x * x);
  return from_log(1, std::log((1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)))) / x) - x * x -
                         std::log(std::acos(-1.0L)) / 2);
}

wide_number condition(bool holds) { return {holds ? 1.0L : 0, 0, !holds}; }

}  // namespace

wide_number written_formula::built_in(const formula::part& call, bool upper_tail) const {
  const formula::callable_family& family = formula::callable_families()[call.index];
  std::vector<double> given;
  for (std::size_t i = 1; i < call.operands.size(); ++i) {
    given.push_back(static_cast<double>(values_[call.operands[i]].plain()));
    if (!family.domains[i - 1].contains(given.back())) return {undefined};
  }
  const auto x = static_cast<double>(values_[call.operands[0]].plain());
  if (std::isnan(x)) return {undefined};
  const textbook_model model{family.name, given, false};
  const truncated_model law(model, -HUGE_VAL, HUGE_VAL);
  if (call.what == symbol::cdf) {
    const double edge = family.support.discrete ? std::floor(x) + 1 : x;
    return from_log(1, upper_tail ? law.log_mass(edge, HUGE_VAL) : law.log_mass(-HUGE_VAL, edge));
  }
  // A sum that is taken as an integral needs the mass between whole numbers too.
  const bool is_outcome = parts[call.operands[0]].what == symbol::outcome && is_discrete;
  if (std::isinf(x) || x < family.support.ends.lower ||
      (family.support.discrete && !is_outcome && x != std::floor(x)))
    return condition(false);
  return from_log(1, law.log_pdf(x == 0 && family.support.in_logarithms()
                                     ? std::numeric_limits<double>::denorm_min()
                                     : x));
}

wide_number written_formula::value_of(const formula::part& part, real x) const {
  const auto operand = [&](std::size_t i) {
    return i < part.operands.size() ? values_[part.operands[i]] : wide_number{};
  };
  const wide_number a = operand(0), b = operand(1);
  const real u = a.plain(), v = b.plain();
  switch (part.what) {
    case symbol::number:
      return {part.number};
    case symbol::outcome:
      return {x};
    case symbol::parameter:
      return {parameters_[part.index]};
    case symbol::add:
    case symbol::subtract: {
      // No precision keeps the digits of these tails as differences from 1.
      const bool plus = part.what == symbol::add;
      for (int side = plus ? 0 : 1; side < 2; ++side) {
        const formula::part &own = parts[part.operands[side]],
                            &other = parts[part.operands[1 - side]];
        if (other.what != symbol::number || other.number != 1) continue;
        if (own.what == symbol::erf)
          return erfc((plus ? -1 : 1) * values_[own.operands[0]].plain());
        if (own.what == symbol::cdf && !plus) return built_in(own, true);
        if (own.what == symbol::exp && !plus && std::abs(v - 1) < 0.5)
          return {-std::expm1(values_[own.operands[0]].plain())};
      }
      return sum(a, plus ? b : negated(b));
    }
    case symbol::multiply:
      return product(a, b);
    case symbol::divide:
      return a.power == 0 && b.power == 0 && std::isnormal(static_cast<double>(u / v))
                 ? wide_number{u / v}
                 : product(a, inverse(b));
    case symbol::power:
      return power(a, v);
    case symbol::negate:
      return negated(a);
    case symbol::less:
      return condition(u < v);
    case symbol::less_equal:
      return condition(u <= v);
    case symbol::equal:
      return condition(u == v);
    case symbol::not_equal:
      return condition(u != v);
    case symbol::exp:
      return from_log(1, u);
    case symbol::log:
      return {a.factor < 0 ? undefined : a.log_size()};
    case symbol::log1p:
      return {a.power > 0 && a.factor > 0 ? a.log_size() : std::log1p(u)};
    case symbol::expm1:
      return u > 100 ? from_log(1, u) : wide_number{std::expm1(u)};
    case symbol::sqrt:
      return a.power == 0 ? wide_number{std::sqrt(u)} : power(a, 0.5);
    case symbol::abs:
      return {std::abs(a.factor), a.power};
    case symbol::sin:
      return {std::sin(u)};
    case symbol::cos:
      return {std::cos(u)};
    case symbol::tan:
      return {std::tan(u)};
    case symbol::atan:
      return {std::atan(u)};
    case symbol::tanh:
      return {std::tanh(u)};
    case symbol::erf:
      return {std::erf(u)};
    case symbol::erfc:
      return erfc(u);
    case symbol::gamma:
      return gamma(u);
    case symbol::lgamma:
      return {std::lgamma(u)};
    case symbol::beta:
      return product(product(gamma(u), gamma(v)), inverse(gamma(u + v)));
    case symbol::choose:
      return product(gamma(u + 1), inverse(product(gamma(v + 1), gamma(u - v + 1))));
    case symbol::min:
    case symbol::max: {
      const real lead = sum(a, negated(b)).factor;
      if (std::isnan(u) || std::isnan(v)) return {undefined};
      return (lead > 0) == (part.what == symbol::max) ? a : b;
    }
    case symbol::where:
      return a.factor != 0 ? b : operand(2);
    case symbol::pdf:
    case symbol::cdf:
      return built_in(part, false);
    default:
      throw std::logic_error(
          "a user's formula has a part that only the built-in families may have");
  }
}

const std::vector<wide_number>& written_formula::evaluate(real x, std::size_t last) {
  for (std::size_t i = 0; i <= last; ++i) {
    if (!is_evaluated_ || varies[i]) values_[i] = value_of(parts[i], x);
  }
  return values_;
}

written_formula::written_formula(const formula::expression& written,
                                 std::span<const double> parameters, bool discrete)
    : parts(written), is_discrete(discrete), parameters_(parameters), values_(written.size()) {
  for (const formula::part& part : parts)
    varies.push_back(part.what == symbol::outcome ||
                     std::ranges::any_of(part.operands, [&](int i) { return varies[i]; }));
  evaluate(1, parts.size() - 1);
  is_evaluated_ = true;
}

}  // namespace kullback::reference
