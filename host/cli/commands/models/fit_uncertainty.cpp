#include "host/cli/commands/models/fit_uncertainty.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/cli/commands/models/fit_report.hpp"

namespace kullback::cli {
namespace {

constexpr double none = fit_result::none;

/// The middle of the values, without interpolating, since some may be infinite.
range middle_of(std::vector<double> values, double confidence) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) return {none, none};
  std::ranges::sort(values);
  const double place = static_cast<double>(values.size() + 1) * (1 - confidence) / 2;
  const auto outside = std::min(static_cast<std::size_t>(std::max(std::round(place) - 1, 0.)),
                                (values.size() - 1) / 2);
  return {values[outside], values[values.size() - 1 - outside]};
}

std::string interval(double lower, double upper) {
  return std::isnan(lower) && std::isnan(upper) ? "-" : figure(lower) + " to " + figure(upper);
}

}  // namespace

fit_uncertainty::fit_uncertainty(session& session, model_job& job, const fit_options& options,
                                 std::span<const ranking> rankings)
    : session_(session), job_(job), rankings_(rankings) {
  const arguments& args = session.args();
  if (args.quantiles.empty() && args.tests.empty() && args.draws == 0) return;
  job.run("finding the uncertainty", [&] {
    for (std::int64_t set = 0; set < job.size(); ++set) {
      for (const fit_result& fit : rankings[set].fits) {
        if (fit.status != fit_status::not_converged)
          found_.emplace(&fit, find(job.data().sets[set], options, fit));
      }
    }
  });
}

fit_uncertainty::figures fit_uncertainty::find(const data_set& data, const fit_options& options,
                                               const fit_result& fit) const {
  const arguments& args = session_.args();
  context& engine = session_.engine();
  figures own;
  own.quantiles = quantile(engine, data, options, fit, args.quantiles);
  const bootstrap_options plan{args.draws > 0 ? args.draws : bootstrap_options().draws, args.seed};
  for (const std::string& name : args.tests)
    own.tests.push_back(test(engine, data, options, fit, edf_statistic_named(name), plan));
  if (args.draws == 0) return own;

  std::vector<fit_result> fits = bootstrap(engine, data, options, fit, plan);
  std::erase_if(fits, [](const fit_result& each) {
    return each.status == fit_status::failed || each.status == fit_status::not_converged;
  });
  own.fitted = std::ssize(fits);
  const auto middle = [&](auto figure_of) {
    std::vector<double> values(fits.size());
    std::ranges::transform(fits, values.begin(), figure_of);
    return middle_of(std::move(values), options.confidence);
  };
  for (const named_value& entry : fit.parameters) {
    const range ends =
        middle([&](const fit_result& each) { return figure_for(each.parameters, entry.name); });
    own.lower.push_back({entry.name, ends.lower});
    own.upper.push_back({entry.name, ends.upper});
  }
  for (const double& p : args.quantiles) {
    own.quantile_ranges.push_back(middle([&](const fit_result& each) {
      return quantile(each.fitted, {&p, 1})[0];
    }));
  }
  return own;
}

void fit_uncertainty::write_json(json_writer& json, const fit_result& fit) const {
  json.key("covariance");
  fit.covariance.empty() ? json.null() : json.open('[');
  for (std::size_t i = 0, size = fit.parameters.size(); i < fit.covariance.size(); i += size) {
    json.open('[');
    for (std::size_t j = 0; j < size; ++j) json.number(fit.covariance[i + j]);
    json.close();
  }
  if (!fit.covariance.empty()) json.close();

  const auto entry = found_.find(&fit);
  if (entry == found_.end()) return;
  const figures& own = entry->second;
  const arguments& args = session_.args();
  if (!own.quantiles.empty()) json.key("quantiles").open('[');
  for (std::size_t i = 0; i < own.quantiles.size(); ++i) {
    const auto [value, lower, upper] = own.quantiles[i];
    json.open('{').key("p").number(args.quantiles[i]).key("value").number(value);
    json.key("lower").number(lower).key("upper").number(upper);
    if (args.draws > 0) {
      json.key("bootstrap_lower").number(own.quantile_ranges[i].lower);
      json.key("bootstrap_upper").number(own.quantile_ranges[i].upper);
    }
    json.close();
  }
  if (!own.quantiles.empty()) json.close();
  if (!own.tests.empty()) json.key("tests").open('[');
  for (std::size_t i = 0; i < own.tests.size(); ++i) {
    json.open('{').key("test").text(args.tests[i]).key("statistic").number(own.tests[i].statistic);
    json.key("p_value").number(own.tests[i].p_value).close();
  }
  if (!own.tests.empty()) json.close();
  if (args.draws == 0) return;
  json.key("bootstrap").open('{').key("draws").number(args.draws).key("fitted").number(own.fitted);
  write_parameters(json, "lower", own.lower);
  write_parameters(json, "upper", own.upper);
  json.close();
}

