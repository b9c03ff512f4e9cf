#pragma once

#include "kernels/families/cell_mass.hpp"
#include "kernels/families/list.hpp"
#include "kernels/models/family_traits.hpp"

// A family's formulas for one candidate, chosen at run time. Only scoring is hot enough to be
// compiled for each family.

namespace kullback::formulas {

using family::values;

/// Writes the log-density at `first`, `first` + 1, and so on.
template <class = void>
KULLBACK_HD_OUTLINED void log_pdfs(const family_traits& traits, const values& theta,
                                   family::origin from, double first, double* out, int count) {
#ifndef __CUDA_ARCH__
  if (const defined_formulas* own = traits.defined)
    return own->log_pdfs(*own->program, theta, first, out, count);
#endif
  family::list::visit(traits.code, [&]<class Family>(Family) {
    const auto model = Family::prepare(theta, from);
    family::pdf_walk<Family, double> walk;
    for (int i = 0; i < count; ++i) out[i] = walk.pdf(from.place(first + i), model).log;
  });
}

/// Writes the log of the mass between each of `count` + 1 rising edges and the next.
template <class = void>
KULLBACK_HD_OUTLINED void log_masses(const family_traits& traits, const values& theta,
                                     family::origin from, const double* edges, double* out,
                                     int count) {
#ifndef __CUDA_ARCH__
  if (const defined_formulas* own = traits.defined)
    return own->log_masses(*own->program, theta, edges, out, count);
#endif
  family::list::visit(traits.code, [&]<class Family>(Family) {
    const auto model = Family::prepare(theta, from);
    auto walk = family::cell_walk<Family, double>();
    family::outcome lower = from.place(edges[0]);
    for (int i = 0; i < count; ++i) {
      const family::outcome upper = from.place(edges[i + 1]);
      out[i] = walk.log_mass(lower, upper, from, model);
      lower = upper;
    }
  });
}

// Those two hold every family's code, which the host compiles once, in kernels/cpu/formulas.cpp.
#ifndef __CUDACC__
extern template void log_pdfs<>(const family_traits&, const values&, family::origin, double,
                                double*, int);
extern template void log_masses<>(const family_traits&, const values&, family::origin,
                                  const double*, double*, int);
#endif

KULLBACK_HD double log_mass(const family_traits& traits, const values& theta, family::origin from,
                            double lower, double upper) {
  const double edges[] = {lower, upper};
  double result = 0;
  log_masses(traits, theta, from, edges, &result, 1);
  return result;
}

/// The least and the greatest outcome of one model, before any truncation.
KULLBACK_SHARED range ends(const family_traits& traits, const values& theta) {
  range result{traits.support.ends.lower,
               traits.has_trials() ? theta[0] : traits.support.ends.upper};
  family::list::visit(traits.code, [&]<class Family>(Family) {
    if constexpr (family::has_own_ends<Family>) result = Family::ends(theta);
  });
  return result;
}

KULLBACK_HD_OUTLINED inline values start(int code, const family::data_part& data) {
  values result{};
  family::list::visit(code, [&]<class Family>(Family) { result = Family::start(data); });
  return result;
}

/// With the usual parameter in the place of the alternative.
KULLBACK_SHARED values to_usual(int code, values theta) {
  family::list::visit(code, [&]<class Family>(Family) {
    if constexpr (family::has_alternative<Family>) {
      if (theta.alternative) theta = Family::alternative::to_usual(theta);
    }
  });
  return theta;
}

/// The value of the alternative parameter, of a family that has one.
KULLBACK_SHARED double alternative_of(int code, const values& theta) {
  double value = 0;
  family::list::visit(code, [&]<class Family>(Family) {
    if constexpr (family::has_alternative<Family>) value = Family::alternative::of(theta);
  });
  return value;
}

/// The model for so much exposure.
KULLBACK_HD values exposed_to(const family_traits& traits, values theta, double exposure) {
  const int position = traits.exposed_position;
  if (position == traits.alternative_position) {
    theta.at[position] = alternative_of(traits.code, theta);
    theta.alternative = true;
  }
  theta.at[position] *= exposure;
  return theta;
}

/// Returns ask(the family's `search` part).
template <class Ask>
KULLBACK_HD auto of_search(int code, Ask ask) {
  decltype(ask(family::usual_search{})) result{};
  family::list::visit(code,
                      [&]<class Family>(Family) { result = ask(family::search_of<Family>{}); });
  return result;
}

}  // namespace kullback::formulas
