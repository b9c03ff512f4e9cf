#pragma once

#include <functional>

#include "host/engine/uncertainty/fit_basis.hpp"
#include "kernels/interface/models.hpp"

namespace kullback {

/// A fit's likelihood, on the back end that `auto` or the caller chose.
struct likelihood {
  /// The divergence of each candidate, in nats. Candidates have the parameters that the fit's
  /// search has, and their locations are from `centre`.
  trial_scorer& divergences;
  double centre;
  double least;  ///< The fit's own divergence.
};

/// `rounds` is about how many times the candidates of one Newton step will be scored.
void with_likelihood(context& engine, const fit_basis& basis, double rounds,
                     const std::function<void(const likelihood&)>& use);

}  // namespace kullback
