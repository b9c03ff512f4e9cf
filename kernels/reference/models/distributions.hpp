#pragma once

#include <boost/math/constants/constants.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/expm1.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/log1p.hpp>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>

#include "kernels/reference/models/textbook.hpp"

namespace kullback::reference {

/// Each family's log-density and tails in the precision T, with no regard for cancellation.
template <class T>
class distribution {
 public:
  /// P(X < x) and P(X >= x).
  struct tails {
    T below, above;
  };

  explicit distribution(const textbook_model& model)
      : name_(model.family), alternative_(model.alternative) {
    for (std::size_t i = 0; i < model.parameters.size(); ++i) theta_[i] = model.parameters[i];
  }

  /// For x within the family's support.
  T log_pdf(const T& x) const {
    using std::exp, std::log, std::pow;
    const auto& [a, b, c, d, e] = theta_;
    if (name_ == "poisson") return poisson(x);
    if (name_ == "binomial")
      return x > a ? never() : log_choose(a, x) + x_log_y(x, b) + x_log_y(a - x, 1 - b);
    if (name_ == "geometric") return log(a) + (x == 0 ? T(0) : a == 1 ? never() : x * log1p(-a));
    if (name_ == "negative_binomial") {
      return lgamma(x + a) - lgamma(a) - lgamma(x + 1) + a * log(success()) + x_log_y(x, failure());
    }
    if (name_ == "zero_inflated_poisson") {
      return x == 0 && b > 0 ? log(b + (1 - b) * exp(-a)) : x_log_y(1, 1 - b) + poisson(x);
    }
    if (name_ == "beta_binomial")
      return x > a ? never() : log_choose(a, x) + log_beta(x + b, a - x + c) - log_beta(b, c);
    if (name_ == "logseries") return x * log(a) - log(x) - log(-log1p(-a));
    if (name_ == "normal") return normal(x, a, b);
    if (name_ == "exponential") return log(a) - a * x;
    if (name_ == "gamma") return a * log(b) + (a - 1) * log(x) - b * x - lgamma(a);
    if (name_ == "lognormal") return normal(log(x), a, b) - log(x);
    if (name_ == "weibull") return log(a / b) + (a - 1) * log(x / b) - exp(a * log(x / b));
    if (name_ == "logistic") return logistic((x - a) / b) - log(b);
    if (name_ == "cauchy") return -log(pi() * b * (1 + (x - a) / b * ((x - a) / b)));
    if (name_ == "loglogistic") return logistic(a * log(x / b)) + log(a / x);
    if (name_ == "pareto") return x < a ? never() : log(b / x) + b * log(a / x);
    if (name_ == "normal_mixture") {
      const T first = x_log_y(1, a) + normal(x, b, c), second = x_log_y(1, 1 - a) + normal(x, d, e);
      return first > second ? first + log(1 + exp(second - first))
                            : second + log(1 + exp(first - second));
    }
    throw std::logic_error("the reference has no formula for " + std::string(name_));
  }

  /// For x inside the support, and above its first count. Empty if the masses must be summed.
  std::optional<tails> tails_at(const T& x) const {
    using std::atan2, std::exp, std::log;
    const auto& [a, b, c, d, e] = theta_;
    if (name_ == "poisson") return flip(gamma(x, a));
    if (name_ == "binomial") return x > a ? tails{1, 0} : flip(beta(x, a - x + 1, b, 1 - b));
    if (name_ == "negative_binomial") return beta(a, x, success(), failure());
    if (name_ == "zero_inflated_poisson") return mix(b, {1, 0}, flip(gamma(x, a)));
    if (name_ == "logseries") {
      // The incomplete beta integral at b = 0, which a b far below the precision stands for.
      const T above = boost::math::beta(x, T(1e-40), a) / -log1p(-a);
      return tails{1 - above, above};
    }
    if (name_ == "normal") return gauss((x - a) / b);
    if (name_ == "gamma") return gamma(a, b * x);
    if (name_ == "lognormal") return gauss((log(x) - a) / b);
    if (name_ == "logistic") return sigmoid((x - a) / b);
    if (name_ == "cauchy") return tails{atan2(b, T(a - x)) / pi(), atan2(b, T(x - a)) / pi()};
    if (name_ == "loglogistic") return sigmoid(a * log(x / b));
    if (const std::optional<T> above = log_survival(x)) return survival(*above);
    return {};
  }

  /// log P(X >= x), for the families that are defined by it.
  std::optional<T> log_survival(const T& x) const {
    using std::exp, std::log;
    const auto& [a, b, c, d, e] = theta_;
    if (name_ == "geometric") return a == 1 ? never() : x * log1p(-a);
    if (name_ == "exponential") return -a * x;
    if (name_ == "weibull") return -exp(a * log(x / b));
    if (name_ == "pareto") return x <= a ? T(0) : b * log(a / x);
    return {};
  }

 private:
  static T never() { return -std::numeric_limits<T>::infinity(); }
  static T pi() { return boost::math::constants::pi<T>(); }
  static T lgamma(const T& x) { return boost::math::lgamma(x); }
  static T log1p(const T& x) { return boost::math::log1p(x); }
  static T x_log_y(const T& x, const T& y) {
    using std::log;
    return x == 0 ? T(0) : y == 0 ? never() : x * log(y);
  }
  static T log_choose(const T& n, const T& k) {
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
  }
  static T log_beta(const T& a, const T& b) { return lgamma(a) + lgamma(b) - lgamma(a + b); }

  T success() const { return alternative_ ? theta_[0] / (theta_[0] + theta_[1]) : theta_[1]; }
  T failure() const { return alternative_ ? theta_[1] / (theta_[0] + theta_[1]) : 1 - theta_[1]; }
  T poisson(const T& k) const { return x_log_y(k, theta_[0]) - theta_[0] - lgamma(k + 1); }
  static T normal(const T& x, const T& mu, const T& sigma) {
    using std::log;
    return -(x - mu) * (x - mu) / (2 * sigma * sigma) - log(2 * pi() * sigma * sigma) / 2;
  }
  static T logistic(const T& z) {
    using std::abs, std::exp, std::log;
    return -abs(z) - 2 * log(1 + exp(-abs(z)));
  }

  static tails flip(const tails& t) { return {t.above, t.below}; }
  static tails mix(const T& weight, const tails& first, const tails& second) {
    return {weight * first.below + (1 - weight) * second.below,
            weight * first.above + (1 - weight) * second.above};
  }
  static tails survival(const T& log_above) {
    using std::exp;
    return {log_above < -200 ? T(1) : -boost::math::expm1(log_above), exp(log_above)};
  }
  static tails sigmoid(const T& z) {
    using std::exp;
    return {1 / (1 + exp(-z)), 1 / (1 + exp(z))};
  }
  static tails gauss(const T& z) {
    const T scaled = z / boost::math::constants::root_two<T>();
    return {boost::math::erfc(-scaled) / 2, boost::math::erfc(scaled) / 2};
  }
  static tails gamma(const T& shape, const T& z) {
    return z == 0 ? tails{0, 1}
                  : tails{boost::math::gamma_p(shape, z), boost::math::gamma_q(shape, z)};
  }
  static tails beta(const T& a, const T& b, const T& x, const T& y) {
    return x <= y ? tails{boost::math::ibeta(a, b, x), boost::math::ibetac(a, b, x)}
                  : flip(beta(b, a, y, x));
  }

  std::string_view name_;
  bool alternative_;
  T theta_[5] = {};
};

}  // namespace kullback::reference
