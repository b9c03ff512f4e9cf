#include <algorithm>
#include <array>

#include "host/cli/commands/models/fit_report.hpp"
#include "host/cli/report/result_stream.hpp"
#include "host/io/npy/npy.hpp"
#include "host/text/fit_fields.hpp"
#include "host/text/status.hpp"

namespace kullback::cli {
namespace {

using text::parameter_figure;
using text::parameter_figures;
using text::statistics;

void write_json_fit(json_writer& json, const fit_result& fit, const fit_uncertainty& uncertainty) {
  json.open('{').key("family").text(fit.family);
  for (const parameter_figure& figure : parameter_figures) {
    write_parameters(json, figure.name, fit.*figure.values);
  }
  uncertainty.write_json(json, fit);
  json.key("divergence").number(fit.divergence);
  for (const auto& [name, value] : statistics) json.key(name).number(fit.*value);
  json.key("status").text(text::name_of(fit.status)).key("message").text_or_null(fit.message);
  json.key("boundary").text_or_null(fit.status == fit_status::boundary ? fit.message : "");
  json.key("note").text_or_null(fit.note).key("warning").text_or_null(fit.warning).close();
}

void write_json(session& session, const model_job& job, std::span<const ranking> rankings,
                const fit_uncertainty& uncertainty, io::output& out) {
  json_writer json(out);
  write_provenance(json.open('{'), session);
  if (job.has_groups()) json.key("groups").open('[');
  for (std::int64_t set = 0; set < job.size(); ++set) {
    if (job.has_groups()) json.open('{').key("group").text(job.data().names[set]);
    json.key("warning").text_or_null(rankings[set].warning).key("fits").open('[');
    for (const fit_result& fit : rankings[set].fits) write_json_fit(json, fit, uncertainty);
    json.close().key("skipped").open('[');
    for (const skipped_family& skipped : rankings[set].skipped) {
      json.open('{').key("family").text(skipped.family).key("reason").text(skipped.reason).close();
    }
    json.close().close();
  }
  if (job.has_groups()) json.close().close();
}

/// Every parameter that any fit has, in the order that they first come.
std::vector<std::string_view> parameter_names(std::span<const ranking> rankings) {
  std::vector<std::string_view> names;
  for (const ranking& ranked : rankings) {
    for (const fit_result& fit : ranked.fits) {
      for (const named_value& entry : fit.parameters) {
        if (std::find(names.begin(), names.end(), entry.name) == names.end())
          names.push_back(entry.name);
      }
    }
  }
  return names;
}

void write_csv(session& session, const model_job& job, std::span<const ranking> rankings,
               const fit_uncertainty& uncertainty, io::output& out) {
  const std::vector<std::string_view> names = parameter_names(rankings);
  io::csv_writer csv(out);
  if (job.has_groups()) csv.text(job.data().group_name);
  for (const std::string& name :
       {std::string("family"), std::string("status"), session.quantity().label()})
    csv.text(name);
  for (const std::string_view name : names) {
    for (const parameter_figure& figure : parameter_figures)
      csv.text(std::string(name).append(figure.suffix));
  }
  for (const auto& statistic : statistics) csv.text(statistic.first);
  uncertainty.write_headings(csv, names);
  csv.text("message");
  csv.end_row();

  const auto write_line = [&](std::int64_t set, const fit_result& fit) {
    if (job.has_groups()) csv.text(job.data().names[set]);
    csv.text(fit.family);
    csv.text(text::name_of(fit.status));
    csv.number(fit.divergence);
    for (const std::string_view name : names) {
      for (const parameter_figure& figure : parameter_figures)
        csv.number(figure_for(fit.*figure.values, name));
    }
    for (const auto& statistic : statistics) csv.number(fit.*statistic.second);
    uncertainty.write_cells(csv, names, fit);
    csv.text(fit.message);
    csv.end_row();
  };
  for (std::int64_t set = 0; set < job.size(); ++set) {
    for (const fit_result& fit : rankings[set].fits) write_line(set, fit);
    for (const skipped_family& skipped : rankings[set].skipped) {
      write_line(set, {.family = skipped.family, .message = skipped.reason});
    }
  }
}

/// A row of parameters for each data set, and NaN where there is no optimum.
void write_npy(session& session, std::span<const ranking> rankings, io::output& out) {
  const std::vector<std::string_view> names = parameter_names(rankings);
  std::string listed;
  for (const std::string_view name : names) listed.append(listed.empty() ? "" : ", ").append(name);
  session.note("the columns of " + session.args().output + " are " + listed);
  out.write(
      io::npy_header({}, std::array<std::int64_t, 2>{std::ssize(rankings), std::ssize(names)}));
  for (const ranking& ranked : rankings) {
    const bool found = !ranked.fits.empty() && ranked.fits[0].status != fit_status::not_converged;
    for (const std::string_view name : names) {
      const double value = found ? figure_for(ranked.fits[0].parameters, name) : fit_result::none;
      write_elements(out, &value, 1);
    }
  }
}

}  // namespace

void write_fits(session& session, const model_job& job, std::span<const ranking> rankings,
                const fit_uncertainty& uncertainty, const destination& to) {
  if (to.form == format::json) write_json(session, job, rankings, uncertainty, to.out);
  if (to.form == format::csv) write_csv(session, job, rankings, uncertainty, to.out);
  if (to.form == format::npy) write_npy(session, rankings, to.out);
}

}  // namespace kullback::cli
