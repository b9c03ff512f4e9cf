#include <algorithm>
#include <cmath>

#include "host/engine/fit/contest.hpp"
#include "host/engine/fit/fit_setup.hpp"
#include "host/engine/measure_lookup.hpp"
#include "host/engine/models/batch_reader.hpp"
#include "kernels/cpu/sample_passes.hpp"
#include "kernels/models/cells/checks.hpp"

namespace kullback {
namespace {

/// Whether a sound data set holds anything but counts. Each family reports one that is not sound.
bool holds_other_than_counts(data_kind kind, const data_view& data) {
  if (kind == data_kind::observations && data.size > 0) {
    const auto [lower, upper, whole] = cpu::passes().extent_of(std::span(data.values, data.size));
    return !std::isnan(lower) && !(whole && is_count(lower) && is_count(upper));
  }
  // Lifetimes are measured even where they are whole numbers.
  if (is_paired(kind)) return true;
  if (open_tally({}, kind, data).fault) return false;
  for (std::int64_t i = 0; is_sample(kind) && i < data.size; ++i) {
    if (data.weights[i] > 0 && !is_count(data.values[i])) return true;
  }
  return !is_sample(kind);
}

bool all_counts(const batch_reader& batch) {
  for (std::int64_t set = 0; set < batch.size(); ++set) {
    if (holds_other_than_counts(batch.kind(set), batch[set])) return false;
  }
  return true;
}

struct field {
  family_list discrete, continuous;

