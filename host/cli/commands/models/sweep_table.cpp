#include <algorithm>

#include "host/cli/commands/models/sweep_report.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

void print_best(session& session, const sweep_result& result) {
  session.print(fmt::format("The best of {} is {}, with {}.",
                            io::counted(result.candidates, "candidate"),
                            describe(result.best.parameters, grid_digits),
                            amount(session.quantity(), result.divergence)));
  if (result.on_edge) {
    session.print(
        "It lies on the grid's edge, so a better one may lie beyond: widen the grid, or run "
        "'kullback fit'.");
  }
}

void print_groups(session& session, const model_job& job, const swept_grid& swept) {
  session.print(fmt::format("The best of {} for each {}:\n\n",
                            io::counted(swept.candidates, "candidate"),
                            shown(job.data().group_name)));
  text_table table("l" + std::string(swept.axes.size() + 1, 'r') + "l");
  table.add(sweep_header(session, job, swept.axes));
  for (std::int64_t set = 0; set < session.rows_shown(job.size()); ++set) {
    const sweep_result& result = swept.results[set];
    std::vector<std::string> cells{shown(job.data().names[set])};
    for (const axis& axis : swept.axes) cells.push_back(figure(swept.best(set, axis), grid_digits));
    cells.push_back(figure(swept.least(set)));
    cells.push_back(swept.has_result(set) && result.on_edge ? "on the grid's edge" : result.error);
    table.add(cells);
  }
  session.print(table.str());
  session.print_remainder(job.size(), "group");
  const auto failed =
      std::count_if(swept.results.begin(), swept.results.end(),
                    [](const sweep_result& result) { return !result.error.empty(); });
  if (failed > 0) session.remark(fmt::format("No result for {}.", io::counted(failed, "group")));
}

void print_candidates(session& session, const model_job& job, const swept_grid& swept) {
  text_table table(job.has_groups() ? "lr" : "r");
  std::vector<std::string> cells = sweep_header(session, job, swept.axes);
  table.add(cells);
  swept.each_candidate([&](std::int64_t set, std::span<const double> values, double divergence) {
    cells = candidate_cells(job, set, values, divergence);
    if (!swept.limits.empty() && swept.in_region(set, divergence))
      cells.emplace_back("in the region");
    table.add(cells);
  });
  session.print("\n");
  session.print(table.str());
}

}  // namespace

std::vector<std::string> sweep_header(const session& session, const model_job& job,
                                      const grid& axes) {
  std::vector<std::string> names;
  if (job.has_groups()) names.push_back(job.data().group_name);
  for (const axis& axis : axes) names.push_back(axis.name());
  names.push_back(session.quantity().label());
  return names;
}

std::vector<std::string> candidate_cells(const model_job& job, std::int64_t set,
                                         std::span<const double> values, double divergence) {
  std::vector<std::string> cells;
  if (job.has_groups()) cells.push_back(shown(job.data().names[set]));
  for (const double value : values) cells.push_back(figure(value, grid_digits));
  cells.push_back(figure(divergence));
  return cells;
}

void print_sweeps(session& session, model_job& job, const swept_grid& swept) {
  job.has_groups() ? print_groups(session, job, swept) : print_best(session, swept.results.front());
  print_summaries(session, job, swept);
  if (session.args().all && session.shows_table() && !summarises(session))
    print_candidates(session, job, swept);
  text_table facts("l");
  facts.add({"family", session.args().families.front()});
  job.print_facts(facts);
  const auto noted = std::find_if(swept.results.begin(), swept.results.end(),
                                  [](const sweep_result& result) { return !result.note.empty(); });
  if (noted != swept.results.end()) job.explain(noted->note);
}

}  // namespace kullback::cli
