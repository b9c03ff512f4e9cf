#pragma once

#include <string_view>

namespace kullback::formula {

/// A built-in family as formulas in x and its parameters, which are a, b, c, d and e in order. They
/// are compiled with the formula that calls them, and x is within the support.
struct built_in_formulas {
  std::string_view name;
  /// What the others call z. It is positive where the upper tail is the smaller, more or less.
  std::string_view standardised;
  std::string_view pdf;
  /// P(X > x) if `up`, and otherwise P(X <= x). w is z if `up`, and otherwise -z.
  std::string_view tail;
  bool is_mixture = false;  ///< Then the tails of its components are the more accurate.
};

// clang-format off
inline constexpr built_in_formulas built_ins[] = {
    {"poisson", "x - a", "a^x * exp(-a) / gamma(x + 1)", "exp(gamma_tail(x + 1, a, 1 - up))"},
    {"binomial", "x - a * b", "(x <= a) * choose(a, x) * b^x * (1 - b)^(a - x)",
     "exp(beta_tail(x + 1, a - x, b / (1 - b), 1 - up))"},
    {"geometric", "x + 1 - 1 / a", "a * (1 - a)^x", "where(up, (1 - a)^(x + 1), 1 - (1 - a)^(x + 1))"},
    {"negative_binomial", "x * b - a * (1 - b)", "gamma(x + a) / gamma(a) / gamma(x + 1) * b^a * (1 - b)^x",
     "exp(beta_tail(a, x + 1, b / (1 - b), up))"},
    {"zero_inflated_poisson", "x - 0.5", "b * (x == 0) + (1 - b) * poisson_pdf(x, a)",
     "b * (up != (x >= 0)) + (1 - b) * exp(gamma_tail(x + 1, a, 1 - up))"},
    {"beta_binomial", "x - a * b / (b + c)", "(x <= a) * choose(a, x) * beta(x + b, a - x + c) / beta(b, c)",
     "exp(beta_binomial_tail(where(up, a - x - 1, x), a, where(up, c, b), where(up, b, c)))"},
    // The incomplete beta integral at b = 0, which a b far below the precision stands for.
    {"logseries", "x - 0.5", "a^x / x / -log1p(-a)",
     "where(up, exp(beta_tail(x + 1, 1e-20, a / (1 - a), 0)) * 1e20 / -log1p(-a),"
     " (x >= 1) * (1 - exp(beta_tail(x + 1, 1e-20, a / (1 - a), 0)) * 1e20 / -log1p(-a)))"},
    {"normal", "(x - a) / b", "exp(-z^2 / 2) / (b * sqrt(2 * pi))", "erfc(w * sqrt(0.5)) / 2"},
    {"exponential", "x * a - 0.7", "a * exp(-a * x)", "where(up, exp(-a * x), -expm1(-a * x))"},
    {"gamma", "x * b - a", "b^a * x^(a - 1) * exp(-b * x) / gamma(a)", "exp(gamma_tail(a, b * x, up))"},
    {"lognormal", "(log(x) - a) / b", "(x > 0) * exp(-z^2 / 2 - log(x)) / (b * sqrt(2 * pi))",
     "erfc(w * sqrt(0.5)) / 2"},
    {"weibull", "x - b", "a / b * (x / b)^(a - 1) * exp(-(x / b)^a)",
     "where(up, exp(-(x / b)^a), -expm1(-(x / b)^a))"},
    {"logistic", "(x - a) / b", "exp(-z) / (1 + exp(-z))^2 / b", "1 / (1 + exp(w))"},
    {"cauchy", "(x - a) / b", "1 / (pi * b * (1 + z^2))", "where(w > 1, atan(1 / w), pi / 2 - atan(w)) / pi"},
    {"student_t", "(x - b) / c",
     "gamma((a + 1) / 2) / gamma(a / 2) / (c * sqrt(a * pi)) * (1 + z^2 / a)^(-(a + 1) / 2)",
     "where(w < 0, 1 - exp(beta_tail(a / 2, 0.5, a / z^2, 0)) / 2, exp(beta_tail(a / 2, 0.5, a / z^2, 0)) / 2)"},
    {"loglogistic", "a * log(x / b)", "a / b * (x / b)^(a - 1) / (1 + (x / b)^a)^2", "1 / (1 + exp(w))"},
    {"pareto", "b * log(max(x / a, 1)) - 0.7", "(x >= a) * b / a * (x / a)^(-b - 1)",
     "where(up, max(x / a, 1)^-b, -expm1(-b * log(max(x / a, 1))))"},
    {"normal_mixture", "x - b", "a * normal_pdf(x, b, c) + (1 - a) * normal_pdf(x, d, e)",
     "where(up, a * normal_cdf(b, x, c) + (1 - a) * normal_cdf(d, x, e),"
     " a * normal_cdf(x, b, c) + (1 - a) * normal_cdf(x, d, e))", true},
    {"gumbel", "(x - a) / b", "exp(-z - exp(-z)) / b", "where(up, -expm1(-exp(-z)), exp(-exp(-z)))"},
    {"gev", "where(c == 0, (x - a) / b, log1p(max(c * ((x - a) / b), -1)) / c)",
     "(c * ((x - a) / b) > -1) * exp(-(1 + c) * z - exp(-z)) / b", "where(up, -expm1(-exp(-z)), exp(-exp(-z)))"},
    {"generalized_pareto", "where(c == 0, max(x - a, 0) / b, log1p(max(c * (max(x - a, 0) / b), -1)) / c)",
     "(x >= a) * (c * ((x - a) / b) > -1) * exp(-(1 + c) * z) / b", "where(up, exp(-z), -expm1(-z))"},
    {"beta", "x - a / (a + b)", "(x <= 1) * x^(a - 1) * (1 - x)^(b - 1) / beta(a, b)",
     "exp(beta_tail(a, b, x / max(1 - x, 0), up))"},
    {"lomax", "a * log1p(x / b) - 0.7", "a / b * exp(-(a + 1) * log1p(x / b))",
     "where(up, exp(-a * log1p(x / b)), -expm1(-a * log1p(x / b)))"},
    {"burr", "b * log1p((x / c)^a) - 0.7", "a * b / c * (x / c)^(a - 1) * exp(-(b + 1) * log1p((x / c)^a))",
     "where(up, exp(-b * log1p((x / c)^a)), -expm1(-b * log1p((x / c)^a)))"},
    {"laplace", "(x - a) / b", "exp(-abs(z)) / (2 * b)", "where(w < 0, 1 - exp(w) / 2, exp(-w) / 2)"},
    {"zeta", "(a - 1) * log((x + 1) / b) - 0.7", "(x >= b) * x^-a * exp(-log_zeta(a, b, 1 / 0))",
     "exp(log_zeta(a, where(up, max(x + 1, b), b), where(up, 1 / 0, x + 1 - b)) - log_zeta(a, b, 1 / 0))"},
};
// clang-format on

}  // namespace kullback::formula
