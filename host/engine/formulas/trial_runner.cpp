#include "host/engine/formulas/trial_runner.hpp"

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

}  // namespace kullback
