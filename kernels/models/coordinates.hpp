#pragma once

#include "kernels/families/family.hpp"

namespace kullback {

/// A vector with one entry for each free parameter.
struct direction {
  double at[max_parameters] = {};

  KULLBACK_HD double& operator[](int i) { return at[i]; }
  KULLBACK_HD double operator[](int i) const { return at[i]; }
  KULLBACK_HD direction moved(double distance, const direction& along) const {
    direction result;
    for (int i = 0; i < max_parameters; ++i) result[i] = at[i] + distance * along[i];
    return result;
  }
};

/// How a parameter follows from an unbounded coordinate u. Each link is logarithmic far out, so a
/// step of 1 in u is a modest change whatever the data's scale.
struct link {
  enum kind : char { fixed, line, half_line, unit };

  kind shape = fixed;
  double centre = 0;  ///< The parameter at u = 0; its log-odds on the unit interval.
  double spread = 1;  ///< The slope at u = 0; on the half line, that of the logarithm.
  double floor = 0;   ///< Where the half line starts.

  KULLBACK_HD double operator()(double u) const {
    if (shape == line) return centre + spread * std::sinh(u);
    if (shape == half_line)
      return floor + centre * math::exp(spread == 1 ? u : std::asinh(spread * std::sinh(u)));
    return math::min(1 / (1 + math::exp(-centre - u)), 1 - 0x1p-53);
  }
};

struct coordinates {
  link links[max_parameters] = {};
  int free = 0;
  bool alternative = false;

  KULLBACK_HD family::values operator()(direction u) const {
    family::values theta{{}, alternative};
    for (int i = 0; i < max_parameters; ++i) {
      theta.at[i] = links[i].centre;
      if (links[i].shape == link::fixed) continue;
      theta.at[i] = links[i](u[0]);
      // An index known only at run time would put u in a GPU's local memory.
      for (int k = 1; k < max_parameters - i; ++k) u[k - 1] = u[k];
    }
    return theta;
  }
};

}  // namespace kullback
