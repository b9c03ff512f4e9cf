#include <algorithm>
#include <cmath>
#include <deque>

#include "host/engine/fit/fit_groups.hpp"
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

std::vector<const family_definition*> choose_families(const batch_reader& batch,
                                                      std::span<const std::string> names) {
  std::vector<const family_definition*> chosen;
  if (names.empty() ||
      (names.size() == 1 && (names[0] == "discrete" || names[0] == "continuous"))) {
    const bool discrete = names.empty() ? all_counts(batch) : names[0] == "discrete";
    for (const family_info& info : families()) {
      if (info.discrete == discrete) chosen.push_back(find_family(info.name).get());
    }
    return chosen;
  }
  for (const std::string& name : names) {
    const family_definition* family = find_family(name).get();
    if (std::find(chosen.begin(), chosen.end(), family) == chosen.end()) chosen.push_back(family);
    if (family->traits.discrete() != chosen[0]->traits.discrete()) {
      fail("{} and {} cannot be ranked together: one is discrete and the other continuous",
           chosen[0]->name, name);
    }
  }
  return chosen;
}

bool has_parameter(const family_definition& family, std::string_view name) {
  for (int i = 0; i < family.count(); ++i) {
    if (family.parameter(i, false) == name || family.parameter(i, true) == name) return true;
  }
  return false;
}

/// Throws for options that are wrong whichever family takes them.
void check_options(std::span<const family_definition* const> chosen, const fit_options& options) {
  confidence_quantile(options.confidence);
  (void)model_setup("normal", {options.model.measure, options.model.base, {}, options.model.bins});
  if (const auto kept = options.model.truncate; kept && !(kept->lower <= kept->upper))
    fail("the truncation from {} to {} is empty", kept->lower, kept->upper);
  for (const auto& entry : options.fixed) {
    if (std::none_of(chosen.begin(), chosen.end(), [&](const family_definition* family) {
          return has_parameter(*family, entry.first);
        })) {
      fail("none of the families to rank has a parameter '{}'", entry.first);
    }
  }
}

/// One family's part in a ranking: its fits, or why it takes these options for no data set.
struct contender {
  contender(const family_definition& chosen, fit_options all, std::size_t sets)
      : family(chosen), options(std::move(all)) {
    std::erase_if(options.fixed,
                  [&](const auto& entry) { return !has_parameter(family, entry.first); });
    try {
      fits.emplace(setup.emplace(family.name, options), sets);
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

}  // namespace

std::vector<ranking> rank(context& context, std::span<const data_set> batch,
                          std::span<const std::string> families, const fit_options& options) {
  const data_batch data = batch;
  const std::vector<const family_definition*> chosen =
      choose_families(batch_reader(data), families);
  check_options(chosen, options);
  std::deque<contender> contenders;
  std::vector<fit_target> targets;
  for (const family_definition* family : chosen) {
    const contender& each = contenders.emplace_back(*family, options, batch.size());
    if (each.fits) targets.push_back(each.fits->target);
  }
  fit_batch(context, data, targets);

  std::vector<ranking> rankings(batch.size());
  for (const contender& each : contenders) {
    for (std::int64_t set = 0; set < std::ssize(batch); ++set) {
      fit_result fit = each.fits
                           ? each.fits->target.setup->read(each.fits->target.table, set)
                           : fit_result{.message = each.refusal.message(), .why = each.refusal};
      if (fit.status == fit_status::failed) {
        rankings[set].skipped.push_back(
            {each.family.name, std::move(fit.message), std::move(fit.why)});
      } else {
        rankings[set].fits.push_back(std::move(fit));
      }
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
  ranking result = std::move(rank(context, std::span(&data, 1), families, options)[0]);
  if (!result.fits.empty()) return result;
  const data_batch alone = std::span(&data, 1);
  const batch_reader batch(alone);
  auto& [family, reason, why] = result.skipped[0];
  // Data that is not sound has the same fault under every family.
  if (!open_tally({}, batch.kind(0), batch[0]).fault) {
    const std::string opening = fmt::format("no family fits: {}", family);
    if (why.cause != cause::bad_outcome) fail("{}: {}", opening, reason);
    why.rule = opening;
  }
  throw invalid_input(why);
}

}  // namespace kullback
