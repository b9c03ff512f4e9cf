#include "host/engine/models/data_source.hpp"

#include <numeric>

#include "host/engine/context_state.hpp"
#include "host/engine/models/binning.hpp"
#include "host/engine/models/data_checks.hpp"
#include "host/engine/models/entropy_estimate.hpp"
#include "kernels/cpu/sample_passes.hpp"
#include "kernels/cpu/tabulate.hpp"

namespace kullback {

std::array<std::span<const double>, 2> arrays_of(const data_set& data) {
  if (const auto* raw = std::get_if<observations>(&data)) return {raw->values, {}};
  if (const auto* table = std::get_if<counts>(&data)) return {table->values, table->counts};
  if (const auto* binned = std::get_if<bins>(&data)) return {binned->edges, binned->counts};
  return {std::get<density>(data).x, std::get<density>(data).density};
}

void data_source::prepare(context* engine) {
  if (prepared_) return;
  check_data(data);
  const auto add_up = [&](std::span<const double> weights) {
    total = static_cast<double>(std::accumulate(weights.begin(), weights.end(), 0.L));
    whole_counts = cpu::passes().extent_of(weights).whole;
  };
  if (const auto* raw = std::get_if<observations>(&data)) {
    total = static_cast<double>(raw->values.size());
    whole_counts = true;
    outcomes =
        engine == nullptr
            ? cpu::tabulate(raw->values, 1)
            : engine->internals().choose({8e-9 * total, 24 * total}).models->tabulate(raw->values);
  } else if (const auto* table = std::get_if<counts>(&data)) {
    outcomes = tabulate_counts(*table);
    add_up(outcomes.counts);
  } else if (const auto* binned = std::get_if<bins>(&data)) {
    add_up(binned->counts);
  }
  prepared_ = true;
}

double data_source::entropy() {
  if (!entropy_) entropy_ = estimate_entropy(outcomes, total, whole_counts);
  return *entropy_;
}

}  // namespace kullback
