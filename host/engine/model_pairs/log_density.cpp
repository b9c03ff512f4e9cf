#include "host/engine/model_pairs/log_density.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/formulas/defined_family.hpp"
#include "kernels/cpu/formula_values.hpp"

namespace kullback {
namespace {

using math::infinity;

/// A density that goes as a smaller power of the distance is merely smooth there.
constexpr double level_slope = 1e-3;

fine_outcome beside(double anchor, double way, double distance) {
  return {anchor, way * distance, std::log(distance)};
}

/// a + factor * b, with what rounding takes from it. Two models may differ only in that.
fine_log plus(const fine_log& a, long double factor, const fine_log& b) {
  const long double product = factor * b.high, sum = a.high + product, taken = sum - a.high;
  if (!std::isfinite(sum)) return {sum, 0, a.log_size};
  const long double low = (a.high - (sum - taken)) + (product - taken) +
                          std::fma(factor, b.high, -product) + (a.low + factor * b.low);
  return {sum + low, low - (sum + low - sum)};
}

}  // namespace

log_density::log_density(const model& model)
    : law(model), support_(law.ends()), is_truncated_(model.truncate.has_value()) {
  if (law.discrete()) support_.upper += 1;
  if (law.family.traits.parameters[2].role == family::role::tail_index && law.theta[2] != 0) {
    const double reach = law.theta[1] / law.theta[2];
    math::compensated end{law.theta[0],
                          std::fma(reach, law.theta[2], -law.theta[1]) / law.theta[2]};
    end += -reach;
    if (std::isfinite(reach) && end.rounded == (reach > 0 ? support_.lower : support_.upper))
      moving_end_ = end;
  }
  log_total_.high = law.log_total();
  const double median = law.at_log_odds(0);
  peaks_ = {law.at_log_odds(-1, median), median, law.at_log_odds(1, median)};
  for (int i = 0; i < law.family.count(); ++i) {
    if (law.family.traits.parameters[i].role == family::role::location)
      peaks_.push_back(law.theta[i]);
  }

  // Rounding a parameter moves the model by a share of its distance from 0, not of its width.
  const double level = law.log_pdf(median), shift = std::abs(median) * std::exp(level);
  size_of_terms_ = 30 + std::abs(law.log_total());
  if (std::isfinite(level + shift)) size_of_terms_ += std::abs(level) + shift;
  if (law.family.defined == nullptr) return;

  const formula::program& program = law.family.defined->program;
  written_.emplace(program.stated.density, textbook().parameters, law.discrete());
  size_of_terms_ += cpu::formulas().rounding(program, law.theta) / 0x1p-52;
  const formula::landmarks found = cpu::formulas().landmarks_of(program, law.theta, {});
  corners_.assign(found.at, found.at + found.count);
}

std::vector<double> log_density::landmarks() const {
  std::vector<double> all = corners_;
  // A quantile may overflow, or underflow, and then tells nothing.
  std::ranges::copy_if(peaks_, std::back_inserter(all),
                       [](double x) { return x == 0 || std::abs(std::log(std::abs(x))) < 660; });
  std::erase_if(all, [&](double x) { return !(x > support_.lower && x < support_.upper); });
  all.insert(all.end(), {support_.lower, support_.upper});
  return all;
}

void log_density::refine() {
  is_refined_ = true;
  if (is_truncated_ && !written_)
    log_total_ = reference::fine_log_mass(textbook(), law.covered().lower, law.covered().upper);
}

void log_density::divide_by(double log_total) { log_total_ = plus(log_total_, 1, {log_total}); }

double log_density::rounding() const {
  return size_of_terms_ * (!is_refined_ ? 0x1p-52 : written_ ? 0x1p-63 : 1e-38);
}

void log_density::share_ends_with(const log_density& other) {
  if (std::isnan(moving_end_.rounded)) return;
  const bool is_lower = law.theta[2] > 0;
  const double theirs = is_lower ? other.support_.lower : other.support_.upper;
  const double residual = other.residual_at(theirs).value_or(0);
  const double gap = (moving_end_.rounded - theirs) + (moving_end_.residual - residual);
  if (!(std::abs(gap) < 1e-15 * std::abs(law.theta[1] / law.theta[2]))) return;
  moving_end_ = {theirs, residual};
  (is_lower ? support_.lower : support_.upper) = theirs;
}

bool log_density::may_be_singular_at(double anchor) const {
  return !law.discrete() && (anchor == support_.lower || anchor == support_.upper ||
                             std::ranges::count(corners_, anchor) > 0);
}

std::optional<double> log_density::residual_at(double landmark) const {
  if (!may_be_singular_at(landmark)) return {};
  return landmark == moving_end_.rounded ? moving_end_.residual : 0;
}

bool log_density::is_same_as(const log_density& other) const {
  return &law.family == &other.law.family && law.theta.alternative == other.law.theta.alternative &&
         std::ranges::equal(law.theta.at, other.law.theta.at) &&
         support_.lower == other.support_.lower && support_.upper == other.support_.upper;
}

bool log_density::only_at_whole_numbers() const {
  return written_ && law.family.defined->program.only_at_whole_numbers;
}

reference::textbook_model log_density::textbook() const {
  return {law.family.name, std::span(law.theta.at, law.family.count()), law.theta.alternative};
}

fine_log log_density::operator()(fine_outcome at, bool crowded) {
  const bool is_inside = std::signbit(at.offset)
                             ? at.anchor > support_.lower && at.anchor <= support_.upper
                             : at.anchor >= support_.lower && at.anchor < support_.upper;
  if (!is_inside) return {-infinity, 0, infinity};

  const bool may_be_singular = may_be_singular_at(at.anchor);
  const bool is_too_near = may_be_singular && (at.log_distance < -600 ||
                                               std::abs(at.offset) < 0x1p-44 * std::abs(at.anchor));
  if (!is_refined_ && !crowded && !is_too_near && at.log_distance < 600) {
    const double value = law.log_pdf(at.anchor + (at.residual + at.offset));
    if (std::isfinite(value)) return {value};
  }

  return plus(may_be_singular || at.log_distance > 0 ? finely(at) : as_written(at), -1, log_total_);
}

double log_density::nearest_to(double anchor) const {
  if (anchor == 0) return written_ ? 1e-300 : 0;
  return std::ldexp(1., std::max(std::ilogb(anchor) - (written_ ? 46 : 100), -1020));
}

fine_log log_density::finely(fine_outcome at) {
  const double way = std::copysign(1., at.offset);
  const bool is_beyond = written_ && at.log_distance > 690;
  if (is_beyond || (!law.discrete() && at.log_distance < std::log(nearest_to(at.anchor)))) {
    const power_law& line = power_law_at(at.anchor, way, is_beyond);
    if (line.value.high == -infinity) return {-infinity};
    return plus(line.value, (at.log_distance - line.log_distance) / line.step, line.rise);
  }
  if (!written_ || law.discrete() || std::abs(at.offset) > 0x1p-24 * std::abs(at.anchor))
    return as_written(at);

  // The power makes up for the rounding of x.
  const power_law& line = power_law_at(at.anchor, way, false);
  const long double slope = line.rise.high / line.step;
  if (!(std::abs(slope) > level_slope)) return as_written(at);
  const long double held = (at.anchor + at.offset) - at.anchor;
  return {as_written(at, true).high + slope * std::log(at.offset / held)};
}

fine_log log_density::as_written(fine_outcome at, bool in_float64) {
  if (!written_) return reference::fine_log_pdf(textbook(), at, at.anchor == moving_end_.rounded);
  const reference::wide_number value =
      (*written_)(in_float64 ? at.anchor + at.offset
                             : static_cast<long double>(at.anchor) + at.residual + at.offset);
  if (value.is_failed_condition) return {-infinity, 0, infinity};
  return {value.factor < 0 ? math::not_a_number : value.log_size()};
}

const log_density::power_law& log_density::power_law_at(double anchor, double way, bool outward) {
  const auto [entry, is_new] = power_laws_.try_emplace({anchor, way, outward});
  if (!is_new) return entry->second;
  const double last = outward ? 1e300 : nearest_to(anchor);
  const double factor = outward ? 0x1p-64 : anchor == 0 ? 0x1p64 : 4;
  const auto value_at = [&](double distance) { return as_written(beside(anchor, way, distance)); };
  const fine_log value = value_at(last), next = value_at(last * factor);
  const long double step = std::log(static_cast<long double>(factor));
  fine_log rise = plus(next, -1, value);
  const long double drift = value_at(last * factor * factor).high - next.high - rise.high;
  if (!(std::abs(drift / step) < 1e-9))
    rise = {!outward && std::abs(rise.high / step) < level_slope ? 0 : math::not_a_number};
  return entry->second = {std::log(static_cast<long double>(last)), step, value, rise};
}

}  // namespace kullback
