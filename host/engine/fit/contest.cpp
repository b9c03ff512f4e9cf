#include "host/engine/fit/contest.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "host/engine/fit/fit_groups.hpp"
#include "host/engine/fit/rounded_sample.hpp"

namespace kullback {
namespace {

/// One family's part in a ranking: its fits, or why it takes these options for no data set.
struct contender {
  contender(const family_definition& chosen, fit_options all, std::size_t sets)
      : family(chosen), options(std::move(all)) {
    std::erase_if(options.fixed,
                  [&](const auto& entry) { return !has_parameter(family, entry.first); });
    try {
      fits.emplace(setup.emplace(family.key, options), sets);
    } catch (const invalid_input& error) {
      refusal = error;
    }
  }

  const family_definition& family;
  fit_options options;
  std::optional<fit_setup> setup;
  std::optional<host_fit_table> fits;
  fault refusal;
};

/// A sample's cells have no window about them, and its own note.
void restate_as_rounded(fit_result& fit) {
  fit.rounded = true;
  fit.warning.clear();
  fit.note = "each whole number k was taken for a measurement from k - 1/2 to k + 1/2" +
             (fit.note.empty() ? "" : "; " + fit.note);
}

}  // namespace

bool has_parameter(const family_definition& family, std::string_view name) {
  for (int i = 0; i < family.count(); ++i) {
    if (family.parameter(i, false) == name || family.parameter(i, true) == name) return true;
  }
  return false;
}

double score_of(const fit_result& fit, criterion by) {
  return std::isnan(fit.bic) ? fit.divergence : by == criterion::aic ? fit.aic : fit.bic;
}

void contest::enter(const family_list& families, bool rounded,
                    const std::function<bool(std::size_t)>& takes_part) {
  fit_options own = options;
  if (rounded) own.model.truncate = rounded_sample::widened(options.model.truncate);
  std::optional<context> host;
  if (rounded) host.emplace("cpu", context_options{.threads = 1});
  std::deque<rounded_sample> samples;
  std::vector<data_set> sets;
  std::vector<ranking*> places;
  for (std::size_t set = 0; !families.empty() && set < batch.size(); ++set) {
    if (takes_part && !takes_part(set)) continue;
    sets.push_back(rounded ? samples.emplace_back(*host, batch[set], own.model).cells()
                           : batch[set]);
    places.push_back(&rankings[set]);
  }
  if (sets.empty()) return;

  std::deque<contender> contenders;
  std::vector<fit_target> targets;
  for (const family_definition* family : families) {
    const contender& each = contenders.emplace_back(*family, own, sets.size());
    if (each.fits) targets.push_back(each.fits->target);
  }
  fit_batch(engine, std::span<const data_set>(sets), targets);

  for (std::int64_t set = 0; set < std::ssize(sets); ++set) {
    ranking& ranked = *places[set];
    for (const contender& each : contenders) {
      fit_result fit = each.fits
                           ? each.fits->target.setup->read(each.fits->target.table, set)
                           : fit_result{.message = each.refusal.message(), .why = each.refusal};
      if (fit.status == fit_status::failed) {
        ranked.skipped.push_back({each.family.key, std::move(fit.message), std::move(fit.why)});
        continue;
      }
      if (rounded) restate_as_rounded(fit);
      ranked.fits.push_back(std::move(fit));
    }
    std::ranges::stable_sort(ranked.fits, {},
                             [&](const fit_result& fit) { return score_of(fit, options.rank_by); });
  }
}

}  // namespace kullback
