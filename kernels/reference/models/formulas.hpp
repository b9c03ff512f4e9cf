#pragma once

#include <boost/math/constants/constants.hpp>
#include <boost/math/special_functions/bernoulli.hpp>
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
using std::fma;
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

/// log(1 + shape z) / shape at z = (x - location) / scale; infinite beyond the end of the support.
template <class T>
T reduced(const T& x, const T& location, const T& scale, const T& shape) {
  T z = (x - location) / scale;
  if (shape == 0) return z;
  if (shape * z > -0.5) return log1p(shape * z) / shape;
  const T left = fma(shape, T(x - location), scale) / scale;
  return (left > 0 ? log(left) : never<T>()) / shape;
}
template <class T>
T log_one_plus_exp(const T& t) {
  return log_sum(T(0), t);
}
/// The log of Hurwitz's zeta(s, q) times q^s.
template <class T>
T log_scaled_zeta(const T& s, const T& q) {
  constexpr int terms = 20;
  T sum = 0;
  for (int k = 1; k < terms; ++k) sum += exp(-s * log1p(k / q));
  const T end = q + terms, last = exp(-s * log1p(terms / q));
  if (last < 1e-60) return log1p(sum);
  sum += last * (end / (s - 1) + T(0.5));
  T factor = last * s / (2 * end);
  for (int j = 1; j <= 12; ++j) {
    sum += boost::math::unchecked_bernoulli_b2n<T>(j) * factor;
    factor *= (s + 2 * j - 1) * (s + 2 * j) / ((2 * j + 1) * (2 * j + 2) * end * end);
  }
  return log1p(sum);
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
tails<T> gumbel_tails(const T& t) {
  return t < -1e3 ? tails<T>{0, 1} : flipped(survival_tails<T>(-exp(-t)));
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
