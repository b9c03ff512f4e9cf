#include "host/cli/commands/models/fit_uncertainty.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/cli/commands/models/fit_report.hpp"
#include "host/io/refuse.hpp"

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
  std::int64_t refusals = 0, drawn = 0, fitted = 0;
  std::string first_refusal;
  job.run("finding the uncertainty", [&] {
    for (std::int64_t set = 0; set < job.size(); ++set) {
      for (const fit_result& fit : rankings[set].fits) {
        if (fit.status == fit_status::not_converged) continue;
        figures& own = found_[&fit];
        try {
          find(job.data().sets[set], options, fit, own);
          drawn += args.draws;
          fitted += own.fitted;
        } catch (const invalid_input& error) {
          if (!job.has_groups()) throw;
          if (refusals++ == 0)
            first_refusal = fmt::format("{}: {}", shown(job.data().names[set]), error.what());
        }
      }
    }
  });
  if (refusals > 0) {
    session.note(fmt::format("some figures are missing for {}, such as that of {}",
                             io::counted(refusals, "fit"), first_refusal));
  }
  if (fitted < drawn) {
    session.note(
        fmt::format("the bootstrap's intervals leave out the {} of {} draws that had no fit",
                    drawn - fitted, drawn));
  }
}

void fit_uncertainty::find(const data_set& data, const fit_options& options, const fit_result& fit,
                           figures& own) const {
  const arguments& args = session_.args();
  context& engine = session_.engine();
  own.quantiles.assign(args.quantiles.size(), {none, none, none});
  own.quantile_ranges.assign(args.quantiles.size(), {none, none});
  own.tests.assign(args.tests.size(), {none, none});
  own.quantiles = quantile(engine, data, options, fit, args.quantiles);
  const bootstrap_options plan{args.draws > 0 ? args.draws : bootstrap_options().draws, args.seed};
  if (args.draws > 0) add_percentiles(bootstrap(engine, data, options, fit, plan), fit, own);
  for (std::size_t i = 0; i < args.tests.size(); ++i)
    own.tests[i] = test(engine, data, options, fit, edf_statistic_named(args.tests[i]), plan);
}

void fit_uncertainty::add_percentiles(std::vector<fit_result> fits, const fit_result& fit,
                                      figures& own) const {
  const arguments& args = session_.args();
  std::erase_if(fits, [](const fit_result& each) {
    return each.status == fit_status::failed || each.status == fit_status::not_converged;
  });
  own.fitted = std::ssize(fits);
  const auto middle = [&](auto figure_of) {
    std::vector<double> values(fits.size());
    std::ranges::transform(fits, values.begin(), figure_of);
    return middle_of(std::move(values), args.confidence);
  };
  for (const named_value& entry : fit.parameters) {
    const range ends =
        middle([&](const fit_result& each) { return figure_for(each.parameters, entry.name); });
    own.lower.push_back({entry.name, ends.lower});
    own.upper.push_back({entry.name, ends.upper});
  }
  for (std::size_t i = 0; i < args.quantiles.size(); ++i) {
    own.quantile_ranges[i] = middle([&](const fit_result& each) {
      return quantile(each.fitted, {&args.quantiles[i], 1})[0];
    });
  }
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
    print_table({"parameter", level + "bootstrap interval"},
                [](auto add, const fit_result& fit, const figures& own) {
                  for (const named_value& entry : fit.parameters)
                    add({std::string(entry.name), interval(figure_for(own.lower, entry.name),
                                                           figure_for(own.upper, entry.name))});
                });
  }
  if (!args.quantiles.empty()) {
    std::vector<std::string> headings{"quantile", "estimate", level + "interval"};
    if (args.draws > 0) headings.push_back(level + "bootstrap interval");
    print_table(headings, [&](auto add, const fit_result&, const figures& own) {
      for (std::size_t i = 0; i < own.quantiles.size(); ++i) {
        const auto [value, lower, upper] = own.quantiles[i];
        const range drawn = own.quantile_ranges[i];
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
