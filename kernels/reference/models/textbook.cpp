#include <algorithm>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>

#include "kernels/reference/models/distributions.hpp"

namespace kullback::reference {
namespace {

// Fifty digits, and an exponent wide enough for any tail that a divergence can tell from 0.
using wide =
    boost::multiprecision::number<boost::multiprecision::cpp_bin_float<
                                      50, boost::multiprecision::digit_base_10, void, std::int64_t>,
                                  boost::multiprecision::et_off>;

constexpr long double never = -std::numeric_limits<long double>::infinity();

bool is_one_of(std::string_view family, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), family) != names.end();
}

bool is_discrete(std::string_view family) {
  return is_one_of(family, {"poisson", "binomial", "geometric", "negative_binomial",
                            "zero_inflated_poisson", "beta_binomial", "logseries"});
}

double first_outcome(std::string_view family) {
  if (is_one_of(family, {"normal", "logistic", "cauchy", "normal_mixture"})) return -HUGE_VAL;
  return family == "logseries" ? 1 : 0;
}

/// Whether the terms of a log-density are so large that a long double would lose 1e-14 in them.
bool terms_are_large(const textbook_model& model, double x) {
  constexpr double large = 2e4;
  if (model.family == "lognormal") return model.parameters[1] < 1e-3;
  if (!is_discrete(model.family))
    return is_one_of(model.family, {"gamma", "weibull", "loglogistic"}) &&
           model.parameters[0] > large;
  return x > large || *std::max_element(model.parameters.begin(), model.parameters.end()) > large;
}

long double summed_mass(const textbook_model& model, double lower, double upper) {
  long double total = never;
  for (double k = lower; k < upper; ++k) {
    const long double term = log_pdf(model, k);
    if (term > never) total = std::max(total, term) + std::log1p(std::exp(-std::abs(total - term)));
  }
  return total;
}

/// The mass between two edges, and the tail that it was subtracted from.
template <class T>
std::optional<std::pair<T, T>> subtracted_mass(const textbook_model& model, double lower,
                                               double upper) {
  using tails = typename distribution<T>::tails;
  const distribution<T> law(model);
  const auto start = lower <= first_outcome(model.family) ? tails{0, 1} : law.tails_at(lower);
  const auto end = std::isinf(upper) ? tails{1, 0} : law.tails_at(upper);
  if (!start || !end) return {};
  if (start->above < end->below) return std::pair(start->above - end->above, start->above);
  return std::pair(end->below - start->below, end->below);
}

}  // namespace

long double log_pdf(const textbook_model& model, double x) {
  if (x < first_outcome(model.family)) return never;
  if (terms_are_large(model, x))
    return static_cast<long double>(distribution<wide>(model).log_pdf(x));
  return distribution<long double>(model).log_pdf(x);
}

long double log_mass(const textbook_model& model, double lower, double upper) {
  lower = std::max(lower, first_outcome(model.family));
  if (upper <= lower) return never;
  if (is_discrete(model.family) && upper - lower <= 64) return summed_mass(model, lower, upper);
  if (model.family == "normal_mixture") {
    // Between distant modes the mixture's own tails would cancel in any precision.
    const long double weight = model.parameters[0];
    const long double first =
        std::log(weight) +
        log_mass({"normal", model.parameters.subspan(1, 2), false}, lower, upper);
    const long double second =
        std::log(1 - weight) +
        log_mass({"normal", model.parameters.subspan(3, 2), false}, lower, upper);
    return std::max(first, second) + std::log1p(std::exp(-std::abs(first - second)));
  }

  try {
    const auto quick = subtracted_mass<long double>(model, lower, upper);
    if (!quick) return summed_mass(model, lower, std::min(upper, model.parameters[0] + 1));
    if (quick->first > 1e-4000L && quick->first > 1e-5L * quick->second)
      return std::log(quick->first);
  } catch (const std::overflow_error&) {
    // Boost gives up where an intermediate leaves a long double's range; the wide type has room.
  }
  const wide mass = subtracted_mass<wide>(model, lower, upper)->first;
  if (mass > 0) return static_cast<long double>(log(mass));
  // Beyond even that exponent, the tail at the upper edge is nothing beside that at the lower.
  const std::optional<long double> above = distribution<long double>(model).log_survival(lower);
  return above && *above < -1e15 ? *above : never;
}

}  // namespace kullback::reference
