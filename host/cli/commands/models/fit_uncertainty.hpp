#pragma once

#include <span>
#include <unordered_map>

#include "host/cli/commands/models/model_job.hpp"
#include "host/io/write/csv_writer.hpp"
#include "kullback/uncertainty.hpp"

namespace kullback::cli {

/// What --quantile, --bootstrap and --test add to each fit. It borrows the rankings.
class fit_uncertainty {
 public:
  fit_uncertainty(session& session, model_job& job, const fit_options& options,
                  std::span<const ranking> rankings);

  /// Adds keys to the fit's object.
  void write_json(json_writer& json, const fit_result& fit) const;
  /// `parameters` are those that the file has columns for.
  void write_headings(io::csv_writer& csv, std::span<const std::string_view> parameters) const;
  void write_cells(io::csv_writer& csv, std::span<const std::string_view> parameters,
                   const fit_result& fit) const;
  void print() const;

 private:
  struct figures {
    std::vector<quantile_estimate> quantiles;
    std::vector<test_result> tests;
    /// The bootstrap's percentile intervals, from so many data sets that had a fit.
    parameter_values lower, upper;
    std::vector<range> quantile_ranges;
    std::int64_t fitted = 0;
  };
  /// If the engine refuses a figure, those before it stay and the rest are NaN.
  void find(const data_set& data, const fit_options& options, const fit_result& fit,
            figures& own) const;
  void add_percentiles(std::vector<fit_result> fits, const fit_result& fit, figures& own) const;
  /// Calls visit(name, value) for each column. All are NaN for a family that was skipped.
  template <class Visit>
  void for_each_column(std::span<const std::string_view> parameters, const fit_result& fit,
                       Visit visit) const;
  /// Prints a table to which `add_rows(add, fit, figures)` adds the rows of each fit that is shown.
  template <class AddRows>
  void print_table(const std::vector<std::string>& headings, AddRows add_rows) const;

  session& session_;
  const model_job& job_;
  std::span<const ranking> rankings_;
  std::unordered_map<const fit_result*, figures> found_;
};

}  // namespace kullback::cli
