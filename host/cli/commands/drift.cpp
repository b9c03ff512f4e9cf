#include <algorithm>
#include <future>
#include <numeric>

#include "host/cli/commands/commands.hpp"
#include "host/cli/report/report.hpp"
#include "host/io/layout/records.hpp"
#include "host/io/refuse.hpp"
#include "host/io/write/csv_writer.hpp"
#include "host/plot/drift_chart.hpp"
#include "host/text/significance_fields.hpp"

namespace kullback::cli {
namespace {

std::array<double, 5> fields_of(const drift_row& row) {
  return {row.divergence, row.noise_floor, row.lower, row.p_value, row.q_value};
}

bool is_among(const std::string& name, std::span<const std::string> names) {
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string& each) { return io::folded(each) == io::folded(name); });
}

/// Reads both files at once, unless the run is to keep to one thread.
std::array<io::record_table, 2> read_tables(session& session) {
  const arguments& args = session.args();
  if (args.inputs[0] == "-" && args.inputs[1] == "-") io::refuse("only one input can be '-'");
  const std::string& by = args.drift.by;
  const auto is_wanted = [&](const std::string& name) {
    if (!by.empty() && is_among(name, std::array{by, by.substr(0, by.rfind(':'))})) return true;
    return !is_among(name, args.layout.ignored) &&
           (args.drift.columns.empty() || is_among(name, args.drift.columns));
  };
  std::vector<std::string> notes;
  io::read_options aside = session.reading();
  aside.note = [&](const std::string& sentence) { notes.push_back(sentence); };
  aside.progress = [](double) {};
  auto reference = std::async(args.threads == 1 ? std::launch::deferred : std::launch::async,
                              [&] { return io::read_records(args.inputs[1], aside, is_wanted); });
  std::array tables{io::read_records(args.inputs[0], session.reading(), is_wanted),
                    reference.get()};
  for (const std::string& sentence : notes) session.note(sentence);
  for (const std::string& name : args.layout.ignored) {
    if (!is_among(name, tables[0].names) && !is_among(name, tables[1].names))
      io::refuse("--ignore: neither table has a column {}", io::quote(name));
  }
  for (const io::record_table& table : tables) session.add_reading(table.source, table.reading);
  return tables;
}

class drift_command {
 public:
  explicit drift_command(session& session) : session_(session) {
    for (const destination& to : session.destinations()) {
      if (to.form == format::npy) io::refuse("drift writes a .csv or .json file, not .npy");
    }
    tables_ = read_tables(session);
    const arguments& args = session.args();
    drift_options options = args.drift;
    options.measure = args.measure;
    options.base = args.base;
    options.pseudocount = args.pseudocount;
    options.seed = args.seed;
    session.meter().begin("counting");
    result_ = drift(session.engine(), tables_[0].columns, tables_[1].columns, options);
    session.meter().clear();
  }

  void report() {
    for (const destination& to : session_.destinations())
      to.form == format::csv ? write_csv(to.out) : write_json(to.out);
    session_.remark(result_.summary);
    print_table();
    for (const std::string& sentence : result_.notes) session_.remark(sentence);
    if (std::any_of(result_.rows.begin(), result_.rows.end(),
                    [](const drift_row& row) { return std::isinf(row.divergence); })) {
      session_.remark(fmt::format(
          "{} is infinite where a bin is empty on one side: smooth with --pseudocount 0.5, or use "
          "--measure js.",
          session_.args().measure));
    }
    print_facts();
    if (session_.plots()) {
      const auto name = [&](int side) {
        return tables_[side].source.substr(tables_[side].source.rfind('/') + 1);
      };
      const bool alike = name(0) == name(1);
      session_.save_chart(plot::drift_chart(result_, session_.quantity(),
                                            alike ? "current" : name(0),
                                            alike ? "reference" : name(1)));
    }
    if (session_.args().fail_on_drift && result_.rows.front().drifted)
      session_.set_status(found_drift);
  }

 private:
  /// The number of rows on one side, and the top bin's share of them.
  struct side_facts {
    std::int64_t rows;
    double share;
  };

