#include "host/engine/fit/fit_groups.hpp"

#include <algorithm>
#include <utility>

#include "host/engine/fit/share_out.hpp"
#include "host/engine/formulas/formula_fit.hpp"
#include "host/engine/measure_lookup.hpp"
#include "host/engine/models/costs.hpp"
#include "host/engine/models/data_group.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/models/search/descent.hpp"

namespace kullback {
namespace {

/// Finds the global minimum of each data set of a group, and writes its fit.
class group_search {
 public:
  group_search(stage_session& session, const fit_setup& setup, fit_job job, bool only_likelihood)
      : session_(session), measure_(setup.measure), job_(job) {
    stage_runner& stages = session.stages;
    const std::int64_t sets = job.data.size;
    job_.slots = job.fit.slots(only_likelihood);
    job_.descents = stages.reserve<descent>(scratch::descents, sets * job_.slots);
    if (!job.rules.likelihood() || has_kinks())
      job_.earlier = stages.reserve<descent>(scratch::earlier, sets);
    if (job.cells.most_intervals > 0)
      job_.representative_room = job.cells.most_points + 2 * job.cells.most_intervals;
    job_.representatives =
        stages.reserve<point>(scratch::representatives, sets * job_.representative_room);
  }

  void run() {
    const std::int64_t points = job_.cells.most_points;
    const std::int64_t cells = points + job_.cells.most_intervals;
    const bool thinned = job_.thins(cells);
    // The limit is searched on the copy that its family left.
    if (thinned && !job_.at_limit) {
      const auto parts = static_cast<int>(std::min<std::int64_t>(1 + cells / 8192, 128));
      session_.stages.run(thin_sample{job_, parts}, job_.data.size, parts, cells / parts / 8);
    }
    descend(start_search{job_}, measure_, thinned ? points_worth_thinning : points, job_.slots,
            thinned);
    if (thinned) descend(polish_minima{job_}, measure_, points, fit_rules::polished);
    if (!job_.rules.likelihood()) {
      descend(seek_likeliest{job_}, find_measure("kl"), points, 1);
      descend(leave_likeliest{job_}, measure_, points, 1);
    }
    if (has_kinks() && job_.fit.family.kinks_at_observations) {
      // Each round looks between the pins that were either side of the best.
      constexpr int each_side = pin_to_kinks::each_side;
      for (std::int64_t stride = std::max<std::int64_t>(points, 2); stride > 1;) {
        stride = ceil_div(stride, std::int64_t{each_side});
        descend(pin_to_kinks{job_, stride}, measure_, points, 2 * each_side + 1);
      }
    } else if (has_kinks()) {
      descend(pin_to_kinks{job_}, measure_, points, job_.slots);
    }
    if (has_kinks() && !job_.rules.likelihood())
      descend(leave_kinks{job_}, measure_, points, job_.slots);
    session_.stages.run(conclude_fit{job_}, job_.data.size, 1, cost());
  }

 private:
  bool has_kinks() const {
    const int kinked = job_.fit.family.kinked;
    if (kinked < 0 || job_.fit.fixed.has(kinked)) return false;
    if (!job_.fit.family.kinks_at_observations)
      return job_.cells.most_intervals > 0 || job_.cells.paired;
    // The family itself knows which kink is best for a plain sample.
    return job_.cells.most_points > 0 && (job_.cells.truncated || job_.cells.paired);
  }
  std::int64_t cost() const { return 64 + job_.cells.most_points + job_.cells.most_intervals; }

  /// Runs the stage that fills the slots, and then the descents in `each` data set's.
  void descend(const stage& filling, int measure, std::int64_t points, int each,
               bool thinned = false) {
    const fit_rules& fit = job_.fit;
    const bool summarised = job_.slots == 1 && fit.family.needs_only_moments();
    session_.stages.run(filling, job_.data.size, 1, job_.slots * cost());
    cell_table cells = job_.cells;
    if (thinned) cells.most_intervals = std::min(cells.most_intervals, points_worth_thinning);
    session_.kernels.descend({{fit.family.code, measure, fit.family.count, fit.search_alternative},
                              cells,
                              job_.descents,
                              job_.data.size * job_.slots,
                              job_.data.size * std::min(each, job_.slots),
                              fit.estimated,
                              summarised ? 0 : points});
  }

