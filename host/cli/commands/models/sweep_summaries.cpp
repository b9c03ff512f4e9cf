#include <algorithm>

#include "host/cli/commands/models/sweep_report.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

/// The candidates of one data set's confidence region.
struct region_extent {
  region_extent(const swept_grid& swept, std::int64_t set)
      : ranges(swept.axes.size(), {HUGE_VAL, -HUGE_VAL}) {
    const std::span<const double> divergences = swept.divergences_of(set);
    for (std::int64_t index = 0; index < swept.candidates; ++index) {
      if (!swept.in_region(set, divergences[index])) continue;
      ++candidates;
      const std::vector<double> values = candidate_at(swept.axes, index, swept.paired);
      for (std::size_t i = 0; i < values.size(); ++i)
        ranges[i] = {std::min(ranges[i].lower, values[i]), std::max(ranges[i].upper, values[i])};
    }
  }

  std::int64_t candidates = 0;
  std::vector<range> ranges;  ///< On each axis.
};

/// Calls `use(set, parameters, divergence)` for each of the top candidates.
template <class Use>
void each_of_top(const swept_grid& swept, const Use& use) {
  for (std::int64_t set = 0; set < std::ssize(swept.results); ++set) {
    for (const scored_candidate& each : swept.results[set].top)
      use(set, candidate_at(swept.axes, each.index, swept.paired), each.divergence);
  }
}

/// The same for each value of an axis that was profiled.
template <class Use>
void each_of_profile(const swept_grid& swept, const axis& axis, const Use& use) {
  for (std::int64_t set = 0; set < std::ssize(swept.results); ++set) {
    if (!swept.has_result(set)) continue;
    const std::vector<double>& least = swept.results[set].profiles.at(axis.name());
    for (std::int64_t i = 0; i < axis.size(); ++i) use(set, std::vector{axis[i]}, least[i]);
  }
}

bool is_profiled(const session& session, const axis& axis) {
  return std::ranges::count(session.args().profiles, axis.name()) > 0;
}

/// `each` hands the rows to its argument. Unless `whole`, a long table is cut short.
template <class Each>
void print_rows(session& session, const model_job& job, const grid& axes, bool whole, Each each) {
  text_table table(job.has_groups() ? "lr" : "r");
  table.add(sweep_header(session, job, axes));
  std::int64_t rows = 0;
  each([&](std::int64_t set, std::span<const double> values, double divergence) {
    if (++rows; whole ? session.shows_table() : session.rows_shown(rows) == rows)
      table.add(candidate_cells(job, set, values, divergence));
  });
  session.print(table.str());
  if (!whole) session.print_remainder(rows, "row");
}

void print_region(session& session, const model_job& job, const swept_grid& swept,
                  std::int64_t set) {
  const region_extent found(swept, set);
  std::string line =
      fmt::format("{}The {:g}% confidence region holds {}",
                  job.has_groups() ? shown(job.data().names[set]) + ": " : "\n",
                  100 * *session.args().region, io::counted(found.candidates, "candidate"));
  bool at_edge = false;
  for (std::size_t i = 0, listed = 0; i < swept.axes.size(); ++i) {
    const axis& axis = swept.axes[i];
    if (axis.size() == 1) continue;
    const auto [lower, upper] = found.ranges[i];
    line += fmt::format("{} {} from {} to {}", listed++ == 0 ? ", with" : " and", axis.name(),
                        figure(lower, grid_digits), figure(upper, grid_digits));
    bool has_less = false, has_more = false;
    for (std::int64_t at = 0; at < axis.size(); ++at)
      has_less |= axis[at]<lower, has_more |= axis[at]> upper;
    at_edge |= !has_less || !has_more;
  }
  session.print(line + (at_edge ? ". It reaches the grid's edge, and may go beyond." : "."));
}

}  // namespace

void print_summaries(session& session, const model_job& job, const swept_grid& swept) {
  const arguments& args = session.args();
  if (args.region && job.has_groups()) session.print("\n");
  for (std::int64_t set = 0; args.region && set < session.rows_shown(job.size()); ++set) {
    if (swept.has_result(set)) print_region(session, job, swept, set);
  }
  if (args.top > 0) {
    session.print(fmt::format("\nThe top {}:\n\n", std::min(args.top, swept.candidates)));
    print_rows(session, job, swept.axes, !job.has_groups(),
               [&](const auto& use) { each_of_top(swept, use); });
  }
  for (const axis& axis : swept.axes) {
    if (!is_profiled(session, axis)) continue;
    session.print(fmt::format("\nThe best at each {}:\n\n", axis.name()));
    print_rows(session, job, {axis}, false,
               [&](const auto& use) { each_of_profile(swept, axis, use); });
  }
}

void write_summary(const session& session, const model_job& job, const swept_grid& swept,
                   io::csv_writer& csv) {
  const auto profiled = std::ranges::find_if(
      swept.axes, [&](const axis& axis) { return is_profiled(session, axis); });
  const bool is_top = profiled == swept.axes.end();
  write_candidate_header(session, job, is_top ? swept.axes : grid{*profiled}, csv);
  const auto write = [&](std::int64_t set, std::span<const double> values, double divergence) {
    write_candidate(job, swept, set, values, divergence, csv);
  };
  is_top ? each_of_top(swept, write) : each_of_profile(swept, *profiled, write);
}

void write_summaries(const session& session, const swept_grid& swept, std::int64_t set,
                     json_writer& json) {
  const sweep_result& result = swept.results[set];
  const auto write_by_axis = [&](std::string_view key, const auto& value_of) {
    json.key(key).open('{');
    for (std::size_t i = 0; i < swept.axes.size(); ++i)
      json.key(swept.axes[i].name()).number(value_of(i));
    json.close();
  };
  if (session.args().top > 0) {
    json.key("top").open('[');
    for (const scored_candidate& each : result.top) {
      const std::vector<double> values = candidate_at(swept.axes, each.index, swept.paired);
      json.open('{');
      write_by_axis("parameters", [&](std::size_t i) { return values[i]; });
      json.key("divergence").number(each.divergence).key("index").number(each.index).close();
    }
    json.close();
  }
  if (!session.args().profiles.empty()) {
    json.key("profiles").open('{');
    for (const axis& axis : swept.axes) {
      if (!result.profiles.contains(axis.name())) continue;
      json.key(axis.name()).open('{').key("values").open('[');
      for (std::int64_t i = 0; i < axis.size(); ++i) json.number(axis[i]);
      json.close().key("divergences").open('[');
      for (const double value : result.profiles.at(axis.name())) json.number(value);
      json.close().close();
    }
    json.close();
  }
  if (session.args().region && !swept.has_result(set)) json.key("region").null();
  if (session.args().region && swept.has_result(set)) {
    const region_extent found(swept, set);
    json.key("region").open('{').key("level").number(*session.args().region);
    json.key("limit").number(swept.limits[set]).key("candidates").number(found.candidates);
    write_by_axis("lower", [&](std::size_t i) { return found.ranges[i].lower; });
    write_by_axis("upper", [&](std::size_t i) { return found.ranges[i].upper; });
    json.close();
  }
}

}  // namespace kullback::cli
