#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kullback/data.hpp"
#include "kullback/sweep.hpp"
#include "kullback/view.hpp"

/// Charts as SVG documents, each under 1 MB whatever its input. Arguments that do not belong
/// together throw `invalid_input`.
namespace kullback::plot {

/// What a chart's divergences are. The unit is that of `unit_of`.
struct quantity {
  std::string measure;
  std::string unit;

  /// Such as "kl (nats)".
  std::string label() const { return unit.empty() ? measure : measure + " (" + unit + ")"; }
};

/// The divergence curve over one varying parameter, or a heat map over two, with the best marked.
/// Further parameters are minimised over. `divergences` holds one value for each candidate, with
/// logarithms to that `base`. A sweep that has a confidence region shows the one of 95%.
std::string sweep_chart(const grid& grid, bool paired, std::span<const double> divergences,
                        const sweep_result& result, const quantity& quantity,
                        std::optional<double> base = {});

enum class fit_chart_kind { density, cdf, qq, survival };
inline constexpr std::array<std::string_view, 4> fit_chart_names{"density", "cdf", "qq",
                                                                 "survival"};
fit_chart_kind fit_chart_named(std::string_view name);

struct fit_chart_options {
  std::optional<fit_chart_kind> kind = {};  ///< By default the density, or censored data's CDF.
  std::string_view x_label = "value";
  /// Of the data's axis: by default for a survival function, and for data that spans decades.
  std::optional<bool> logarithmic = {};
};

/// The data against the first five distinct models.
std::string fit_chart(const data_set& data, std::span<const model> models,
                      const fit_chart_options& options = {});

struct comparison {
  std::span<const double> p, q;              ///< Non-negative weights, as many in each.
  std::span<const double> contributions;     ///< From `kullback::contributions`.
  std::span<const std::string> labels = {};  ///< One for each bin, or none.
  /// Of many bins, neighbours are pooled if this is set, unless they are very many and unnamed.
  /// Otherwise those that contribute most are shown.
  bool ordered = labels.empty();
  std::string_view p_name = "p", q_name = "q";
  double divergence = 0;
  std::string_view x_label = "bin";
};

/// The two histograms, and each bin's contribution below them.
std::string comparison_chart(const comparison& comparison, const quantity& quantity);

/// A labelled heat map of all pairs, built from blocks of rows so that the matrix need not be held.
class matrix_chart {
 public:
  /// `by_cluster` puts like rows together. It needs a square matrix, and does hold it.
  matrix_chart(std::int64_t rows, std::int64_t columns, bool by_cluster = false);
  void add(std::int64_t first_row, matrix_view<const float> block);
  void add(std::int64_t first_row, matrix_view<const double> block);
  /// Rows or columns without names are numbered from 0.
  std::string draw(std::span<const std::string> row_names,
                   std::span<const std::string> column_names, const quantity& quantity) const;

 private:
  /// A block of neighbouring pairs, which shows the mean of its finite values.
  struct cell {
    double sum = 0;
    std::int64_t finite = 0, infinite = 0;
  };
  template <class T>
  void add_block(std::int64_t first_row, matrix_view<const T> block);
  std::string draw_by_cluster(std::span<const std::string> row_names,
                              std::span<const std::string> column_names,
                              const quantity& quantity) const;

  std::int64_t rows_, columns_;
  std::int64_t cell_rows_, cell_columns_;
  std::vector<cell> cells_;
  std::vector<float> held_;
};

}  // namespace kullback::plot
