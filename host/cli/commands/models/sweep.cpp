#include <algorithm>

#include "host/cli/commands/commands.hpp"
#include "host/cli/commands/models/sweep_report.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

constexpr std::int64_t most_plotted = std::int64_t{1} << 22;

grid read_grid(const arguments& args) {
  grid axes;
  for (const auto* texts : {&args.grid, &args.fixed}) {
    for (const std::string& text : *texts) axes.push_back(axis::parse(text));
  }
  return axes;
}

/// Fewer values on each long axis, among them its ends and its best.
grid thinned(const grid& full, const model& best) {
  const auto varying =
      std::count_if(full.begin(), full.end(), [](const axis& axis) { return axis.size() > 1; });
  const auto most =
      static_cast<std::int64_t>(std::pow(most_plotted, 1.0 / static_cast<double>(varying)));
  grid fewer;
  for (const axis& axis : full) {
    if (axis.size() <= most) {
      fewer.push_back(axis);
      continue;
    }
    std::vector<double> values{best.parameters[axis.name()]};
    for (std::int64_t index = 0; index < most; ++index) {
      values.push_back(axis[std::llround(1.0 * index / (most - 1) * (axis.size() - 1))]);
    }
    fewer.emplace_back(axis.name(), std::move(values));
  }
  return fewer;
}

/// Room for every divergence, if any output lists them.
io::number_buffer room_for_divergences(const session& session, double count) {
  const auto& destinations = session.destinations();
  const auto wants_all = [&](const destination& to) { return lists_all(session, to); };
  const bool shows_all = session.args().all && !summarises(session);
  if (!shows_all && !session.args().region &&
      std::none_of(destinations.begin(), destinations.end(), wants_all))
    return {};
  if (const double available = available_memory(); count * sizeof(double) > available) {
    io::refuse(
        "keeping every divergence would take {:.2f} GB, but {:.2f} GB of memory are available; use "
        "a smaller grid, or get the best alone, without --all, --region or an output that lists "
        "them",
        count * sizeof(double) / 1e9, available / 1e9);
  }
  return io::number_buffer(static_cast<std::size_t>(count));
}

void compute(session& session, const model_job& job, swept_grid& swept) {
  const std::string& family = session.args().families.front();
  const std::vector<data_set>& sets = job.data().sets;
  sweep_options options{job.options(), swept.paired, swept.divergences};
  options.top = session.args().top;
  options.profiles = session.args().profiles;
  swept.results = job.has_groups()
                      ? sweep(session.engine(), sets, family, swept.axes, options)
                      : std::vector{sweep(session.engine(), sets[0], family, swept.axes, options)};
  for (std::int64_t set = 0; set < job.size(); ++set) {
    sweep_result& result = swept.results[set];
    if (const std::optional<double> level = session.args().region) {
      swept.limits.push_back(
          swept.has_result(set) ? region_limit(result, swept.axes, options.model, *level) : NAN);
    }
    if (!swept.has_result(set)) {
      result.error = job.located(set, result.why);
    } else if (session.args().verify) {
      options.divergences = swept.divergences_of(set);
      session.add_verification(
          verify_sweep(session.engine(), sets[set], family, swept.axes, options, result));
    }
  }
}

/// Sweeps again where the divergences were not kept, or are too many to draw.
std::string chart(session& session, const model_job& job, const swept_grid& swept,
                  std::int64_t set) {
  sweep_result result = swept.results[set];
  sweep_options options{job.options(), swept.paired, swept.divergences_of(set)};
  const bool too_many = swept.candidates > most_plotted && !swept.paired;
  const grid drawn = too_many ? thinned(swept.axes, result.best) : swept.axes;
  std::vector<double> values;
  if (too_many || options.divergences.empty()) {
    values.resize(count_candidates(drawn, swept.paired));
    options.divergences = values;
    session.meter().begin("drawing");
    result.best_index =
        sweep(session.engine(), job.data().sets[set], result.best.family, drawn, options)
            .best_index;
  }
  return plot::sweep_chart(drawn, swept.paired, options.divergences, result, session.quantity(),
                           session.args().base);
}

}  // namespace

void run_sweep(session& session) {
  for (const destination& to : session.destinations()) {
    if (to.form == format::csv &&
        session.args().profiles.size() + (session.args().top > 0 ? 1 : 0) > 1)
      io::refuse("CSV holds one table, so give it --top or one --profile; JSON holds them all");
  }
  swept_grid swept{read_grid(session.args()), session.args().paired};
  model_job job(session);
  const io::number_buffer kept = room_for_divergences(session, 1.0 * swept.candidates * job.size());
  swept.divergences = kept.span();
  job.run("sweeping", [&] { compute(session, job, swept); });
  const auto has_result = [&](std::int64_t set) { return swept.has_result(set); };
  job.require_a_result(has_result, swept.results.front().error);
  if (session.plots()) session.save_chart(chart(session, job, swept, job.set_to_plot(has_result)));
  session.meter().clear();
  for (const destination& to : session.destinations()) write_sweeps(session, job, swept, to);
  print_sweeps(session, job, swept);
}

}  // namespace kullback::cli