template <class Visit>
void fit_uncertainty::for_each_column(std::span<const std::string_view> parameters,
                                      const fit_result& fit, Visit visit) const {
  const arguments& args = session_.args();
  const auto entry = found_.find(&fit);
  const figures* own = entry == found_.end() ? nullptr : &entry->second;
  const auto visit_bootstrap = [&](std::string_view name, range ends) {
    visit(fmt::format("{}_bootstrap_lower", name), ends.lower);
    visit(fmt::format("{}_bootstrap_upper", name), ends.upper);
  };
  for (std::size_t i = 0; i < args.quantiles.size(); ++i) {
    const std::string name = fmt::format("quantile_{}", args.quantiles[i]);
    const quantile_estimate found =
        own != nullptr ? own->quantiles[i] : quantile_estimate{none, none, none};
    visit(name, found.value);
    visit(name + "_lower", found.lower);
    visit(name + "_upper", found.upper);
    if (args.draws > 0)
      visit_bootstrap(name, own != nullptr ? own->quantile_ranges[i] : range{none, none});
  }
  for (const std::string_view name : parameters.first(args.draws > 0 ? parameters.size() : 0)) {
    visit_bootstrap(name, own != nullptr
                              ? range{figure_for(own->lower, name), figure_for(own->upper, name)}
                              : range{none, none});
  }
  for (std::size_t i = 0; i < args.tests.size(); ++i) {
    const test_result found = own != nullptr ? own->tests[i] : test_result{none, none};
    visit(args.tests[i], found.statistic);
    visit(args.tests[i] + "_p_value", found.p_value);
  }
}

void fit_uncertainty::write_headings(io::csv_writer& csv,
                                     std::span<const std::string_view> parameters) const {
  for_each_column(parameters, {}, [&](const std::string& name, double) { csv.text(name); });
}

void fit_uncertainty::write_cells(io::csv_writer& csv, std::span<const std::string_view> parameters,
                                  const fit_result& fit) const {
  for_each_column(parameters, fit, [&](const std::string&, double value) { csv.number(value); });
}

template <class AddRows>
void fit_uncertainty::print_table(const std::vector<std::string>& headings,
                                  AddRows add_rows) const {
  const bool has_groups = job_.has_groups(), names_family = has_groups || found_.size() > 1;
  text_table table(std::string(1 + (has_groups ? 1 : 0) + (names_family ? 1 : 0), 'l') + 'r');
  const auto add = [&](std::string group, std::string_view family, std::vector<std::string> cells) {
    cells.resize(headings.size());
    if (names_family) cells.emplace(cells.begin(), family);
    if (has_groups) cells.insert(cells.begin(), std::move(group));
    table.add(cells);
  };
  add(shown(job_.data().group_name), "family", headings);
  for (std::int64_t set = 0; set < session_.rows_shown(job_.size()); ++set) {
    const std::string group = has_groups ? shown(job_.data().names[set]) : "";
    for (const fit_result& fit : rankings_[set].fits) {
      if (const auto own = found_.find(&fit); own != found_.end()) {
        add_rows([&](std::vector<std::string> cells) { add(group, fit.family, std::move(cells)); },
                 fit, own->second);
      }
      if (has_groups && !session_.args().all) break;
    }
  }
  session_.print("\n" + table.str());
}

void fit_uncertainty::print() const {
  const arguments& args = session_.args();
  if (found_.empty()) return;
  const std::string level = fmt::format("{:g}% ", 100 * args.confidence);
  if (args.draws > 0) {
    print_table({"parameter", level + "bootstrap interval"}, [](auto add, const fit_result& fit,
                                                                const figures& own) {
      for (const named_value& entry : fit.parameters)
        add({std::string(entry.name), interval(own.lower[entry.name], own.upper[entry.name])});
    });
  }
  if (!args.quantiles.empty()) {
    std::vector<std::string> headings{"quantile", "estimate", level + "interval"};
    if (args.draws > 0) headings.push_back(level + "bootstrap interval");
    print_table(headings, [&](auto add, const fit_result&, const figures& own) {
      for (std::size_t i = 0; i < own.quantiles.size(); ++i) {
        const auto [value, lower, upper] = own.quantiles[i];
        const range drawn = args.draws > 0 ? own.quantile_ranges[i] : range{none, none};
        add({fmt::format("{}", args.quantiles[i]), figure(value), interval(lower, upper),
             interval(drawn.lower, drawn.upper)});
      }
    });
  }
  if (args.tests.empty()) return;
  print_table(
      {"test", "statistic", "p-value"}, [&](auto add, const fit_result&, const figures& own) {
        for (std::size_t i = 0; i < own.tests.size(); ++i)
          add({args.tests[i], figure(own.tests[i].statistic, 4), figure(own.tests[i].p_value, 3)});
      });
}

}  // namespace kullback::cli
