#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/cli/options/arguments.hpp"
#include "host/cli/report/progress.hpp"
#include "host/io/write/output.hpp"
#include "host/plot/charts.hpp"
#include "kullback/context.hpp"
#include "kullback/verification.hpp"

namespace kullback::cli {

enum exit_status {
  success = 0,
  failure = 1,
  bad_input = 2,
  failed_verification = 3,
  found_drift = 4
};

/// Somewhere that results go in full: standard output or a file, as CSV, JSON or .npy.
struct destination {
  format form;
  io::output& out;
  bool is_file;
};

/// One run of the program: its device, where its results go, and what it has to remark.
class session {
 public:
  explicit session(const arguments& arguments);

  const arguments& args() const { return arguments_; }
  context& engine() { return engine_; }
  progress& meter() { return progress_; }
  const io::read_options& reading() const { return reading_; }
  const plot::quantity& quantity() const { return quantity_; }
  /// For data on which the measure that was asked for comes to another.
  void report_measure(std::string name) { quantity_.measure = std::move(name); }

  const std::vector<destination>& destinations() const { return destinations_; }
  /// The companion of a .npy file of nearest values, or null.
  io::output* indices_file() { return indices_ ? &*indices_ : nullptr; }
  bool shows_table() const { return arguments_.shown == format::table; }
  /// How many of `rows` a table lists.
  std::int64_t rows_shown(std::int64_t rows) const;
  /// Adds to the table, if that is what standard output shows.
  void print(std::string_view lines);
  /// Says that the table leaves out some of `rows`, if it does.
  void print_remainder(std::int64_t rows, std::string_view noun);
  /// A sentence that readers of any format must see: in the table, or else as a note.
  void remark(const std::string& sentence);
  /// For standard error, once the run has succeeded.
  void note(const std::string& sentence) { notes_.push_back(sentence); }
  /// Records how an input was read, for the table, the JSON or else a note.
  void add_reading(const std::string& source, const std::string& line);
  const std::vector<std::string>& readings() const { return readings_; }

  bool plots() const { return plot_.has_value(); }
  void save_chart(std::string_view svg);
  /// The one of `count` rows that --plot-for names, if it is given.
  std::optional<std::int64_t> row_to_plot(const label_list& names, std::int64_t count) const;

  void add_verification(const verification& part);
  void set_status(exit_status status) { status_ = status; }
  /// Completes the files, prints the table and the notes, and returns the exit status.
  int finish();

 private:
  void open_files();

  const arguments& arguments_;
  progress progress_;
  context engine_;
  plot::quantity quantity_;
  io::read_options reading_;
  io::output standard_output_;
  std::optional<io::output> results_, indices_, plot_;
  std::vector<destination> destinations_;
  std::string table_;
  std::vector<std::string> notes_, readings_;
  std::optional<verification> verified_;
  exit_status status_ = success;
};

}  // namespace kullback::cli
