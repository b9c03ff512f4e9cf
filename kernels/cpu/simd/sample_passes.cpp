#include "kernels/cpu/sample_passes.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/simd/vector_sort.hpp"
#include "kernels/models/cells/fine_histogram.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace {

namespace hn = math::hn;
using reals = math::pack<double>;
constexpr std::size_t lanes = reals::lanes;
constexpr reals::tag tag;

/// Up to a vector of values, filled up with the last.
reals load_some(const double* values, std::size_t count) {
  if (count >= lanes) return reals::load(values);
  double padded[lanes];
  for (std::size_t i = 0; i < lanes; ++i) padded[i] = values[std::min(i, count - 1)];
  return reals::load(padded);
}

extent extent_of(std::span<const double> values) {
  reals low = values[0], high = low, taint = 0;
  bool whole = true;
  const auto take = [&](reals a, reals b, reals c, reals d) __attribute__((always_inline)) {
    low = min(low, min(min(a, b), min(c, d)));
    high = max(high, max(max(a, b), max(c, d)));
    taint += mul_add(a, 0, mul_add(b, 0, mul_add(c, 0, d * 0)));
    whole = whole && all(a == floor(a) && b == floor(b) && c == floor(c) && d == floor(d));
  };
  const double *at = values.data(), *end = at + values.size();
  for (; end - at >= std::ptrdiff_t{4 * lanes}; at += 4 * lanes) {
    take(reals::load(at), reals::load(at + lanes), reals::load(at + 2 * lanes),
         reals::load(at + 3 * lanes));
  }
  for (std::size_t left = end - at; left > 0; left -= std::min(left, lanes)) {
    const reals next = load_some(end - left, left);
    take(next, next, next, next);
  }
  if (any(taint != 0)) return {math::not_a_number, math::not_a_number, false};
  return {-max_of_lanes(-low), max_of_lanes(high), whole};
}

std::size_t split(std::span<const double> values, double pivot, double* out) {
  double *low = out, *high = out + values.size();
  std::size_t at = 0;
  // A whole vector is stored at each end, and what is not its own is written over later.
  for (; at + 2 * lanes <= values.size(); at += lanes) {
    const reals next = reals::load(&values[at]);
    const reals::mask below = next < pivot;
    low += hn::CompressStore(next.raw, below.raw, tag, low);
    hn::StoreU(hn::Reverse(tag, hn::CompressNot(next.raw, below.raw)), tag, high - lanes);
    high -= lanes - hn::CountTrue(tag, below.raw);
  }
  for (; at < values.size(); ++at) *(values[at] < pivot ? low++ : --high) = values[at];
  return low - out;
}

void rank(std::span<const double> values, std::span<const double> points, std::int32_t* out) {
  // A few points are all tried, and more are bisected.
  constexpr std::size_t most_tried = 8 * lanes, step = 4 * lanes;
  const hn::Rebind<std::int32_t, reals::tag> narrow;
  std::size_t at = 0;
  for (; points.size() <= most_tried && at + step <= values.size(); at += step) {
    reals next[4], counts[4];
    KULLBACK_UNROLLED
    for (int part = 0; part < 4; ++part)
      next[part] = reals::load(&values[at + part * lanes]), counts[part] = 0;
    for (const double point : points) {
      KULLBACK_UNROLLED
      for (int part = 0; part < 4; ++part)
        counts[part] += select(next[part] >= point, reals(1), reals(0));
    }
    KULLBACK_UNROLLED
    for (int part = 0; part < 4; ++part)
      hn::StoreU(hn::DemoteTo(narrow, counts[part].raw), narrow, out + at + part * lanes);
  }
  // Each halving is a pass of its own, so that no comparison waits for another or is guessed at.
  std::fill(out + at, out + values.size(), 0);
  for (std::size_t left = points.size(); left > 0; left /= 2) {
    const auto half = static_cast<std::int32_t>((left + 1) / 2);
    for (std::size_t i = at; i < values.size(); ++i)
      out[i] += half * static_cast<int>(points[out[i] + half - 1] <= values[i]);
  }
}

