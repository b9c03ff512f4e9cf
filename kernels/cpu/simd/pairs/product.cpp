#include "kernels/cpu/simd/pairs/groups.hpp"
#include "kernels/cpu/simd/pairs/matrix_job.hpp"

// The rows of p are grouped, and made into features once. A task takes a block of the rows of q,
// which are the columns, and makes their features anew for each group that it meets.

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

template <class T>
void product_strip(const strip_job<T>& job) {
  pack<T> sums[strip_rows<T>][strip_vectors];
  KULLBACK_UNROLLED
  for (int at = 0; at < strip_rows<T> * strip_vectors; ++at)
    sums[at / strip_vectors][at % strip_vectors] = 0;
  const T* rows = job.rows;
  const T* columns = job.columns;
  // Panels that are not there repeat the first, which keeps the loop free of branches.
  const std::int64_t offsets[strip_vectors] = {0, job.panels > 1 ? job.panel_size : 0,
                                               job.panels > 2 ? 2 * job.panel_size : 0};
  // The rows come from beyond the second-level cache, a short run from each panel.
  const std::int64_t next_panel = job.panel_size;
  const auto step = [&]() KULLBACK_INLINE {
    pack<T> q[strip_vectors];
    KULLBACK_UNROLLED
    for (int panel = 0; panel < strip_vectors; ++panel)
      q[panel] = pack<T>::load(columns + offsets[panel]);
    KULLBACK_UNROLLED
    for (int row = 0; row < strip_rows<T>; ++row) {
      const pack<T> p = rows[row];
      KULLBACK_UNROLLED
      for (int panel = 0; panel < strip_vectors; ++panel) {
        sums[row][panel] = mul_add(p, q[panel], sums[row][panel]);
      }
    }
    __builtin_prefetch(rows + next_panel, 0, 2);
    rows += lanes<T>;
    columns += lanes<T>;
  };
  // A line of the output every few steps: all at once, they would stall the loads behind them.
  constexpr int steps_per_line = 4;
  int line = job.destinations != nullptr ? 0 : job.lines;
  for (int left = job.steps / steps_per_line; left > 0; --left) {
    if (line < job.lines) job.prefetch(line++);
    KULLBACK_UNROLLED
    for (int at = 0; at < steps_per_line; ++at) step();
  }
  for (int left = job.steps % steps_per_line; left > 0; --left) step();
  while (line < job.lines) job.prefetch(line++);

  const strip_job<T> unaliased = job;
  KULLBACK_UNROLLED
  for (int at = 0; at < strip_rows<T> * strip_vectors; ++at) {
    const int row = at / strip_vectors, panel = at % strip_vectors;
    patch<T>::deliver(unaliased, row, panel, sums[row][panel]);
  }
}

template <class T>
class product {
  using V = pack<T>;
  using word = math::bits_of<T>;
  static constexpr int height = patch<T>::height, width = patch<T>::width;

  /// What a worker knows of its block of columns.
  struct column_block {
    large_array<T> masses;
    large_array<T> features;
    large_array<row_summary<V>> summaries;
    large_array<word> empty_bins;  ///< Panels of words.
  };

 public:
  explicit product(const matrix_job<T>& job)
      : job_(job),
        groups_(job.options, job.p, job.q.rows >= least_columns_for_clusters),
        depth_(job.p.bins * job.kernels.centred_features),
        trust_(
            trust_rule<T>::after_roundings(patch<T>::roundings(depth_), job.kernels.finish_gain)),
        masks_(can_be_infinite(job.kernels.logs, job.p, job.q)),
        features_(groups_.slots() * depth_),
        summaries_(groups_.slots() / lanes<T>) {
    groups_.for_each_panel(
        job.options, job.p, [&](std::int64_t group, std::int64_t slot, const T* panel, int) {
          summaries_[slot / lanes<T>] =
              job.kernels.centre_p(panel, groups_.centre(group), &features_[slot * depth_]);
        });
  }

