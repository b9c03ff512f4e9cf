#include "kernels/cuda/sparse/launch.hpp"
#include "kernels/cuda/sparse/warp.cuh"
#include "kernels/elements.hpp"
#include "kernels/math/partition_point.hpp"

// Every sum is made by one warp in a fixed order, so results repeat bit for bit.

namespace kullback::cuda {
namespace {

using kullback::pairs::best_list;
using kullback::pairs::passing_limit;
using sparse::interaction;
using sparse::row;
using ranked = kullback::pairs::ranked_row<double>;

__device__ __noinline__ double term_of(measure_choice chosen, double p, double q) {
  double term = 0;
  measure::visit_sum(chosen, [&](auto summed) { term = stored_term(summed, p, q); });
  return term;
}

/// The place of a bin in a row, or -1.
__device__ std::int64_t find(const row& in, std::int64_t bin) {
  const std::int64_t at =
      math::partition_point(in.size, [&](std::int64_t middle) { return in.bins[middle] < bin; });
  return at < in.size && in.bins[at] == bin ? at : -1;
}

/// Shares among the lanes a call visit(mass of p, mass of q, how many bins have these) for each bin
/// that either row holds, and one for all the others.
template <class Visit>
__device__ __forceinline__ void each_bin(const row& p, const row& q, std::int64_t bins,
                                         Visit visit) {
  std::int64_t held = 0;
  for (std::int64_t at = lane_index(); at < p.size + q.size; at += warp_size) {
    const bool of_p = at < p.size;
    const std::int64_t own = of_p ? at : at - p.size;
    const std::int64_t other = find(of_p ? q : p, of_p ? p.bins[own] : q.bins[own]);
    if (!of_p && other >= 0) continue;
    const std::int64_t in_q = of_p ? other : own;
    visit(of_p ? p.masses[own] : p.background, in_q < 0 ? q.background : q.masses[in_q], 1.0);
    ++held;
  }
  const auto others = static_cast<double>(bins - warp_sum(held));
  if (lane_index() == 0 && others > 0) visit(p.background, q.background, others);
}

__device__ __noinline__ double exponent_of(measure::renyi deferring, double p, double q,
                                           double count) {
  return deferring.exponent(p, q) + (count > 1 ? log(count) / deferring.span() : 0);
}

/// A pair within the tighter bound, by a whole warp and for each of its lanes.
__device__ __noinline__ sparse::scored_pair merge(const sparse::pair_form& form, row p, row q) {
  measure::compensated_sum<double> terms, shares;
  each_bin(p, q, form.rows.bins, [&](double left, double right, double count) {
    terms.add(count * term_of(form.chosen, left, right));
  });
  const double sum = warp_sum(terms.value_or_infinity()), result = form.finish(sum);
  if (!isnan(result)) return {sum, result};

  const auto deferring = measure::with_parameter<measure::renyi>(form.order);
  double peak = -math::infinity;
  each_bin(p, q, form.rows.bins, [&](double left, double right, double count) {
    peak = math::max(peak, exponent_of(deferring, left, right, count));
  });
  peak = warp_max(peak);
  each_bin(p, q, form.rows.bins, [&](double left, double right, double count) {
    shares.add(deferring.scaled(exponent_of(deferring, left, right, count), peak));
  });
  return {sum, form.finish.unit * deferring.from_exponents(peak, warp_sum(shares.value))};
}

__device__ double with_interaction(interaction kind, double sum, feature_pair p, feature_pair q) {
  using sparse::add_interaction;
  switch (kind) {
    case interaction::product:
      return add_interaction<interaction::product>(sum, p.first, p.second, q.first, q.second);
    case interaction::two_products:
      return add_interaction<interaction::two_products>(sum, p.first, p.second, q.first, q.second);
    case interaction::mixing:
      return add_interaction<interaction::mixing>(sum, p.first, p.second, q.first, q.second);
    case interaction::least:
      return add_interaction<interaction::least>(sum, p.first, p.second, q.first, q.second);
    default:
      return add_interaction<interaction::harmonic>(sum, p.first, p.second, q.first, q.second);
  }
}

/// A warp's sums for one query and a tile of rows.
struct tile_sums {
  double interactions[sparse_tile_rows];
  unsigned shared[sparse_tile_rows];

