#include "host/python/binding/broadcast.hpp"

#include <utility>

namespace kullback::python {
namespace {

/// The size and stride of an axis other than the bins, counted from the end. One that is absent
/// or has a single entry repeats.
std::pair<std::int64_t, std::int64_t> leading_axis(const histogram_array& histograms, int back) {
  const auto& [array, bin_axis] = histograms;
  const int axis = static_cast<int>(array.ndim()) - (back < -bin_axis ? back : back + 1);
  if (axis < 0 || array.shape(axis) == 1) return {1, 0};
  return {array.shape_ptr()[axis], stride_of(array, axis)};
}

}  // namespace

broadcast_walk::broadcast_walk(const histogram_array& left, const histogram_array& right) {
  const auto axes = static_cast<int>(std::max(std::get<0>(left).ndim(), std::get<0>(right).ndim()));
  std::int64_t results = 1;
  for (int back = 1; back < axes; ++back) {
    const auto [p_size, p_stride] = leading_axis(left, back);
    const auto [q_size, q_stride] = leading_axis(right, back);
    const dimension next{p_size == 1 ? q_size : p_size, {p_stride, q_stride, results}};
    if (next.size == 1) continue;
    results *= next.size;
    const auto continues = [&](operand which) {
      return next.strides[which] == outer_.back().strides[which] * outer_.back().size;
    };
    if (!outer_.empty() && continues(p) && continues(q)) {
      outer_.back().size *= next.size;
    } else {
      outer_.push_back(next);
    }
  }
  if (results == 0) outer_ = {dimension{.size = 0}};
  if (outer_.empty()) return;
  const auto longest = std::ranges::max_element(outer_, {}, &dimension::size);
  inner_ = *longest;
  outer_.erase(longest);
}

std::int64_t broadcast_walk::blocks() const {
  std::int64_t count = 1;
  for (const dimension& axis : outer_) count *= axis.size;
  return count;
}

broadcast_walk::offsets broadcast_walk::start(std::int64_t block) const {
  offsets at{};
  for (const dimension& axis : outer_) {
    for (const operand which : {p, q, result}) at[which] += block % axis.size * axis.strides[which];
    block /= axis.size;
  }
  return at;
}

}  // namespace kullback::python
