#include "kernels/cpu/simd/formulas/block_scorer.hpp"

#include <utility>

#include "kernels/cpu/threads.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

constexpr int lanes = scores::lanes;
constexpr std::int64_t cells_per_run = 8192;

}  // namespace

block_scorer::block_scorer(const formula_job& job) : job_(job), block_(job.program) {
  formula::with_measure(job.measure, [&]<class Measure>(Measure) {
    is_likelihood_ = measure::is_likelihood<Measure>;
  });
}

std::int64_t block_scorer::runs_of(const formula::set_plan& plan) const {
  const bool visits_points =
      !is_likelihood_ || !job_.program.log_terms.is_sufficient() || plan.intervals > 0;
  return visits_points
             ? std::max<std::int64_t>(ceil_div(plan.points + 4 * plan.intervals, cells_per_run), 1)
             : 1;
}

/// Returns whether they are few and finite.
bool block_scorer::list_gaps(const formula::set_plan& plan) {
  constexpr std::size_t most = 3;
  gaps_.clear();
  double reached = job_.covered.lower;
  for (const interval& cell :
       std::span(job_.data.intervals + plan.first_interval, plan.intervals)) {
    if (cell.lower.x > reached) gaps_.push_back({reached, cell.lower.x});
    reached = cell.upper.x;
  }
  if (reached < job_.covered.upper) gaps_.push_back({reached, job_.covered.upper});
  return gaps_.size() <= most && std::ranges::all_of(gaps_, [](range gap) {
           return gap.upper - gap.lower < math::infinity;
         });
}

void block_scorer::load(std::span<const family::values> candidates, const formula::set_plan& plan,
                        int budget, bool other_sets) {
  block_.load(candidates);
  totals_.start(plan, budget);
  std::fill_n(masses_, block_.size(), 0);
  totals_wait_ =
      is_likelihood_ && !other_sets && plan.points == 0 && !plan.overlapping &&
      runs_of(plan) == 1 && !job_.program.edges &&
      formula::normalising_for(job_.program, job_.covered) != formula::normalising::not_needed &&
      !job_.program.stated.support.discrete && list_gaps(plan);
  if (!totals_wait_) totals_.find(plan);
}

void block_scorer::load_like(const block_scorer& other, std::span<const family::values> candidates,
                             const formula::set_plan& plan, int budget) {
  block_.load(candidates);
  totals_.start(plan, budget);
  totals_.copy(other.totals_);
  totals_wait_ = false;
}

template <class Measure>
void block_scorer::sum_points(std::span<const point> cells, double* sums) {
  const int count = static_cast<int>(cells.size()), whole = count / lanes * lanes;
  for (int i = 0; i < padded(count); ++i) {
    const point& cell = cells[std::min(i, count - 1)];
    log_density_.outcomes()[i] = cell.at.x;
    weights_[i] = cell.weight;
    log_weights_[i] = cell.log_weight;
  }
  const column levels = log_density_.output(0);
  for (int candidate = 0; candidate < block_.size(); ++candidate) {
    log_density_.run(candidate, block_.changed(candidate), count);
    const scores log_total = totals_.logs[candidate];
    const auto term = [&](int at) __attribute__((always_inline)) {
      return formula::term_of<Measure, scores>(
          {scores::load(weights_ + at), scores::load(log_weights_ + at)}, levels[at] - log_total);
    };
    scores sum = 0;
    for (int at = 0; at < whole; at += lanes) sum += term(at);
    if (whole < count) sum += select(is_before(whole, count), term(whole), scores(0));
    sums[candidate] += sum_of_lanes(sum);
  }
}

void block_scorer::load_cells(std::span<const interval> cells) {
  for (int i = 0; i < padded(std::ssize(cells)); ++i) {
    const interval& cell = cells[std::min<std::size_t>(i, cells.size() - 1)];
    const range edges = formula::within(cell, job_.covered);
    lowers_[i] = edges.lower;
    uppers_[i] = edges.upper;
    weights_[i] = cell.weight;
    log_weights_[i] = cell.log_weight;
  }
}

template <class Measure>
double block_scorer::term_by_integral(int candidate, int cell) {
  const double log_mass = totals_.log_mass(candidate, {lowers_[cell], uppers_[cell]});
  if (totals_wait_) masses_[candidate] += std::exp(log_mass);
  return formula::term_of<Measure, double>({weights_[cell], log_weights_[cell]},
                                           log_mass - totals_.logs[candidate]);
}

