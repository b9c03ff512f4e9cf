#pragma once

#include <vector>

#include "host/engine/models/distribution.hpp"
#include "kernels/models/resampling/inverse_cdf.hpp"

namespace kullback {

/// Owns a model's `inverse_cdf`. The CDF at the outcome that it gives is within about 1e-10 of the
/// share that was asked for. The method is that of Derflinger, Hörmann and Leydold (2010): it takes
/// masses between chosen outcomes and interpolates backwards, so it inverts next to nothing.
class quantile_table {
 public:
  explicit quantile_table(const distribution& model);

  inverse_cdf view() const {
    return {pieces.data(), guide.data(), static_cast<double>(guide.size()), discrete_};
  }

  std::vector<inverse_piece> pieces;
  std::vector<std::int32_t> guide;

 private:
  void cover(const distribution& model, double lower, double upper);
  void add(inverse_piece piece, double mass);
  void add_outcome(double x, double mass) { add({.coefficients = {x}, .greatest = x}, mass); }

  bool discrete_;
  double total_ = 0;
};

}  // namespace kullback
