#include "kernels/cpu/simd/formulas/totals.hpp"

#include <numeric>

namespace kullback::cpu::KULLBACK_ISA {
namespace {

constexpr int lanes = scores::lanes;

/// The sum of the densities, or NaN if one is negative.
formula::scaled_sum sum_of(column mantissas, column exponents, int count) {
  const int whole = (count - 1) / lanes * lanes;
  const bool has_zeros = mantissas.stride != 0 || mantissas.values[0] == 0;
  const auto exponent = [&](int at) __attribute__((always_inline)) {
    return has_zeros ? select(mantissas[at] == 0, scores(-math::infinity), exponents[at])
                     : exponents[at];
  };
  const scores last = select(is_before(whole, count), exponent(whole), scores(-math::infinity));
  scores top = max(last, scores(-1e308)), least = mantissas[whole];
  for (int at = 0; at < whole; at += lanes) top = max(top, exponent(at));
  const double shift = max_of_lanes(top);
  scores sum = mantissas[whole] * formula::operations::bounded_exp(last - shift);
  for (int at = 0; at < whole; at += lanes) {
    sum = mul_add(mantissas[at], formula::operations::bounded_exp(exponent(at) - shift), sum);
    least = min(least, mantissas[at]);
  }
  return {shift, any(least < 0) ? math::not_a_number : sum_of_lanes(sum)};
}

}  // namespace

block_totals::block_totals(const prepared_block& block, range covered)
    : block_(block), covered_(covered) {
  if (block.program.edges) edges_.emplace(block, *block.program.edges);
}

void block_totals::start(const formula::set_plan& plan, int budget) {
  expected_ = plan.expected;
  budget_ = budget;
  for (int candidate = 0; candidate < block_.size(); ++candidate) landmarks_[candidate].count = -1;
  std::fill_n(logs, padded(block_.size()), 0);
  std::fill_n(inverses, padded(block_.size()), 1);
}

void block_totals::copy(const block_totals& other) {
  std::copy_n(other.logs, block_.size(), logs);
  std::copy_n(other.inverses, block_.size(), inverses);
}

const formula::landmarks& block_totals::landmarks_of(int candidate) {
  formula::landmarks& own = landmarks_[candidate];
  if (own.count < 0) {
    function_.choose(candidate);
    function_.find_landmarks(covered_, expected_, own);
  }
  return own;
}

double block_totals::log_mass(int candidate, range cell) {
  const formula::landmarks& marks = landmarks_of(candidate);
  function_.choose(candidate);
  return function_.integrate(cell, marks, expected_, budget_).log;
}

bool block_totals::probes_pass(int candidate, int first, int count) {
  constexpr int probes = formula::window::probes;
  const auto falls = [&](auto level_at, double log_total) {
    alignas(64) double levels[lanes + probes];
    levels[lanes - 1] = math::infinity;
    auto passes = scores(0) == scores(0);
    for (int side = first; side < first + count; side += probes) {
      for (int at = 0; at < probes; at += lanes) level_at(side + at).store(levels + lanes + at);
      for (int at = 0; at < probes; at += lanes) {
        passes = passes &&
                 formula::has_died_away(scores::load(levels + lanes - 1 + at),
                                        scores::load(levels + lanes + at),
                                        scores::load(formula::probe_log_widths + at), log_total);
      }
    }
    return all(passes);
  };
  const column mantissas = density_.output(0), exponents = density_.output(1);
  const auto level = [&](int at) {
    if (mantissas.stride == 0 && mantissas.values[0] == 1) return exponents[at];
    return select(mantissas[at] == 0, scores(-math::infinity),
                  exponents[at] + formula::operations::quick_log(mantissas[at]));
  };
  bool passes = falls(level, logs[candidate]);
  for (int i = 0; passes && i < block_.program.summits; ++i)
    passes = falls([&](int at) { return density_.output(2 + i)[at]; }, math::infinity);
  return passes;
}

void block_totals::sum_window(const formula::window& span, bool* settled) {
  formula::scaled_sum totals[capacity];
  const int probes = span.all_probes();
  for (int first = 0, count = 0; first < span.size; first += count) {
    // The probes come with the last chunk.
    const bool is_last = padded(span.size - first) + probes <= chunk;
    count = is_last ? span.size - first : chunk - 2 * formula::window::probes;
    double* x = density_.outcomes();
    for (int i = 0; i < padded(count); ++i) x[i] = span.first + first + std::min(i, count - 1);
    for (int i = 0; is_last && i < probes; ++i) x[padded(count) + i] = span.probe(i, covered_);
    for (int candidate = 0; candidate < block_.size(); ++candidate) {
      density_.run(candidate, block_.changed(candidate), padded(count) + (is_last ? probes : 0));
      const formula::scaled_sum part = sum_of(density_.output(0), density_.output(1), count);
      if (first == 0) {
        totals[candidate] = part;
      } else {
        totals[candidate].add(part.shift, part.sum);
      }
      if (!is_last) continue;
      logs[candidate] = totals[candidate].log();
      settled[candidate] = logs[candidate] < math::infinity &&
                           (probes == 0 || probes_pass(candidate, padded(count), probes));
      for (int i = 0; probes > 0 && i < function_.roots(); ++i)
        settled[candidate] &= !span.misses(block_(block_.program.roots[i], candidate), covered_);
    }
  }
}

void block_totals::by_edges() {
  const auto edge = [&](int at) {
    return formula::closed_edge<scores>{edges_->output(0)[at], edges_->output(1)[at],
                                        edges_->output(2)[at]};
  };
  formula::closed_edge<scores> lower[capacity / lanes];
  edges_->run_at(covered_.lower);
  for (int at = 0; at < block_.size(); at += lanes) lower[at / lanes] = edge(at);
  edges_->run_at(covered_.upper);
  for (int at = 0; at < block_.size(); at += lanes) {
    const formula::closed_mass<scores> total(lower[at / lanes], edge(at));
    const scores mass = select(total.is_accurate(), total.mass, scores(math::not_a_number));
    (1 / mass).store(inverses + at);
    select(total.is_accurate(), log_of_normal(mass), mass).store(logs + at);
  }
}

void block_totals::sum_trapezoids(const formula::set_plan& plan, bool* settled) {
  using rule = formula::trapezoid_rule;
  static_assert(rule::size <= chunk && rule::period % lanes == 0);
  for (int i = 0; nodes_of_ != &plan && i < rule::size; ++i) {
    const rule::node node = plan.trapezoids.at(i, plan.expected, covered_);
    density_.outcomes()[i] = node.x;
    log_weights_[i] = node.log_weight;
  }
  nodes_of_ = &plan;
  const column mantissas = density_.output(0), exponents = density_.output(1);
  alignas(64) double terms[rule::size], sums[rule::period];
  for (int candidate = 0; candidate < block_.size(); ++candidate) {
    density_.run(candidate, block_.changed(candidate), rule::size);
    scores top = -1e308, least = 0;
    for (int at = 0; at < rule::size; at += lanes) {
      const scores exponent = select(mantissas[at] == 0, scores(-math::infinity),
                                     exponents[at] + scores::load(log_weights_ + at));
      exponent.store(terms + at);
      top = max(top, exponent);
      least = min(least, mantissas[at]);
    }
    const double shift = max_of_lanes(top);
    for (int first = 0; first < rule::period; first += lanes) {
      scores sum = 0;
      for (int at = first; at < rule::size; at += rule::period) {
        const scores term =
            mantissas[at] * formula::operations::bounded_exp(scores::load(terms + at) - shift);
        term.store(terms + at);
        sum += term;
      }
      sum.store(sums + first);
    }
    settled[candidate] =
        !any(least < 0) && rule::is_accurate(sums, terms[0] + terms[rule::size - 1]);
    logs[candidate] = shift + std::log(std::accumulate(sums, sums + rule::period, 0.));
  }
}

void block_totals::find(const formula::set_plan& plan) {
  const formula::normalising way = formula::normalising_for(block_.program, covered_);
  if (way == formula::normalising::not_needed) return;
  if (edges_) by_edges();
  bool settled[capacity];
  for (int candidate = 0; candidate < block_.size(); ++candidate)
    settled[candidate] = way == formula::normalising::by_edges && !std::isnan(logs[candidate]);
  if (way == formula::normalising::by_window) sum_window(plan.window, settled);
  if (way == formula::normalising::by_trapezoids) sum_trapezoids(plan, settled);
  for (int candidate = 0; candidate < block_.size(); ++candidate) {
    if (!settled[candidate]) logs[candidate] = log_mass(candidate, covered_);
  }
  for (int at = 0; !edges_ && at < block_.size(); at += lanes)
    formula::inverse_of_total(scores::load(logs + at)).store(inverses + at);
}

}  // namespace kullback::cpu::KULLBACK_ISA
