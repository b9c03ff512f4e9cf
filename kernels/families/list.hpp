#pragma once

#include "kernels/families/beta.hpp"
#include "kernels/families/beta_binomial.hpp"
#include "kernels/families/binomial.hpp"
#include "kernels/families/burr.hpp"
#include "kernels/families/cauchy.hpp"
#include "kernels/families/exponential.hpp"
#include "kernels/families/gamma.hpp"
#include "kernels/families/generalized_pareto.hpp"
#include "kernels/families/geometric.hpp"
#include "kernels/families/gev.hpp"
#include "kernels/families/gumbel.hpp"
#include "kernels/families/laplace.hpp"
#include "kernels/families/logistic.hpp"
#include "kernels/families/loglogistic.hpp"
#include "kernels/families/lognormal.hpp"
#include "kernels/families/logseries.hpp"
#include "kernels/families/lomax.hpp"
#include "kernels/families/negative_binomial.hpp"
#include "kernels/families/normal.hpp"
#include "kernels/families/normal_mixture.hpp"
#include "kernels/families/pareto.hpp"
#include "kernels/families/poisson.hpp"
#include "kernels/families/student_t.hpp"
#include "kernels/families/weibull.hpp"
#include "kernels/families/zero_inflated_poisson.hpp"
#include "kernels/families/zeta.hpp"
#include "kernels/type_list.hpp"

namespace kullback::family {

/// The families that are compiled in.
using list = type_list<poisson, binomial, geometric, negative_binomial, zero_inflated_poisson,
                       beta_binomial, logseries, normal, exponential, gamma, lognormal, weibull,
                       logistic, cauchy, student_t, loglogistic, pareto, normal_mixture, gumbel,
                       gev, generalized_pareto, beta, lomax, burr, laplace, zeta>;

}  // namespace kullback::family
