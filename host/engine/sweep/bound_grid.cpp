#include "host/engine/sweep/bound_grid.hpp"

#include <algorithm>
#include <boost/iterator/counting_iterator.hpp>

#include "host/engine/fail.hpp"
#include "host/engine/models/data_group.hpp"
#include "kullback/sweep.hpp"

namespace kullback {
namespace {

list_report inspect_range(const axis_view& axis, const family_traits::parameter& parameter) {
  const range extent{std::min(axis[0], axis.last), std::max(axis[0], axis.last)};
  const bool whole = family::is_whole(parameter.role);
  if (!whole && accepts(parameter, extent.lower) && accepts(parameter, extent.upper))
    return {extent, axis.size};
  const auto accepted = [&](std::int64_t index) { return accepts(parameter, axis[index]); };
  const boost::counting_iterator<std::int64_t> first(0), end(axis.size);
  const std::int64_t refused = *(!whole && accepted(0) ? std::partition_point(first, end, accepted)
                                                       : std::find_if_not(first, end, accepted));
  return {extent, refused, refused < axis.size ? axis[refused] : 0};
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

std::vector<double> candidate_at(const grid& grid, std::int64_t index, bool paired) {
  if (const std::int64_t count = count_candidates(grid, paired); index < 0 || index >= count)
    fail("the grid has {} candidates, so none has the index {}", count, index);
  std::vector<double> values(grid.size());
  for (std::size_t i = grid.size(); i-- > 0;) {
    if (grid[i].device() != host_memory) fail("the grid must be in host memory to be read");
    values[i] = grid[i][index % grid[i].size()];
    if (!paired) index /= grid[i].size();
  }
  return values;
}

bound_grid::bound_grid(const family_definition& family, const grid& axes, bool paired)
    : family_(family) {
  std::vector<std::string_view> names;
  names.reserve(axes.size());
  for (const axis& values : axes) names.push_back(values.name());
  const parameter_match match = match_parameters(family, names, true);
  alternative = match.alternative;
  view.candidates = count_candidates(axes, paired);
  for (int i = 0; i < family.count(); ++i) {
    if (!match.named.has(i)) {
      view.axes[i] = {.first = family::usual_first_count, .last = family::usual_first_count};
      devices_[i] = host_memory;
      continue;
    }
    view.axes[i] = view_of(axes[match.source[i]]);
    devices_[i] = axes[match.source[i]].device();
    for (int later = match.source[i] + 1; !paired && later < std::ssize(axes); ++later)
      view.axes[i].stride *= axes[later].size();
  }
}

void bound_grid::check_values(stage_runner* on_device) {
  for (int i = 0; i < family_.count(); ++i) {
    const axis_view& values = view.axes[i];
    const std::span list(values.table, values.table_size);
    const family_traits::parameter& parameter = family_.traits.at(i, alternative);
    const std::string_view name = family_.parameter(i, alternative);
    if (devices_[i] != host_memory)
      on_device->check_own(fmt::format("the grid of {}", name), list.data());
    const list_report report = !values.is_list()            ? inspect_range(values, parameter)
                               : devices_[i] == host_memory ? inspect_on_host(list, parameter)
                                                            : on_device->inspect(list, parameter);
    extents[i] = report.extent;
    if (report.first_refused == values.size) continue;
    throw invalid_input({.cause = cause::bad_candidate,
                         .argument = std::string(name),
                         .row = report.first_refused * values.stride,
                         .value = report.refused,
                         .problem = fmt::format("{} = {}", name, report.refused),
                         .rule = family_.requirement(i, alternative)});
  }
}

int bound_grid::device() const {
  int device = host_memory;
  for (int i = 0; i < family_.count(); ++i) device = common_device({device, devices_[i]});
  return device;
}

double bound_grid::host_bytes() const {
  std::int64_t values = 0;
  for (int i = 0; i < family_.count(); ++i)
    values += devices_[i] == host_memory ? view.axes[i].table_size : 0;
  return static_cast<double>(values * sizeof(double));
}

family::values bound_grid::fetch(std::int64_t candidate, stage_runner& stages) const {
  family::values theta{{}, alternative};
  for (int i = 0; i < family_.count(); ++i) {
    const axis_view& values = view.axes[i];
    if (devices_[i] == host_memory) {
      theta.at[i] = values[values.index_of(candidate)];
    } else {
      stages.copy(theta.at + i, values.table + values.index_of(candidate), sizeof(double));
    }
  }
  if (device() != host_memory) stages.take_census();
  return theta;
}

grid_view bound_grid::brought_to(stage_runner& stages) const {
  grid_view own = view;
  for (int i = 0; i < family_.count(); ++i) {
    axis_view& values = own.axes[i];
    values.table = stages.bring(static_cast<scratch>(static_cast<int>(scratch::first_axis) + i),
                                std::span(values.table, values.table_size), devices_[i]);
  }
  return own;
}

}  // namespace kullback
