#pragma once

#include "kernels/cuda/formulas/launch.hpp"
#include "kernels/measures/list.hpp"

// What NVRTC compiles with the code that source.cpp writes for a formula, which is the `Model`.

namespace kullback::cuda {

template <class Model>
class thread_integrand {
 public:
  __device__ explicit thread_integrand(const family::values& theta)
      : candidate_(Model::prepare(theta)) {}

  __device__ static constexpr bool discrete() { return Model::discrete; }
  __device__ static constexpr bool only_at_whole_numbers() { return Model::only_at_whole_numbers; }
  __device__ __noinline__ void at(const double* x, int count, double* mantissas,
                                  double* exponents) const {
    const typename Model::candidate own = candidate_;
#pragma unroll 2
    for (int i = 0; i < count; ++i) {
      double out[2];
      Model::far_density::evaluate(x + i, own, out);
      mantissas[i] = out[0], exponents[i] = out[1];
    }
  }
  __device__ static constexpr int roots() { return Model::roots; }
  __device__ double root(int index) const { return Model::root(index, candidate_); }
  __device__ static constexpr int features() { return Model::features; }
  __device__ void feature(int index, const double* x, double* heights) const {
#pragma unroll 1
    for (int i = 0; i < formula::panel_size; ++i)
      Model::feature(index, x + i, candidate_, heights + i);
  }

 private:
  typename Model::candidate candidate_;
};

/// What the quick ways leave to one thread's own quadrature. It prepares the candidate again, so
/// that the hot loops' copy can stay in registers.
template <class Model, class Measure>
class slow_work {
 public:
  __device__ slow_work(const formula_launch& launch, const family::values& theta,
                       formula::bulk expected)
      : launch_(launch), function_(theta), expected_(expected) {
    marks_.count = -1;
  }

  __device__ __noinline__ const formula::landmarks& landmarks() {
    if (marks_.count < 0)
      formula::find_landmarks<double>(function_, launch_.covered, expected_, marks_);
    return marks_;
  }
  __device__ double log_mass(range cell) {
    return formula::integrate<double>(function_, cell, landmarks(), expected_, launch_.most_panels)
        .log;
  }

  /// Cells wait, so that a warp's threads integrate theirs together, whichever they are.
  __device__ void put_off(const interval* cell, double log_total) {
    waiting_[count_++] = cell;
    if (count_ == room) catch_up(log_total);
  }
  /// Returns the sum of their terms so far.
  __device__ __noinline__ double catch_up(double log_total) {
    for (int i = 0; i < count_ && sum_ == sum_; ++i) {
      const interval& cell = *waiting_[i];
      sum_ += formula::term_of<Measure, double>(
          {cell.weight, cell.log_weight},
          log_mass(formula::within(cell, launch_.covered)) - log_total);
    }
    count_ = 0;
    return sum_;
  }

 private:
  static constexpr int room = 24;

  const formula_launch& launch_;
  thread_integrand<Model> function_;
  formula::bulk expected_;
  formula::landmarks marks_;
  const interval* waiting_[room];
  int count_ = 0;
  double sum_ = 0;
};

static __shared__ __align__(16) double staged[staging_room];

/// One thread's candidate. All of a block's threads must make the same calls.
template <class Model, class Measure>
class thread_scorer {
 public:
  __device__ __forceinline__ thread_scorer(const formula_launch& launch,
                                           const family::values& theta,
                                           slow_work<Model, Measure>& slow)
      : launch_(launch), candidate_(Model::prepare(theta)), slow_(slow) {}

  double log_total = 0;

  __device__ __forceinline__ double rounding() const {
    return formula::rounding_of(Model::size_of_terms(candidate_), log_total);
  }

  __device__ __forceinline__ void normalise(const formula::set_plan& plan) {
    using enum formula::normalising;
    bool settled = Model::way == not_needed;
    if constexpr (Model::has_edges && Model::way != not_needed) {
      const formula::closed_mass<double> total(edge_at(launch_.covered.lower),
                                               edge_at(launch_.covered.upper));
      inverse_total_ = total.is_accurate() ? 1 / total.mass : math::not_a_number;
      settled = Model::way == by_edges && total.is_accurate();
      log_total = math::quick_log(total.mass);
    }
    if constexpr (Model::way == by_window) settled = sum_window(plan.window);
    if constexpr (Model::way == by_trapezoids) settled = sum_trapezoids(plan);
    if (!settled) log_total = slow_.log_mass(launch_.covered);
    if constexpr (!Model::has_edges) inverse_total_ = formula::inverse_of_total(log_total);
  }

