#pragma once

#include <functional>
#include <string>

#include "host/cli/report/report.hpp"
#include "host/io/layout/data_sets.hpp"
#include "kullback/sweep.hpp"

namespace kullback::cli {

/// The data that a sweep or a fit works on.
class model_job {
 public:
  explicit model_job(session& session);

  const io::data_sets& data() const { return data_; }
  std::int64_t size() const { return std::ssize(data_.sets); }
  bool has_groups() const { return !data_.names.empty(); }
  model_options options() const;

  /// If the engine refuses the data, the error names the file and, where it can, the line.
  void run(std::string activity, const std::function<void()>& work);
  /// An engine's message about one set, with the line of any value that it points at.
  std::string located(std::int64_t set, const fault& why) const;

  /// Refuses the data if no set has a result, giving the first one's reason.
  void require_a_result(const std::function<bool(std::int64_t)>& has_result,
                        std::string_view reason) const;
  /// The set that --plot-for names, or else the first that has a result.
  std::int64_t set_to_plot(const std::function<bool(std::int64_t)>& has_result);
  /// Says what the data was and where the work ran.
  void print_facts(text_table facts);
  /// Shows one of the engine's notes on what the divergence means, if it is not empty.
  void explain(std::string_view note);

 private:
  std::string describe_data() const;

  session& session_;
  io::data_sets data_;
};

/// Such as "r = 4, p = 0.25".
std::string describe(const parameter_values& parameters, int digits);
void write_parameters(json_writer& json, std::string_view key, const parameter_values& parameters);

}  // namespace kullback::cli