  void run() const {
    const int threads = thread_count(job_.options);
    const std::int64_t columns = job_.q.rows, slots = groups_.slots();
    const std::int64_t wanted =
        std::min<std::int64_t>(threads == 1 ? 1 : tuning::tasks_per_thread * threads,
                               1 + slots * columns / ceil_div(tuning::product_task_terms, depth_));
    const std::int64_t fitting = tuning::product_feature_bytes / (depth_ * sizeof(T) * width);
    const std::int64_t task_width =
        width * std::clamp<std::int64_t>(std::min(fitting, columns / (wanted * width)), 1,
                                         tuning::most_product_strips);
    const std::int64_t across = ceil_div(columns, task_width);
    const std::int64_t tallest =
        std::clamp<std::int64_t>(tuning::product_output_bytes / (columns * sizeof(T)),
                                 tuning::least_product_row_limit, tuning::most_product_rows);
    const std::int64_t task_height =
        round_up(std::clamp<std::int64_t>(ceil_div(slots, ceil_div(wanted, across)),
                                          tuning::least_product_rows, tallest),
                 height);

    std::vector<column_block> blocks(threads);
    parallel_for(
        job_.options, across * ceil_div(slots, task_height), [&](std::int64_t task, int worker) {
          const std::int64_t left = task % across * task_width, top = task / across * task_height;
          run_task(blocks[worker], top, top + task_height, left,
                   std::min(left + task_width, columns));
        });
  }

 private:
  void read_columns(column_block& block, std::int64_t left, std::int64_t panels) const {
    const normalised_rows<T>& q = job_.q;
    const std::int64_t words = masks_ ? q.words() : 0;
    block.masses.reserve(panels * q.bins * lanes<T>);
    block.features.reserve(panels * depth_ * lanes<T>);
    block.summaries.reserve(panels);
    word* empty_bins = block.empty_bins.reserve(panels * words * lanes<T>);
    for (std::int64_t panel = 0; panel < panels; ++panel) {
      const std::int64_t first = left + panel * lanes<T>;
      q.fill_panel(&block.masses[panel * q.bins * lanes<T>], nullptr, first);
      if (masks_) q.fill_empty_panel(empty_bins + panel * words * lanes<T>, first);
    }
  }

  void run_task(column_block& block, std::int64_t top, std::int64_t bottom, std::int64_t left,
                std::int64_t right) const {
    const std::int64_t panels = ceil_div(right - left, lanes<T>);
    read_columns(block, left, panels);
    for (std::int64_t group = 0; group < std::ssize(groups_.groups); ++group) {
      const auto [first_slot, size] = groups_.groups[group];
      const std::int64_t begin = std::max(top, first_slot),
                         end = std::min(bottom, first_slot + size);
      if (begin >= end || (job_.upper_only && groups_.row_in_slot[begin] >= right)) continue;
      for (std::int64_t panel = 0; panel < panels; ++panel) {
        block.summaries[panel] = job_.kernels.centre_q(
            &block.masses[panel * job_.q.bins * lanes<T>], groups_.centre(group),
            &block.features[panel * depth_ * lanes<T>]);
      }
      for (std::int64_t slot = begin; slot < end; slot += height) {
        for (std::int64_t column = left; column < right; column += width) {
          if (job_.upper_only && column + width <= groups_.row_in_slot[slot]) continue;
          run_patch(block, slot, static_cast<int>(std::min<std::int64_t>(height, end - slot)),
                    column, static_cast<int>(std::min<std::int64_t>(width, right - column)),
                    (column - left) / lanes<T>);
        }
      }
    }
  }

