#include "kernels/cpu/simd/models/linear_grid.hpp"

#include "kernels/families/list.hpp"
#include "kernels/models/score.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

constexpr int lanes = scores::lanes;
constexpr std::int64_t most_tile_rows = 512, candidates_per_tile = 1 << 18, fewest_columns = 16;
static_assert(most_tile_rows <= block_size);

/// The hardware's prefetcher stops at each page, which this loop crosses every few hundred cycles.
constexpr std::int64_t prefetch_distance = 128;

/// A sum that keeps this share of the size of its terms has a relative error under 5e-11.
constexpr double least_share_kept = 0x1p-15;

int parameter_along_rows(const sweep_job& job) {
  const axis_view& second = job.grid.axes[1];
  return second.size > 1 && second.stride == 1 ? 1 : 0;
}

/// A stretch of an axis, with what depends on it alone.
struct axis_table {
  const double *values, *sums;
  block_values term, factor, size, value_storage, sum_storage;
};

}  // namespace

template <class Family, class Terms>
class linear_grid::tile_sweep {
 public:
  tile_sweep(const linear_grid& grid, std::int64_t set)
      : job_(grid.job_),
        data_(job_.data.sets[set]),
        sums_(job_.shared.table_of(set, job_.grid.axes[0])),
        along_(grid.along_),
        width_(grid.columns_),
        sums_vary_along_rows_(along_ == 0 && sums_.size > 1) {}

  void run(std::int64_t first_row, std::int64_t rows, std::int64_t first_column, std::int64_t end,
           block_results& results) {
    read(1 - along_, first_row, rows, !sums_vary_along_rows_, rows_);
    tabulate(1 - along_, rows, false, rows_);
    for (std::int64_t column = first_column; column < end; column += block_size) {
      const std::int64_t count = std::min(block_size, end - column);
      read(along_, column, count, sums_vary_along_rows_, columns_);
      const double size = one_row ? 0 : tabulate(along_, count, sums_vary_along_rows_, columns_);
      for (std::int64_t row = 0; row < rows; ++row) {
        const std::int64_t first = (first_row + row) * width_ + column;
        results.record(first, count, sweep_row(row, count, size, results.place(first)));
      }
    }
  }

 private:
  /// A table that would be read once is not worth storing.
  static constexpr bool one_row = Family::parameters.size() == 1;
  static constexpr bool alternative = !std::is_same_v<Terms, typename Family::likelihood>;

  void read(int parameter, std::int64_t first, std::int64_t count, bool with_sums,
            axis_table& table) const {
    axis_view axis = job_.grid.axes[parameter], sums = sums_;
    axis.stride = sums.stride = 1;
    table.values = values_of(axis, first, count, table.value_storage);
    table.sums = with_sums ? values_of(sums, first, count, table.sum_storage) : nullptr;
  }

  /// Returns the greatest size.
  double tabulate(int parameter, std::int64_t count, bool add_sums, axis_table& table) const {
    const family::moments data = data_.moments;
    const double constant = family::from_moments<Family> && parameter == 0 ? -data_.entropy : 0;
    scores greatest = 0;
    for (std::int64_t at = 0; at < count; at += lanes) {
      const scores value = scores::load(table.values + at);
      const auto [term, factor, size] =
          parameter == 0 ? Terms::first_terms(data, value) : Terms::second_terms(data, value);
      (term + (add_sums ? scores::load(table.sums + at) : constant)).store(table.term.at + at);
      factor.store(table.factor.at + at);
      size.store(table.size.at + at);
      greatest = select(size > greatest, size, greatest);
    }
    return max_of_lanes(greatest);
  }

