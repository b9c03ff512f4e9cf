#pragma once

/// The steps of operations.hpp: each one's name, how many operands it has, and roughly its cost in
/// multiplications.
// clang-format off
#define KULLBACK_FORMULA_OPERATIONS(EACH) \
  EACH(add, 2, 1) EACH(subtract, 2, 1) EACH(multiply, 2, 1) EACH(divide, 2, 4) \
  EACH(multiply_add, 3, 1) EACH(negate, 1, 1) EACH(square, 1, 1) EACH(absolute, 1, 1) \
  EACH(root, 1, 6) EACH(round_down, 1, 1) EACH(lesser, 2, 2) EACH(greater, 2, 2) \
  EACH(less, 2, 1) EACH(less_equal, 2, 1) EACH(equal, 2, 1) EACH(pick, 3, 1) \
  EACH(exp, 1, 8) EACH(log, 1, 20) EACH(quick_log, 1, 8) EACH(log1p, 1, 12) EACH(expm1, 1, 12) \
  EACH(sin, 1, 20) EACH(cos, 1, 20) EACH(tan, 1, 40) EACH(atan, 1, 20) EACH(tanh, 1, 20) \
  EACH(erf, 1, 40) EACH(scaled_erfc, 1, 25) \
  EACH(log_gamma, 1, 35) EACH(gamma_sign, 1, 2) EACH(log_gamma_ratio, 2, 70) \
  EACH(power_sign, 2, 2) EACH(times_log, 2, 2) EACH(blend, 3, 10) EACH(blend_opposites, 1, 14) \
  EACH(log_zeta, 3, 250) EACH(gamma_tail, 3, 600) EACH(beta_tail, 4, 600) EACH(beta_binomial_tail, 4, 2000)
// clang-format on

// An operation's own operands, among four.
#define KULLBACK_FIRST_1(a, b, c, d) a
#define KULLBACK_FIRST_2(a, b, c, d) a, b
#define KULLBACK_FIRST_3(a, b, c, d) a, b, c
#define KULLBACK_FIRST_4(a, b, c, d) a, b, c, d
