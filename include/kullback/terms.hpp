#pragma once

// The plain types of sweeps and fits, which the kernels use too.

namespace kullback {

inline constexpr int max_parameters = 12;

/// A closed range. Either end may be infinite.
struct range {
  double lower;
  double upper;
};

/// `open_counts` are counts whose largest value stands for itself and all above, as in "10+".
enum class data_kind { observations, counts, open_counts, bins, density, censored, exposed };

/// `right` says that the true value is at least the one recorded, and `left` at most.
enum class censoring { none, right, left };

enum class fit_status {
  converged,
  boundary,       ///< The optimum lies on the domain's edge or at infinity.
  not_converged,  ///< The parameters are the best that were seen, and are not an optimum.
  failed,         ///< In a batch: the data set has no fit.
};

/// How far a sample's distribution function lies from a model's: by Kolmogorov and Smirnov, by
/// Cramér and von Mises, or by Anderson and Darling.
enum class edf_statistic { ks, cvm, ad };

}  // namespace kullback
