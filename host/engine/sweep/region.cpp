#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>

#include "host/engine/fail.hpp"
#include "host/engine/measure_lookup.hpp"
#include "kullback/sweep.hpp"

namespace kullback {
namespace {

bool varies(const axis& values) {
  if (values.device() != host_memory) fail("the grid of a region must be in host memory");
  for (std::int64_t i = 1; i < values.size(); ++i) {
    if (values[i] != values[0]) return true;
  }
  return false;
}

}  // namespace

double region_limit(const sweep_result& result, const grid& grid, const model_options& options,
                    double level) {
  if (!(level > 0 && level < 1)) fail("a region's level must lie between 0 and 1, not {}", level);
  if (!result.error.empty()) fail("the sweep has no result: {}", result.error);
  const std::string_view measure = describe_measure(options.measure).name;
  if (measure != "kl" && measure != "cross_entropy")
    fail("a confidence region rests on the likelihood, so it needs the measure kl, not {}",
         measure);
  if (!(result.sample_size > 0))
    fail("a confidence region needs a sample size, which weights and densities do not have");
  const auto free = static_cast<double>(std::ranges::count_if(grid, varies));
  // Wilks: twice the log of the likelihood ratio is chi-squared.
  const double log_ratio = free == 0 ? 0 : boost::math::gamma_p_inv(free / 2, level);
  return result.divergence + units_per_nat(options.base) * log_ratio / result.sample_size;
}

std::vector<bool> region(const sweep_result& result, const grid& grid, const sweep_options& options,
                         double level) {
  const double limit = region_limit(result, grid, options.model, level);
  if (std::ssize(options.divergences) != result.candidates ||
      options.divergences_device != host_memory)
    fail("a region needs each candidate's divergence, in host memory");
  std::vector<bool> inside(result.candidates);
  std::transform(options.divergences.begin(), options.divergences.end(), inside.begin(),
                 [&](double divergence) { return divergence <= limit; });
  return inside;
}

}  // namespace kullback
