#pragma once

#include "kernels/formula/compiler/landmarks.hpp"

namespace kullback::formula {

/// A product of whole powers, times the exponential of a sum. Its parts stay apart until a value is
/// wanted, and are then gathered by what they depend on, so that each group is computed only when
/// that changes.
struct form {
  struct factor {
    value base;
    int power;
  };
  /// The coefficient does not depend on the outcome.
  struct term {
    value coefficient, times;
  };

  std::vector<factor> factors = {};
  std::vector<term> terms = {};
};

/// mantissa * exp(exponent).
struct scaled_value {
  value mantissa, exponent;
};

/// Arithmetic on forms, which tells the finder of the landmarks that it meets.
class algebra {
 public:
  /// With `for_tails`, ratios of gamma functions are taken as one.
  algebra(graph& make, landmark_finder& landmarks, bool for_tails)
      : make_(make), landmarks_(landmarks), for_tails_(for_tails) {}

  form form_of(value of) const { return make_[of].is(1) ? form{} : form{{{of, 1}}}; }
  form number(double constant) const { return form_of(make_.constant(constant)); }
  form exp_of(value exponent) const { return {{}, {{make_.constant(1), exponent}}}; }
  /// The form as a term of an exponent.
  form::term as_term(const form& of);

  form product(form a, const form& b);
  form whole_power(form base, int power);
  form power(const form& base, const form& exponent);
  form negated(const form& a) { return product(a, number(-1)); }
  form sum(const form& a, const form& b);
  form absolute(form a);
  form where(value condition, const form& yes, const form& no);
  /// The greater or the lesser.
  form extreme(bool greater, const form& a, const form& b);
  form gamma(value of);

  value value_of(const form& of);
  value log_of(const form& of);
  value mantissa_of(const form& of);
  scaled_value scaled(form of);
  /// With each factor that cannot be negative in the exponent, and one term for each function.
  form logarithmic(const form& of);
  value exponent_of(std::vector<form::term> terms);

  bool varies(const form& of) const { return (dependence_of(of) & on_outcome) != 0; }
  /// Of the parts that vary with the outcome, or of all.
  dependence dependence_of(const form& of, bool only_varying = false) const;

  /// The terms of exponents that are the same at every outcome.
  std::set<value> constant_terms;

 private:
  std::vector<form::term> merged(const std::vector<form::term>& terms);
  void pair_gammas(std::vector<form::term>& terms);
  value log_of_size(value of);
  /// Moves the factors that are `chosen` into the exponent, and leaves their signs.
  template <class Chosen>
  form in_logarithms(form of, Chosen chosen);
  bool is_unsigned(form::factor each) const {
    return each.power % 2 == 0 || !make_[each.base].may_be_negative();
  }

  graph& make_;
  landmark_finder& landmarks_;
  bool for_tails_;
};

}  // namespace kullback::formula