  void run_patch(const column_block& block, std::int64_t slot, int rows, std::int64_t left,
                 int columns, std::int64_t first_panel) const {
    const matrix_job<T> job = job_;
    const std::int64_t* row_at = &groups_.row_in_slot[slot];
    patch<T> products;
    products.compute(
        {product_strip<T>, 1}, &features_[slot * depth_], rows,
        &block.features[first_panel * depth_ * lanes<T>], columns, depth_,
        job.destinations([row_at](int row) { return row_at[row]; }, rows, left).data());
    const trust_rule<T> trust = trust_;
    const row_summary<V>* panels = &block.summaries[first_panel];
    const bool full_vectors = !masks_ && columns == width && job.out.column_stride == 1;
    for (int row = 0; row < rows; ++row) {
      if (full_vectors) {
        // Most rows of most patches pass the simplest test, and are written with no other branch.
        const row_summary<V> p = summary_in(slot + row);
        V sums[strip_vectors];
        V least_excess = math::infinity;
        KULLBACK_UNROLLED
        for (int panel = 0; panel < strip_vectors; ++panel) {
          const row_summary<V>& q = panels[panel];
          sums[panel] = (p.offset + q.offset) - V::load(&products.sums[row][panel * lanes<T>]);
          least_excess = min(least_excess, sums[panel] - trust.least_given(p.norm * q.norm, p, q));
        }
        if (all(least_excess >= 0)) [[likely]] {
          T* target = &job.out(row_at[row], left);
          KULLBACK_UNROLLED
          for (int panel = 0; panel < strip_vectors; ++panel)
            job.finish(sums[panel]).store(target + panel * lanes<T>);
          continue;
        }
      }
      finish_row(block, slot + row, left, columns, first_panel, products.sums[row]);
    }
  }

  /// A row's summary, in every lane.
  KULLBACK_HD row_summary<V> summary_in(std::uint64_t slot) const {
    const row_summary<V>& panel = summaries_[slot / lanes<T>];
    const auto lane = slot % lanes<T>;
    return {lane_at(panel.offset, lane), lane_at(panel.magnitude, lane), lane_at(panel.norm, lane),
            lane_at(panel.gap_sum, lane), lane_at(panel.log_peak, lane)};
  }

  __attribute__((noinline)) void finish_row(const column_block& block, std::int64_t slot,
                                            std::int64_t left, int columns, std::int64_t panel,
                                            const T* products) const {
    const std::int64_t row = groups_.row_in_slot[slot];
    const row_summary<V> p = summary_in(slot);
    for (int column = 0; column < columns; column += lanes<T>, ++panel) {
      const row_summary<V>& q = block.summaries[panel];
      V sums = (p.offset + q.offset) - V::load(products + column);
      const V least = trust_.least(p, q);
      if (masks_) sums = select(infinite_lanes(block, row, panel), math::infinity, sums);
      if (!all(sums >= least)) sums = repaired(row, left + column, sums, least);
      job_.write(row, left + column, sums);
    }
  }

  KULLBACK_HD typename V::mask infinite_lanes(const column_block& block, std::int64_t row,
                                              std::int64_t panel) const {
    const auto clashing = job_.p.clashes(row, job_.kernels.logs,
                                         &block.empty_bins[panel * job_.p.words() * lanes<T>]);
    return {hn::RebindMask(typename V::tag(), clashing.raw)};
  }

  V repaired(std::int64_t row, std::int64_t left, V sums, V least) const {
    const auto& sum = job_.kernels.sum_for(job_.p, job_.q);
    T values[lanes<T>];
    sums.store(values);
    for (std::uint64_t untrusted = bits_of_mask(!(sums >= least)); untrusted != 0;
         untrusted &= untrusted - 1) {
      const int lane = std::countr_zero(untrusted);
      const std::int64_t column = left + lane;
      if (column >= job_.q.rows || (job_.upper_only && column < row)) continue;
      values[lane] = trust_.vanishes(values[lane], lane_at(least, lane))
                         ? 0
                         : sum(job_.p.row(row), job_.q.row(column), job_.p.bins);
    }
    return V::load(values);
  }

  const matrix_job<T>& job_;
  centred_groups<T> groups_;
  std::int64_t depth_;
  trust_rule<T> trust_;
  bool masks_;  // Whether any entry can be infinite.
  large_array<T> features_;
  large_array<row_summary<V>> summaries_;
};

}  // namespace

template <class T>
void pairwise_by_product(const matrix_job<T>& job) {
  product<T>(job).run();
}

template void pairwise_by_product(const matrix_job<float>&);
template void pairwise_by_product(const matrix_job<double>&);

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
