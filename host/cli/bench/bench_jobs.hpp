#pragma once

#include <functional>
#include <span>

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
  /// The least time that the hardware's limit allows, or NaN if the job has no fixed work.
  double (*least_seconds)(double size, const hardware_limits& limits);
  bench_instance (*prepare)(context& engine, std::int64_t size, bool resident);
};

std::span<const bench_job> bench_jobs();

}  // namespace kullback::cli
