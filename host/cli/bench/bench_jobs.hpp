#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kullback/kullback.hpp"

namespace kullback::cli {

/// A job at one size, with its random data in place.
struct bench_instance {
  std::function<void()> run;
  /// Holds the latest run to the reference.
  std::function<verification()> verify;
};

struct bench_job {
  std::string_view name, description;
  std::string_view size_noun, item_noun;
  std::int64_t least_size, most_size;
  /// Whether its data can stay in device memory.
  bool can_reside;
  double (*items)(double size);
  bench_instance (*prepare)(context& engine, std::int64_t size, bool resident);
  /// The least time that the hardware's limit allows, if the job's work is fixed.
  double (*least_seconds)(double size, const hardware_limits& limits) = nullptr;
};

std::span<const bench_job> model_jobs();
std::span<const bench_job> histogram_jobs();

/// Both, in the order in which they run.
inline std::vector<const bench_job*> bench_jobs() {
  std::vector<const bench_job*> all;
  for (const std::span<const bench_job> jobs : {model_jobs(), histogram_jobs()}) {
    for (const bench_job& job : jobs) all.push_back(&job);
  }
  return all;
}

}  // namespace kullback::cli
