#include <algorithm>
#include <cmath>

#include "host/engine/fail.hpp"
#include "host/engine/fit/fit_groups.hpp"
#include "host/engine/fit/share_out.hpp"
#include "host/engine/uncertainty/design.hpp"
#include "kullback/uncertainty.hpp"

namespace kullback {
namespace {

void check_draws(std::int64_t first, std::int64_t draws, std::int64_t fewest) {
  constexpr std::int64_t most = (std::int64_t{1} << 31) - 1;
  if (draws < fewest || draws > most)
    fail("the number of draws must be from {} to {}, not {}", fewest, most, draws);
  if (first < 0 || first > most) fail("the first draw must be from 0 to {}, not {}", most, first);
}

/// Draws data sets and fits them, a group at a time, in the memory of the back end that fits them.
class bootstrap_run {
 public:
  bootstrap_run(context& engine, const data_set& data, const fit_options& options,
                const fit_result& result)
      : engine_(engine), basis_(data, options, result), design_(basis_) {
    basis_.setup.fit.takes_g_test = false;
  }

  const fit_setup& setup() const { return basis_.setup; }

  void fit_into(matrix_view<double> table, std::uint64_t seed) {
    check_table(table, setup().fields, table.columns);
    if (table.device != host_memory) fail("a bootstrap's table must be in host memory");
    check_draws(0, table.columns, 0);
    for_each_range(
        table.columns, [&](stage_session& session, std::int64_t first, std::int64_t end) {
          for_each_group(session, seed, first, end,
                         [&](const data_batch& sets, data_group& group, std::int64_t at) {
                           session.fill(table, at, group.size(), [&](matrix_view<double> columns) {
                             fit(session, sets, group, columns);
                           });
                         });
        });
  }

  /// Of each drawn data set, and last of the observed one.
  std::vector<double> statistics(edf_statistic statistic, const bootstrap_options& plan) {
    check_draws(0, plan.draws, 1);
    if (design_.redraws_rows()) {
      fail(
          "these tests need data that is censored on one side only: with intervals, or with limits "
          "on both sides, compare families by their AIC");
    }
    std::vector<double> found(plan.draws + 1);
    for_each_range(plan.draws, [&](stage_session& session, std::int64_t first, std::int64_t end) {
      const auto record = [&](const data_batch& sets, data_group& group, std::int64_t at) {
        measure(session, sets, group, statistic, &found[at]);
      };
      for_each_group(session, plan.seed, first, end, record);
      if (end < plan.draws) return;
      const data_batch observed = std::span(&design_.observed(), 1);
      data_group group(session, batch_reader(observed), 0, 1);
      record(observed, group, end);
    });
    return found;
  }

 private:
  bool is_defined() const { return setup().family.defined != nullptr; }
  double spare_bytes() const {
    const fit_target target{&setup(), {}};
    return search_bytes({&target, 1}, design_.kind()) +
           static_cast<double>(sizeof(double) * (2 * design_.size() + setup().fields));
  }
  double bytes_each() const {
    return data_group::bytes_for(design_.size() + 1, is_paired(design_.kind())) + spare_bytes();
  }

  workload work_for(std::int64_t draws) const {
    const fit_target target{&setup(), {}};
    const data_batch batch = basis_.batch();
    workload work = work_of(batch_reader(batch), {&target, 1}, host_memory);
    work.cpu_seconds = static_cast<double>(draws) *
                       (work.cpu_seconds + 1e-8 * static_cast<double>(design_.size()));
    work.bytes_moved += static_cast<double>(draws * setup().fields * sizeof(double));
    // On a GPU one thread walks a data set for its statistic.
    work.host_seconds += 1e-6 * static_cast<double>(design_.size());
    return work;
  }

  /// Calls work(session, first, end) for ranges of the draws.
  template <class Work>
  void for_each_range(std::int64_t draws, const Work& work) {
    const cpu::cancellation_scope cancellable(engine_.options());
    const auto run = [&](backend& own, const context_options&, std::int64_t first,
                         std::int64_t end) {
      stage_session session(
          *own.models,
          {.fixed = design_.bytes(), .groups = static_cast<double>(end - first) * bytes_each()});
      work(session, first, end);
    };
    if (is_defined()) {
      // The host makes a formula's cells, so its data is drawn there.
      context host("cpu", engine_.options());
      return run(host.internals().choose({}), {}, 0, draws);
    }
    engine_.internals().run(work_for(draws), [&](backend& chosen) {
      share_out(engine_, chosen, draws, static_cast<double>(design_.size()), 4096, run);
    });
  }

