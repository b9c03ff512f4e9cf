#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "kullback/binning.hpp"
#include "kullback/context.hpp"
#include "kullback/view.hpp"

namespace kullback {

/// Booleans are 0 and 1, and dates are seconds since 1970. `other` is whatever cannot be compared.
enum class column_kind { number, category, boolean, date, other };

/// In host memory. NaN is a missing value.
using column_values =
    std::variant<vector_view<const double>, vector_view<const float>,
                 vector_view<const std::int64_t>, vector_view<const std::int32_t>>;

struct data_column {
  std::string name;
  column_values values;
  column_kind kind = column_kind::number;
  /// A category's value is a position in these. A negative one is missing.
  std::vector<std::string> labels = {};
  std::string remark = {};  ///< On its kind, for the report of a column that is skipped.
};

/// At most `count` bins for numbers that do not get one each, or else these `edges`.
struct bin_choice {
  std::int64_t count = 10;
  std::vector<double> edges = {};
};

/// Two columns counted in the same bins.
struct counted_column {
  std::string name;
  column_kind kind = column_kind::number;
  binning bins = {};                     ///< Unless it holds categories.
  std::vector<std::string> labels = {};  ///< One for each bin.
  bool has_missing = false;              ///< Whether a last bin counts missing values.
  /// A histogram for each group. One alone in `reference` meets every group.
  std::vector<double> current = {}, reference = {};
  std::vector<std::string> new_categories = {};  ///< Not in the reference; the commonest first.

  std::span<const double> current_counts(std::int64_t group) const {
    return std::span(current).subspan(group * labels.size(), labels.size());
  }
  std::span<const double> reference_counts(std::int64_t group) const {
    return std::span(reference).subspan(group * labels.size() % reference.size(), labels.size());
  }
};

/// Counts two samples by the rule of `common_bins`, with a bin for missing values if there are any.
KULLBACK_API counted_column histogram(context& context, const data_column& sample,
                                      const data_column& reference, const bin_choice& bins = {});

struct drift_options {
  std::string measure = "js";
  std::optional<double> base = {};
  double pseudocount = 0;
  std::vector<std::string> columns = {};  ///< By default all that are not skipped.
  std::string by = {};                    ///< A column of groups, or such as "date:month".
  bin_choice bins = {};
  double tolerance = 0;  ///< The least true divergence that counts as drift.
  std::uint64_t seed = 0;
  std::optional<bool> day_first = {};  ///< For dates such as 03/06/2024, if no other settles it.
};

/// One column in one group. Each integer is a position in a list of the result or of the column.
struct drift_row {
  std::int64_t column, group;
  double divergence, noise_floor, lower, p_value, q_value;
  bool drifted;
  std::int64_t top_bin;  ///< The one that contributes most.
};

struct skipped_column {
  std::string name;
  std::string reason;
  bool changed;  ///< Whether the tables differ in it: one lacks it, or its kind is another.
};

struct drift_result {
  std::string summary;          ///< A line that says how many columns drifted.
  std::vector<drift_row> rows;  ///< The worst first.
  std::vector<counted_column> columns;
  std::vector<std::string> groups;  ///< In rising order; none without `by`.
  std::vector<skipped_column> skipped;
  std::vector<std::string> notes;  ///< Sentences on new categories, skipped columns and groups.
};

/// Tests each column of a table against the reference's column of that name.
KULLBACK_API drift_result drift(context& context, std::span<const data_column> current,
                                std::span<const data_column> reference,
                                const drift_options& options = {});

}  // namespace kullback
