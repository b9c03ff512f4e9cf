#include "host/cli/commands/models/sweep_report.hpp"
#include "host/cli/report/result_stream.hpp"
#include "host/io/npy/npy.hpp"

namespace kullback::cli {
namespace {

void write_best(const model_job& job, const swept_grid& swept, io::csv_writer& csv) {
  csv.text("on_edge");
  if (job.has_groups()) csv.text("error");
  csv.end_row();
  for (std::int64_t set = 0; set < job.size(); ++set) {
    if (job.has_groups()) csv.text(job.data().names[set]);
    for (const axis& axis : swept.axes) csv.number(swept.best(set, axis));
    csv.number(swept.least(set));
    csv.text(!swept.has_result(set) ? "" : swept.results[set].on_edge ? "true" : "false");
    if (job.has_groups()) csv.text(swept.results[set].error);
    csv.end_row();
  }
}

void write_npy(const model_job& job, const swept_grid& swept, io::output& out) {
  std::vector<std::int64_t> shape;
  if (job.has_groups()) shape.push_back(job.size());
  if (swept.paired) shape.push_back(swept.candidates);
  for (const axis& axis : swept.axes) {
    if (!swept.paired && axis.size() > 1) shape.push_back(axis.size());
  }
  if (shape.empty()) shape.push_back(1);
  out.write(io::npy_header({}, shape));
  write_elements(out, swept.divergences.data(), std::ssize(swept.divergences));
}

void write_json(session& session, const model_job& job, const swept_grid& swept,
                const destination& to) {
  json_writer json(to.out);
  json.open('{').key("family").text(session.args().families.front());
  write_provenance(json, session);
  json.key("candidates").number(swept.candidates);
  if (job.has_groups()) json.key("groups").open('[');
  for (std::int64_t set = 0; set < job.size(); ++set) {
    const sweep_result& result = swept.results[set];
    if (job.has_groups()) {
      json.open('{').key("group").text(job.data().names[set]);
      json.key("error").text_or_null(result.error);
    }
    write_parameters(json, "best",
                     swept.has_result(set) ? result.best.parameters : parameter_values());
    json.key("divergence").number(swept.least(set)).key("on_edge").boolean(result.on_edge);
    json.key("best_index");
    swept.has_result(set) ? json.number(result.best_index) : json.null();
    json.key("note").text_or_null(result.note);
    write_summaries(session, swept, set, json);
    if (lists_all(session, to)) {
      json.key("divergences").open('[');
      for (const double value : swept.divergences_of(set)) json.number(value);
      json.close();
    }
    json.close();
  }
  if (job.has_groups()) json.close().close();
}

}  // namespace

void write_candidate_header(const session& session, const model_job& job, const grid& axes,
                            io::csv_writer& csv) {
  for (const std::string& name : sweep_header(session, job, axes)) csv.text(name);
  if (session.args().region) csv.text("in_region");
  csv.end_row();
}

void write_candidate(const model_job& job, const swept_grid& swept, std::int64_t set,
                     std::span<const double> values, double divergence, io::csv_writer& csv) {
  if (job.has_groups()) csv.text(job.data().names[set]);
  for (const double value : values) csv.number(value);
  csv.number(divergence);
  if (!swept.limits.empty()) csv.text(swept.in_region(set, divergence) ? "true" : "false");
  csv.end_row();
}

void write_sweeps(session& session, const model_job& job, const swept_grid& swept,
                  const destination& to) {
  if (to.form == format::json) return write_json(session, job, swept, to);
  if (to.form == format::npy) return write_npy(job, swept, to.out);
  io::csv_writer csv(to.out);
  if (summarises(session)) return write_summary(session, job, swept, csv);
  if (!lists_all(session, to) && !session.args().region) {
    for (const std::string& name : sweep_header(session, job, swept.axes)) csv.text(name);
    return write_best(job, swept, csv);
  }
  write_candidate_header(session, job, swept.axes, csv);
  swept.each_candidate([&](std::int64_t set, std::span<const double> values, double divergence) {
    if (lists_all(session, to) || swept.in_region(set, divergence))
      write_candidate(job, swept, set, values, divergence, csv);
  });
}

}  // namespace kullback::cli
