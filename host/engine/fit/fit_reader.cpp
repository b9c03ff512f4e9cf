#include <fmt/format.h>

#include <algorithm>

#include "host/engine/fit/fit_setup.hpp"
#include "host/engine/formulas/defined_family.hpp"
#include "host/engine/models/wording.hpp"

namespace kullback {
namespace {

/// Which parameters of the family that was searched run off, and where to.
std::string drift_text(const fit_record& record, const family_definition& searched,
                       bool alternative) {
  std::string text;
  for (int i = 0; i < searched.count(); ++i) {
    const drift way = record.drifting[i];
    if (way == drift::none) continue;
    const std::string_view name = searched.parameter(i, alternative);
    const family::domain& domain = searched.traits.at(i, alternative).domain;
    const double value = record.parameters[i].value;
    const bool on_floor =
        way == drift::to_lower && record.limit == limit_reason::none && value > domain.lower;
    text += text.empty() ? "" : ", ";
    const bool is_removed =
        searched.defined != nullptr && searched.defined->program.hints.removed.has(i);
    text +=
        is_removed ? fmt::format("{} is not identified, since normalising removes it", name)
        : way == drift::undetermined && searched.defined != nullptr
            ? fmt::format("{} is not identified: the data does not determine it", name)
        : way == drift::undetermined ? fmt::format("the data does not determine {}", name)
        : on_floor
            ? fmt::format("{} -> {:g} (the narrowest that these bins can show)", name, value)
            : fmt::format("{} -> {:g}", name, way == drift::to_upper ? domain.upper : domain.lower);
  }
  return text.empty() ? text : text + ": no single optimum lies inside the family's domain";
}

const family_limit& limit_of(const fit_record& record, const family_definition& family) {
  return record.limit == limit_reason::other_no_better ? family.limits.back()
                                                       : family.limits.front();
}

std::string message_of(const fit_record& record, const fit_setup& setup,
                       const family_definition& searched) {
  if (record.status == fit_status::converged) return {};
  if (record.status == fit_status::not_converged)
    return "the search did not converge: these are the best parameters that it saw";
  std::string own = record.detail.why ? fault_of(record.detail, setup, "").message()
                                      : drift_text(record, searched,
                                                   setup.reports_alternative(record.detail.kind));
  if (setup.rules.truncated && !searched.truncated_limit.empty() &&
      record.drifting[0] != drift::none && record.drifting[1] == drift::to_upper)
    own += fmt::format("; the truncated {} tends to {}", searched.name, searched.truncated_limit);
  if (record.limit == limit_reason::none) return own;
  return (record.limit == limit_reason::collapsed
              ? fmt::format("{}, so the best fit is a {}", setup.family.collapse, searched.name)
              : limit_of(record, setup.family).meaning) +
         (own.empty() ? "" : "; there, " + own);
}

std::string note_of(const fit_record& record, const fit_setup& setup) {
  std::string note(note_on(record.detail.kind, setup.rules));
  if (record.noise > 0)
    note += fmt::format(": sampling alone would give a true model 0 +- {:.2g}", record.noise);
  return note;
}

std::string warning_on(const fit_record& record) {
  if (record.outside == 0) return {};
  return fmt::format(
      "the fitted model expects {} outside the bins, where the fit took there to be none: if the "
      "bins cover only a window, give its ends as truncate",
      record.sample_size > 0
          ? fmt::format("{:.0f} observations", record.outside * record.sample_size)
          : fmt::format("{:.2g}% of the data", 100 * record.outside));
}

/// Of the listed parameters that are `shown`.
std::vector<double> covariance_of(const fit_record& record, const fit_setup& setup,
                                  std::span<const int> shown) {
  std::vector<double> matrix;
  if (std::ranges::all_of(shown, [&](int i) { return std::isnan(record.parameters[i].error); }))
    return matrix;
  matrix.reserve(shown.size() * shown.size());
  for (const int i : shown) {
    const double error = setup.fit.fixed.has(i) ? 0 : record.parameters[i].error;
    for (const int j : shown) {
      const parameter_pair pair{std::min(i, j), std::max(i, j)};
      matrix.push_back(i == j ? error * error : record.covariances[pair.index()]);
    }
  }
  return matrix;
}

}  // namespace

fit_result fit_setup::read(matrix_view<const double> table, std::int64_t set) const {
  fit_record record;
  record.fields(family.traits, listed, from_column{table, set});
  const bool at_limit = record.limit != limit_reason::none && !family.limits.empty();
  fit_result result{.family = family.key, .status = record.status};
  result.measure = measure_on(record.detail.kind);
  const bool alternative = reports_alternative(record.detail.kind);
  int shown[max_parameters];
  for (int i = 0; i < listed; ++i) {
    if (alternative && listed > family.count() && i == family.traits.alternative_position) continue;
    const estimate& own = record.parameters[i];
    shown[result.parameters.size()] = i;
    result.parameters.push_back({listed_name(i), own.value});
    result.standard_errors.push_back({listed_name(i), own.error});
    result.lower.push_back({listed_name(i), own.lower});
    result.upper.push_back({listed_name(i), own.upper});
  }
  if (record.status == fit_status::failed) {
    record.detail.model.alternative = fit.search_alternative;
    result.why = fault_of(record.detail, *this, "no parameters fit");
    result.message = result.why.message();
    return result;
  }

  const family_definition& searched = at_limit ? *limit_of(record, family).family : family;
  record.detail.model.alternative = alternative && !at_limit;
  result.message = message_of(record, *this, searched);
  result.note = note_of(record, *this);
  result.warning = warning_on(record);
  result.fitted = {searched.key, searched.named(record.detail.model), options.truncate};
  result.covariance = covariance_of(record, *this, {shown, result.parameters.size()});
  result.divergence = record.divergence;
  result.sample_size = record.sample_size;
  result.log_likelihood = record.log_likelihood;
  result.aic = record.aic;
  result.bic = record.bic;
  result.g_statistic = record.g_statistic;
  result.degrees_of_freedom = record.degrees_of_freedom;
  result.p_value = record.p_value;
  return result;
}

}  // namespace kullback