  stage_session& session_;
  int measure_;
  fit_job job_;
};

/// The most descents that any of the families gives a data set of this kind.
double slots_of(std::span<const fit_target> targets, data_kind kind) {
  int slots = 1;
  for (const auto& [setup, table] : targets)
    slots = std::max(slots, setup->fit.slots(setup->has_plain_likelihood(kind)));
  return slots;
}

void fit_range(model_kernels& kernels, const batch_reader& batch, std::int64_t first,
               std::int64_t end, std::span<const fit_target> targets) {
  const auto sets = static_cast<double>(end - first);
  const double size = batch.usual_size();
  stage_session session(kernels,
                        {.groups = sets * (data_group::bytes_for(static_cast<std::int64_t>(size)) +
                                           search_bytes(targets, batch.kind(first)))});
  const bool unordered = std::ranges::all_of(
      targets, [](const fit_target& target) { return target.setup->rules.blind_to_order(); });
  for (const std::int64_t start = first; first < end;) {
    if (first > start) cpu::allow_cancelling();
    data_group group(session, batch, first, end, search_bytes(targets, batch.kind(first)),
                     unordered);
    for (const fit_target& target : targets) {
      session.fill(target.table, first, group.size(), [&](matrix_view<double> columns) {
        fit_group(session, group, *target.setup, columns);
      });
    }
    first += group.size();
  }
}

void fit_defined(context& engine, const data_batch& data, const fit_target& target, int device) {
  const batch_reader batch(data);
  workload work = work_of_formula(batch, *target.setup);
  work.resides_on = device;
  run_formula(engine, *target.setup, work, [&](backend& chosen) {
    share_out(
        engine, chosen, batch.size(), batch.usual_size(), 64,
        [&](backend& own, const context_options& options, std::int64_t first, std::int64_t end) {
          formula_session session(
              own, options, data,
              {.groups = static_cast<double>(end - first) *
                         data_group::bytes_for(std::llround(batch.usual_size()))});
          fit_formula(session, *target.setup, first, end, target.table);
        });
  });
}

}  // namespace

void fit_group(stage_session& session, data_group& group, const fit_setup& setup,
               matrix_view<double> table) {
  fit_job job{group.make_cells(setup.rules, true), setup.for_kind(group.kind())};
  const bool plain = group.only_likelihood() || setup.has_plain_likelihood(group.kind());
  job.listed = setup.listed;
  job.table = table;
  job.doubtful = session.stages.reserve<bool>(scratch::doubtful, group.size());
  group_search(session, setup, job, plain).run();
  if (!setup.fit.tries_limit() || session.stages.take_census().doubtful == 0) return;
  for (const family_limit& limit : setup.family.limits) {
    job.fit = setup.limit(*limit.family);
    job.at_other_limit = std::exchange(job.at_limit, true);
    std::ranges::copy(limit.parameters, job.rules.family.limiting);
    group_search(session, setup, job, plain).run();
  }
}

double search_bytes(std::span<const fit_target> targets, data_kind kind) {
  return (slots_of(targets, kind) + 1) * sizeof(descent);
}

workload work_of(const batch_reader& batch, std::span<const fit_target> targets, int device) {
  constexpr double rounds_from_one_start = 4, rounds_from_many = 300, seconds_per_round = 300e-9;
  const data_kind kind = batch.kind(0);
  workload total;
  for (const fit_target& target : targets) {
    const fit_setup* setup = target.setup;
    const double cells = batch.usual_cells(setup->rules);
    workload work = preparation(batch, cells, setup->fields, device);
    const bool one_start = setup->fit.has_one_minimum(setup->has_plain_likelihood(kind));
    const bool summarised = one_start && setup->family.traits.needs_only_moments();
    const auto round = [&](double visited) {
      return seconds_per_round + descent::width(setup->fit.estimated) *
                                     seconds_per_candidate(setup->rules, kind, visited);
    };
    const double searched =
        setup->rules.can_thin(kind) ? std::min<double>(cells, points_worth_thinning) : cells;
    const double each = rounds_from_one_start * round(summarised ? 0 : cells) +
                        (one_start ? 0 : rounds_from_many * round(searched));
    work.cpu_seconds += total.cpu_seconds + static_cast<double>(batch.size()) * each;
    work.launches += total.launches;
    work.host_seconds += total.host_seconds;
    total = work;
  }
  return total;
}

void fit_batch(context& engine, const data_batch& data, std::span<const fit_target> targets) {
  const cpu::cancellation_scope cancellable(engine.options());
  const batch_reader batch(data);
  const std::int64_t sets = batch.size();
  int device = batch.device();
  for (const auto& [setup, table] : targets) {
    check_table(table, setup->fields, sets);
    batch.check_apart_from({"the table", table});
    device = common_device({device, table.device});
  }
  if (sets == 0) return;

  std::vector<fit_target> built_in;
  for (const fit_target& target : targets) {
    if (target.setup->family.defined != nullptr) {
      fit_defined(engine, data, target, device);
    } else {
      built_in.push_back(target);
    }
  }
  if (built_in.empty()) return;
  engine.internals().run(work_of(batch, built_in, device), [&](backend& chosen) {
    share_out(engine, chosen, batch.size(), batch.usual_size(), 4096,
              [&](backend& own, const context_options&, std::int64_t first, std::int64_t end) {
                fit_range(*own.models, batch, first, end, built_in);
              });
  });
}

}  // namespace kullback
