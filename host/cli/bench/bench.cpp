#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "host/cli/bench/bench_report.hpp"
#include "host/cli/commands/commands.hpp"
#include "host/io/refuse.hpp"

namespace kullback::cli {
namespace {

/// Sizes grow by this factor until a call takes `long_enough`.
constexpr int growth = 8;
constexpr double long_enough = 0.15;

/// The least of several runs. The first lets the context take its memory, and counts only if it is
/// too long to repeat.
double time_of(const bench_instance& instance) {
  const auto once = [&] {
    const auto start = std::chrono::steady_clock::now();
    instance.run();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  double least = once();
  for (double spent = least > 1 ? least : 0, runs = 0; spent < long_enough && runs < 50; ++runs) {
    const double seconds = once();
    least = std::min(least, seconds);
    spent += seconds;
  }
  return least;
}

void time_sizes(session& session, context& engine, const bench_job& job, const bench_device& device,
                bool resident, std::vector<bench_timing>& timings) {
  std::vector<std::int64_t> sizes = session.args().sizes;
  const bool automatic = sizes.empty();
  for (std::int64_t size = job.least_size; automatic && size <= job.most_size; size *= growth)
    sizes.push_back(size);
  std::sort(sizes.begin(), sizes.end());
  const bool is_reference = !device.limits;

  for (const std::int64_t size : sizes) {
    // The reference is thousands of times slower, so it is timed only where that is bearable.
    if (is_reference && size > growth * job.least_size) return;
    const bench_instance instance = job.prepare(engine, size, resident);
    const double seconds = time_of(instance);
    const double least = is_reference || !job.least_seconds
                             ? NAN
                             : job.least_seconds(static_cast<double>(size), *device.limits);
    timings.push_back({&job, device.info.name, resident, size, seconds, least / seconds});
    const bool is_last = size == sizes.back() || (automatic && seconds > long_enough);
    // Small calls take other paths than large ones, and those between would take long to check.
    if (!is_reference && (is_last || size == sizes.front()))
      session.add_verification(instance.verify());
    if (is_last) return;
  }
}

std::vector<const bench_job*> chosen_jobs(const std::vector<std::string>& names) {
  std::vector<const bench_job*> chosen = bench_jobs();
  std::erase_if(chosen, [&](const bench_job* job) {
    return !names.empty() && std::find(names.begin(), names.end(), job->name) == names.end();
  });
  return chosen;
}

}  // namespace

void run_bench(session& session) {
  const arguments& args = session.args();
  const std::vector<const bench_job*> jobs = chosen_jobs(args.jobs);
  for (const bench_job* job : jobs) {
    for (const std::int64_t size : args.sizes) {
      if (size <= growth * job->most_size) continue;
      io::refuse("--sizes: {} takes at most {} {}; --jobs leaves it out", job->name,
                 growth * job->most_size, job->size_noun);
    }
  }
  const context_options options{.threads = args.threads};
  session.meter().begin("timing");
  std::vector<bench_device> used;
  for (const device_info& device : devices()) {
    const bool wanted = args.device == "auto" || device.name == "cpu" ||
                        device.name == session.engine().last_device();
    if (!device.available) session.note(device.description);
    if (!device.available || !wanted) continue;
    context engine(device.name, options);
    used.push_back({device, device.name == "reference" ? std::nullopt
                                                       : std::optional(measure_limits(engine))});
    if (device.name == "cpu" && args.threads > 0)
      used.back().info.description += fmt::format(", run on {}", args.threads);
  }

  std::vector<bench_timing> timings;
  double done = 0;
  for (const bench_job* job : jobs) {
    for (const bench_device& device : used) {
      context engine(device.info.name, options);
      time_sizes(session, engine, *job, device, false, timings);
      if (job->can_reside && device.info.name.starts_with("cuda"))
        time_sizes(session, engine, *job, device, true, timings);
      session.meter().update(++done / static_cast<double>(jobs.size() * used.size()));
    }
  }
  report_bench(session, used, timings);
}

}  // namespace kullback::cli
