#pragma once

#include "kernels/formula/compiler/forms.hpp"

namespace kullback::formula {

/// An expression, and what its names stand for.
struct scope {
  const expression& parts;
  form x;
  std::vector<form> parameters;
  std::vector<std::optional<form>> lowered = std::vector<std::optional<form>>(parts.size());

  int whole() const { return static_cast<int>(parts.size()) - 1; }
};

/// Turns expressions into forms.
class lowering {
 public:
  lowering(graph& nodes, range support, bool for_tails)
      : make(nodes), landmarks(nodes, support), forms(nodes, landmarks, for_tails) {}

  form of(scope& names, int index);
  form of(scope names) { return of(names, names.whole()); }

  /// A call of a built-in family's pdf or cdf.
  struct family_call {
    int family;
    form x;
    std::vector<form> parameters;
    form validity;  ///< 1, or NaN if a parameter is outside its domain.
  };
  family_call call_at(scope& names, const part& call);
  scope pdf_of(const family_call& call);
  /// Whether the upper tail is about the smaller.
  value is_upper(const family_call& call);
  form tail_of(const family_call& call, value upper);
  static bool is_mixture(const family_call& call);

  graph& make;
  landmark_finder landmarks;
  algebra forms;
  bool is_rough_between_whole_numbers = false;

 private:
  form translate(scope& names, const part& top);
  std::optional<form> complement(scope& names, const part& top);
  void add_terms(scope& names, int index, bool negated, form& into);
  form erfc(value of);
  form pdf(const family_call& call);
  form inside_support(const family_call& call);
  scope names_for(const expression& parts, const family_call& call, const form& x, value upper);
};

}  // namespace kullback::formula