  bool has_groups() const { return !result_.groups.empty(); }
  const counted_column& column_of(const drift_row& row) const {
    return result_.columns[row.column];
  }
  const std::string& top_bin(const drift_row& row) const {
    return column_of(row).labels[row.top_bin];
  }
  std::array<side_facts, 2> sides_of(const drift_row& row) const {
    const auto facts = [&](std::span<const double> counts) {
      const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
      return side_facts{static_cast<std::int64_t>(total), counts[row.top_bin] / total};
    };
    return {facts(column_of(row).current_counts(row.group)),
            facts(column_of(row).reference_counts(row.group))};
  }

  void print_table() {
    text_table table(has_groups() ? "llrrrrlll" : "lrrrrlll");
    const auto add = [&](std::vector<std::string> cells) {
      if (!has_groups()) cells.erase(cells.begin() + 1);
      table.add(cells);
    };
    add({"column", "group", session_.quantity().label(), "noise floor", "at least", "q-value",
         "drifted", "top bin", "its share"});
    const std::int64_t size = std::ssize(result_.rows);
    for (const drift_row& row : std::span(result_.rows).first(session_.rows_shown(size))) {
      const auto [current, reference] = sides_of(row);
      add({shown(column_of(row).name), has_groups() ? shown(result_.groups[row.group]) : "",
           figure(row.divergence, 3), figure(row.noise_floor, 3), figure(row.lower, 3),
           figure(row.q_value, 2), row.drifted ? "yes" : "no", shown(top_bin(row)),
           fmt::format("{:.3g}% → {:.3g}%", 100 * reference.share, 100 * current.share)});
    }
    session_.print("\n" + table.str());
    session_.print_remainder(size, "row");
    if (!result_.notes.empty()) session_.print("\n");
  }

  void print_facts() {
    text_table facts("l");
    for (const int side : {0, 1}) {
      facts.add({side == 0 ? "current" : "reference",
                 tables_[side].source + ": " + io::counted(tables_[side].rows, "row")});
      facts.add({"read", session_.readings()[side]});
    }
    facts.add({"device", std::string(session_.engine().last_device())});
    session_.print("\n" + facts.str());
  }

  void write_csv(io::output& out) const {
    io::csv_writer csv(out);
    csv.text("column");
    if (has_groups()) csv.text("group");
    for (const std::string_view name : text::significance_fields) csv.text(name);
    for (const char* name : {"drifted", "top_bin", "current_share", "current_rows",
                             "reference_share", "reference_rows"})
      csv.text(name);
    csv.end_row();
    for (const drift_row& row : result_.rows) {
      csv.text(column_of(row).name);
      if (has_groups()) csv.text(result_.groups[row.group]);
      for (const double value : fields_of(row)) csv.number(value);
      csv.text(row.drifted ? "true" : "false");
      csv.text(top_bin(row));
      for (const side_facts side : sides_of(row)) {
        csv.number(side.share);
        csv.number(side.rows);
      }
      csv.end_row();
    }
  }

  void write_json(io::output& out) const {
    json_writer json(out);
    write_provenance(json.open('{'), session_);
    json.key("summary").text(result_.summary).key("drifted").boolean(result_.rows.front().drifted);
    json.key("rows").open('[');
    for (const drift_row& row : result_.rows) {
      json.open('{').key("column").text(column_of(row).name);
      if (has_groups()) json.key("group").text(result_.groups[row.group]);
      for (int at = 0; const double value : fields_of(row))
        json.key(text::significance_fields[at++]).number(value);
      json.key("drifted").boolean(row.drifted).key("top_bin").text(top_bin(row));
      const auto [current, reference] = sides_of(row);
      json.key("current_share").number(current.share).key("current_rows").number(current.rows);
      json.key("reference_share").number(reference.share);
      json.key("reference_rows").number(reference.rows).close();
    }
    json.close().key("new_categories").open('[');
    for (const counted_column& column : result_.columns) {
      if (column.new_categories.empty()) continue;
      json.open('{').key("column").text(column.name).key("categories").open('[');
      for (const std::string& label : column.new_categories) json.text(label);
      json.close().close();
    }
    json.close().key("skipped").open('[');
    for (const skipped_column& each : result_.skipped) {
      json.open('{').key("column").text(each.name).key("reason").text(each.reason);
      json.key("changed").boolean(each.changed).close();
    }
    json.close().key("notes").open('[');
    for (const std::string& sentence : result_.notes) json.text(sentence);
    json.close().close();
  }

  session& session_;
  std::array<io::record_table, 2> tables_;
  drift_result result_;
};

}  // namespace

void run_drift(session& session) { drift_command(session).report(); }

}  // namespace kullback::cli
