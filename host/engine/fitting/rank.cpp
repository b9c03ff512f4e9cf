#include <algorithm>
#include <atomic>
#include <cmath>

#include "host/engine/fail.hpp"
#include "host/engine/fitting/fit.hpp"
#include "host/engine/fitting/groups.hpp"
#include "host/engine/models/data_checks.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

/// Whether all the sound data sets hold counts.
bool all_counts(context& engine, source_group batch) {
  std::atomic<bool> found = true;
  cpu::parallel_for(engine.options(), std::ssize(batch), [&](std::int64_t set, int) {
    try {
      batch[set]->prepare(batch.size() == 1 ? &engine : nullptr);
      if (!holds_counts(batch[set]->outcomes)) found = false;
    } catch (const invalid_input&) {
      return;  // Each family gives this as its reason.
    }
  });
  return found;
}

std::vector<const family_entry*> choose_families(context& engine, source_group batch,
                                                 std::span<const std::string> names) {
  std::vector<const family_entry*> chosen;
  if (names.empty() ||
      (names.size() == 1 && (names[0] == "discrete" || names[0] == "continuous"))) {
    const bool discrete = names.empty() ? all_counts(engine, batch) : names[0] == "discrete";
    for (const family_info& info : families()) {
      if (info.discrete == discrete) chosen.push_back(&find_family(info.name));
    }
    return chosen;
  }
  for (const std::string& name : names) {
    const family_entry* family = &find_family(name);
    if (std::find(chosen.begin(), chosen.end(), family) == chosen.end()) chosen.push_back(family);
    if (family->discrete() != chosen[0]->discrete()) {
      fail("{} and {} cannot be ranked together: one is discrete and the other continuous",
           chosen[0]->name, name);
    }
  }
  return chosen;
}

bool has_parameter(const family_entry& family, std::string_view name) {
  for (int i = 0; i < family.count(); ++i) {
    if (family.parameter(i, false).name == name || family.parameter(i, true).name == name)
      return true;
  }
  return false;
}

/// Throws for options that are wrong whichever family takes them.
void check_options(std::span<const family_entry* const> chosen, const fit_options& options) {
  confidence_quantile(options.confidence);
  (void)model_setup("normal", {options.model.measure, options.model.base, {}, options.model.bins});
  if (const auto kept = options.model.truncate; kept && !(kept->lower <= kept->upper))
    fail("the truncation from {} to {} is empty", kept->lower, kept->upper);
  for (const auto& entry : options.fixed) {
    if (std::none_of(chosen.begin(), chosen.end(), [&](const family_entry* family) {
          return has_parameter(*family, entry.first);
        })) {
      fail("none of the families to rank has a parameter '{}'", entry.first);
    }
  }
}

}  // namespace

std::vector<ranking> rank(context& context, std::span<const data_set> batch,
                          std::span<const std::string> families, const fit_options& options) {
  const cpu::cancellation_scope cancellable(context.options());
  const source_list list(batch);
  const source_group sources = list;
  const std::vector<const family_entry*> chosen = choose_families(context, sources, families);
  check_options(chosen, options);
  std::vector<ranking> rankings(batch.size());
  for (const family_entry* family : chosen) {
    fit_options own = options;
    std::erase_if(own.fixed,
                  [&](const auto& entry) { return !has_parameter(*family, entry.first); });
    try {
      const fit_setup setup(family->name, own);
      std::vector<fit_result> fits(batch.size());
      for_each_group(context, batch, setup,
                     [&](kullback::context& engine, std::size_t first, std::size_t size) {
                       fit_group(engine, sources.subspan(first, size), setup, own,
                                 std::span(fits).subspan(first, size));
                     });
      for (std::size_t i = 0; i < batch.size(); ++i) {
        if (fits[i].status == fit_status::failed) {
          rankings[i].skipped.push_back({family->name, std::move(fits[i].message)});
        } else {
          rankings[i].fits.push_back(std::move(fits[i]));
        }
      }
    } catch (const invalid_input& error) {
      for (ranking& each : rankings) each.skipped.push_back({family->name, error.what()});
    }
  }
  const auto key = [](const fit_result& fit) {
    return std::isnan(fit.aic) ? fit.divergence : fit.aic;
  };
  for (ranking& each : rankings) {
    std::stable_sort(each.fits.begin(), each.fits.end(),
                     [&](const fit_result& a, const fit_result& b) { return key(a) < key(b); });
  }
  return rankings;
}

ranking rank(context& context, const data_set& data, std::span<const std::string> families,
             const fit_options& options) {
  check_data(data);
  ranking result = std::move(rank(context, std::span(&data, 1), families, options)[0]);
  if (result.fits.empty())
    fail("no family fits: {}: {}", result.skipped[0].family, result.skipped[0].reason);
  return result;
}

}  // namespace kullback
