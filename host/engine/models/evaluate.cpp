#include <algorithm>
#include <cmath>
#include <optional>

#include "host/engine/fail.hpp"
#include "host/engine/models/quantile_table.hpp"
#include "kernels/math/random.hpp"

namespace kullback {
namespace {

double log_pdf_at(const distribution& model, double x) {
  if (std::isnan(x)) return x;
  const auto [lower, upper] = model.covered();
  if (x < lower || x > upper || std::isinf(x)) return -math::infinity;
  if (model.discrete() && (x != std::floor(x) || x == upper)) return -math::infinity;
  if (model.family.traits.support.in_logarithms() && x == 0) {
    // Near 0 each such density goes as a power of x, whose sign decides the limit.
    const double near = log_pdf_at(model, 1e-100), nearer = log_pdf_at(model, 1e-200);
    return std::abs(nearer - near) < 1e-9 ? nearer
           : nearer > near                ? math::infinity
                                          : -math::infinity;
  }
  return model.log_pdf(x);
}

double cdf_at(const distribution& model, double x) {
  if (std::isnan(x)) return x;
  const double edge = model.discrete() ? std::floor(x) + 1 : x;
  const double below = std::exp(model.log_mass(-math::infinity, edge));
  // A long sum of masses is too rough near 1 for `quantile` to find its outcome again.
  return model.discrete() && below > 0.5 ? 1 - std::exp(model.log_mass(edge, math::infinity))
                                         : below;
}

/// The least outcome, or the greatest, which may follow from the parameters.
double end_of(const distribution& model, bool upper) {
  double outside = upper ? model.ends().upper : model.ends().lower;
  if (model.family.defined == nullptr || !model.family.traits.has_moving_ends) return outside;
  const double stated = outside;
  const auto has_mass_beyond = [&](double x) {
    return (upper
                ? model.log_mass(x, math::infinity)
                : model.log_mass(-math::infinity, model.discrete() ? x + 1 : x)) > -math::infinity;
  };
  // Farther out than this, a tail that has no end could pass for one by overflowing.
  const double median = model.at_log_odds(0), spread = model.at_log_odds(1) - model.at_log_odds(-1);
  const double reach = 1e15 * std::max(spread, model.discrete() ? 1. : 0.);
  outside = std::clamp(outside, median - reach, median + reach);
  if (has_mass_beyond(outside)) return stated;
  for (double inside = median;;) {
    const double half = inside / 2 + outside / 2, x = model.discrete() ? std::floor(half) : half;
    if (x == inside || x == outside) return model.discrete() ? inside : outside;
    (has_mass_beyond(x) ? inside : outside) = x;
  }
}

/// Returns evaluate(the distribution, x) at each x.
template <class Evaluate>
std::vector<double> at_each(const distribution& model, std::span<const double> x,
                            Evaluate evaluate) {
  std::vector<double> result(x.size());
  std::ranges::transform(x, result.begin(), [&](double at) { return evaluate(model, at); });
  return result;
}

}  // namespace

std::vector<double> pdf(const model& model, std::span<const double> x) {
  std::vector<double> result = logpdf(model, x);
  for (double& value : result) value = std::exp(value);
  return result;
}

std::vector<double> logpdf(const model& model, std::span<const double> x) {
  return at_each(distribution(model), x, log_pdf_at);
}

std::vector<double> cdf(const model& model, std::span<const double> x) {
  return at_each(distribution(model), x, cdf_at);
}

std::vector<double> quantile(const model& model, std::span<const double> p) {
  constexpr std::size_t worth_a_table = 500;
  constexpr double beyond_its_error = 1e-8;
  const distribution checked(model);
  std::optional<quantile_table> table;
  if (p.size() >= worth_a_table) table.emplace(checked);
  double last = 0;
  return at_each(checked, p, [&](const distribution&, double share) {
    if (std::isnan(share)) return share;
    if (share < 0 || share > 1) fail("a quantile's probability must be from 0 to 1, not {}", share);
    if (share == 0 || share == 1) return end_of(checked, share == 1);
    if (table) {
      const inverse_cdf rough = table->view();
      last = rough(share);
      // Away from a step, the table has the very outcome.
      if (checked.discrete() && std::min(share, 1 - share) > beyond_its_error &&
          rough(share - beyond_its_error) == rough(share + beyond_its_error))
        return last;
    }
    last = checked.quantile(share, last);
    if (std::isnan(last)) fail("the {} quantile of this {} cannot be found", share, model.family);
    return last;
  });
}

std::vector<double> sample(const model& model, std::int64_t size, std::uint64_t seed) {
  if (size < 0 || size > math::random_numbers::most_fine)
    fail("a sample's size must be from 0 to {}, not {}", math::random_numbers::most_fine, size);
  const quantile_table table{distribution(model)};
  const inverse_cdf inverse = table.view();
  std::vector<double> draws(size);
  math::random_numbers{seed, 0}.for_each_fine(
      0, 0, size, [&](std::int64_t i, double share) { draws[i] = inverse(share); });
  return draws;
}

}  // namespace kullback
