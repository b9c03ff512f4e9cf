#include "host/engine/models/data_group.hpp"

#include <utility>

#include "kernels/models/cells/fine_histogram.hpp"

namespace kullback {
namespace {

/// Brings one array of each data set to a back end, and points the views at the copies. An array
/// that neighbours share goes once. `gathered` holds them first, unless they lie end to end.
void bring_arrays(stage_runner& stages, scratch array, std::span<data_view> views,
                  const double* data_view::*start, std::int64_t data_view::*size,
                  std::vector<double>& gathered) {
  const auto repeats = [&](std::size_t i) {
    return i > 0 && views[i].*start == views[i - 1].*start && views[i].*size == views[i - 1].*size;
  };
  std::vector<std::int64_t> offsets(views.size());
  std::int64_t total = 0;
  bool adjacent = true;
  for (std::size_t i = 0; i < views.size(); ++i) {
    offsets[i] = repeats(i) ? offsets[i - 1] : std::exchange(total, total + views[i].*size);
    adjacent = adjacent && views[i].*start - views[0].*start == offsets[i];
  }
  for (std::size_t i = 0; !adjacent && i < views.size(); ++i) {
    if (!repeats(i))
      gathered.insert(gathered.end(), views[i].*start, views[i].*start + views[i].*size);
  }
  const double* copy = stages.bring<double>(
      array, {adjacent ? views[0].*start : gathered.data(), static_cast<std::size_t>(total)});
  for (std::size_t i = 0; i < views.size(); ++i) views[i].*start = copy + offsets[i];
}

/// Whether evenly spaced rows of that size leave no gaps.
bool dense(std::int64_t stride, std::int64_t size) { return stride == 0 || stride == size; }

}  // namespace

data_group::data_group(stage_session& session, const batch_reader& batch, std::int64_t first,
                       std::int64_t end, double more_bytes_each, bool unordered)
    : session_(session),
      data_(batch.group(
          first, end, session.group_bytes,
          [&](std::int64_t values) {
            return bytes_for(values, is_paired(batch.kind(first))) + more_bytes_each;
          },
          listed_)) {
  stage_runner& stages = session.stages;
  std::vector<double> values, weights, partners;
  if (batch.device() != stages.location()) {
    upload(values, weights, partners);
  } else {
    if (data_.first.size > 0) stages.check_own("the data", data_.first.values);
    if (data_.first.weight_count > 0) stages.check_own("the data", data_.first.weights);
    if (data_.first.partner_count > 0) stages.check_own("the data", data_.first.partners);
  }
  if (data_.listed != nullptr) data_.listed = stages.bring<data_view>(scratch::views, listed_);
  data_.may_stay_unsorted = unordered && data_.kind == data_kind::observations &&
                            session.kernels.shares_sums() && stages.location() == host_memory;
  tallies_ = stages.tabulate(data_);
  most_distinct_ = stages.take_census().values;
}

void data_group::upload(std::vector<double>& values, std::vector<double>& weights,
                        std::vector<double>& partners) {
  stage_runner& stages = session_.stages;
  data_view& first = data_.first;
  if (data_.listed == nullptr && dense(data_.value_stride, first.size) &&
      dense(data_.weight_stride, first.weight_count) &&
      dense(data_.partner_stride, first.partner_count)) {
    const auto all = [&](const double* start, std::int64_t stride, std::int64_t size) {
      return std::span(start, (data_.size - 1) * stride + size);
    };
    first.values = stages.bring(scratch::values, all(first.values, data_.value_stride, first.size));
    first.weights =
        stages.bring(scratch::weights, all(first.weights, data_.weight_stride, first.weight_count));
    first.partners = stages.bring(scratch::partners,
                                  all(first.partners, data_.partner_stride, first.partner_count));
    return;
  }
  for (std::int64_t set = 0; data_.listed == nullptr && set < data_.size; ++set)
    listed_.push_back(data_[set]);
  data_.listed = listed_.data();
  bring_arrays(stages, scratch::values, listed_, &data_view::values, &data_view::size, values);
  bring_arrays(stages, scratch::weights, listed_, &data_view::weights, &data_view::weight_count,
               weights);
  bring_arrays(stages, scratch::partners, listed_, &data_view::partners, &data_view::partner_count,
               partners);
}

cell_job data_group::make_cells(cell_rules rules, bool for_fit) {
  stage_runner& stages = session_.stages;
  const std::int64_t sets = data_.size;
  const bool of_density = rules.takes_density_at(data_.kind), discrete = rules.family.discrete();
  const bool partition = rules.rule == measure::cell_rule::partition;
  // Only a CPU makes points without keeping them.
  rules.moments_suffice &=
      of_density && session_.kernels.shares_sums() && stages.location() == host_memory;

  // A partition adds two tails, and open counts end in an interval.
  const std::int64_t values = is_binned(data_.kind) ? data_.most_values : most_distinct_,
                     cells = values + 2;
  cell_job job = tabulated(rules);
  const bool may_thin = for_fit && rules.can_thin(data_.kind);
  const std::int64_t with_copy =
      values + (may_thin && values > points_worth_thinning ? room_for_thinning : 0);
  if (of_density) {
    job.point_room = rules.moments_suffice ? 2 : with_copy;
  } else if (is_paired(data_.kind)) {
    job.point_room = with_copy;
    job.interval_room = data_.kind == data_kind::censored ? with_copy : 0;
  } else {
    job.point_room = discrete ? cells : 0;
    job.interval_room = discrete && is_sample(data_.kind) && !partition ? 1 : cells;
  }
  // A fit's starts take the moments of two points for each interval.
  job.run_room = 2 * cells / run_size + 1;
  job.runs = stages.reserve<run_sums>(scratch::runs, sets * job.run_room);
  job.facts = stages.reserve<set_facts>(scratch::facts, sets);
  job.cells = {
      stages.reserve<cell_set>(scratch::sets, sets * (may_thin ? 2 : 1)),
      stages.reserve<point>(scratch::points, sets * job.point_room),
      discrete ? stages.reserve<double>(scratch::inverses, sets * job.point_room) : nullptr,
      stages.reserve<interval>(scratch::intervals, sets * job.interval_room), sets};
  job.cells.truncated = rules.truncated;
  job.cells.paired = is_paired(data_.kind);
  job.cells.exposed = data_.kind == data_kind::exposed;

  if (of_density) {
    stages.run(find_unit{{job}}, sets, 1, values / 64);
    const double most_observations =
        double(data_.kind == data_kind::observations ? std::min(data_.most_values, 4 * values)
                                                     : 4 * values);
    if (fine_bins::suit(most_observations, double(values))) {
      const histogram_job fine{
          job, stages.reserve<double>(scratch::histograms, sets * histogram_job::room)};
      stages.run(count_fine_bins{fine}, sets, histogram_job::parts, run_size);
      stages.run(pool_fine_bins{fine}, sets, 1, fine_bins::size);
    }
    stages.run(estimate_entropy{job}, sets, runs_in(values), std::min(values, run_size) / 4);
  }
  stages.run(lay_cells{{job}}, sets, 1, values);
  const census laid = stages.take_census();
  job.cells.most_points = laid.points;
  job.cells.most_intervals = laid.intervals;
  only_likelihood_ = laid.beyond_likelihood == 0;
  const std::int64_t longest = of_density ? values : std::max(laid.points, laid.intervals);
  stages.run(weigh_cells{{job}}, sets, runs_in(longest),
             std::min(longest, run_size) / (of_density ? 2 : 1));
  stages.run(summarise_cells{job}, sets, 1, longest);
  return job;
}

void check_table(matrix_view<const double> table, std::size_t fields, std::int64_t sets) {
  if (table.rows != static_cast<std::int64_t>(fields) || table.columns != sets) {
    fail("the table is {} by {}, but there are {} fields for each of {} data sets", table.rows,
         table.columns, fields, sets);
  }
  if ((sets > 1 && table.column_stride != 1) || std::abs(table.row_stride) < sets)
    fail("each row of the table needs adjacent elements of its own");
}

int common_device(std::initializer_list<int> devices) {
  int common = host_memory;
  for (const int device : devices) {
    if (device != host_memory && common != host_memory && device != common)
      fail("the arguments are on both cuda:{} and cuda:{}", common, device);
    common = std::max(common, device);
  }
  return common;
}

}  // namespace kullback
