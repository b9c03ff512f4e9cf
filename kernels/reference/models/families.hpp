#pragma once

#include <span>
#include <string_view>

#include "kernels/reference/models/formulas.hpp"

// Each family as a textbook gives it, with no regard for cancellation.

namespace kullback::reference::textbook {

enum class outcomes { counts, counts_from_one, positive, real };

/// An outcome and the family's parameters, in their order.
template <class T>
struct query {
  T x, a, b, c, d, e;
  bool alternative;
};

template <class T>
struct family {
  std::string_view name;
  outcomes support;
  /// For x within the support.
  T (*log_pdf)(const query<T>&);
  /// For x inside the support, and above its first count. With neither this nor `log_survival`,
  /// a discrete family's masses are summed up to its first parameter.
  tails<T> (*tails_at)(const query<T>&) = nullptr;
  T (*log_survival)(const query<T>&) = nullptr;
  /// About how large the terms of a continuous log-density are, if they can dwarf their sum.
  T (*size_of_terms)(const query<T>&) = nullptr;
  /// The end of the support that moves with the shape, which is the third parameter and not 0.
  T (*moving_end)(const query<T>&) = nullptr;
  /// The family of the two components that the first parameter weighs.
  std::string_view mixture_of = {};
  /// The family to which the last parameter adds a mass at 0.
  std::string_view inflates = {};
};

template <class T>
std::span<const family<T>> all_families() {
  using Q = const query<T>&;
  using enum outcomes;
  static constexpr auto first_parameter = [](Q q) -> T { return q.a; };
  static constexpr auto variate_end = [](Q q) -> T { return q.a - q.b / q.c; };
  static constexpr auto success = [](Q q) -> T { return q.alternative ? q.a / (q.a + q.b) : q.b; };
  static constexpr auto failure = [](Q q) -> T {
    return q.alternative ? q.b / (q.a + q.b) : 1 - q.b;
  };
  // clang-format off
  static const family<T> table[] = {
      {.name = "poisson", .support = counts,
       .log_pdf = [](Q q) { return log_poisson(q.x, q.a); },
       .tails_at = [](Q q) { return flipped(gamma_tails(q.x, q.a)); }},

      {.name = "binomial", .support = counts,
       .log_pdf = [](Q q) {
         if (q.x > q.a) return never<T>();
         return log_choose(q.a, q.x) + x_log_y(q.x, q.b) + x_log_y(q.a - q.x, 1 - q.b);
       },
       .tails_at = [](Q q) {
         return q.x > q.a ? tails<T>{1, 0} : flipped(beta_tails(q.x, q.a - q.x + 1, q.b, 1 - q.b));
       }},

      {.name = "geometric", .support = counts,
       .log_pdf = [](Q q) {
         return log(q.a) + (q.x == 0 ? T(0) : q.a == 1 ? never<T>() : q.x * log1p(-q.a));
       },
       .log_survival = [](Q q) { return q.a == 1 ? never<T>() : q.x * log1p(-q.a); }},

      {.name = "negative_binomial", .support = counts,
       .log_pdf = [](Q q) {
         return lgamma(q.x + q.a) - lgamma(q.a) - lgamma(q.x + 1) + q.a * log(success(q)) +
                x_log_y(q.x, failure(q));
       },
       .tails_at = [](Q q) { return beta_tails(q.a, q.x, success(q), failure(q)); }},

      {.name = "zero_inflated_poisson", .support = counts,
       .log_pdf = [](Q q) {
         if (q.x == 0 && q.b > 0) return log(q.b + (1 - q.b) * exp(-q.a));
         return x_log_y<T>(1, 1 - q.b) + log_poisson(q.x, q.a);
       },
       .inflates = "poisson"},

      {.name = "beta_binomial", .support = counts,
       .log_pdf = [](Q q) {
         if (q.x > q.a) return never<T>();
         return log_choose(q.a, q.x) + log_beta(q.x + q.b, q.a - q.x + q.c) - log_beta(q.b, q.c);
       }},

      {.name = "logseries", .support = counts_from_one,
       .log_pdf = [](Q q) { return q.x * log(q.a) - log(q.x) - log(-log1p(-q.a)); },
       .tails_at = [](Q q) {
         // The incomplete beta integral at b = 0, which a b far below the precision stands for.
         const T above = boost::math::beta(q.x, T(1e-40), q.a) / -log1p(-q.a);
         return tails<T>{1 - above, above};
       }},

      {.name = "normal", .support = real,
       .log_pdf = [](Q q) { return log_normal(q.x, q.a, q.b); },
       .tails_at = [](Q q) { return normal_tails((q.x - q.a) / q.b); }},

      {.name = "exponential", .support = positive,
       .log_pdf = [](Q q) { return log(q.a) - q.a * q.x; },
       .log_survival = [](Q q) { return -q.a * q.x; }},

      {.name = "gamma", .support = positive,
       .log_pdf = [](Q q) {
         return q.a * log(q.b) + (q.a - 1) * log(q.x) - q.b * q.x - lgamma(q.a);
       },
       .tails_at = [](Q q) { return gamma_tails(q.a, q.b * q.x); },
       .size_of_terms = first_parameter},

      {.name = "lognormal", .support = positive,
       .log_pdf = [](Q q) { return log_normal(log(q.x), q.a, q.b) - log(q.x); },
       .tails_at = [](Q q) { return normal_tails((log(q.x) - q.a) / q.b); },
       .size_of_terms = [](Q q) { return 20 / q.b; }},

      {.name = "weibull", .support = positive,
       .log_pdf = [](Q q) {
         return log(q.a / q.b) + (q.a - 1) * log(q.x / q.b) - exp(q.a * log(q.x / q.b));
       },
       .log_survival = [](Q q) { return -exp(q.a * log(q.x / q.b)); },
       .size_of_terms = first_parameter},

      {.name = "logistic", .support = real,
       .log_pdf = [](Q q) { return log_logistic((q.x - q.a) / q.b) - log(q.b); },
       .tails_at = [](Q q) { return logistic_tails((q.x - q.a) / q.b); }},

      {.name = "cauchy", .support = real,
       .log_pdf = [](Q q) {
         const T z = (q.x - q.a) / q.b;
         return -log(pi<T>() * q.b * (1 + z * z));
       },
       .tails_at = [](Q q) {
         return tails<T>{atan2(q.b, q.a - q.x) / pi<T>(), atan2(q.b, q.x - q.a) / pi<T>()};
       }},

      {.name = "student_t", .support = real,
       .log_pdf = [](Q q) {
         const T z = (q.x - q.b) / q.c;
         return -log(boost::math::tgamma_delta_ratio(q.a / 2, T(0.5)) * q.c) -
                log(q.a * pi<T>()) / 2 - (q.a + 1) / 2 * log1p(z * z / q.a);
       },
       .tails_at = [](Q q) {
         const T z = (q.x - q.b) / q.c, sum = q.a + z * z;
         const auto [outside, inside] = beta_tails(q.a / 2, T(0.5), q.a / sum, z * z / sum);
         const tails<T> left{outside / 2, outside / 2 + inside};
         return z < 0 ? left : flipped(left);
       }},

      {.name = "loglogistic", .support = positive,
       .log_pdf = [](Q q) { return log_logistic(q.a * log(q.x / q.b)) + log(q.a / q.x); },
       .tails_at = [](Q q) { return logistic_tails(q.a * log(q.x / q.b)); },
       .size_of_terms = first_parameter},

      {.name = "pareto", .support = positive,
       .log_pdf = [](Q q) {
         return q.x < q.a ? never<T>() : log(q.b / q.x) + q.b * log(q.a / q.x);
       },
       .log_survival = [](Q q) { return q.x <= q.a ? T(0) : q.b * log(q.a / q.x); }},

      {.name = "normal_mixture", .support = real,
       .log_pdf = [](Q q) {
         return log_sum(x_log_y<T>(1, q.a) + log_normal(q.x, q.b, q.c),
                        x_log_y<T>(1, 1 - q.a) + log_normal(q.x, q.d, q.e));
       },
       .mixture_of = "normal"},

      {.name = "gumbel", .support = real,
       .log_pdf = [](Q q) { return -(q.x - q.a) / q.b - exp(-(q.x - q.a) / q.b) - log(q.b); },
       .tails_at = [](Q q) { return gumbel_tails((q.x - q.a) / q.b); }},

      {.name = "gev", .support = real,
       .log_pdf = [](Q q) {
         const T t = reduced(q.x, q.a, q.b, q.c);
         return -abs(t) == never<T>() ? never<T>() : -(1 + q.c) * t - exp(-t) - log(q.b);
       },
       .tails_at = [](Q q) { return gumbel_tails(reduced(q.x, q.a, q.b, q.c)); },
       .moving_end = variate_end},

      {.name = "generalized_pareto", .support = real,
       .log_pdf = [](Q q) {
         const T t = reduced(q.x, q.a, q.b, q.c);
         return q.x < q.a || -t == never<T>() ? never<T>() : -(1 + q.c) * t - log(q.b);
       },
       .log_survival = [](Q q) { return q.x < q.a ? T(0) : -reduced(q.x, q.a, q.b, q.c); },
       .moving_end = variate_end},

      {.name = "beta", .support = positive,
       .log_pdf = [](Q q) {
         if (q.x > 1) return never<T>();
         return x_log_y(q.a - 1, q.x) + (q.x < 1 ? (q.b - 1) * log1p(-q.x) : x_log_y(q.b - 1, T(0))) -
                log_beta(q.a, q.b);
       },
       .tails_at = [](Q q) { return q.x >= 1 ? tails<T>{1, 0} : beta_tails(q.a, q.b, q.x, 1 - q.x); },
       .size_of_terms = [](Q q) -> T { return q.a + q.b; }},

      {.name = "lomax", .support = positive,
       .log_pdf = [](Q q) { return log(q.a / q.b) - (q.a + 1) * log1p(q.x / q.b); },
       .log_survival = [](Q q) { return -q.a * log1p(q.x / q.b); }},

      {.name = "burr", .support = positive,
       .log_pdf = [](Q q) {
         const T t = q.a * log(q.x / q.c);
         return log(q.a * q.b / q.x) + t - (q.b + 1) * log_one_plus_exp(t);
       },
       .log_survival = [](Q q) { return -q.b * log_one_plus_exp(q.a * log(q.x / q.c)); },
       .size_of_terms = first_parameter},

      {.name = "laplace", .support = real,
       .log_pdf = [](Q q) { return -abs(q.x - q.a) / q.b - log(2 * q.b); },
       .tails_at = [](Q q) {
         const T far = exp(-abs(q.x - q.a) / q.b) / 2;
         return q.x < q.a ? tails<T>{far, 1 - far} : tails<T>{1 - far, far};
       }},

      {.name = "zeta", .support = counts_from_one,
       .log_pdf = [](Q q) {
         return q.x < q.b ? never<T>() : -q.a * log(q.x / q.b) - log_scaled_zeta(q.a, q.b);
       },
       .log_survival = [](Q q) {
         if (q.x <= q.b) return T(0);
         return log_scaled_zeta(q.a, q.x) - q.a * log(q.x / q.b) - log_scaled_zeta(q.a, q.b);
       }},
  };
  // clang-format on
  return table;
}

}  // namespace kullback::reference::textbook
