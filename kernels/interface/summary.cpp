#include "kernels/interface/summary.hpp"

#include <algorithm>

namespace kullback {
namespace {

constexpr std::int64_t longest_stretch = 4096;

bool is_better(best_candidate a, best_candidate b) {
  return a.divergence < b.divergence || (a.divergence == b.divergence && a.index < b.index);
}

void lower_each(std::span<double> least, const double* values) {
#pragma omp simd
  for (std::size_t i = 0; i < least.size(); ++i)
    least[i] = values[i] < least[i] ? values[i] : least[i];
}

}  // namespace

void running_summary::start(std::int64_t top, std::vector<std::span<double>> profiles) {
  top_ = top;
  profiles_ = std::move(profiles);
  for (const std::span<double> profile : profiles_) std::ranges::fill(profile, math::infinity);
}

void running_summary::offer(std::span<const best_candidate> candidates) {
  const std::lock_guard guard(lock_);
  for (const best_candidate& each : candidates) {
    if (is_better(each, last_)) leaders_.push_back(each);
  }
  // Pruning only at twice the size makes it constant work for each candidate.
  if (std::ssize(leaders_) >= 2 * top_) prune();
}

void running_summary::prune() {
  if (top_ == 0 || std::ssize(leaders_) < top_) return;
  std::ranges::nth_element(leaders_, leaders_.begin() + top_ - 1, is_better);
  leaders_.resize(top_);
  last_ = leaders_.back();
  threshold_.store(last_.divergence, std::memory_order_relaxed);
}

void running_summary::lower(int parameter, std::int64_t first, std::span<const double> values) {
  const std::span<double> profile = profiles_[parameter];
  const std::size_t before_end = std::min<std::size_t>(values.size(), profile.size() - first);
  const std::lock_guard guard(lock_);
  lower_each(profile.subspan(first, before_end), values.data());
  lower_each(profile.first(values.size() - before_end), values.data() + before_end);
}

std::vector<best_candidate> running_summary::take_top() {
  prune();
  std::ranges::sort(leaders_, is_better);
  return std::move(leaders_);
}

summary_collector::summary_collector(const grid_view& grid, running_summary& summary)
    : grid_(grid), summary_(summary) {
  for (int i = 0; i < max_parameters; ++i) {
    if (summary.has_profile(i))
      stretches_.push_back(
          {i, std::vector(std::min(grid.axes[i].size, longest_stretch), math::infinity)});
  }
}

template <class IndexAt>
void summary_collector::offer(std::span<const double> divergences, double least, IndexAt index_at) {
  double threshold = summary_.threshold();
  if (summary_.top() == 0 || least > threshold) return;
  // Where the divergences fall, the last of them rule out most of the others.
  if (std::ssize(divergences) > summary_.top())
    threshold = std::min(threshold, std::ranges::max(divergences.last(summary_.top())));
  offered_.clear();
  for (std::size_t i = 0; i < divergences.size(); ++i) {
    if (divergences[i] <= threshold) offered_.push_back({divergences[i], index_at(i)});
  }
  summary_.offer(offered_);
}

void summary_collector::add(std::int64_t first, std::span<const double> divergences, double least) {
  offer(divergences, least, [=](std::size_t i) { return first + static_cast<std::int64_t>(i); });
  const std::int64_t count = std::ssize(divergences);
  for (stretch& own : stretches_) {
    const axis_view& axis = grid_.axes[own.parameter];
    const std::int64_t sharing = axis.size == 1 ? grid_.candidates : axis.stride;
    std::int64_t place = axis.index_of(first), left = sharing - first % sharing;
    for (std::int64_t done = 0; done < count; left = sharing) {
      if (sharing == 1) {
        const std::span<double> run = reach(own, place, std::min(count - done, axis.size - place));
        lower_each(run, &divergences[done]);
        done += std::ssize(run);
        place += std::ssize(run);
      } else {
        const std::span<const double> run = divergences.subspan(done, std::min(left, count - done));
        double lowest = std::ssize(run) == count ? least : math::infinity;
        if (std::ssize(run) < count) {
#pragma omp simd reduction(min : lowest)
          for (std::size_t i = 0; i < run.size(); ++i) lowest = run[i] < lowest ? run[i] : lowest;
        }
        lower_each(reach(own, place++, 1), &lowest);
        done += std::ssize(run);
      }
      if (place == axis.size) place = 0;
    }
  }
}

void summary_collector::add(std::span<const std::int64_t> candidates, const double* divergences,
                            double least) {
  offer({divergences, candidates.size()}, least, [=](std::size_t i) { return candidates[i]; });
  for (stretch& own : stretches_) {
    for (std::size_t i = 0; i < candidates.size(); ++i)
      lower_each(reach(own, grid_.axes[own.parameter].index_of(candidates[i]), 1), divergences + i);
  }
}

std::span<double> summary_collector::reach(stretch& own, std::int64_t place, std::int64_t count) {
  if (const std::int64_t first = place / longest_stretch * longest_stretch; first != own.first) {
    flush(own);
    own.first = first;
  }
  const std::int64_t begin = place - own.first,
                     end = std::min(begin + count, std::ssize(own.values));
  own.begin = own.end == 0 ? begin : std::min(own.begin, begin);
  own.end = std::max(own.end, end);
  return std::span(own.values).subspan(begin, end - begin);
}

void summary_collector::flush(stretch& own) {
  const std::span<double> changed = std::span(own.values).subspan(own.begin, own.end - own.begin);
  summary_.lower(own.parameter, own.first + own.begin, changed);
  std::ranges::fill(changed, math::infinity);
  own.begin = own.end = 0;
}

void summary_collector::flush() {
  for (stretch& own : stretches_) flush(own);
}

}  // namespace kullback
