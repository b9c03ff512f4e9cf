#include <algorithm>

#include "host/cli/commands/models/fit_report.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

/// Six digits, and more where the standard error lies below the last of them.
int digits_for(const fit_result& fit) {
  double digits = 6;
  for (const auto& [name, value] : fit.parameters) {
    const double error = figure_for(fit.standard_errors, name);
    if (error > 0 && std::isfinite(value))
      digits = std::max(digits, 3 + std::log10(std::abs(value) / error));
  }
  return static_cast<int>(std::min(digits, 15.0));
}

std::string rounded(double value, int decimals) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, decimals);
}

std::string p_value(const fit_result& fit) {
  if (fit.p_value < 1e-300) return "<1e-300";
  return std::isnan(fit.p_value) ? "-" : fmt::format("{:.3g}", fit.p_value);
}

/// The parameters, and a mark if they are not an ordinary optimum.
std::string summary(const fit_result& fit) {
  std::string text = describe(fit.parameters, digits_for(fit));
  if (fit.status == fit_status::boundary) text += " (boundary)";
  if (fit.status == fit_status::not_converged) text += " (NOT CONVERGED)";
  return text;
}

void print_estimates(session& session, const fit_result& fit) {
  const auto exists = [](const named_value& entry) { return !std::isnan(entry.value); };
  if (std::none_of(fit.standard_errors.begin(), fit.standard_errors.end(), exists)) return;
  const auto precise = [digits = digits_for(fit)](double value) { return figure(value, digits); };
  text_table table("lr");
  table.add({"parameter", "estimate", "standard error",
             fmt::format("{:g}% interval", 100 * session.args().confidence)});
  for (const auto& [name, value] : fit.parameters) {
    const double lower = figure_for(fit.lower, name), upper = figure_for(fit.upper, name);
    table.add({std::string(name), precise(value), figure(figure_for(fit.standard_errors, name)),
               std::isnan(lower) ? "-" : precise(lower) + " to " + precise(upper)});
  }
  session.print("\n" + table.str());
}

void print_ranking(session& session, const ranking& ranked) {
  const fit_result& best = ranked.fits.front();
  const bool has_criteria = !std::isnan(best.bic),
             by_aic = session.args().rank_by == criterion::aic;
  text_table table(has_criteria ? "lrrrrrl" : "lrl");
  const auto add = [&](std::vector<std::string> cells) {
    if (!has_criteria) cells.erase(cells.begin() + 2, cells.begin() + 6);
    table.add(cells);
  };
  add({"family", session.quantity().label(), "AIC", "BIC", by_aic ? "ΔAIC" : "ΔBIC", "p-value",
       "parameters"});
  for (const fit_result& fit : ranked.fits) {
    add({std::string(fit.family), figure(fit.divergence), rounded(fit.aic, 2), rounded(fit.bic, 2),
         rounded(by_aic ? fit.aic - best.aic : fit.bic - best.bic, 2), p_value(fit), summary(fit)});
  }
  session.print("\n" + table.str());
}

text_table print_single(session& session, const ranking& ranked) {
  const fit_result& best = ranked.fits.front();
  const std::string what = fmt::format("{}, with {}", describe(best.parameters, digits_for(best)),
                                       amount(session.quantity(), best.divergence));
  if (!ranked.warning.empty()) session.remark(fmt::format("Warning: {}.", ranked.warning));
  if (best.status == fit_status::not_converged) {
    session.remark(fmt::format("The {} fit did NOT converge: {}.", best.family, best.message));
    session.print(fmt::format("It stopped at {}.", what));
  } else if (ranked.fits.size() > 1) {
    session.print(
        fmt::format("The best of {} families is {}: {}.", ranked.fits.size(), best.family, what));
  } else {
    session.print(fmt::format("The best {} is {}.", best.family, what));
  }
  if (best.status == fit_status::boundary)
    session.print(fmt::format("It is at a boundary, {}.", best.message));
  print_estimates(session, best);
  if (ranked.fits.size() > 1) print_ranking(session, ranked);

  text_table facts("l");
  if (!std::isnan(best.log_likelihood)) {
    facts.add({"log-likelihood", fmt::format("{:.3f} (AIC {:.2f}, BIC {:.2f})", best.log_likelihood,
                                             best.aic, best.bic)});
  }
  if (!std::isnan(best.p_value)) {
    facts.add(
        {"test of fit",
         fmt::format("G = {:.4g} on {} of freedom, p-value {}", best.g_statistic,
                     io::counted(std::llround(best.degrees_of_freedom), "degree"), p_value(best))});
  }
  for (const fit_result& fit : std::span(ranked.fits).subspan(1)) {
    if (fit.message.empty()) continue;
    facts.add({fit.status == fit_status::boundary ? "boundary" : "not converged",
               fmt::format("{}: {}", fit.family, fit.message)});
  }
  for (const skipped_family& skipped : ranked.skipped) {
    facts.add({"skipped", skipped.reason.starts_with(skipped.family)
                              ? skipped.reason
                              : fmt::format("{}: {}", skipped.family, skipped.reason)});
  }
  return facts;
}

void print_groups(session& session, const model_job& job, std::span<const ranking> rankings) {
  const auto warned = [](const ranking& ranked) { return !ranked.warning.empty(); };
  if (const auto first = std::ranges::find_if(rankings, warned); first != rankings.end()) {
    session.remark(fmt::format("Warning for {}, such as {}: {}.",
                               io::counted(std::ranges::count_if(rankings, warned), "group"),
                               shown(job.data().names[first - rankings.begin()]), first->warning));
  }
  session.print(fmt::format("The best fit for each {}:\n\n", shown(job.data().group_name)));
  text_table table("llrrl");
  table.add({shown(job.data().group_name), "family", session.quantity().label(), "p-value",
             "parameters"});
  for (std::int64_t set = 0; set < session.rows_shown(job.size()); ++set) {
    const ranking& ranked = rankings[set];
    const std::string name = shown(job.data().names[set]);
    if (ranked.fits.empty())
      table.add({name, "-", "-", "-", "no fit: " + ranked.skipped.at(0).reason});
    for (const fit_result& fit : ranked.fits) {
      table.add(
          {name, std::string(fit.family), figure(fit.divergence), p_value(fit), summary(fit)});
      if (!session.args().all) break;
    }
  }
  session.print(table.str());
  session.print_remainder(job.size(), "group");
  std::int64_t failed = 0, unfinished = 0;
  for (const ranking& ranked : rankings) {
    failed += ranked.fits.empty();
    unfinished += !ranked.fits.empty() && ranked.fits.front().status == fit_status::not_converged;
  }
  if (failed > 0) session.remark(fmt::format("No fit for {}.", io::counted(failed, "group")));
  if (unfinished > 0)
    session.remark(fmt::format("Not converged for {}.", io::counted(unfinished, "group")));
}

}  // namespace

void print_fits(session& session, model_job& job, std::span<const ranking> rankings,
                const fit_uncertainty& uncertainty) {
  text_table facts("l");
  if (job.has_groups()) {
    print_groups(session, job, rankings);
  } else {
    facts = print_single(session, rankings.front());
  }
  uncertainty.print();
  job.print_facts(facts);
  const auto fitted = std::find_if(rankings.begin(), rankings.end(),
                                   [](const ranking& ranked) { return !ranked.fits.empty(); });
  if (fitted != rankings.end()) job.explain(fitted->fits.front().note);
}

}  // namespace kullback::cli