  __device__ __forceinline__ double sum_points(const point* cells, std::int64_t count) const {
    using routine = typename Model::log_density;
    double sum = 0;
    in_tiles<routine>(
        count, [=](std::int64_t i) { return cells[i].at.x; },
        [&](std::int64_t first, int size) {
          const point* own = cells + first;
#pragma unroll 4
          for (int i = 0; i < size; ++i) {
            double level;
            routine::evaluate(staged + i * routine::width, candidate_, &level);
            const double2 weight = __ldg(reinterpret_cast<const double2*>(&own[i].weight));
            sum += formula::term_of<Measure, double>({weight.x, weight.y}, level - log_total);
          }
        });
    return sum;
  }

  __device__ __forceinline__ double sum_intervals(const interval* cells, std::int64_t count) {
    double sum = 0;
    const bool is_sound = math::abs(log_total) < math::infinity;
    const auto add = [&](const interval& cell, formula::cell_share<double> found) {
      if (found.sure) {
        sum += Measure::template cell_term<double>({cell.weight, cell.log_weight}, found.share);
      } else if (is_sound) {
        slow_.put_off(&cell, log_total);
      }
    };
    if constexpr (Model::has_edges) {
      by_edges(cells, count, add);
    } else if constexpr (Model::discrete) {
      for (std::int64_t i = 0; i < count; ++i) add(cells[i], {{}, false});
    } else {
      by_rule<Model::has_fine_cells ? 8 : 16>(cells, count, add);
    }
    return sum + slow_.catch_up(log_total);
  }

 private:
  /// The block computes what its candidates share at some outcomes, and then each uses that.
  template <class Routine, class OutcomeAt, class Use>
  __device__ __forceinline__ void in_tiles(std::int64_t count, OutcomeAt outcome_at,
                                           Use use) const {
    constexpr int tile = staging_room / Routine::width / 32 * 32;
    for (std::int64_t first = 0; first < count; first += tile) {
      const int size = int(math::min<std::int64_t>(tile, count - first));
      __syncthreads();
      for (int i = threadIdx.x; i < size; i += blockDim.x)
        Routine::stage(outcome_at(first + i), candidate_, staged + i * Routine::width);
      __syncthreads();
      use(first, size);
    }
  }

  __device__ __forceinline__ formula::closed_edge<double> edge_from(const double* shared) const {
    double out[3];
    Model::edges::evaluate(shared, candidate_, out);
    return {out[0], out[1], out[2]};
  }
  __device__ __forceinline__ formula::closed_edge<double> edge_at(double x) const {
    double shared[Model::edges::width];
    Model::edges::stage(x, candidate_, shared);
    return edge_from(shared);
  }

  /// Returns whether the window holds it all.
  __device__ __forceinline__ bool sum_window(const formula::window span) {
    using routine = typename Model::density;
    // The shift moves only in long strides, which saves an exponential at each term.
    double shift = -1e308, sum = 0, least = 0, out[2 + Model::summits];
    in_tiles<routine>(
        span.size, [&](std::int64_t i) { return span.first + double(i); },
        [&](std::int64_t, int size) {
#pragma unroll 4
          for (int i = 0; i < size; ++i) {
            routine::evaluate(staged + i * routine::width, candidate_, out);
            const double exponent = out[0] == 0 ? -math::infinity : out[1];
            if (exponent - shift > 300)
              sum *= formula::operations::bounded_exp(shift - exponent), shift = exponent;
            sum = fma(out[0],
                      math::exp_to_normal(exponent - shift < -700 ? -700 : exponent - shift), sum);
            least = math::min(least, out[0]);
          }
        });
    log_total = shift + math::quick_log(sum);
    bool settled = least == 0 && log_total < math::infinity && shift > -1e308;
    double before[1 + Model::summits];
    in_tiles<routine>(
        span.all_probes(), [&](std::int64_t i) { return span.probe(int(i), launch_.covered); },
        [&](std::int64_t, int size) {
#pragma unroll 1
          for (int i = 0; i < size; ++i) {
            routine::evaluate(staged + i * routine::width, candidate_, out);
            out[1] = out[0] == 0   ? -math::infinity
                     : out[0] == 1 ? out[1]
                                   : out[1] + math::quick_log(out[0]);
            const int place = i % formula::window::probes;
#pragma unroll
            for (int k = 0; k <= Model::summits; ++k) {
              settled &= formula::has_died_away(place == 0 ? math::infinity : before[k], out[1 + k],
                                                formula::probe_log_widths_on_gpu[place],
                                                k == 0 ? log_total : math::infinity);
              before[k] = out[1 + k];
            }
          }
        });
#pragma unroll
    for (int i = 0; i < Model::roots; ++i)
      settled &= !span.misses(Model::root(i, candidate_), launch_.covered);
    return settled;
  }

