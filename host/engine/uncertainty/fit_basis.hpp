#pragma once

#include <optional>

#include "host/engine/fit/fit_setup.hpp"
#include "host/engine/fit/rounded_sample.hpp"
#include "host/engine/models/batch_reader.hpp"
#include "host/engine/models/distribution.hpp"

namespace kullback {

/// A fit, with the data and the options as its family met them, which in a ranking are not quite
/// the caller's. It borrows the data and the result.
class fit_basis {
 public:
  /// Throws `invalid_input` for a fit that failed.
  fit_basis(const data_set& given, const fit_options& asked, const fit_result& found);
  fit_basis(const fit_basis&) = delete;
  fit_basis& operator=(const fit_basis&) = delete;

  data_batch batch() const { return std::span(&data, 1); }
  /// Throws `invalid_input` unless this could be the tally of the fit's data.
  void check_same(const diagnosis& fault, double total) const;
  [[noreturn]] void refuse_data() const;

  const fit_result& result;
  const fit_options options;
  fit_setup setup;
  const distribution model;
  data_set data;

 private:
  std::optional<rounded_sample> rounded_;
};

}  // namespace kullback
