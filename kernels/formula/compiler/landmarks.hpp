#pragma once

#include <set>

#include "kernels/formula/compiler/graph.hpp"

namespace kullback::formula {

/// slope * x + offset.
struct line {
  value slope, offset;
};
std::optional<line> as_line(graph& make, value of);

/// Collects the outcomes at which a formula may do something that a quadrature could step over.
class landmark_finder {
 public:
  landmark_finder(graph& make, range support) : make_(make), support_(support) {}

  /// Where `of` is 0, if that has a closed form.
  bool add_zero(value of);
  /// The same for a corner or a step, which is otherwise searched for.
  void add_kink(value of);
  /// For a term of a sum, whose peak the other terms could hide.
  void add_term(value mantissa, value exponent);

  std::set<value> roots;
  std::set<value> summits, zeros;  ///< To be searched for: the greatest value, or 0.
  std::set<value> moving_terms;    ///< Of sums, and with a peak of their own.
  bool has_kinks = false;          ///< That move with the parameters.
  bool is_smooth = true;           ///< Inside the support.

 private:
  bool solve(value of, value target, int branches_left, std::vector<value>& found);
  bool is_polynomial(value of) const;
  bool add_solutions(value of, double target);

  graph& make_;
  range support_;
};

}  // namespace kullback::formula
