#include "host/engine/models/bound_grid.hpp"

#include <algorithm>
#include <boost/iterator/counting_iterator.hpp>

#include "host/engine/fail.hpp"
#include "kernels/cpu/sample_passes.hpp"
#include "kullback/sweep.hpp"

namespace kullback {
namespace {

/// The least and greatest value. Both are NaN if a value is not finite.
range extent_of(const axis_view& axis) {
  if (!axis.is_list()) return {std::min(axis[0], axis.last), std::max(axis[0], axis.last)};
  const cpu::extent found =
      cpu::passes().extent_of({axis.table, static_cast<std::size_t>(axis.size)});
  return {found.lower, found.upper};
}

/// The index of the first value that the parameter refuses, or the axis' size.
std::int64_t first_refused(const family::parameter& parameter, const axis_view& axis,
                           range extent) {
  const bool whole = parameter.role == family::role::trials;
  if (!whole && accepts(parameter, extent.lower) && accepts(parameter, extent.upper))
    return axis.size;
  const auto accepted = [&](std::int64_t index) { return accepts(parameter, axis[index]); };
  const boost::counting_iterator<std::int64_t> first(0), end(axis.size);
  const bool monotone = !whole && !axis.is_list() && accepted(0);
  return *(monotone ? std::partition_point(first, end, accepted)
                    : std::find_if_not(first, end, accepted));
}

}  // namespace

std::int64_t count_candidates(const grid& grid, bool paired) {
  std::int64_t count = 1;
  for (const axis& values : grid) {
    if (!paired) {
      if (__builtin_mul_overflow(count, values.size(), &count) || count > std::int64_t{1} << 53)
        fail("the grid has more than 2^53 candidates");
    } else if (count == 1) {
      count = values.size();
    } else if (values.size() != 1 && values.size() != count) {
      fail("paired lists need equal lengths, but {} has {} values and an earlier one has {}",
           values.name(), values.size(), count);
    }
  }
  return count;
}

bound_grid::bound_grid(const family_entry& family, const grid& axes, bool paired)
    : parameters_(family.count()) {
  std::vector<std::string_view> names;
  names.reserve(axes.size());
  for (const axis& values : axes) names.push_back(values.name());
  const parameter_match match = match_parameters(family, names, true);
  alternative = match.alternative;
  view.candidates = count_candidates(axes, paired);

  for (int i = 0; i < parameters_; ++i) {
    axis_view& values = view.axes[i] = view_of(axes[match.source[i]]);
    for (int later = match.source[i] + 1; !paired && later < parameters_; ++later)
      values.stride *= axes[later].size();
    extent_[i] = extent_of(values);
    const family::parameter& parameter = family.parameter(i, alternative);
    if (const std::int64_t index = first_refused(parameter, values, extent_[i]);
        index < values.size) {
      fail("{}, but candidate {} has {} = {}", requirement(family, parameter),
           index * values.stride, parameter.name, values[index]);
    }
  }
}

bool bound_grid::on_edge(std::int64_t candidate) const {
  const family::values theta = (*this)[candidate];
  for (int i = 0; i < parameters_; ++i) {
    const auto [lower, upper] = extent_[i];
    if (lower < upper && (theta[i] == lower || theta[i] == upper)) return true;
  }
  return false;
}

}  // namespace kullback