  /// Returns the least divergence.
  double sweep_row(std::int64_t row, std::int64_t count, double column_size, double* out) const {
    const family::moments data = data_.moments;
    const double term = rows_.term.at[row], units = job_.units.per_nat;
    // Where the sum is the same along the row it stays out of the guard. The row's best candidates
    // then take the stable form, which tells close ones apart.
    const double sum = sums_vary_along_rows_ ? 0 : std::max(rows_.sums[row], 0.);
    const scores factor = rows_.factor.at[row], offset = units * (term + sum);
    const double margin = least_share_kept * (rows_.size.at[row] + column_size);
    const scores floor = std::isnan(sum) ? sum : margin - term;
    const scores well_within = units * (sum + margin / 2);
    const double* values = columns_.values;
    const bool first_varies = along_ == 0;
    const auto varying = [&](std::int64_t at) __attribute__((always_inline)) {
      if constexpr (one_row) return Terms::first_terms(data, scores::load(values + at)).term;
      const scores own_term = scores::load(columns_.term.at + at),
                   own = scores::load(columns_.factor.at + at);
      if constexpr (alternative) {
        return own_term +
               Terms::coupled(data, first_varies ? own : factor, first_varies ? factor : own);
      }
      return mul_add(factor, own, own_term);
    };

    scores least = math::infinity;
    for (std::int64_t at = 0; at < count; at += lanes) {
      // This loop makes no call, so that its vectors stay in registers.
      for (; at + lanes <= count; at += lanes) {
        if (one_row) __builtin_prefetch(values + at + prefetch_distance);
        __builtin_prefetch(out + at + prefetch_distance, 1);
        const scores part = varying(at);
        if (!all(part > floor)) break;
        const scores result = mul_add(part, units, offset);
        result.store(out + at);
        least = min(least, result);
      }
      if (at == count) break;
      const scores part = varying(at);
      scores result = mul_add(part, units, offset);
      if (!all(part > floor)) result = select(part > floor, result, stable(row, at));
      store_within(result, out + at, count - at);
      least = min(least, result);
      // At large counts whole rows cancel, and the linear form need not be tried on them.
      for (; !any(part > floor) && at + 2 * lanes <= count; at += lanes) {
        const scores next = stable(row, at + lanes);
        if (!all(next < well_within)) break;
        next.store(out + at + lanes);
        least = min(least, next);
      }
    }
    return least_of(least);
  }

  KULLBACK_HD scores stable(std::int64_t row, std::int64_t at) const {
    const scores column = scores::load(columns_.values + at), other = rows_.values[row];
    const family::arguments<scores> theta{
        {along_ == 0 ? column : other, along_ == 0 ? other : column}, alternative};
    const scores sum = sums_vary_along_rows_ ? scores::load(columns_.sums + at) : rows_.sums[row];
    return job_.units.per_nat * finish_cells<Family>(job_.scoring.measure, data_, theta, sum);
  }

  axis_table rows_, columns_;
  const sweep_job& job_;
  const cell_set& data_;
  axis_view sums_;
  int along_;
  std::int64_t width_;
  bool sums_vary_along_rows_;
};

bool linear_grid::serves(const sweep_job& job) {
  bool linear = false;
  family::list::visit(job.scoring.family, [&]<class Family>(Family) {
    linear = job.scoring.alternative ? family::has_alternative_terms<Family>
                                     : family::has_linear_terms<Family>;
  });
  const axis_view &first = job.grid.axes[0], &second = job.grid.axes[1];
  const bool product = job.grid.candidates / first.size == second.size;
  return linear && product && job.shared.given == shared_sums::form::table && !job.sums_only &&
         job.grid.axes[parameter_along_rows(job)].size >= fewest_columns;
}

linear_grid::linear_grid(const sweep_job& job)
    : job_(job),
      along_(parameter_along_rows(job)),
      columns_(job.grid.axes[along_].size),
      rows_(job.grid.candidates / columns_),
      tile_rows_(std::min(rows_, most_tile_rows)),
      tile_columns_(std::min(columns_, candidates_per_tile / tile_rows_ / block_size * block_size)),
      bands_(ceil_div(rows_, tile_rows_)),
      tiles_per_band_(ceil_div(columns_, tile_columns_)) {}

void linear_grid::sweep(std::int64_t set, std::int64_t tile, block_results& results) const {
  const std::int64_t row = tile / tiles_per_band_ * tile_rows_,
                     column = tile % tiles_per_band_ * tile_columns_;
  const auto run = [&](auto&& sweeper) {
    sweeper.run(row, std::min(tile_rows_, rows_ - row), column,
                std::min(column + tile_columns_, columns_), results);
  };
  family::list::visit(job_.scoring.family, [&]<class Family>(Family) {
    if constexpr (family::has_alternative_terms<Family>) {
      if (job_.scoring.alternative)
        return run(tile_sweep<Family, typename Family::likelihood::alternative_terms>(*this, set));
    }
    if constexpr (family::has_linear_terms<Family>)
      run(tile_sweep<Family, typename Family::likelihood>(*this, set));
  });
}

}  // namespace kullback::cpu::KULLBACK_ISA
