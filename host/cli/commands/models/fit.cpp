#include "host/cli/commands/commands.hpp"
#include "host/cli/commands/models/fit_report.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

decltype(fit_options::fixed) read_fixed(const std::vector<std::string>& settings) {
  decltype(fit_options::fixed) fixed;
  for (const std::string_view setting : settings) {
    const std::size_t equals = setting.find('=');
    const auto value =
        equals == setting.npos ? std::nullopt : io::parse_number(setting.substr(equals + 1));
    if (!value) io::refuse("--fix takes NAME=VALUE, such as n=12, not {}", io::quote(setting));
    if (!fixed.emplace(setting.substr(0, equals), *value).second) {
      io::refuse("--fix gives {} twice", io::quote(setting.substr(0, equals)));
    }
  }
  return fixed;
}

bool names_one_family(const std::vector<std::string>& names) {
  return names.size() == 1 && names[0] != "discrete" && names[0] != "continuous";
}

std::vector<ranking> fit_all(session& session, const model_job& job, const fit_options& options) {
  const std::vector<std::string>& names = session.args().families;
  const std::vector<data_set>& sets = job.data().sets;
  if (!names_one_family(names)) {
    if (job.has_groups()) return rank(session.engine(), sets, names, options);
    return {rank(session.engine(), sets.front(), names, options)};
  }
  std::vector<ranking> rankings;
  for (fit_result& result : job.has_groups()
                                ? fit(session.engine(), sets, names[0], options)
                                : std::vector{fit(session.engine(), sets[0], names[0], options)}) {
    ranking& alone =
        rankings.emplace_back(ranking{.fits = {}, .skipped = {}, .warning = result.warning});
    if (result.status == fit_status::failed) {
      alone.skipped.push_back({names[0], std::move(result.message), std::move(result.why)});
    } else {
      alone.fits.push_back(std::move(result));
    }
  }
  return rankings;
}

}  // namespace

void run_fit(session& session) {
  const arguments& args = session.args();
  for (const destination& to : session.destinations()) {
    if (to.form == format::npy &&
        (!args.quantiles.empty() || !args.tests.empty() || args.draws > 0))
      io::refuse("a .npy file holds only parameters: write .csv or .json for their uncertainty");
    if (to.form == format::npy && !names_one_family(args.families)) {
      io::refuse(
          "a .npy file holds the parameters of one family: name it with --family, or write .csv");
    }
  }
  fit_options options{
      .fixed = read_fixed(args.fixed), .confidence = args.confidence, .rank_by = args.rank_by};
  model_job job(session);
  options.model = job.options();
  std::vector<ranking> rankings;
  job.run("fitting", [&] { rankings = fit_all(session, job, options); });

  for (std::int64_t set = 0; set < job.size(); ++set) {
    for (skipped_family& skipped : rankings[set].skipped)
      skipped.reason = job.located(set, skipped.why);
    if (!args.verify) continue;
    for (const fit_result& result : rankings[set].fits) {
      session.add_verification(verify_fit(job.data().sets[set], options, result));
    }
  }
  const auto has_result = [&](std::int64_t set) { return !rankings[set].fits.empty(); };
  const ranking& first = rankings.front();
  job.require_a_result(has_result, first.skipped.empty() ? "" : first.skipped.front().reason);
  if (!job.has_groups() && first.fits.front().status == fit_status::not_converged)
    session.set_status(failure);
  const fit_uncertainty uncertainty(session, job, options, rankings);
  if (session.plots()) {
    const std::int64_t set = job.set_to_plot(has_result);
    std::vector<model> models;
    for (const fit_result& result : rankings[set].fits) {
      if (result.status != fit_status::not_converged || models.empty())
        models.push_back(result.fitted);
    }
    plot::fit_chart_options chart = args.chart;
    chart.x_label = job.data().value_name;
    session.save_chart(plot::fit_chart(job.data().sets[set], models, chart));
  }
  session.meter().clear();
  for (const destination& to : session.destinations())
    write_fits(session, job, rankings, uncertainty, to);
  print_fits(session, job, rankings, uncertainty);
}

}  // namespace kullback::cli
