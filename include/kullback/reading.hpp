#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kullback/export.hpp"
#include "kullback/labels.hpp"
#include "kullback/terms.hpp"
#include "kullback/view.hpp"

/// What the columns and rows of a table mean.
namespace kullback {

/// The first rows of a column: numbers, with NaN for a gap, or else texts. With neither it is
/// passed over.
struct table_column {
  std::string name;
  std::vector<double> numbers = {};
  std::vector<std::string> texts = {};
  bool percent = false;  ///< Its numbers were written with a percent sign.
  bool labels = false;   ///< Its texts are known to be labels, even if most look like numbers.
};

struct table_sample {
  std::vector<table_column> columns;
  bool has_header = true;
  bool for_models = false;  ///< It is to give data sets, and not histograms.
};

/// `rows` and `columns` have a histogram in each; the others have a `value` in each row.
enum class table_layout { observations, counts, weights, density, rows, columns };

struct unused_column {
  std::size_t column;
  std::string reason;
};

/// One way to read a table. Columns are numbered from 0.
struct table_reading {
  std::optional<table_layout> layout = {};
  /// Observations, outcomes, labels or x; or with `binned`, the lower edges or all of them.
  std::optional<std::size_t> value = {};
  std::optional<std::size_t> upper = {}, amount = {}, group = {}, names = {}, censored = {};
  bool binned = false;
  bool equal_widths = false;  ///< Only one side of the bins is listed.
  bool unnamed = false;       ///< No column names the rows.
  bool uncensored = false;
  std::vector<std::size_t> bins = {};
  std::vector<unused_column> unused = {};
  bool limits = false;  ///< Each observation lies from its `value` to its `upper`.
  std::optional<std::size_t> exposure = {};
};

/// Every reading that the table admits and that agrees with what is `given`.
KULLBACK_API std::vector<table_reading> readings_of(const table_sample& table,
                                                    const table_reading& given = {});
/// A reading in a few words, such as "outcomes in 'kids' with counts in 'n'".
KULLBACK_API std::string describe(const table_sample& table, const table_reading& reading);

/// What each of a column's distinct marks, such as "failed" or "0", says of its row; or nothing if
/// that is not clear. The `argument` of `marks` is the column's name.
KULLBACK_API std::vector<censoring> censoring_of(const labels& marks);

enum class verdict { no, perhaps, yes };

struct summary_row {
  verdict found = verdict::no;
  std::int64_t row = -1;
  bool is_mean = false;
};

/// The first or last row, if it is the sum or the mean of the others and chance is unlikely to have
/// made it so. `first` and `last` are their labels.
KULLBACK_API summary_row find_summary(matrix_view<const double> rows, std::string_view first,
                                      std::string_view last);

/// Whether each bin of these histograms includes those before it. The `argument` of `bins` holds
/// the names of their columns.
KULLBACK_API verdict are_cumulative(matrix_view<const double> rows, const labels& bins);

/// Throws if the rows are shares that the pseudocount would flatten. Otherwise returns a warning
/// if it outweighs them, or nothing.
KULLBACK_API std::string check_pseudocount(matrix_view<const double> rows, double pseudocount,
                                           std::string_view argument);

}  // namespace kullback
