#include <algorithm>
#include <cstring>
#include <mutex>
#include <utility>

#include "kernels/cpu/sample_passes.hpp"
#include "kernels/cpu/tabulate_pairs.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/cpu/unsorted_sample.hpp"
#include "kernels/interface/stages.hpp"
#include "kernels/models/stages.hpp"

namespace kullback {
namespace {

/// A group stays about this small, and no array that is larger outlasts a call.
constexpr double group_bytes = 64 << 20;
constexpr std::int64_t kept_bytes = 256 << 10;

/// How many items of about so many cells make a task that is worth a thread.
std::int64_t items_per_task(std::int64_t cells) { return 1 + 8192 / (16 + cells); }

void tabulate_counts(const data_view& data, tabulation& storage, tally& result) {
  storage = {large_vector<double>(data.size), large_vector<double>(data.size)};
  result.values = storage.values.data();
  result.counts = storage.counts.data();
  if (merge_ties({}, data, result)) return;

  std::vector<std::pair<double, double>> pairs(result.size);
  for (std::int64_t i = 0; i < result.size; ++i) pairs[i] = {result.values[i], result.counts[i]};
  std::ranges::stable_sort(pairs, {}, &std::pair<double, double>::first);
  for (std::int64_t i = 0; i < result.size; ++i)
    std::tie(result.values[i], result.counts[i]) = pairs[i];
  merge_ties({}, {result.values, result.counts, result.size, result.size}, result);
}

class host_stages final : public stage_runner {
 public:
  host_stages(const context_options& options, tabulator tabulate)
      : options_(options), tabulate_(tabulate) {}

  int location() const override { return host_memory; }
  host_services services() const override {
    return {cpu::allow_cancelling, cpu::passes().make_points, cpu::passes().take_logs,
            cpu::log_sums_of};
  }

  double begin_call(const memory_needs&) override { return group_bytes; }
  void end_call() noexcept override {
    for (large_array<std::byte>& array : arrays_) {
      if (array.size() > kept_bytes) array = {};
    }
    tabulations_ = std::vector<tabulation>();
    if (tallies_.capacity() * sizeof(tally) > kept_bytes) tallies_ = std::vector<tally>();
    census_ = {};
  }

  void copy(void* target, const void* source, std::size_t bytes) override {
    std::memcpy(target, source, bytes);
  }

  tally* tabulate(const batch_view& data) override {
    tallies_.resize(data.size);
    tabulations_.resize(data.size);
    const int threads = data.size == 1 ? cpu::thread_count(options_) : 1;
    for_each(data.size, data.most_values, [&](std::int64_t set) {
      std::optional<tally> unsorted;
      if (data.may_stay_unsorted) {
        unsorted = cpu::tally_unsorted({data[set].values, static_cast<std::size_t>(data[set].size)},
                                       tabulations_[set], threads);
      }
      tallies_[set] =
          unsorted ? *unsorted : tally_of(data.kind, data[set], tabulations_[set], threads);
      return census{.values = tallies_[set].size};
    });
    return tallies_.data();
  }

  list_report inspect(std::span<const double> list,
                      const family_traits::parameter& parameter) override {
    return inspect_on_host(list, parameter);
  }

  void run(const stage& work, std::int64_t sets, std::int64_t parts, std::int64_t cost) override {
    std::visit(
        [&](const auto& job) {
          for_each(sets * parts, cost, [&](std::int64_t item) {
            return parts == 1 ? run_stage(job, item, 0)
                              : run_stage(job, item / parts, item % parts);
          });
        },
        work);
  }

  census take_census() override { return std::exchange(census_, {}); }

 private:
  void* reserve_bytes(scratch array, std::int64_t bytes) override {
    return arrays_[static_cast<int>(array)].reserve(bytes);
  }

  template <class Body>
  void for_each(std::int64_t items, std::int64_t cost, const Body& body) {
    std::mutex lock;
    cpu::parallel_runs(options_, items, items_per_task(cost),
                       [&](std::int64_t first, std::int64_t end) {
                         census own;
                         for (std::int64_t item = first; item < end; ++item) own.merge(body(item));
                         const std::lock_guard guard(lock);
                         census_.merge(own);
                       });
  }

  tally tally_of(data_kind kind, const data_view& data, tabulation& storage, int threads) const {
    if (kind == data_kind::observations && data.size > 0) {
      if (auto found = tabulate_({data.values, static_cast<std::size_t>(data.size)}, threads)) {
        storage = std::move(*found);
        return {storage.values.data(), storage.counts.data(), std::ssize(storage.values),
                static_cast<double>(data.size), true};
      }
    }
    tally result = open_tally({}, kind, data);
    if (!result.fault && is_sample(kind)) tabulate_counts(data, storage, result);
    if (!result.fault && is_paired(kind))
      cpu::tabulate_pairs(kind, data, tabulate_, threads, storage, result);
    return result;
  }

  const context_options& options_;
  tabulator tabulate_;
  large_array<std::byte> arrays_[scratch_arrays];
  std::vector<tally> tallies_;
  std::vector<tabulation> tabulations_;
  census census_;
};

}  // namespace

std::unique_ptr<stage_runner> make_host_stages(const context_options& options, tabulator tabulate) {
  return std::make_unique<host_stages>(options, tabulate);
}

list_report inspect_on_host(std::span<const double> list,
                            const family_traits::parameter& parameter) {
  const cpu::extent found = cpu::passes().extent_of(list);
  list_report report{{found.lower, found.upper}, std::ssize(list)};
  if (accepts(parameter, found.lower) && accepts(parameter, found.upper) &&
      (found.whole || !family::is_whole(parameter.role)))
    return report;
  const auto refused =
      std::ranges::find_if_not(list, [&](double x) { return accepts(parameter, x); });
  return {report.extent, refused - list.begin(), *refused};
}

}  // namespace kullback
