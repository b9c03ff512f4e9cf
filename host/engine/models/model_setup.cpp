#include "host/engine/models/model_setup.hpp"

#include <fmt/ranges.h>

#include "host/engine/fail.hpp"
#include "host/engine/measure_lookup.hpp"
#include "kernels/measures/list.hpp"

namespace kullback {
namespace {

/// What `kl` comes to on paired data.
constexpr std::string_view cross_entropy = measure::cross_entropy::name;

measure::cell_rule rule_of(int index, std::string_view name) {
  std::optional<measure::cell_rule> rule;
  measure::list::visit(index, [&]<class Measure>(Measure) {
    if constexpr (measure::fits_models<Measure>) rule = Measure::cells;
  });
  if (rule) return *rule;
  std::vector<std::string_view> usable;
  measure::list::for_each([&]<class Measure>(Measure) {
    if (measure::fits_models<Measure>) usable.push_back(Measure::name);
  });
  fail("sweeps and fits do not take the measure {}: use one of {}", name, fmt::join(usable, ", "));
}

}  // namespace

void check_not_empty(std::optional<range> truncate) {
  if (truncate && !(truncate->lower <= truncate->upper))
    fail("the truncation from {} to {} is empty", truncate->lower, truncate->upper);
}

range model_range(const family_definition& family, std::optional<range> truncate) {
  const family::outcomes& support = family.traits.support;
  check_not_empty(truncate);
  range kept = truncate.value_or(range{-math::infinity, math::infinity});
  if (support.discrete)
    kept = {std::ceil(kept.lower),
            kept.upper < 0x1p53 - 2 ? std::floor(kept.upper) + 1 : math::infinity};
  kept = {std::max(kept.lower, support.ends.lower), std::min(kept.upper, support.end())};
  if (truncate && kept.lower >= kept.upper)
    fail("{} has no mass in the truncation from {} to {}", family.name, truncate->lower,
         truncate->upper);
  return kept;
}

model_setup::model_setup(std::string_view family_name, const model_options& chosen)
    : family(*find_family(family_name)),
      options(chosen),
      measure(find_measure(chosen.measure == cross_entropy ? "kl" : chosen.measure)),
      units_per_nat(kullback::units_per_nat(chosen.base)),
      rooted(describe_measure(measure_choice{measure}).rooted),
      rules{.family = family.traits, .covered = model_range(family, chosen.truncate)} {
  rules.rule = rule_of(measure, chosen.measure);
  if (rooted) units_per_nat = 1;
  rules.needs_pairs = chosen.measure == cross_entropy;
  if (chosen.bins && (*chosen.bins < 1 || *chosen.bins > most_bins))
    fail("bins must be from 1 to {}, not {}", most_bins, *chosen.bins);
  rules.bins = chosen.bins.value_or(0);
  rules.truncated = chosen.truncate.has_value();
  rules.truncation = chosen.truncate.value_or(rules.truncation);
  rules.within_support = rules.likelihood();
  rules.moments_suffice = family.traits.needs_only_moments() && !rules.truncated;
}

std::string_view model_setup::measure_on(data_kind kind) const {
  return is_paired(kind) ? cross_entropy : describe_measure(measure_choice{measure}).name;
}

}  // namespace kullback