template <class Measure, class ShareOf>
double block_scorer::sum_shares(int candidate, int count, ShareOf share_of) {
  if (!(std::abs(totals_.logs[candidate]) < math::infinity)) return 0;
  scores sum = 0, mass = 0;
  auto all_sure = sum == sum;
  double flags[chunk / 2];
  for (int at = 0; at < count; at += lanes) {
    const formula::cell_share<scores> found = share_of(at);
    const auto wanted = is_before(at, count), taken = wanted && found.sure;
    const scores term = Measure::template cell_term<scores>(
        {scores::load(weights_ + at), scores::load(log_weights_ + at)}, found.share);
    sum += select(taken, term, scores(0));
    mass += select(taken, found.share.value, scores(0));
    select(found.sure, scores(0), scores(1)).store(flags + at);
    all_sure = all_sure && (found.sure || !wanted);
  }
  if (totals_wait_) masses_[candidate] += sum_of_lanes(mass);
  double total = sum_of_lanes(sum);
  for (int cell = 0; !all(all_sure) && cell < count && !std::isnan(total); ++cell) {
    if (flags[cell] != 0) total += term_by_integral<Measure>(candidate, cell);
  }
  return total;
}

template <class Measure>
void block_scorer::sum_by_edges(std::span<const interval> cells, double* sums) {
  load_cells(cells);
  const int count = static_cast<int>(cells.size());
  const int to_upper = std::equal(lowers_ + 1, lowers_ + count, uppers_) ? 1 : padded(count);
  const int edges = to_upper + count;
  double* x = for_cells_.outcomes();
  std::fill_n(x, padded(to_upper + padded(count)), uppers_[count - 1]);
  std::copy_n(lowers_, count, x);
  std::copy_n(uppers_, count, x + to_upper);
  const column tails = for_cells_.output(0), passed = for_cells_.output(1),
               sizes = for_cells_.output(2);
  const auto edge = [=](int at) __attribute__((always_inline)) {
    return formula::closed_edge<scores>{tails[at], passed[at], sizes[at]};
  };
  for (int candidate = 0; candidate < block_.size(); ++candidate) {
    for_cells_.run(candidate, block_.changed(candidate), edges);
    sums[candidate] += sum_shares<Measure>(
        candidate, count, [&](int at) __attribute__((always_inline)) {
          return formula::share_by_edges<Measure>(edge(at), edge(at + to_upper),
                                                  totals_.inverses[candidate]);
        });
  }
}

template <int nodes>
void block_scorer::load_nodes(int count) {
  for (int node = 0; node < nodes; ++node) {
    for (int at = 0; at < count; at += lanes) {
      formula::node_of<nodes>(node, scores::load(lowers_ + at), scores::load(uppers_ + at))
          .store(for_cells_.outcomes() + std::ptrdiff_t{node} * padded(count) + at);
    }
  }
}

template <class Measure, int nodes>
void block_scorer::sum_by_rule(std::span<const interval> cells, double* sums) {
  load_cells(cells);
  const int count = static_cast<int>(cells.size()), width = padded(count);
  load_nodes<nodes>(count);
  const column densities = for_cells_.output(0);
  for (int candidate = 0; candidate < block_.size(); ++candidate) {
    for_cells_.run(candidate, block_.changed(candidate), nodes * width);
    const formula::landmarks& marks = totals_.landmarks_of(candidate);
    sums[candidate] += sum_shares<Measure>(
        candidate, count, [&](int at) __attribute__((always_inline)) {
          return formula::share_by_rule<Measure, nodes>(
              [&](int node) { return densities[node * width + at]; }, scores::load(lowers_ + at),
              scores::load(uppers_ + at), marks, totals_.inverses[candidate]);
        });
  }
}

/// Each of these cells holds the one before it, so only the strip that it adds is integrated.
template <class Measure, bool open_above>
void block_scorer::sum_nested(std::span<const interval> cells, double* sums) {
  constexpr int nodes = 8;
  load_cells(cells);
  const int count = static_cast<int>(cells.size()), width = padded(count);
  std::copy_n(open_above ? lowers_ : uppers_, count - 1, (open_above ? uppers_ : lowers_) + 1);
  load_nodes<nodes>(count);
  const column densities = for_cells_.output(0);
  for (int candidate = 0; candidate < block_.size(); ++candidate) {
    for_cells_.run(candidate, block_.changed(candidate), nodes * width);
    if (!(std::abs(totals_.logs[candidate]) < math::infinity)) continue;
    const auto log_share_of = [&](range cell) {
      return totals_.log_mass(candidate, cell) - totals_.logs[candidate];
    };
    double strips[chunk / nodes], held = 0;
    for (int at = 0; at < count; at += lanes) {
      const auto found = formula::share_by_rule<Measure, nodes>(
          [&](int node) { return densities[node * width + at]; }, scores::load(lowers_ + at),
          scores::load(uppers_ + at), totals_.landmarks_of(candidate), totals_.inverses[candidate]);
      select(found.sure, found.share.value, scores(-1)).store(strips + at);
    }
    for (int i = 0; i < count && !std::isnan(sums[candidate]); ++i) {
      if (lowers_[i] < uppers_[i])
        held += strips[i] >= 0 ? strips[i] : std::exp(log_share_of({lowers_[i], uppers_[i]}));
      sums[candidate] += formula::term_of<Measure, double>(
          {weights_[i], log_weights_[i]},
          held > 1e-280 ? std::log(held) : log_share_of(formula::within(cells[i], job_.covered)));
    }
  }
}

