#include "host/cli/bench/bench_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/cli/report/report.hpp"
#include "host/io/write/csv_writer.hpp"
#include "host/plot/timing_chart.hpp"

namespace kullback::cli {
namespace {

using timings_view = std::span<const bench_timing>;

/// Cuts timings into the runs for which `same` holds of neighbours.
template <class Same>
std::vector<timings_view> runs_of(timings_view timings, Same same) {
  std::vector<timings_view> runs;
  for (std::size_t first = 0, end = 0; first < timings.size(); first = end) {
    while (end < timings.size() && same(timings[first], timings[end])) ++end;
    runs.push_back(timings.subspan(first, end - first));
  }
  return runs;
}

std::vector<timings_view> by_job(timings_view timings) {
  return runs_of(timings,
                 [](const bench_timing& a, const bench_timing& b) { return a.job == b.job; });
}

std::vector<timings_view> by_contender(timings_view timings) {
  return runs_of(timings, [](const bench_timing& a, const bench_timing& b) {
    return a.job == b.job && a.device == b.device && a.resident == b.resident;
  });
}

bool on_gpu(const bench_timing& timing) { return timing.device.starts_with("cuda"); }

std::string contender(const bench_timing& timing) {
  return timing.device + (!on_gpu(timing)   ? ""
                          : timing.resident ? " without transfers"
                                            : " with transfers");
}

double throughput(const bench_timing& timing) {
  return timing.job->items(static_cast<double>(timing.size)) / timing.seconds;
}

/// Against the CPU at the same size or, where it stopped short of that, its throughput at its
/// largest.
double speed_up(const bench_timing& timing, timings_view all) {
  double cpu = NAN;
  for (const bench_timing& other : all) {
    if (other.job == timing.job && other.device == "cpu" && other.size <= timing.size)
      cpu = throughput(other);
  }
  return throughput(timing) / cpu;
}

/// The size from which a contender beats the CPU at every size tried, or NaN. Between a size at
/// which it loses and the next, the speed-up is taken to go as a power of the size.
double wins_from(timings_view contender, timings_view all) {
  double size = NAN, lead = NAN;
  for (auto timing = contender.rbegin(); timing != contender.rend(); ++timing) {
    const double smaller = static_cast<double>(timing->size),
                 gain = std::log(speed_up(*timing, all));
    if (!(gain > 0)) return std::ceil(size * std::pow(smaller / size, lead / (lead - gain)));
    size = smaller;
    lead = gain;
  }
  return size;
}

std::string with_prefix(double value, std::string_view unit) {
  constexpr std::string_view prefixes[] = {"n", "µ", "m", "", "k", "M", "G", "T"};
  const int power = std::clamp(static_cast<int>(std::floor(std::log10(value * 1.001) / 3)), -3, 4);
  return fmt::format("{:.3g} {}{}", value / std::pow(1e3, power), prefixes[power + 3], unit);
}

void print_tables(session& session, std::span<const bench_device> devices, timings_view all) {
  text_table hardware("llr");
  hardware.add({"device", "", "memory", "float32", "float64"});
  for (const auto& [info, limits] : devices) {
    if (!limits) continue;
    hardware.add({info.name, info.description, with_prefix(limits->bytes_per_second, "B/s"),
                  with_prefix(limits->float32_per_second, "FLOP/s"),
                  with_prefix(limits->float64_per_second, "FLOP/s")});
  }
  session.print(hardware.str());

  for (const timings_view timings : by_job(all)) {
    const bench_job& job = *timings[0].job;
    text_table table("lr");
    table.add({"device", std::string(job.size_noun), "time", fmt::format("{}/s", job.item_noun),
               "speed-up", "of limit"});
    for (const bench_timing& timing : timings) {
      table.add({contender(timing), std::to_string(timing.size), with_prefix(timing.seconds, "s"),
                 with_prefix(throughput(timing), ""), fmt::format("{:.3g}×", speed_up(timing, all)),
                 std::isnan(timing.share_of_limit)
                     ? "-"
                     : fmt::format("{:.0f}%", 100 * timing.share_of_limit)});
    }
    session.print(fmt::format("\n{}: {}\n{}", job.name, job.description, table.str()));
    for (const timings_view series : by_contender(timings)) {
      if (!on_gpu(series[0])) continue;
      const double size = wins_from(series, all);
      session.print(std::isnan(size) ? fmt::format("  {} does not win at the largest size tried.\n",
                                                   contender(series[0]))
                                     : fmt::format("  {} wins from about {} {}.\n",
                                                   contender(series[0]), size, job.size_noun));
    }
  }
}

constexpr std::string_view figure_names[] = {"seconds", "items_per_second", "speed_up",
                                             "share_of_limit"};
std::array<double, 4> figures_of(const bench_timing& timing, timings_view all) {
  return {timing.seconds, throughput(timing), speed_up(timing, all), timing.share_of_limit};
}

void write_json(io::output& out, std::span<const bench_device> devices, timings_view all) {
  json_writer json(out);
  json.open('{').key("devices").open('[');
  for (const auto& [info, measured] : devices) {
    const hardware_limits limits = measured.value_or(hardware_limits{NAN, NAN, NAN});
    json.open('{').key("name").text(info.name).key("description").text(info.description);
    json.key("bytes_per_second")
        .number(limits.bytes_per_second)
        .key("float32_per_second")
        .number(limits.float32_per_second);
    json.key("float64_per_second").number(limits.float64_per_second).close();
  }
  json.close().key("series").open('[');
  for (const timings_view series : by_contender(all)) {
    const bench_timing& first = series[0];
    json.open('{')
        .key("job")
        .text(first.job->name)
        .key("device")
        .text(first.device)
        .key("resident")
        .boolean(first.resident);
    json.key("wins_from")
        .number(on_gpu(first) ? wins_from(series, all) : NAN)
        .key("timings")
        .open('[');
    for (const bench_timing& timing : series) {
      json.open('{').key("size").number(timing.size);
      for (std::size_t i = 0; const double value : figures_of(timing, all))
        json.key(figure_names[i++]).number(value);
      json.close();
    }
    json.close().close();
  }
  json.close().close();
}

void write_csv(io::output& out, timings_view all) {
  io::csv_writer csv(out);
  for (const std::string_view name : {"job", "device", "resident", "size"}) csv.text(name);
  for (const std::string_view name : figure_names) csv.text(name);
  csv.end_row();
  for (const bench_timing& timing : all) {
    for (const std::string_view text : {timing.job->name, std::string_view(timing.device),
                                        std::string_view(timing.resident ? "true" : "false")})
      csv.text(text);
    csv.number(timing.size);
    for (const double value : figures_of(timing, all)) csv.number(value);
    csv.end_row();
  }
}

std::string chart(std::span<const bench_device> devices, timings_view all) {
  std::vector<plot::timing_panel> panels;
  for (const timings_view timings : by_job(all)) {
    const bench_job& job = *timings[0].job;
    panels.push_back(
        {fmt::format("{}: {}", job.name, job.description), std::string(job.size_noun), {}});
    for (const timings_view series : by_contender(timings)) {
      plot::timing_series& line =
          panels.back().series.emplace_back(plot::timing_series{contender(series[0]), {}, {}});
      for (const bench_timing& timing : series) {
        line.sizes.push_back(static_cast<double>(timing.size));
        line.seconds.push_back(timing.seconds);
      }
    }
  }
  std::string remarks;
  for (const auto& [info, limits] : devices)
    remarks += limits ? fmt::format("{}: {}. ", info.name, info.description) : "";
  return plot::timing_chart(panels, remarks);
}

}  // namespace

void report_bench(session& session, std::span<const bench_device> devices, timings_view timings) {
  print_tables(session, devices, timings);
  for (const destination& to : session.destinations()) {
    to.form == format::json ? write_json(to.out, devices, timings) : write_csv(to.out, timings);
  }
  if (session.plots()) session.save_chart(chart(devices, timings));
}

}  // namespace kullback::cli
