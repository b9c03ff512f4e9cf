#pragma once

#include <boost/math/constants/constants.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/expm1.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/log1p.hpp>
#include <limits>

// What the families' textbook formulas have in common, in any precision T.

namespace kullback::reference::textbook {

using boost::math::lgamma;
using boost::math::log1p;
using std::abs;
using std::atan2;
using std::exp;
using std::log;

/// P(X < x) and P(X >= x).
template <class T>
struct tails {
  T below, above;
};

template <class T>
T never() {
  return -std::numeric_limits<T>::infinity();
}
template <class T>
T pi() {
  return boost::math::constants::pi<T>();
}

template <class T>
T x_log_y(const T& x, const T& y) {
  return x == 0 ? T(0) : y == 0 ? never<T>() : x * log(y);
}
template <class T>
T log_sum(const T& a, const T& b) {
  return a > b ? a + log1p(exp(b - a)) : b > never<T>() ? b + log1p(exp(a - b)) : b;
}
template <class T>
T log_choose(const T& n, const T& k) {
  return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}
template <class T>
T log_beta(const T& a, const T& b) {
  return lgamma(a) + lgamma(b) - lgamma(a + b);
}

template <class T>
T log_poisson(const T& k, const T& lambda) {
  return x_log_y(k, lambda) - lambda - lgamma(k + 1);
}
template <class T>
T log_normal(const T& x, const T& mu, const T& sigma) {
  return -(x - mu) * (x - mu) / (2 * sigma * sigma) - log(2 * pi<T>() * sigma * sigma) / 2;
}
template <class T>
T log_logistic(const T& z) {
  return -abs(z) - 2 * log(1 + exp(-abs(z)));
}

template <class T>
tails<T> flipped(const tails<T>& t) {
  return {t.above, t.below};
}
template <class T>
tails<T> survival_tails(const T& log_above) {
  return {log_above < -200 ? T(1) : -boost::math::expm1(log_above), exp(log_above)};
}
template <class T>
tails<T> logistic_tails(const T& z) {
  return {1 / (1 + exp(-z)), 1 / (1 + exp(z))};
}
template <class T>
tails<T> normal_tails(const T& z) {
  const T scaled = z / boost::math::constants::root_two<T>();
  return {boost::math::erfc(-scaled) / 2, boost::math::erfc(scaled) / 2};
}
template <class T>
tails<T> gamma_tails(const T& shape, const T& z) {
  if (z == 0) return {0, 1};
  return {boost::math::gamma_p(shape, z), boost::math::gamma_q(shape, z)};
}
/// At x, with y = 1 - x.
template <class T>
tails<T> beta_tails(const T& a, const T& b, const T& x, const T& y) {
  if (x > y) return {boost::math::ibetac(b, a, y), boost::math::ibeta(b, a, y)};
  return {boost::math::ibeta(a, b, x), boost::math::ibetac(a, b, x)};
}

}  // namespace kullback::reference::textbook
