#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "kernels/models/candidates.hpp"

// What a sweep keeps of its divergences without storing them: the top k, and profiles.

namespace kullback {

/// One data set's, in host memory. Any thread may add to it, and the order does not matter.
class running_summary {
 public:
  /// Keeps the `top` best. `profiles` has a value for each on that parameter's axis, or none.
  void start(std::int64_t top, std::vector<std::span<double>> profiles);

  std::int64_t top() const { return top_; }
  bool has_profile(int parameter) const {
    return parameter < std::ssize(profiles_) && !profiles_[parameter].empty();
  }
  /// No candidate with a greater divergence is among the top.
  double threshold() const { return threshold_.load(std::memory_order_relaxed); }

  /// Each candidate may be offered once.
  void offer(std::span<const best_candidate> candidates);
  /// Lowers a profile to these values, from place `first` on and around its end.
  void lower(int parameter, std::int64_t first, std::span<const double> values);
  /// Best first.
  std::vector<best_candidate> take_top();

 private:
  void prune();

  std::mutex lock_;
  std::int64_t top_ = 0;
  std::vector<best_candidate> leaders_;
  best_candidate last_;  ///< Of the top when they were last pruned.
  std::atomic<double> threshold_ = math::infinity;
  std::vector<std::span<double>> profiles_;
};

/// Gathers one thread's divergences, so that it seldom waits for a `running_summary`.
class summary_collector {
 public:
  summary_collector(const grid_view& grid, running_summary& summary);

  /// Of consecutive candidates.
  void add(std::int64_t first, std::span<const double> divergences, double least);
  void add(std::span<const std::int64_t> candidates, const double* divergences, double least);
  /// Call it after the last `add`.
  void flush();

 private:
  /// A stretch of one profile, of which the places from `begin` to `end` have changed.
  struct stretch {
    int parameter;
    std::vector<double> values;
    std::int64_t first = 0, begin = 0, end = 0;
  };
  /// Where the values for so many places from `place` are, or as many as the stretch holds.
  std::span<double> reach(stretch& own, std::int64_t place, std::int64_t count);
  void flush(stretch& own);
  template <class IndexAt>
  void offer(std::span<const double> divergences, double least, IndexAt index_at);

  const grid_view& grid_;
  running_summary& summary_;
  std::vector<stretch> stretches_;
  std::vector<best_candidate> offered_;
};

}  // namespace kullback
