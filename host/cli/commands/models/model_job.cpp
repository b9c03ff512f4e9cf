#include "host/cli/commands/models/model_job.hpp"

#include <algorithm>
#include <numeric>

#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

io::outcome_kind outcomes_of(const std::vector<std::string>& names) {
  using enum io::outcome_kind;
  const auto kind_of = [](const std::string& name) {
    if (name == "discrete" || name == "continuous")
      return name == "discrete" ? counts : measurements;
    const family_info family = family_named(name);
    return !family.discrete ? measurements : family.support.lower >= 0 ? counts : any;
  };
  const bool agree =
      !names.empty() && std::ranges::count(names, kind_of(names[0]), kind_of) == std::ssize(names);
  return agree ? kind_of(names[0]) : any;
}

/// Such as "20 observations, 10 right-censored".
std::string describe(const censored& data) {
  double all = 0, right = 0, left = 0, between = 0;
  for (std::size_t i = 0; i < data.lower.size(); ++i) {
    const double count = data.counts.empty() ? 1 : data.counts[i];
    all += count;
    if (data.lower[i] == data.upper[i]) continue;
    (std::isinf(data.upper[i]) ? right : std::isinf(data.lower[i]) ? left : between) += count;
  }
  std::string words = fmt::format("{:.10g} observations", all);
  for (const auto& [count, side] :
       {std::pair(right, "right"), std::pair(left, "left"), std::pair(between, "interval")}) {
    if (count > 0) words += fmt::format(", {:.10g} {}-censored", count, side);
  }
  return words;
}

std::string total_of(std::span<const double> counts) {
  return fmt::format("{:.10g}", std::accumulate(counts.begin(), counts.end(), 0.0));
}

}  // namespace

model_job::model_job(session& session)
    : session_(session),
      data_(io::read_data_sets(session.args().inputs.front(), session.reading(),
                               outcomes_of(session.args().families))) {
  session.add_reading(data_.source, data_.reading);
  const data_set& first = data_.sets.front();
  if (std::holds_alternative<censored>(first) || std::holds_alternative<exposed>(first))
    session.report_measure("cross_entropy");
}

model_options model_job::options() const {
  const arguments& args = session_.args();
  return {args.measure, args.base, args.truncate, args.histograms.bins};
}

void model_job::run(std::string activity, const std::function<void()>& work) {
  session_.meter().begin(std::move(activity));
  try {
    work();
  } catch (const invalid_input& error) {
    if (has_groups() || error.cause == cause::unknown_name) throw;
    io::refuse("{}: {}", data_.source, located(0, error));
  }
}

std::string model_job::located(std::int64_t set, const fault& why) const {
  const bool is_value =
      why.cause == cause::bad_outcome &&
      (why.argument == "observation" || why.argument == "outcome" || why.argument == "exposure");
  const auto line = is_value ? data_.line_of(set, why.bin) : std::nullopt;
  if (!line) return why.message();
  return fmt::format("{}{}the {} at line {} {}", why.rule, why.rule.empty() ? "" : ": ",
                     why.argument, *line, why.problem);
}

void model_job::require_a_result(const std::function<bool(std::int64_t)>& has_result,
                                 std::string_view reason) const {
  for (std::int64_t set = 0; set < size(); ++set) {
    if (has_result(set)) return;
  }
  if (!has_groups()) io::refuse("{}: {}", data_.source, reason);
  io::refuse("{}: no group has a result; for {}: {}", data_.source, io::quote(data_.names[0]),
             reason);
}

std::int64_t model_job::set_to_plot(const std::function<bool(std::int64_t)>& has_result) {
  const auto named = session_.row_to_plot(data_.names, size());
  std::int64_t set = named.value_or(0);
  while (!named && set + 1 < size() && !has_result(set)) ++set;
  if (!has_result(set)) io::refuse("--plot: {} has no result to draw", io::quote(data_.names[set]));
  if (has_groups() && !named) {
    session_.note(fmt::format("the chart is of {}; --plot-for chooses another group",
                              io::quote(data_.names[set])));
  }
  return set;
}

std::string model_job::describe_data() const {
  if (has_groups())
    return fmt::format("{} by {}", io::counted(size(), "data set"), data_.group_name);
  const data_set& data = data_.sets.front();
  if (const auto* raw = std::get_if<observations>(&data)) {
    return io::counted(std::ssize(raw->values), "observation");
  }
  if (const auto* table = std::get_if<counts>(&data)) {
    return fmt::format("{} with a total of {}", io::counted(std::ssize(table->values), "outcome"),
                       total_of(table->counts));
  }
  if (const auto* binned = std::get_if<bins>(&data)) {
    return fmt::format("{} with a total of {}", io::counted(std::ssize(binned->counts), "bin"),
                       total_of(binned->counts));
  }
  if (const auto* limits = std::get_if<censored>(&data)) return describe(*limits);
  if (const auto* events = std::get_if<exposed>(&data)) {
    return io::counted(std::ssize(events->values), events->counts.empty() ? "count" : "outcome") +
           " with exposure";
  }
  return "a density at " + io::counted(std::ssize(std::get<density>(data).x), "point");
}

void model_job::print_facts(text_table facts) {
  facts.add({"data", fmt::format("{}: {}", data_.source, describe_data())});
  facts.add({"read", session_.readings().front()});
  if (const auto& range = session_.args().truncate) {
    facts.add({"truncated", fmt::format("from {} to {}", range->lower, range->upper)});
  }
  facts.add({"device", std::string(session_.engine().last_device())});
  session_.print("\n" + facts.str());
}

void model_job::explain(std::string_view note) {
  if (!note.empty())
    session_.remark(session_.shows_table() ? fmt::format("Note: {}.", note) : std::string(note));
}

std::string describe(const parameter_values& parameters, int digits) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", name, figure(value, digits));
  }
  return text;
}

void write_parameters(json_writer& json, std::string_view key, const parameter_values& parameters) {
  json.key(key);
  if (parameters.size() == 0) {
    json.null();
    return;
  }
  json.open('{');
  for (const auto& [name, value] : parameters) json.key(name).number(value);
  json.close();
}

}  // namespace kullback::cli