void make_points(const double* values, const double* counts, std::int64_t size,
                 const point_rule& shared_rule, point* out) {
  const point_rule rule = shared_rule;  // A copy, which the stores below cannot alias.
  for (std::int64_t at = 0; at < size; at += lanes) {
    const std::size_t left = size - at;
    const reals value = load_some(values + at, left);
    point last[lanes];
    hn::StoreInterleaved4(rule.x(value).raw, rule.log_x(value).raw,
                          rule.weight(load_some(counts + at, left)).raw, reals(rule.log_weight).raw,
                          tag, reinterpret_cast<double*>(left < lanes ? last : out + at));
    if (left < lanes) std::copy_n(last, left, out + at);
  }
}

void take_logs(double* values, std::int64_t size, double origin) {
  for (std::int64_t at = 0; at < size; at += lanes) {
    const std::size_t left = size - at;
    const reals value = load_some(values + at, left);
    const reals::mask inside = value > 0 && value < math::infinity;
    reals logs = select(value > 0, value, reals(-math::infinity));
    if (any(inside))
      logs = select(inside, math::log_quotient(select(inside, value, origin), reals(origin)), logs);
    double last[lanes];
    logs.store(left < lanes ? last : values + at);
    if (left < lanes) std::copy_n(last, left, values + at);
  }
}

/// Short runs are summed in double, and their totals with compensation.
template <bool OfLogs>
distance_sums sum_distances(std::span<const double> values, double pivot) {
  constexpr int chains = 2;
  constexpr std::size_t step = chains * lanes, run = 64 * step;
  reals low = pivot, high = pivot;
  math::compensated sum, squares;
  for (std::size_t first = 0; first < values.size(); first += run) {
    reals sums[chains] = {0, 0}, square_sums[chains] = {0, 0};
    const auto take = [&](const double* at) __attribute__((always_inline)) {
      const reals next[chains] = {reals::load(at), reals::load(at + lanes)};
      if (!OfLogs) low = min(low, min(next[0], next[1])), high = max(high, max(next[0], next[1]));
      KULLBACK_UNROLLED
      for (int i = 0; i < chains; ++i) {
        const reals distance = OfLogs ? math::log_ratio(next[i], reals(pivot)) : next[i] - pivot;
        sums[i] += distance;
        square_sums[i] = mul_add(distance, distance, square_sums[i]);
      }
    };
    const std::size_t end = std::min(first + run, values.size());
    std::size_t at = first;
    for (; at + step <= end; at += step) take(&values[at]);
    if (at < end) {
      double padded[step];
      std::fill(std::copy(&values[at], values.data() + end, padded), padded + step, pivot);
      take(padded);
    }
    sum += sum_of_lanes(sums[0] + sums[1]);
    squares += sum_of_lanes(square_sums[0] + square_sums[1]);
  }
  return {-max_of_lanes(-low), max_of_lanes(high), sum.value(), squares.value()};
}

void count(std::span<const double> values, const fine_bins& shared_bins, std::uint32_t* counts) {
  const fine_bins bins = shared_bins;  // A copy, which the stores below cannot alias.
  // The mask matters only if another thread changes the values.
  constexpr std::int64_t last = fine_bins::size - 1;
  // A block's bins are found while those of the block before are counted.
  constexpr std::size_t block = 256;
  std::int64_t found[2][block];
  const std::size_t blocks = values.size() / block;
  const auto find = [&](std::size_t index, std::size_t at) __attribute__((always_inline)) {
    (bins.bin_of(reals::load(&values[index * block + at])) & last).store(found[index % 2] + at);
  };
  for (std::size_t at = 0; blocks > 0 && at < block; at += lanes) find(0, at);
  for (std::size_t index = 0; index < blocks; ++index) {
    for (std::size_t at = 0; at < block; at += lanes) {
      if (index + 1 < blocks) find(index + 1, at);
      KULLBACK_UNROLLED
      for (std::size_t lane = 0; lane < lanes; ++lane) ++counts[found[index % 2][at + lane]];
    }
  }
  for (const double value : values.subspan(blocks * block)) ++counts[bins.bin_of(value) & last];
}

}  // namespace

extern const sample_passes passes{
    extent_of,           vector_sort, split, rank, make_points, take_logs, sum_distances<false>,
    sum_distances<true>, count};

}  // namespace kullback::cpu::KULLBACK_ISA
