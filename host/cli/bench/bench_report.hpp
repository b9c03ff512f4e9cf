#pragma once

#include "host/cli/bench/bench_jobs.hpp"
#include "host/cli/session.hpp"

namespace kullback::cli {

struct bench_device {
  device_info info;
  std::optional<hardware_limits> limits;
};

struct bench_timing {
  const bench_job* job;
  std::string device;
  bool resident;  ///< The data was in a GPU's memory, so the time has no transfers.
  std::int64_t size;
  double seconds;
  double share_of_limit;
};

/// Timings are grouped by job, then by contender, and rise in size.
void report_bench(session& session, std::span<const bench_device> devices,
                  std::span<const bench_timing> timings);

}  // namespace kullback::cli