  template <class Use>
  void for_each_group(stage_session& session, std::uint64_t seed, std::int64_t first,
                      std::int64_t end, const Use& use) const {
    const design::resident own = design_.brought_to(session.stages);
    for (const std::int64_t start = first; first < end;) {
      if (first > start) cpu::allow_cancelling();
      const auto count = static_cast<std::int64_t>(
          std::clamp(session.group_bytes / bytes_each(), 1., static_cast<double>(end - first)));
      const data_batch sets = design_.draw(session.stages, own, seed, first, count);
      data_group group(session, batch_reader(sets), 0, count, spare_bytes());
      use(sets, group, first);
      first += group.size();
    }
  }

  void fit(stage_session& session, const data_batch& sets, data_group& group,
           matrix_view<double> columns) const {
    if (!is_defined()) return fit_group(session, group, setup(), columns);
    const fit_target target{&setup(), columns};
    fit_batch(engine_, sets, {&target, 1});
  }

  void measure(stage_session& session, const data_batch& sets, data_group& group,
               edf_statistic statistic, double* results) const {
    stage_runner& stages = session.stages;
    const std::int64_t count = group.size(), fields = static_cast<std::int64_t>(setup().fields);
    measure_edf job{group.tabulated(setup().rules), statistic, design_.side(), setup().fit.family};
    job.alternative = setup().reports_alternative(group.kind());
    job.listed = setup().listed;
    job.table = {stages.reserve<double>(scratch::table, fields * count), fields, count};
    job.results = stages.reserve<double>(scratch::statistics, count);
    fit(session, sets, group, job.table);
    stages.run(job, count, 1, 8 * design_.size());
    for (const family_limit& limit : setup().family.limits) {
      job.fitted = limit.family->traits;
      job.alternative = false;
      ++job.limit;
      stages.run(job, count, 1, design_.size());
    }
    stages.copy(results, job.results, count * sizeof(double));
    stages.take_census();
  }

  context& engine_;
  fit_basis basis_;
  design design_;
};

}  // namespace

void bootstrap_into(context& context, const data_set& data, const fit_options& options,
                    const fit_result& result, matrix_view<double> table, std::uint64_t seed) {
  bootstrap_run(context, data, options, result).fit_into(table, seed);
}

std::vector<fit_result> bootstrap(context& context, const data_set& data,
                                  const fit_options& options, const fit_result& result,
                                  const bootstrap_options& plan) {
  check_draws(0, plan.draws, 0);
  bootstrap_run run(context, data, options, result);
  const host_fit_table fits(run.setup(), plan.draws);
  run.fit_into(fits.target.table, plan.seed);
  std::vector<fit_result> results;
  results.reserve(plan.draws);
  for (std::int64_t set = 0; set < plan.draws; ++set)
    results.push_back(run.setup().read(fits.target.table, set));
  return results;
}

drawn_data bootstrap_data(const data_set& data, const fit_options& options,
                          const fit_result& result, const bootstrap_options& plan,
                          std::int64_t first) {
  check_draws(first, plan.draws, 1);
  const fit_basis basis(data, options, result);
  const design planned(basis);
  context host("cpu", {.threads = 1});
  const stage_session session(*host.internals().choose({}).models, {});
  drawn_data drawn;
  drawn.sets = planned.draw(session.stages, planned.brought_to(session.stages), plan.seed, first,
                            plan.draws);
  data_arrays& sets = drawn.sets;
  const auto arrays = {&sets.values, &sets.weights, &sets.upper, &sets.exposure};
  std::int64_t size = 0;
  for (const auto* array : arrays) size += array->rows * array->columns;
  drawn.storage.resize(size);
  double* next = drawn.storage.data();
  for (auto* array : arrays) {
    if (array->rows > 0)
      next = std::copy_n(std::exchange(array->data, next), array->rows * array->columns, next);
  }
  return drawn;
}

edf_statistic edf_statistic_named(std::string_view name) {
  if (name != "ks" && name != "cvm" && name != "ad")
    fail("the tests of a fit are ks, cvm and ad, not '{}'", name);
  return name == "ks" ? edf_statistic::ks : name == "cvm" ? edf_statistic::cvm : edf_statistic::ad;
}

test_result test(context& context, const data_set& data, const fit_options& options,
                 const fit_result& result, edf_statistic statistic, const bootstrap_options& plan) {
  const std::vector<double> found =
      bootstrap_run(context, data, options, result).statistics(statistic, plan);
  // The data counts as one more draw. Equal counts give equal statistics but for rounding.
  const double observed = found.back(), reached = observed * (1 - 1e-6) - 1e-12;
  const auto as_far = std::ranges::count_if(found, [&](double each) { return each >= reached; });
  const auto fitted = std::ranges::count_if(found, [](double each) { return !std::isnan(each); });
  if (std::isnan(observed) || fitted == 1) return {observed, math::not_a_number};
  return {observed, static_cast<double>(as_far) / static_cast<double>(fitted)};
}

}  // namespace kullback
