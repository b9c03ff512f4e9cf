#include "host/engine/sweep/summaries.hpp"

#include <fmt/ranges.h>

#include "host/engine/fail.hpp"

namespace kullback {

sweep_summaries::sweep_summaries(const family_definition& family, const bound_grid& grid,
                                 const sweep_options& options, std::int64_t sets)
    : grid_(grid), options_(options), sets_(sets) {
  if (options.top < 0) fail("top must not be negative, but is {}", options.top);
  if (!wanted()) return;
  // The top are held twice over while they are gathered.
  double bytes = 48 * static_cast<double>(std::min(options.top, grid.view.candidates));
  std::vector<std::string_view> names(family.count());
  for (int i = 0; i < family.count(); ++i) names[i] = family.parameter(i, grid.alternative);
  for (const std::string& name : options.profiles) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      fail("the grid has no '{}' to profile: use one of {}", name, fmt::join(names, ", "));
    if (options.paired) fail("a profile needs a product of axes, but these lists are paired");
    profiled_.push_back(static_cast<int>(found - names.begin()));
    bytes += 8 * static_cast<double>(grid.view.axes[profiled_.back()].size);
  }
  bytes *= static_cast<double>(sets);
  if (bytes > 1e8 && bytes > static_cast<double>(available_memory())) {
    fail("the top candidates and profiles would take {:.2f} GB, but {:.2f} GB are available",
         bytes / 1e9, static_cast<double>(available_memory()) / 1e9);
  }
}

running_summary* sweep_summaries::start() {
  if (!wanted()) return nullptr;
  kept_.assign(sets_, {});
  running_ = std::vector<running_summary>(sets_);
  for (std::int64_t set = 0; set < sets_; ++set) {
    std::vector<std::span<double>> profiles(profiled_.empty() ? 0 : max_parameters);
    for (std::size_t i = 0; i < profiled_.size(); ++i) {
      std::vector<double>& values = kept_[set].profiles[options_.profiles[i]];
      values.resize(grid_.view.axes[profiled_[i]].size);
      profiles[profiled_[i]] = values;
    }
    running_[set].start(std::min(options_.top, grid_.view.candidates), std::move(profiles));
  }
  return running_.data();
}

std::vector<sweep_summary> sweep_summaries::finish() {
  for (std::size_t set = 0; set < kept_.size(); ++set) {
    const std::vector<best_candidate> top = running_[set].take_top();
    kept_[set].top.reserve(top.size());
    for (const best_candidate& each : top) kept_[set].top.push_back({each.index, each.divergence});
    // A data set without a finite divergence has no result.
    const auto is_infinite = [](double divergence) { return divergence == math::infinity; };
    if (top.empty() ? std::ranges::all_of(kept_[set].profiles,
                                          [&](const auto& named) {
                                            return std::ranges::all_of(named.second, is_infinite);
                                          })
                    : is_infinite(top[0].divergence))
      kept_[set] = {};
  }
  return std::move(kept_);
}

}  // namespace kullback
