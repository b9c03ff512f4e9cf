#pragma once

#include <memory>
#include <span>
#include <string_view>

// The families as a textbook gives them, on Boost.Math, in whatever precision their terms need.

namespace kullback::reference {

struct textbook_model {
  std::string_view family;
  std::span<const double> parameters;
  bool alternative;
};

/// A model renormalised over [lower, upper), however little of its mass lies there.
class truncated_model {
 public:
  truncated_model(const textbook_model& model, double lower, double upper);
  ~truncated_model();

  bool has_mass() const;
  long double log_pdf(double x) const;
  long double log_mass(double lower, double upper) const;

 private:
  struct total;

  const textbook_model& model_;
  std::unique_ptr<const total> total_;
};

}  // namespace kullback::reference