  /// Returns whether the rule is accurate.
  __device__ __forceinline__ bool sum_trapezoids(const formula::set_plan& plan) {
    using routine = typename Model::density;
    using rule = formula::trapezoid_rule;
    __shared__ double log_weights[rule::size];
    const auto node_at = [&](std::int64_t i) {
      const rule::node node = plan.trapezoids.at(int(i), plan.expected, launch_.covered);
      log_weights[i] = node.log_weight;
      return node.x;
    };
    double shift = -1e308, sums[rule::period] = {}, least = 0, outermost = 0,
           out[2 + Model::summits];
    in_tiles<routine>(rule::size, node_at, [&](std::int64_t first, int size) {
      for (int start = 0; start < size; start += rule::period) {
#pragma unroll
        for (int i = 0; i < rule::period; ++i) {
          routine::evaluate(staged + (start + i) * routine::width, candidate_, out);
          const int index = int(first) + start + i;
          const double exponent = out[0] == 0 ? -math::infinity : out[1] + log_weights[index];
          if (exponent - shift > 300) {
            const double ratio = formula::operations::bounded_exp(shift - exponent);
            for (double& sum : sums) sum *= ratio;
            outermost *= ratio, shift = exponent;
          }
          const double term =
              out[0] * math::exp_to_normal(exponent - shift < -700 ? -700 : exponent - shift);
          sums[i] += term;
          if ((i == 0 && index == 0) || (i == rule::period - 1 && index == rule::size - 1))
            outermost += term;
          least = math::min(least, out[0]);
        }
      }
    });
    double total = 0;
    for (const double sum : sums) total += sum;
    log_total = shift + math::quick_log(total);
    return least == 0 && rule::is_accurate(sums, outermost);
  }

  template <class Add>
  __device__ __forceinline__ void by_edges(const interval* cells, std::int64_t count,
                                           Add add) const {
    using routine = typename Model::edges;
    const auto edge_of = [&](std::int64_t i) {
      const range cell = formula::within(cells[i / 2], launch_.covered);
      return i % 2 == 0 ? cell.lower : cell.upper;
    };
    formula::closed_edge<double> lower{};
    double reached = math::not_a_number;
    in_tiles<routine>(2 * count, edge_of, [&](std::int64_t first, int size) {
      for (int i = 0; i < size; i += 2) {
        const double* shared = staged + i * routine::width;
        if (shared[0] != reached) lower = edge_from(shared);
        const formula::closed_edge<double> upper = edge_from(shared + routine::width);
        add(cells[(first + i) / 2], formula::share_by_edges<Measure>(lower, upper, inverse_total_));
        lower = upper;
        reached = shared[routine::width];
      }
    });
  }

  template <int nodes, class Add>
  __device__ __forceinline__ void by_rule(const interval* cells, std::int64_t count,
                                          Add add) const {
    using routine = typename Model::plain_density;
    const formula::landmarks& marks = slow_.landmarks();
    const auto node_of = [&](std::int64_t i) {
      const range cell = formula::within(cells[i / nodes], launch_.covered);
      return formula::node_of<nodes>(int(i % nodes), cell.lower, cell.upper);
    };
    in_tiles<routine>(nodes * count, node_of, [&](std::int64_t first, int size) {
      for (int i = 0; i < size; i += nodes) {
        const double* shared = staged + i * routine::width;
        const auto density = [&](int node) {
          double value;
          routine::evaluate(shared + node * routine::width, candidate_, &value);
          return value;
        };
        add(cells[(first + i) / nodes],
            formula::share_by_rule<Measure, nodes>(
                density, shared[0], shared[(nodes - 1) * routine::width], marks, inverse_total_));
      }
    });
  }

