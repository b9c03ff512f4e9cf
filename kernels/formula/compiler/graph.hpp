#pragma once

#include <map>
#include <tuple>

#include "kernels/formula/program.hpp"

namespace kullback::formula {

using value = int;  ///< A node of a graph. Its operands come before it.

struct node {
  operation what;
  std::array<value, 4> operands = {};
  double number = 0;  ///< A constant's value, or a parameter's position.
  dependence depends = 0;
  range bounds{-math::infinity, math::infinity};
  bool whole = false;
  bool may_be_log_of_zero = false;
  int degree = 0;  ///< As a polynomial in x, which tells how soon it overflows.

  bool is_constant() const { return what == operation::constant; }
  bool is(double constant) const { return is_constant() && number == constant; }
  bool varies() const { return (depends & on_outcome) != 0; }
  bool may_be_negative() const { return bounds.lower < 0; }
  bool may_be_zero() const { return bounds.lower <= 0 && bounds.upper >= 0; }
  bool is_condition() const {
    return what == operation::less || what == operation::less_equal || what == operation::equal;
  }
};

/// Values with no two alike, each with the bounds that follow from the domains. Constants are
/// folded as they arise.
class graph {
 public:
  value constant(double number);
  value parameter(int position, const family::domain& domain);
  value outcome(range bounds, bool whole);
  value operator()(operation what, value a, value b = 0, value c = 0, value d = 0);

  /// By value, since making a node moves the others.
  node operator[](value index) const { return nodes_[index]; }
  int size() const { return static_cast<int>(nodes_.size()); }

 private:
  std::optional<value> simplified(operation what, const std::array<value, 4>& operands);
  range bounds_of(operation what, const std::array<value, 4>& operands) const;
  value intern(const node& made);

  std::vector<node> nodes_;
  std::map<std::tuple<operation, std::array<value, 4>, std::int64_t>, value> known_;
};

}  // namespace kullback::formula