  void add(std::string_view name) {
    const family_definition* family = find_family(name).get();
    family_list& own = family->traits.discrete() ? discrete : continuous;
    if (std::find(own.begin(), own.end(), family) == own.end()) own.push_back(family);
  }
  bool mixed() const { return !discrete.empty() && !continuous.empty(); }
};

field choose_families(const batch_reader& batch, std::span<const std::string> names) {
  field chosen;
  if (batch.size() > 0 && batch.kind(0) == data_kind::exposed &&
      (names.empty() || (names.size() == 1 && names[0] == "discrete"))) {
    for (const family_info& info : families()) {
      if (find_family(info.name)->traits.exposed_position >= 0) chosen.add(info.name);
    }
    return chosen;
  }
  if (names.empty() ||
      (names.size() == 1 && (names[0] == "discrete" || names[0] == "continuous"))) {
    const bool discrete = names.empty() ? all_counts(batch) : names[0] == "discrete";
    for (const family_info& info : families()) {
      if (info.discrete ? discrete : names.empty() || !discrete) chosen.add(info.name);
    }
    return chosen;
  }
  for (const std::string& name : names) chosen.add(name);
  if (chosen.mixed() && !all_counts(batch)) {
    fail(
        "{} and {} cannot be ranked together: one is discrete and the other continuous, and the "
        "data is not whole numbers from 0 up",
        chosen.discrete[0]->name, chosen.continuous[0]->name);
  }
  return chosen;
}

/// Throws for options that are wrong whichever family takes them.
void check_options(const field& chosen, const fit_options& options) {
  confidence_quantile(options.confidence);
  (void)model_setup("normal", {options.model.measure, options.model.base, {}, options.model.bins});
  check_not_empty(options.model.truncate);
  for (const auto& entry : options.fixed) {
    const auto has_it = [&](const auto* family) { return has_parameter(*family, entry.first); };
    if (std::ranges::none_of(chosen.discrete, has_it) &&
        std::ranges::none_of(chosen.continuous, has_it)) {
      fail("none of the families to rank has a parameter '{}'", entry.first);
    }
  }
}

bool rejected(const fit_result& fit) { return fit.p_value < 0.05; }

/// Whether any model could be ahead of this one by so much: none is likelier than the data's own
/// shares.
bool can_be_beaten(const fit_result& fit, const fit_options& options, double lead) {
  const double excess = 2 * fit.sample_size * fit.divergence / units_per_nat(options.model.base);
  const double least_charge = options.rank_by == criterion::aic ? 2 : std::log(fit.sample_size);
  return -2 * fit.log_likelihood - excess + least_charge < score_of(fit, options.rank_by) - lead;
}

/// Ranks the discrete families by likelihood, and the continuous ones too where one of them is
/// clearly better. Among so many, one often comes just ahead of the true family of counts.
std::vector<ranking> rank_by_likelihood(contest counted, const field& chosen) {
  constexpr double clear_lead = 4;
  counted.options.model.measure = "kl";
  counted.enter(chosen.discrete);
  contest mixed = counted;
  const auto best = [](const contest& all, std::size_t set) -> const fit_result& {
    return all.rankings[set].fits.front();
  };
  const auto open = [&](std::size_t set) {
    return !counted.rankings[set].fits.empty() &&
           can_be_beaten(best(counted, set), counted.options, clear_lead);
  };
  const auto measured = [&](std::size_t set) {
    const criterion by = counted.options.rank_by;
    return open(set) &&
           score_of(best(mixed, set), by) < score_of(best(counted, set), by) - clear_lead;
  };

  // Those that extend a simpler family take nine tenths of the time, and wait for a reason.
  family_list simple, extended;
  for (const family_definition* family : chosen.continuous)
    (family->limits.empty() && family->count() < 3 ? simple : extended).push_back(family);
  mixed.enter(simple, true, open);
  mixed.enter(extended, true, [&](std::size_t set) {
    return measured(set) || (open(set) && rejected(best(counted, set)));
  });
  for (std::size_t set = 0; set < counted.batch.size(); ++set) {
    if (measured(set)) counted.rankings[set] = std::move(mixed.rankings[set]);
  }
  return std::move(counted.rankings);
}

void rank_whole_numbers(contest& all, const field& chosen) {
  std::vector<ranking> likeliest = rank_by_likelihood(all, chosen);
  if (all.options.model.measure == "kl") {
    all.rankings = std::move(likeliest);
    return;
  }
  // Another divergence does not charge for parameters, so the likelihood says which families enter.
  all.enter(chosen.discrete);
  all.enter(chosen.continuous, true, [&](std::size_t set) {
    return !likeliest[set].fits.empty() && likeliest[set].fits[0].rounded;
  });
}

std::string warning_on(const ranking& ranked) {
  if (ranked.fits.empty()) return {};
  if (!ranked.fits[0].warning.empty()) return ranked.fits[0].warning;
  const auto unfinished = [](const fit_result& fit) {
    return fit.status == fit_status::not_converged;
  };
  const bool none_stands = std::ranges::all_of(
      ranked.fits, [&](const fit_result& fit) { return rejected(fit) || unfinished(fit); });
  return none_stands && std::ranges::any_of(ranked.fits, rejected)
             ? "no family fits: the test of fit rejects every one at the 5% level"
             : "";
}

}  // namespace

criterion criterion_named(std::string_view name) {
  if (name != "bic" && name != "aic") fail("families are ranked by bic or aic, not by '{}'", name);
  return name == "aic" ? criterion::aic : criterion::bic;
}

std::vector<ranking> rank(context& context, std::span<const data_set> batch,
                          std::span<const std::string> families, const fit_options& options) {
  const data_batch data = batch;
  const field chosen = choose_families(batch_reader(data), families);
  check_options(chosen, options);
  contest all{context, batch, options};
  if (families.empty() && chosen.mixed()) {
    rank_whole_numbers(all, chosen);
  } else {
    all.enter(chosen.discrete);
    all.enter(chosen.continuous, chosen.mixed());
  }
  for (ranking& each : all.rankings) each.warning = warning_on(each);
  return std::move(all.rankings);
}

ranking rank(context& context, const data_set& data, std::span<const std::string> families,
             const fit_options& options) {
  ranking result = std::move(rank(context, std::span(&data, 1), families, options)[0]);
  if (!result.fits.empty()) return result;
  const data_batch alone = std::span(&data, 1);
  const batch_reader batch(alone);
  auto& [family, reason, why] = result.skipped[0];
  // Data that is not sound has the same fault under every family.
  if (!open_tally({}, batch.kind(0), batch[0]).fault) {
    const std::string opening = fmt::format("no family fits: {}", find_family(family)->name);
    if (why.cause != cause::bad_outcome) fail("{}: {}", opening, reason);
    why.rule = opening;
  }
  throw invalid_input(why);
}

}  // namespace kullback
