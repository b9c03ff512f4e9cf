#include "host/engine/fit/rounded_sample.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/context_state.hpp"
#include "host/engine/models/data_group.hpp"
#include "kernels/models/cells/binning.hpp"

namespace kullback {

rounded_sample::rounded_sample(context& host, const data_set& data, const model_options& options)
    : data_(data) {
  stage_session session(*host.internals().choose({}).models, {});
  const data_batch batch = std::span(&data, 1);
  const batch_reader reader(batch);
  const data_group group(session, reader, 0, 1);
  const tally& seen = group.tallies()[0];
  if (seen.fault) return;

  // Where the values are many and spread out, the density at each is its cell's mass, and far
  // quicker to fit.
  constexpr std::int64_t many = 200;
  const bool spread_out =
      seen.size > many && *std::max_element(seen.counts, seen.counts + seen.size) < seen.total / 20;
  if (spread_out && options.measure == "kl" && group.kind() != data_kind::open_counts) return;

  const outcome_bins outcomes{seen, open_outcome({}, group.kind(), reader[0])};
  const auto add = [&](double upper, double count) {
    if (upper - 0.5 <= edges_.back()) return;
    edges_.push_back(upper - 0.5);
    counts_.push_back(count);
  };
  edges_.push_back(seen.values[0] - 0.5);
  for (std::int64_t i = 0; i < outcomes.size(); ++i) {
    // A gap is two bins, so that `reverse_kl` divides it as it does for a discrete family.
    if (i > 0) add(outcomes.border(i - 1, i), 0);
    add(outcomes[i].lower, 0);
    add(outcomes[i].upper, outcomes[i].count);
  }
}

std::optional<range> rounded_sample::widened(std::optional<range> truncate) {
  if (!truncate) return {};
  return range{std::ceil(truncate->lower) - 0.5, std::floor(truncate->upper) + 0.5};
}

}  // namespace kullback
