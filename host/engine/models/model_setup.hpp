#pragma once

#include "host/engine/models/family_handle.hpp"
#include "kernels/models/jobs.hpp"
#include "kullback/sweep.hpp"

namespace kullback {

void check_not_empty(std::optional<range> truncate);

/// A family, a measure and the options that turn data into cells, all checked.
struct model_setup {
  model_setup(std::string_view family_name, const model_options& chosen);

  const family_definition& family;
  const model_options& options;
  int measure;
  double units_per_nat;
  bool rooted;
  cell_rules rules;

  measure::cell_units units() const { return {units_per_nat, rooted}; }
  /// Whether a family's `likelihood` is sure to apply to data of this kind.
  bool only_likelihood(data_kind kind) const {
    return rules.likelihood() && !rules.truncated &&
           (kind == data_kind::observations || kind == data_kind::counts);
  }
  /// The same, or whether the family's `optimum` holds nonetheless.
  bool has_plain_likelihood(data_kind kind) const {
    return only_likelihood(kind) || (kind == data_kind::exposed && !rules.truncated);
  }
  /// The name of what is reported for such data.
  std::string_view measure_on(data_kind kind) const;
};

/// The cell that a model covers: its family's support, within the truncation.
range model_range(const family_definition& family, std::optional<range> truncate);

}  // namespace kullback
