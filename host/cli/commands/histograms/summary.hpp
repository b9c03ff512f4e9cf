#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/cli/report/report.hpp"

namespace kullback::cli {

/// How the results of many rows are spread.
struct summary {
  static constexpr int percents[] = {50, 90, 95, 99};

  std::int64_t rows;
  double mean, standard_error;
  std::vector<double> percentiles;
  /// For logits: the share of the rows whose largest bin is the same on both sides.
  std::optional<double> top_agreement = {};

  /// Reorders the results, of which there must be at least two.
  explicit summary(std::vector<double>& results);

  std::string table() const;
  void write(json_writer& json) const;
};

/// Of `count` rows from `first` on, how many have their first largest bin in the same place. A
/// matrix of one row stands for all.
std::int64_t count_agreeing(const io::number_matrix& p, const io::number_matrix& q,
                            std::int64_t first, std::int64_t count);

}  // namespace kullback::cli
