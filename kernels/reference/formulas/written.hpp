#pragma once

#include <cmath>

#include "kernels/formula/language/syntax.hpp"

// A user's formula as it was written, one part after another, in long double.

namespace kullback::reference {

/// factor * exp(power). The power is 0 unless the number is beyond a long double's range.
struct wide_number {
  long double factor = 0, power = 0;
  bool is_failed_condition = false;  ///< Such a 0 stays 0 whatever it multiplies.

  long double plain() const { return power == 0 ? factor : factor * std::exp(power); }
  long double log_size() const { return std::log(std::abs(factor)) + power; }
};

class written_formula {
 public:
  written_formula(const formula::expression& written, std::span<const double> parameters,
                  bool discrete);

  /// The values of the parts up to `last`.
  const std::vector<wide_number>& evaluate(long double x, std::size_t last);
  wide_number operator()(long double x) { return evaluate(x, parts.size() - 1).back(); }

  const formula::expression& parts;
  std::vector<bool> varies;  ///< Whether each part depends on x.
  bool is_discrete;

 private:
  wide_number value_of(const formula::part& part, long double x) const;
  wide_number built_in(const formula::part& call, bool upper_tail) const;

  std::span<const double> parameters_;
  std::vector<wide_number> values_;
  bool is_evaluated_ = false;
};

}  // namespace kullback::reference
