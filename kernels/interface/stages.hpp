#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "kernels/models/resampling/jobs.hpp"
#include "kullback/context.hpp"
#include "support/large_vector.hpp"

namespace kullback {

using stage = std::variant<find_unit, count_fine_bins, pool_fine_bins, estimate_entropy, lay_cells,
                           weigh_cells, summarise_cells, thin_sample, start_search, polish_minima,
                           seek_likeliest, leave_likeliest, pin_to_kinks, leave_kinks, conclude_fit,
                           take_logarithms, expand_series, check_series, leave_best, conclude_sweep,
                           draw_sets, measure_edf>;

/// The arrays of a sweep or a fit, which a back end keeps from one group of data sets to the next.
enum class scratch {
  values,
  weights,
  partners,
  views,
  sets,
  facts,
  runs,
  histograms,
  points,
  inverses,
  intervals,
  descents,
  earlier,
  doubtful,
  representatives,
  best,
  sums,
  nodes,
  coefficients,
  table,
  pieces,
  guide,
  design,
  drawn,
  statistics,
  first_axis,
};
inline constexpr int scratch_arrays = static_cast<int>(scratch::first_axis) + max_parameters;

/// What a call would like to hold in a back end's memory.
struct memory_needs {
  double fixed = 0;   ///< Bytes that no cutting into groups reduces.
  double groups = 0;  ///< Bytes for all the data sets at once.
  double terms = 0;   ///< Cells times the candidates that are scored at a time.
};

/// The values of a list of candidates, held against their parameter.
struct list_report {
  range extent;
  std::int64_t first_refused;  ///< The list's size if there is none.
  double refused = 0;
};

/// Runs the stages of sweeps and fits in its own memory. Work may only be enqueued until a call of
/// `take_census` or `end_call`.
class stage_runner {
 public:
  virtual ~stage_runner() = default;

  /// The device whose memory this is, or `host_memory`.
  virtual int location() const = 0;
  virtual host_services services() const { return {}; }
  /// Throws `invalid_input` unless the memory is this device's.
  virtual void check_own(std::string_view /*argument*/, const double* /*data*/) const {}

  /// Returns the bytes that one group of data sets may take.
  virtual double begin_call(const memory_needs& needs) = 0;
  virtual void end_call() noexcept = 0;

  /// Room for `count` elements. Growing loses the contents.
  template <class T>
  T* reserve(scratch array, std::int64_t count) {
    return static_cast<T*>(reserve_bytes(array, count * static_cast<std::int64_t>(sizeof(T))));
  }
  /// In any direction.
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  /// The values in this memory: those given, or a copy. They must last until a census is taken.
  template <class T>
  const T* bring(scratch array, std::span<const T> values, int device = host_memory) {
    if (device == location() || values.empty()) return values.data();
    T* copied = reserve<T>(array, std::ssize(values));
    copy(copied, values.data(), values.size_bytes());
    return copied;
  }

  /// Checks each data set and finds a sample's distinct values, which the census counts.
  virtual tally* tabulate(const batch_view& data) = 0;
  virtual list_report inspect(std::span<const double> list,
                              const family_traits::parameter& parameter) = 0;
  /// Runs each part of each data set. `cost` is about how many cells one of them visits.
  virtual void run(const stage& work, std::int64_t sets, std::int64_t parts, std::int64_t cost) = 0;
  /// Waits, and returns what the stages have reported since the last.
  virtual census take_census() = 0;

 private:
  virtual void* reserve_bytes(scratch array, std::int64_t bytes) = 0;
};

/// Distinct values in rising order, and how often each occurs.
struct tabulation {
  large_vector<double> values, counts;
  large_vector<double> partners = {};  ///< Of paired data.
};
/// Gives nothing if an observation is not finite. There is at least one.
using tabulator = std::optional<tabulation> (*)(std::span<const double> observations, int threads);

/// The stages on the host's threads, which the CPU back end and the reference both use.
std::unique_ptr<stage_runner> make_host_stages(const context_options& options, tabulator tabulate);
list_report inspect_on_host(std::span<const double> list,
                            const family_traits::parameter& parameter);

}  // namespace kullback
