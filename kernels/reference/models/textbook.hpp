#pragma once

#include <span>
#include <string_view>

// The families as a textbook gives them, on Boost.Math, in whatever precision their terms need.

namespace kullback::reference {

struct textbook_model {
  std::string_view family;
  std::span<const double> parameters;
  bool alternative;
};

long double log_pdf(const textbook_model& model, double x);
/// The mass in [lower, upper).
long double log_mass(const textbook_model& model, double lower, double upper);

}  // namespace kullback::reference
