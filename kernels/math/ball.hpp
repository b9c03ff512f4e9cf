#pragma once

#include "kernels/math/log_space.hpp"

// Float32 arithmetic that carries a bound on its own error, so that any formula written for a `V`
// says how far off it may be. An error that is infinite or NaN says that nothing is known.
//
// A comparison looks at the values alone, so the two sides of a branch must agree where they meet.

namespace kullback::math {

struct ball {
  /// Twice a float's rounding, which leaves room for that of the errors themselves.
  static constexpr float rounding = 0x1p-23F;
  /// What underflow may take.
  static constexpr float underflow = 0x1p-120F;

  float value, error;

  ball() = default;
  KULLBACK_HD ball(float centre, float radius) : value(centre), error(radius) {}
  template <scalar S>
  KULLBACK_HD ball(S exact) : ball(rounded(static_cast<float>(exact), underflow)) {}

  KULLBACK_HD static ball rounded(float value, float error) {
    return {value, std::fma(std::abs(value), rounding, error)};
  }
  KULLBACK_HD float lower() const { return value - error; }
  KULLBACK_HD float upper() const { return value + error; }

  friend KULLBACK_HD ball operator+(ball a, ball b) {
    return rounded(a.value + b.value, a.error + b.error);
  }
  friend KULLBACK_HD ball operator-(ball a, ball b) {
    return rounded(a.value - b.value, a.error + b.error);
  }
  friend KULLBACK_HD ball operator-(ball a) { return {-a.value, a.error}; }
  friend KULLBACK_HD ball mul_add(ball a, ball b, ball c) {
    const float carried = std::fma(std::abs(b.value) + b.error, a.error,
                                   std::fma(std::abs(a.value), b.error, c.error));
    return rounded(std::fma(a.value, b.value, c.value), carried);
  }
  friend KULLBACK_HD ball fma(ball a, ball b, ball c) { return mul_add(a, b, c); }
  friend KULLBACK_HD ball operator*(ball a, ball b) { return mul_add(a, b, {-0.F, underflow}); }
  friend KULLBACK_HD ball operator/(ball a, ball b) { return a * quick_inverse(b); }
  KULLBACK_HD ball& operator+=(ball other) { return *this = *this + other; }

  friend KULLBACK_HD bool operator==(ball a, ball b) { return a.value == b.value; }
  friend KULLBACK_HD bool operator<(ball a, ball b) { return a.value < b.value; }
  friend KULLBACK_HD bool operator>(ball a, ball b) { return a.value > b.value; }
  friend KULLBACK_HD ball select(bool mask, ball yes, ball no) { return mask ? yes : no; }
  friend KULLBACK_HD ball min(ball a, ball b) {
    return {std::fmin(a.value, b.value), a.error + b.error};
  }
  friend KULLBACK_HD ball max(ball a, ball b) {
    return {std::fmax(a.value, b.value), a.error + b.error};
  }
  friend KULLBACK_HD ball abs(ball a) { return {std::abs(a.value), a.error}; }

  // The errors of a GPU's approximations are those of the CUDA programming guide, doubled.

  friend KULLBACK_HD ball quick_inverse(ball a) {
    const float inverse = divided(1, a.value);
    return {inverse,
            std::fma(std::abs(inverse), abs(a).relative_error() + 4 * rounding, underflow)};
  }
  friend KULLBACK_HD ball log(ball a) {
#ifdef __CUDA_ARCH__
    const float value = __logf(a.value);
#else
    const float value = std::log(a.value);
#endif
    return {value, std::fma(std::abs(value) + 1, 6 * rounding, a.relative_error())};
  }
  /// Its value is the upper end, which saves a second exponential.
  friend KULLBACK_HD ball exp(ball a) {
#ifdef __CUDA_ARCH__
    const float value = __expf(a.upper());
#else
    const float value = std::exp(a.upper());
#endif
    const float share = std::fma(std::abs(a.value) + 1, 4 * rounding, 2 * a.error);
    return {value, std::fma(value, share, underflow)};
  }
  friend KULLBACK_HD ball sqrt(ball a) {
    const float root = std::sqrt(a.value);
    return rounded(root,
                   std::fmin(divided(a.error, root), std::sqrt(a.error)) * (1 + 4 * rounding));
  }
  friend KULLBACK_HD ball atan(ball a) {
    const float least = std::fmax(abs(a).lower(), 0.F);
    return {std::atan(a.value), divided(a.error, std::fma(least, least, 1.F)) + 8 * rounding};
  }
  friend KULLBACK_HD ball normal_survival(ball z) {
    const float least = std::fmax(abs(z).lower(), 0.F),
                value = std::erfc(z.value * 0.70710678F) / 2;
    const float slope = exp(ball(-0.5F * least * least, 0)).value * 0.4F;
    return {value,
            std::fma(slope, rounded(z.value, z.error).error, 8 * rounding * value + underflow)};
  }

  friend KULLBACK_HD ball quick_log(ball a) { return log(a); }
  friend KULLBACK_HD ball log_of_normal(ball a) { return log(a); }
  friend KULLBACK_HD ball log1p(ball a) { return log(1 + a); }
  friend KULLBACK_HD ball log_quotient(ball a, ball b) { return log(a / b); }
  friend KULLBACK_HD ball exp_to_normal(ball a) { return exp(a); }

 private:
  KULLBACK_HD static float divided(float a, float b) {
#ifdef __CUDA_ARCH__
    return __fdividef(a, b);
#else
    return a / b;
#endif
  }
  /// Of a positive number; infinite or NaN if it may be 0.
  KULLBACK_HD float relative_error() const { return divided(error, std::fmax(lower(), 0.F)); }
};

}  // namespace kullback::math