  const formula_launch& launch_;
  const typename Model::candidate candidate_;
  slow_work<Model, Measure>& slow_;
  double inverse_total_ = 1;
};

/// A block's candidates, and the first one's place among the launch's items.
struct block_work {
  candidate_run run;
  std::int64_t first_item;
};

template <class Model>
__device__ __forceinline__ block_work work_of(const formula_launch& launch, unsigned block) {
  if constexpr (!Model::is_sweep) return {launch.runs[block], launch.runs[block].first};
  const unsigned set = block / launch.blocks_per_set, place = block % launch.blocks_per_set;
  const std::int64_t row_start =
      (launch.first_candidate / launch.row + place / launch.blocks_per_row) * launch.row;
  const std::int64_t first =
      math::max(row_start, launch.first_candidate) + place % launch.blocks_per_row * blockDim.x;
  const std::int64_t end = math::min(row_start + launch.row, launch.first_candidate + launch.width);
  return {
      {first, int(math::min<std::int64_t>(end - first, blockDim.x)), int(launch.first_set + set)},
      set * launch.width + (first - launch.first_candidate)};
}

template <class Model, class Measure>
__device__ __forceinline__ double finished(const formula_launch& launch,
                                           const formula::set_plan& plan, double sum,
                                           double log_total, double rounding) {
  if (!plan.has_cells) return math::not_a_number;
  const double divergence = formula::divergence_from<Measure>(sum, log_total, plan);
  return Model::is_sweep                          ? launch.units(divergence)
         : math::abs(divergence) < math::infinity ? divergence + rounding
                                                  : divergence;
}

/// Mapping: a thread per candidate, and a block per run of them and part of the cells. What depends
///          only on the outcome and the slow parameters is computed once for the block.
/// Bound:   float64 arithmetic. A cell comes from shared memory, the same for a whole warp.
/// Order:   fixed by the job's shape and the card; a rerun gives the same bits.
template <class Model, class Measure>
__device__ __forceinline__ void score_candidates(const formula_launch& launch) {
  const int part = blockIdx.x % launch.parts;
  const auto [run, first_item] = work_of<Model>(launch, blockIdx.x / launch.parts);
  if (run.count <= 0) return;
#ifdef KULLBACK_STAGED_TABLES
  math::gpu::stage_tables();
#endif
  // A spare thread repeats the last candidate, and helps with what is shared.
  const int own = math::min(int(threadIdx.x), run.count - 1);
  const formula::set_plan& plan = launch.plans[run.set];
  double sum = 0, log_total = 0, rounding = 0;
  if (plan.has_cells) {
    const family::values theta = Model::is_sweep
                                     ? launch.grid(run.first + own, Model::parameters, false)
                                     : launch.candidates[run.first + own];
    slow_work<Model, Measure> slow(launch, theta, plan.expected);
    thread_scorer<Model, Measure> scorer(launch, theta, slow);
    scorer.normalise(plan);
    const auto start = [&](std::int64_t cells, int index) { return cells * index / launch.parts; };
    if constexpr (Model::has_points) {
      const std::int64_t first = start(plan.points, part);
      sum += scorer.sum_points(launch.points + plan.first_point + first,
                               start(plan.points, part + 1) - first);
    }
    if constexpr (Model::has_intervals) {
      const std::int64_t first = start(plan.intervals, part);
      sum += scorer.sum_intervals(launch.intervals + plan.first_interval + first,
                                  start(plan.intervals, part + 1) - first);
    }
    log_total = scorer.log_total;
    rounding = Model::is_sweep ? 0 : scorer.rounding();
  }
  if (own != threadIdx.x) return;
  if (launch.parts == 1) {
    launch.scores[first_item + own] =
        finished<Model, Measure>(launch, plan, sum, log_total, rounding);
    return;
  }
  double* sums = launch.sums + (first_item + own) * (launch.parts + 2);
  sums[part] = sum;
  if (part == 0) sums[launch.parts] = log_total, sums[launch.parts + 1] = rounding;
}

/// Mapping: a thread per candidate, in the same runs.
template <class Model, class Measure>
__device__ __forceinline__ void join_parts(const formula_launch& launch) {
  const auto [run, first_item] = work_of<Model>(launch, blockIdx.x);
  if (int(threadIdx.x) >= run.count) return;
  const double* sums = launch.sums + (first_item + threadIdx.x) * (launch.parts + 2);
  double sum = 0;
  for (int part = 0; part < launch.parts; ++part) sum += sums[part];
  launch.scores[first_item + threadIdx.x] = finished<Model, Measure>(
      launch, launch.plans[run.set], sum, sums[launch.parts], sums[launch.parts + 1]);
}

}  // namespace kullback::cuda