  /// The lanes find 32 bins' postings at once. Then they share each bin's in turn, whose rows all
  /// differ, so no addition needs to be atomic.
  __device__ void add_up(const sparse_band& band, std::int64_t query, int first_row) {
    if (!band.is_estimated()) return;
    __syncwarp();
    for (int at = lane_index(); at < sparse_tile_rows; at += warp_size)
      interactions[at] = shared[at] = 0;
    const row own = band.p.rows[query];
    const std::int64_t start = band.p.start_of(own);
    for (std::int64_t next = 0; next < own.size; next += warp_size) {
      std::int64_t first = 0;
      int count = 0;
      feature_pair features{};
      if (const std::int64_t at = next + lane_index(); at < own.size) {
        const located_rows::range all = band.located.postings[start + at];
        const int* rows = band.index.rows + all.first;
        const std::int64_t before = math::partition_point(
            all.end - all.first, [&](std::int64_t i) { return rows[i] < first_row; });
        first = all.first + before;
        count = static_cast<int>(math::partition_point(
            math::min<std::int64_t>(all.end - first, sparse_tile_rows),
            [&](std::int64_t i) { return rows[before + i] - first_row < sparse_tile_rows; }));
        features = band.located.features[start + at];
      }
      for (unsigned waiting = __ballot_sync(all_lanes, count > 0); waiting != 0;
           waiting &= waiting - 1) {
        const int lane = __ffs(waiting) - 1, size = __shfl_sync(all_lanes, count, lane);
        const std::int64_t from = __shfl_sync(all_lanes, first, lane);
        const feature_pair p{__shfl_sync(all_lanes, features.first, lane),
                             __shfl_sync(all_lanes, features.second, lane)};
        __syncwarp();
        for (int at = lane_index(); at < size; at += warp_size) {
          const int target = band.index.rows[from + at] - first_row;
          interactions[target] = with_interaction(band.form.kind, interactions[target], p,
                                                  band.index.features[from + at]);
          ++shared[target];
        }
      }
    }
    __syncwarp();
  }