void block_scorer::sort_by_open_end(std::span<const interval> cells) {
  for (auto* list : {&open_above_, &open_below_, &closed_}) list->clear();
  for (const interval& cell : cells) {
    (cell.upper.x >= job_.covered.upper   ? open_above_
     : cell.lower.x <= job_.covered.lower ? open_below_
                                          : closed_)
        .push_back(cell);
  }
  std::ranges::sort(open_above_, {}, [](const interval& cell) { return -cell.lower.x; });
  std::ranges::sort(open_below_, {}, [](const interval& cell) { return cell.upper.x; });
}

template <class Measure>
void block_scorer::sum_one_by_one(std::span<const interval> cells, double* sums) {
  load_cells(cells);
  for (int candidate = 0; candidate < block_.size(); ++candidate) {
    if (!(std::abs(totals_.logs[candidate]) < math::infinity)) continue;
    for (int cell = 0; cell < std::ssize(cells) && !std::isnan(sums[candidate]); ++cell)
      sums[candidate] += term_by_integral<Measure>(candidate, cell);
  }
}

void block_scorer::sum(const formula::set_plan& plan, std::int64_t run, double* sums) {
  const std::int64_t runs = runs_of(plan);
  const auto run_of = [&](const auto* cells, std::int64_t size) {
    return std::span(cells + size * run / runs, cells + size * (run + 1) / runs);
  };
  const auto in_chunks = [&](auto cells, std::size_t each, auto add, double* to) {
    for (std::size_t at = 0; at < cells.size(); at += each)
      (this->*add)(cells.subspan(at, std::min(each, cells.size() - at)), to);
  };
  const std::span points = run_of(job_.data.points + plan.first_point, plan.points);
  const std::span intervals = run_of(job_.data.intervals + plan.first_interval, plan.intervals);
  if (runs > 1 || plan.intervals > chunk) allow_cancelling();
  std::fill_n(sums, block_.size(), 0);
  if (is_likelihood_) likelihood_.add(points, totals_.logs, sums);
  const auto needs_points = [&](int candidate) {
    return !is_likelihood_ || (!(sums[candidate] > -math::infinity) &&
                               std::abs(totals_.logs[candidate]) < math::infinity);
  };
  formula::with_measure(job_.measure, [&]<class Measure>(Measure) {
    bool is_summed = false;
    double by_points[capacity];
    for (int candidate = 0; !points.empty() && candidate < block_.size(); ++candidate) {
      if (!needs_points(candidate)) continue;
      if (!std::exchange(is_summed, true)) {
        std::fill_n(by_points, block_.size(), 0);
        in_chunks(points, chunk, &block_scorer::sum_points<Measure>, by_points);
      }
      sums[candidate] = by_points[candidate];
    }
    if (job_.program.edges) {
      in_chunks(intervals, chunk / 2, &block_scorer::sum_by_edges<Measure>, sums);
    } else if (job_.program.stated.support.discrete) {
      in_chunks(intervals, chunk, &block_scorer::sum_one_by_one<Measure>, sums);
    } else if (plan.overlapping) {
      sort_by_open_end(intervals);
      in_chunks(std::span(open_above_), chunk / 8, &block_scorer::sum_nested<Measure, true>, sums);
      in_chunks(std::span(open_below_), chunk / 8, &block_scorer::sum_nested<Measure, false>, sums);
      in_chunks(std::span(closed_), chunk / 16, &block_scorer::sum_by_rule<Measure, 16>, sums);
    } else if (plan.has_fine_cells()) {
      in_chunks(intervals, chunk / 8, &block_scorer::sum_by_rule<Measure, 8>, sums);
    } else {
      in_chunks(intervals, chunk / 16, &block_scorer::sum_by_rule<Measure, 16>, sums);
    }
  });
}

void block_scorer::finish(const formula::set_plan& plan, bool add_rounding, double* sums) {
  for (int candidate = 0; totals_wait_ && candidate < block_.size(); ++candidate) {
    double mass = masses_[candidate];
    for (const range gap : gaps_) mass += std::exp(totals_.log_mass(candidate, gap));
    totals_.logs[candidate] = std::isnan(mass) || (mass > 1e-250 && mass < 1e250)
                                  ? std::log(mass)
                                  : totals_.log_mass(candidate, job_.covered);
    sums[candidate] += totals_.logs[candidate];
  }
  formula::with_measure(job_.measure, [&]<class Measure>(Measure) {
    for (int candidate = 0; candidate < block_.size(); ++candidate) {
      double& result = sums[candidate];
      result = formula::divergence_from<Measure>(result, totals_.logs[candidate], plan);
      if (add_rounding && std::isfinite(result))
        result += formula::rounding_of(block_(job_.program.size_of_terms, candidate),
                                       totals_.logs[candidate]);
    }
  });
}

}  // namespace kullback::cpu::KULLBACK_ISA
