#include "host/cli/session.hpp"

#include <algorithm>
#include <cstdio>

#include "host/cli/commands/commands.hpp"
#include "host/cli/options/flags.hpp"
#include "host/io/refuse.hpp"
#include "kullback/measure.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t most_table_rows = 30;

std::string_view extension(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  return dot == path.npos || path[dot] == '/' ? std::string_view() : path.substr(dot);
}

format format_of_file(const arguments& arguments) {
  const std::string_view suffix = extension(arguments.output);
  if (io::is_one_of(suffix, {".csv"})) return format::csv;
  if (io::is_one_of(suffix, {".json"})) return format::json;
  if (io::is_one_of(suffix, {".npy"})) return format::npy;
  if (arguments.shown != format::table) return arguments.shown;
  io::refuse("--output takes a .csv, .json or .npy file, not {}; for another name, add --format",
             io::quote(arguments.output));
}

}  // namespace

session::session(const arguments& arguments)
    : arguments_(arguments),
      engine_(arguments.device,
              {.threads = arguments.threads, .memory_limit = arguments.memory_limit}),
      quantity_{arguments.command == run_entropy ? "entropy" : arguments.measure,
                unit_of(arguments.measure, arguments.base)},
      reading_{flag_for, arguments.text, arguments.layout,
               [this](const std::string& text) { note(text); },
               [this](double share) { progress_.update(share); }} {
  if (progress_.enabled()) {
    engine_.options().progress = [this](double share) {
      progress_.update(share);
      return true;
    };
  }
  open_files();
  progress_.begin("reading");
}

void session::open_files() {
  const std::string &output = arguments_.output, &plot = arguments_.plot;
  if (!plot.empty() && !io::is_one_of(extension(plot), {".svg"})) {
    io::refuse("--plot writes SVG, so its file must end in .svg, unlike {}", io::quote(plot));
  }
  const bool to_file = !output.empty() && output != "-";
  const format form = to_file ? format_of_file(arguments_) : format::table;
  std::string indices;
  if (form == format::npy && arguments_.writes_indices) {
    indices = output.substr(0, output.size() - 4) + ".indices.npy";
    note(fmt::format("the values are in {} and the indices in {}", output, indices));
  }
  std::vector<std::string> paths{to_file ? output : "", indices, plot};
  std::erase(paths, "");
  io::check_outputs(paths, arguments_.inputs);

  if (to_file) destinations_.push_back({form, results_.emplace(output), true});
  if (!indices.empty()) indices_.emplace(indices);
  if (!plot.empty()) plot_.emplace(plot);
  if (!shows_table() && arguments_.shown != form) {
    destinations_.push_back({arguments_.shown, standard_output_, output == "-"});
  }
}

std::int64_t session::rows_shown(std::int64_t rows) const {
  if (!shows_table()) return 0;
  return arguments_.all ? rows : std::min(rows, most_table_rows);
}

void session::print(std::string_view lines) {
  if (!shows_table()) return;
  table_ += lines;
  if (!lines.ends_with('\n')) table_ += '\n';
}

void session::print_remainder(std::int64_t rows, std::string_view noun) {
  if (rows == rows_shown(rows)) return;
  print(fmt::format("… and {}: {}",
                    io::counted(rows - rows_shown(rows), fmt::format("more {}", noun)),
                    results_ ? "all are in " + text::printable(arguments_.output)
                             : "--all, --format csv or --output FILE gives them all"));
}

void session::remark(const std::string& sentence) {
  shows_table() ? print(text::printable(sentence)) : note(sentence);
}

void session::add_reading(const std::string& source, const std::string& line) {
  if (arguments_.shown == format::csv) note(fmt::format("{}: {}", source, line));
  readings_.push_back(text::printable(line));
}

void session::save_chart(std::string_view svg) {
  if (plot_) plot_->write(svg);
}

std::optional<std::int64_t> session::row_to_plot(const label_list& names,
                                                 std::int64_t count) const {
  const std::string& wanted = arguments_.plot_for;
  if (wanted.empty()) return {};
  for (std::int64_t row = 0; row < count; ++row) {
    if (names.empty() ? std::to_string(row) == wanted : names[row] == wanted) return row;
  }
  io::refuse("--plot-for: there is no row or group {}", io::quote(wanted));
}

void session::add_verification(const verification& part) {
  verified_ = combined(verified_.value_or(verification{}), part);
}

int session::finish() {
  progress_.clear();
  if (verified_) {
    note(
        fmt::format("verify {}: {} of {} checked against the reference; the worst error is {:.3g}, "
                    "and its bound {:.3g}",
                    verified_->passed() ? "passed" : "FAILED", verified_->checked,
                    io::counted(verified_->total, "result"), verified_->error, verified_->bound));
    if (!verified_->passed()) status_ = failed_verification;
  }
  // No file takes its name until all have been written.
  for (const auto step : {&io::output::flush, &io::output::finish}) {
    for (auto* file : {&results_, &indices_, &plot_}) {
      if (file->has_value()) (**file.*step)();
    }
  }
  try {
    standard_output_.write(table_);
    standard_output_.finish();
  } catch (const io::output_closed&) {
    // A reader that has left must not hide a failed check.
  }
  for (const std::string& sentence : notes_) {
    std::fprintf(stderr, "note: %s\n", text::printable(sentence).c_str());
  }
  return status_;
}

}  // namespace kullback::cli