  __device__ sparse::estimate<double> estimate(const sparse_band& band, sparse::error_model model,
                                               std::int64_t query, int first_row, int at) const {
    if (!band.is_estimated()) return {math::not_a_number, 1};
    if (band.form.way == sparse::method::overlap)
      return band.form.by_overlap(model, interactions[at]);
    const double* figures = band.index.figures[first_row + at].of;
    return band.form.by_centring(
        model, band.located.figures[query], [figures](int which) { return figures[which]; },
        interactions[at], static_cast<double>(shared[at]));
  }
};

__device__ sparse::error_model errors_of(const sparse_band& band, std::int64_t query) {
  const auto shared = static_cast<double>(math::min(band.p.rows[query].size, band.q.longest));
  return band.form.errors(shared, 0);
}

/// Mapping: a warp for each pair, and a lane for each entry.
/// Bound:   the latency of each entry's binary search in the other row, which the lanes overlap.
__global__ void __launch_bounds__(sparse_block)
    merge_rows(const __grid_constant__ sparse_band band, any_output out) {
  if (warp_index() >= band.count) return;
  const std::int64_t index = band.first + warp_index();
  const sparse::scored_pair found = merge(band.form, band.p.rows[band.p.count == 1 ? 0 : index],
                                          band.q.rows[band.q.count == 1 ? 0 : index]);
  if (lane_index() == 0) set_value(out, warp_index(), 0, found.result);
}

/// Mapping: a warp for each query and tile. Neighbouring warps share the tile's postings.
/// Bound:   the latency of reading each bin's postings.
__global__ void __launch_bounds__(sparse_block)
    fill_tiles(const __grid_constant__ sparse_band band, any_output out, bool half, bool mirrors) {
  __shared__ tile_sums of_warp[sparse_warps];
  tile_sums& sums = of_warp[threadIdx.x / warp_size];
  const std::int64_t line = warp_index() % band.count, query = band.first + line;
  if (warp_index() / band.count >= band.tiles()) return;
  const auto first_row = static_cast<int>(warp_index() / band.count * sparse_tile_rows);
  const auto rows =
      static_cast<int>(math::min<std::int64_t>(band.q.count - first_row, sparse_tile_rows));
  if (half && first_row + rows <= query) return;
  sums.add_up(band, query, first_row);
  const sparse::error_model model = errors_of(band, query);
  for (int next = 0; next < rows; next += warp_size) {
    const int at = next + lane_index(), column = first_row + at;
    const bool wanted = at < rows && !(half && column < query);
    double result = wanted ? band.form.result(sums.estimate(band, model, query, first_row, at)) : 0;
    for (unsigned doubted = __ballot_sync(all_lanes, isnan(result)); doubted != 0;
         doubted &= doubted - 1) {
      const int lane = __ffs(doubted) - 1;
      const double merged =
          merge(band.form, band.p.rows[query], band.q.rows[first_row + next + lane]).result;
      if (lane == lane_index()) result = merged;
    }
    if (wanted) set_value(out, line, column, result);
    if (wanted && mirrors) set_value(out, column - band.first, query, result);
  }
}

/// Mapping: a warp for each part of each query, which takes every `parts`th tile and owns a list.
///          Its first lane makes the changes.
/// Bound:   as `fill_tiles`. Only a pair whose estimate could enter the list is merged.
__global__ void __launch_bounds__(sparse_block)
    sift_tiles(const __grid_constant__ sparse_band band, sparse_lists lists, bool as_float) {
  __shared__ tile_sums of_warp[sparse_warps];
  tile_sums& sums = of_warp[threadIdx.x / warp_size];
  const std::int64_t line = warp_index() % band.count, part = warp_index() / band.count;
  if (part >= lists.parts) return;
  const std::int64_t query = band.first + line;
  const best_list<double> best{lists.entries + (line * lists.parts + part) * lists.k, lists.k};
  for (std::int64_t at = lane_index(); at < lists.k; at += warp_size)
    best.entries[at] = ranked::none();
  const auto rounded = [as_float](double result) {
    return as_float ? static_cast<float>(result) : result;
  };
  const sparse::error_model model = errors_of(band, query);
  const double whole = band.form.overlap.whole;
  const double disjoint = rounded(band.form.result(sparse::estimate<double>{whole, 0}));
  ranked worst = ranked::none();
  for (std::int64_t tile = part; tile < band.tiles(); tile += lists.parts) {
    const auto first_row = static_cast<int>(tile * sparse_tile_rows);
    const auto rows =
        static_cast<int>(math::min<std::int64_t>(band.q.count - first_row, sparse_tile_rows));
    sums.add_up(band, query, first_row);
    for (int next = 0; next < rows; next += warp_size) {
      const int at = next + lane_index(), column = first_row + at;
      sparse::estimate<double> found{math::infinity, 0};
      if (at < rows && !(lists.searches_itself && column == query))
        found = sums.estimate(band, model, query, first_row, at);
      const bool is_known = found.error == 0;
      for (bool waits = !is_known || found.sum < math::infinity;;) {
        waits = waits && (is_known ? best_list<double>{&worst, 1}.admits({disjoint, whole, column})
                                   : !(found.sum - found.error > passing_limit(worst.sum)));
        const unsigned waiting = __ballot_sync(all_lanes, waits);
        if (waiting == 0) break;
        const int lane = __ffs(waiting) - 1, chosen = first_row + next + lane;
        waits = waits && lane != lane_index();
        ranked offered{disjoint, whole, chosen};
        if (!__shfl_sync(all_lanes, is_known, lane)) {
          const auto merged = merge(band.form, band.p.rows[query], band.q.rows[chosen]);
          offered = {rounded(merged.result), merged.sum, chosen};
        }
        __syncwarp();
        if (lane_index() == 0) best.offer(offered);
        __syncwarp();
        worst = best.worst();
      }
    }
  }
}

/// Mapping: a thread for each query, which merges its lists into the first and sorts that.
__global__ void finish_lists(std::int64_t first, std::int64_t count, sparse_lists lists,
                             any_output values, matrix_view<std::int64_t> indices) {
  const std::int64_t line = thread_index(), k = lists.k;
  if (line >= count) return;
  const best_list<double> best{lists.entries + line * lists.parts * k, k};
  for (std::int64_t at = k; at < lists.parts * k; ++at) best.offer(best.entries[at]);
  for (std::int64_t unsorted = k; unsorted > 0; unsorted -= kullback::pairs::entries_per_step) {
    best.sort_step(unsorted, {{lists.results, count, k}, indices}, line,
                   kullback::pairs::left_out_by(first + line, lists.searches_itself));
  }
  for (std::int64_t rank = 0; rank < k; ++rank)
    set_value(values, line, rank, lists.results[line * k + rank]);
}

}  // namespace

void compare_rows(const device& gpu, const sparse_band& band, any_output out) {
  launch_warps(gpu, "comparing sparse rows", band.count, merge_rows, band, out);
}

void compare_all(const device& gpu, const sparse_band& band, any_output out, bool half,
                 bool mirrors) {
  launch_warps(gpu, "comparing sparse rows", band.count * band.tiles(), fill_tiles, band, out, half,
               mirrors);
}

void search_all(const device& gpu, const sparse_band& band, sparse_lists lists, any_output values,
                matrix_view<std::int64_t> indices) {
  launch_warps(gpu, "searching sparse rows", band.count * lists.parts, sift_tiles, band, lists,
               values.type == element::float32);
  launch_warps(gpu, "finishing a search", ceil_div(band.count, warp_size), finish_lists, band.first,
               band.count, lists, values, indices);
}

}  // namespace kullback::cuda
