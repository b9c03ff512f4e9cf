#include "host/engine/models/wording.hpp"

#include <fmt/format.h>

#include "host/engine/formulas/candidate_checks.hpp"

namespace kullback {
namespace {

using fmt::format;

const char* value_noun(data_kind kind) {
  return kind == data_kind::observations || is_paired(kind) ? "observation"
         : kind == data_kind::bins                          ? "edge"
         : kind == data_kind::density                       ? "x"
                                                            : "outcome";
}

std::string size_problem(data_kind kind, double values, double weights) {
  if (kind == data_kind::bins)
    return format("{} bins need {} edges, not {}", weights, weights + 1, values);
  if (kind == data_kind::density)
    return format("the density has {} values but {} of x", weights, values);
  return format("there are {} {}s but {} counts", values, value_noun(kind), weights);
}

/// Fifteen digits hide the step by which a limit such as ">5" excludes its number.
std::string range_text(double lower, double upper) {
  if (lower == upper) return format("{:.15g}", lower);
  if (lower == -math::infinity && upper < math::infinity) return format("up to {:.15g}", upper);
  if (upper == math::infinity && lower > -math::infinity) return format("from {:.15g} up", lower);
  return format("from {:.15g} to {:.15g}", lower, upper);
}

std::string limits_problem(double lower, double upper) {
  if (std::isnan(lower) || std::isnan(upper)) {
    return format("has NaN for its {}: an open end is {}",
                  std::isnan(lower) ? "lower limit" : "upper limit",
                  std::isnan(lower) ? "-inf" : "inf");
  }
  if (lower == upper) return format("is {}, not a finite number", lower);
  return format("has a lower limit of {}, which is above its upper limit of {}", lower, upper);
}

std::string overlap_problem(double lower, double upper, const std::string& family) {
  if (upper == math::infinity || lower == -math::infinity) {
    return format("every observation is censored on the {}, which gives {} no finite optimum",
                  upper == math::infinity ? "right" : "left", family);
  }
  return format(
      "every observation could be {}{}, censored or not: such constant data gives {} no finite "
      "optimum",
      lower == upper ? "" : "one value ", range_text(lower, upper), family);
}

std::string outcome_problem(finding found, double x, const model_setup& setup) {
  const std::string& name = setup.family.name;
  const family::domain& ends = setup.rules.family.support.ends;
  if (found == finding::not_a_count) {
    return format("is {}, which is {}, but {} takes whole numbers{}", x,
                  x < 0 && ends.lower >= 0 ? "negative"
                  : std::abs(x) < 0x1p52   ? "fractional"
                                           : "too large to count exactly",
                  name, ends.lower < 0 ? "" : " from 0 up");
  }
  if (found == finding::outside_truncation) {
    return format("is {}, outside the truncation from {} to {}", x, setup.rules.truncation.lower,
                  setup.rules.truncation.upper);
  }
  if (x < ends.lower || x > ends.upper) {
    return format("is {}, which is impossible: the support of {} {} at {}", x, name,
                  x < ends.lower ? "starts" : "ends", x < ends.lower ? ends.lower : ends.upper);
  }
  return format(
      "is {}, outside the support of {}, where the likelihood is 0 or unbounded; bins that {} at "
      "{} are fine",
      x == 0 ? "zero" : format("{}", x), name, x == ends.lower ? "start" : "end",
      std::abs(x) == 0 ? 0. : x);
}

std::string impossibility(const explanation& detail, const family_definition& family) {
  std::string model;
  for (const auto& [name, value] : family.named(detail.model))
    model += format("{}{} = {}", model.empty() ? "" : ", ", name, value);
  model = format("{}({})", family.name, model);
  const auto [found, index, first, second] = detail.why;
  switch (found) {
    case finding::impossible_truncation:
      return model + " has no mass within the truncation";
    case finding::impossible_cell:
      return format("the cell from {} to {} is impossible under {}", first, second, model);
    case finding::impossible_outcome:
      return format("outcome {} is impossible under {}", first, model);
    default:
      return "the divergence overflows under " + model;
  }
}

}  // namespace

fault fault_of(const explanation& detail, const model_setup& setup, std::string_view doing) {
  const diagnosis& why = detail.why;
  const double first = why.first, second = why.second;
  const std::string& family = setup.family.name;
  const char *value = value_noun(detail.kind),
             *weight = detail.kind == data_kind::density ? "density" : "count";
  const auto overall = [](std::string problem) { return fault{.problem = std::move(problem)}; };
  const auto entry = [&](const char* noun, std::string problem) {
    return fault{cause::bad_outcome, noun, -1, why.index, first, std::move(problem)};
  };
  switch (why.found) {
    case finding::none:
      return {};
    case finding::empty:
      return overall("the data is empty");
    case finding::sizes_differ:
      return overall(size_problem(detail.kind, first, second));
    case finding::value_not_finite:
    case finding::weight_not_finite:
      return entry(why.found == finding::value_not_finite ? value : weight,
                   format("is {}, not a finite number", first));
    case finding::negative_weight:
      return entry(weight, format("is negative: {}", first));
    case finding::no_weight:
      return overall(format("the data is empty: every {} is 0", weight));
    case finding::weights_overflow:
      return overall(format("the sum of every {} overflows: scale them down", weight));
    case finding::not_rising:
      return entry(value, format("is {}, which is not above the one before, {}", first, second));
    case finding::single_position:
      return overall("a density needs at least two values of x");
    case finding::input_changed:
      return overall("the data changed while it was being read");
    case finding::partners_differ:
      return overall(detail.kind == data_kind::censored
                         ? format("there are {} lower limits but {} upper ones", first, second)
                         : format("there are {} observations but {} exposures", first, second));
    case finding::bad_limits:
      return entry(value, limits_problem(first, second));
    case finding::bad_exposure:
      return entry("exposure", format("is {}, but must be positive and finite{}", first,
                                      first == 0 ? ": leave out what was not exposed" : ""));
    case finding::needs_likelihood:
      return overall(format(
          "{} no histogram to compare under {}: leave the measure at kl, which minimises the "
          "cross_entropy",
          detail.kind == data_kind::censored ? "censored data has" : "counts with exposure have",
          setup.options.measure));
    case finding::has_histogram:
      return overall(
          "sweeps and fits take the measure cross_entropy only for censored data or with "
          "exposure: use kl, which has the same optimum");
    case finding::takes_no_exposure:
      return overall(
          family +
          " takes no exposure: poisson, zero_inflated_poisson and negative_binomial do, and so "
          "does a defined discrete family with a parameter from 0 to inf named mean, lambda, mu or "
          "rate");
    case finding::limits_without_count:
      return entry(value, format("is {}, which holds no whole number, but {} is discrete",
                                 range_text(first, second), family));
    case finding::limits_outside_model:
      return entry(value, format("is {}, which is impossible: it lies outside the {} of {}",
                                 range_text(first, second),
                                 setup.rules.truncated ? "truncation" : "support", family));
    case finding::limits_overlap:
      return overall(overlap_problem(first, second, family));
    case finding::density_of_discrete:
      return overall(
          family +
          " is discrete and has no density: give the outcomes with their weights as counts");
    case finding::open_continuous:
      return overall(family +
                     " is continuous, and an open last outcome needs a discrete family or bins");
    case finding::not_a_count:
    case finding::outside_support:
    case finding::outside_truncation:
      return entry(value, outcome_problem(why.found, first, setup));
    case finding::constant_sample:
      return overall(format(
          "all observations are equal, to {}: constant data has no density and no finite optimum",
          first));
    case finding::range_overflows:
      return overall("the range of the observations overflows: rescale them");
    case finding::area_not_normal:
      return overall(format("the area under the density is {}: rescale it", first));
    case finding::bin_without_count:
      return overall(format("bin {}, from {} to {}, has a count but holds no whole number",
                            why.index, first, second));
    case finding::edge_too_large:
      return entry(
          value,
          format("is {}, which is too large to count exactly; an open bin ends at inf", first));
    case finding::cell_outside_model:
      return overall(format(
          "the cell from {} to {} holds data, which is impossible: it lies outside the {} of {}",
          first, second, setup.rules.truncated ? "truncation" : "support", family));
    case finding::constant_data:
      return overall(
          format("all the data is equal, or in one bin: constant data gives {} no finite optimum",
                 family));
    case finding::beyond_trials:
      return overall(format("outcome {} is impossible: the support of {} ends at n = {}", first,
                            family, second));
    case finding::below_threshold:
      return overall(
          format("outcome {} is impossible: the support of {} starts at {} = {}. Keep only the "
                 "data from there up",
                 first, family, setup.family.parameter_names[why.index], second));
    case finding::collapsed:
      return overall(setup.family.collapse);
    case finding::within_bins:
      return overall(format(
          "the best model lies wholly between {:g} and {:g}, so these bins do not determine its "
          "parameters: use narrower ones",
          first, second));
    case finding::impossible_truncation:
    case finding::impossible_cell:
    case finding::impossible_outcome:
    case finding::divergence_overflows:
      return overall(format("{}: {}", doing, impossibility(detail, setup.family)));
    case finding::formula_diverges:
    case finding::formula_negative:
    case finding::formula_undefined:
    case finding::formula_infinite:
    case finding::formula_inaccurate:
    case finding::formula_not_normalised:
    case finding::formula_has_other_cdf:
      return overall(
          format("{}: {}", doing, fault_of_candidate(why, setup.family, detail.model).message()));
    case finding::at_formula_wall:
      return overall(
          format("the optimum lies at the edge of where the formula is a density: it is "
                 "negative or has no total just beyond this {}",
                 setup.family.parameter_names[why.index]));
  }
  return overall("the table holds no result of this call");
}

std::string_view note_on(data_kind kind, const cell_rules& rules) {
  if (is_paired(kind)) return {};
  if (rules.takes_density_at(kind))
    return "the divergence rests on an estimate of the data's entropy, and can be slightly "
           "negative";
  if (is_sample(kind) && !rules.family.discrete())
    return "the observations were put in bins of about equal count";
  if (rules.rule != measure::cell_rule::partition) return {};
  return "empty inner cells joined their nearest occupied cell, and each outer tail became a cell "
         "of half the smallest count (at most 1/2)";
}

}  // namespace kullback
