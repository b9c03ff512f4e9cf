#include "host/engine/formulas/trial_runner.hpp"

#include <algorithm>

#include "kernels/cpu/threads.hpp"

namespace kullback {

std::span<const double> trial_runner::score() {
  cpu::allow_cancelling();
  scores_.resize(list_.sets.size());
  at_fault_.assign(scores_.size(), false);
  if (!scores_.empty()) scorer_.score(list_, scores_.data());
  for (std::size_t i = 0; i < scores_.size(); ++i) {
    if (scores_[i] == -math::infinity) at_fault_[i] = true, scores_[i] = math::infinity;
  }
  scored_.swap(list_.candidates);
  list_.candidates.clear();
  list_.sets.clear();
  return scores_;
}

void trial_runner::descend(std::span<formula_descent* const> descents,
                           const std::function<bool(const formula_descent&, double)>& is_hopeless) {
  constexpr int rounds_between_looks = 4;
  struct runner {
    formula_descent* search;
    double looked_at = math::infinity;
  };
  std::vector<runner> running;
  for (formula_descent* search : descents) running.push_back({search});
  for (int round = 1;; ++round) {
    std::erase_if(running, [](const runner& each) { return each.search->done(); });
    if (running.empty()) return;
    for (const runner& each : running) {
      for (int i = 0; i < formula_descent::width(each.search->space.free); ++i)
        add(each.search->set, each.search->ask(i));
    }
    const double* scores = score().data();
    for (const runner& each : running) {
      each.search->tell(scores);
      scores += formula_descent::width(each.search->space.free);
    }
    for (runner& each : running) {
      if (round % rounds_between_looks != 0 || !is_hopeless || each.search->done()) continue;
      if (is_hopeless(*each.search, each.looked_at - each.search->value))
        each.search->state = formula_descent::phase::unused;
      each.looked_at = each.search->value;
    }
  }
}

bool trial_runner::shrink_simplex(formula_descent& found, double size) {
  using position = formula_descent::direction;
  const auto ask = [&](const position& at) { add(found.set, found.space(at)); };
  struct vertex {
    position at;
    double value;
  };
  const int n = found.space.free;
  std::vector<vertex> simplex(n + 1, {found.position, 0});
  const auto score_all = [&] {
    for (const vertex& each : simplex) ask(each.at);
    for (int i = 0; const double value : score()) simplex[i++].value = value;
  };
  for (int i = 0; i < n; ++i) simplex[i + 1].at[i] += size;
  score_all();
  for (int round = 0; round <= 600 * n; ++round) {
    std::ranges::stable_sort(simplex, {}, &vertex::value);
    found.position = simplex[0].at;
    found.value = simplex[0].value;
    position away;  // From the worst vertex to the centre of the others.
    double extent = 0;
    for (int i = 0; i < n; ++i) {
      for (int k = 0; k < n; ++k) away[i] += (simplex[k].at[i] - simplex[n].at[i]) / n;
      for (const vertex& each : simplex)
        extent = std::max(extent, std::abs(each.at[i] - simplex[0].at[i]));
    }
    if (extent < 1e-13 || simplex[n].value - simplex[0].value < 1e-15)
      return found.value < math::infinity;

    constexpr double reaches[] = {2, 3, 1.5, 0.5};  // Reflect, expand, and contract on either side.
    for (const double reach : reaches) ask(simplex[n].at.moved(reach, away));
    const std::span<const double> tried = score();
    const int chosen = tried[0] < simplex[0].value       ? (tried[1] < tried[0] ? 1 : 0)
                       : tried[0] < simplex[n - 1].value ? 0
                       : tried[0] < simplex[n].value     ? 2
                                                         : 3;
    if (tried[chosen] < simplex[n].value) {
      simplex[n] = {simplex[n].at.moved(reaches[chosen], away), tried[chosen]};
      continue;
    }
    for (vertex& each : simplex) each.at = position().moved(0.5, each.at).moved(0.5, simplex[0].at);
    score_all();
  }
  return false;
}

}  // namespace kullback
