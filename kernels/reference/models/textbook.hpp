#pragma once

#include <limits>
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

/// anchor + residual + offset, unrounded. Of an offset beyond a double's range only the sign
/// counts.
struct fine_outcome {
  double anchor, offset;
  double log_distance;  ///< Of the offset.
  double residual = 0;  ///< What rounding took from the anchor.
};

/// A logarithm to 38 digits.
struct fine_log {
  long double high, low = 0;
  /// Where `high` is -inf: the log of its true size, which is inf for the log of 0; NaN if unknown.
  long double log_size = std::numeric_limits<long double>::quiet_NaN();
};

/// With `from_moving_end`, the offset is from the end of the support that moves with the shape.
fine_log fine_log_pdf(const textbook_model& model, fine_outcome at, bool from_moving_end);
fine_log fine_log_mass(const textbook_model& model, double lower, double upper);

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
