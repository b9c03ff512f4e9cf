// The gradients by the chain rule, from each measure's textbook partial derivatives.

#include "kernels/reference/gradients.hpp"

#include <numeric>

#include "kernels/reference/measures.hpp"

namespace kullback::reference {
namespace {

/// The derivative of a result in nats by one bin's mass on one side, up to a constant.
struct partial {
  std::string_view measure;
  real parameter;
  real result;
  bool by_p;

  /// `own` is the side that is differentiated. They are not both empty.
  real operator()(bin own, bin other) const {
    const real log_ratio = own.log() - other.log(), ratio = std::exp(-log_ratio);
    if (measure == "kl") return by_p ? log_ratio : -ratio;
    if (measure == "reverse_kl") return by_p ? -ratio : log_ratio;
    if (measure == "jeffreys") return log_ratio - ratio;
    if (measure == "cross_entropy") return by_p ? -other.log() : -ratio;
    if (measure == "hellinger") return result > 0 ? -std::sqrt(ratio) / (4 * result) : 0;
    if (measure == "total_variation") return log_ratio > 0 ? 0.5 : log_ratio < 0 ? -0.5 : 0;
    if (measure == "symmetric_chi2") return -2 * std::pow(1 - 1 / (1 + ratio), 2);
    if (measure == "renyi:A") {
      const real excess = parameter - 1;
      return by_p ? parameter / excess * std::expm1(excess * (log_ratio - result))
                  : -std::exp(-parameter * log_ratio - excess * result);
    }
    const real weight = measure != "js:B" ? 0.5L : by_p ? parameter : 1 - parameter;
    const real of_js = -weight * std::log(weight + (1 - weight) * ratio);
    if (measure == "js_distance") return result > 0 ? of_js / (2 * result) : 0;
    if (measure == "js" || measure == "js:B") return of_js;
    throw std::logic_error("the reference has no derivative for " + std::string(measure));
  }
};

void write_gradient(const partial& slope, const histogram<double>& own,
                    const histogram<double>& other, row_format format, real factor,
                    const any_output& out) {
  // A derivative at an empty bin is its limit from above.
  constexpr real least_mass = 1e-2000L;
  std::vector<real> slopes(own.size()), masses(own.size());
  real mean = 0;
  for (std::int64_t index = 0; index < own.size(); ++index) {
    masses[index] = std::max(own[index].mass, least_mass);
    slopes[index] = slope({masses[index]}, other[index]);
    // So small a mass counts only where its derivative makes up for it.
    const bool vanishes = own[index].mass < least_mass && std::isinf(slopes[index]);
    if (!vanishes) mean += masses[index] * slopes[index];
    if (vanishes && format.logits) slopes[index] = 0;
    if (!format.logits && !other[index].empty()) slopes[index] = slope(own[index], other[index]);
  }
  for (std::int64_t index = 0; index < own.size(); ++index) {
    const real scale = format.logits ? masses[index] * format.inverse_temperature : 1 / own.total();
    set_value(out, 0, index, static_cast<double>(factor * scale * (slopes[index] - mean)));
  }
}

}  // namespace

std::vector<double> row_of(const any_input& rows, std::int64_t row) {
  std::vector<double> values(rows.columns);
  for (std::int64_t bin = 0; bin < rows.columns; ++bin) values[bin] = value_at(rows, row, bin);
  return values;
}

void differentiate_row(const gradient_job& job, std::int64_t row) {
  const double upstream = value_at(job.upstream, row, 0), total = job.saved[row].p_sum;
  if (upstream == 0 || !(total > 0)) {
    for (const any_output& out : {job.p_gradient, job.q_gradient}) {
      for (std::int64_t bin = 0; out.data != nullptr && bin < out.columns; ++bin)
        set_value(out, row, bin, upstream == 0 || total == 0 ? 0 : std::nan(""));
    }
    return;
  }
  const std::vector<double> p_values = row_of(job.p, row), q_values = row_of(job.q, row);
  const histogram<double> p({p_values.data(), job.p.columns}, job.p_format);
  const histogram<double> q({q_values.data(), job.q.columns}, job.q_format);
  const textbook_measure measure = textbook_measure::of(job.measure);
  const real unit = measure.has_unit ? job.units_per_nat : 1;
  const real factor = upstream * (measure.rooted ? std::sqrt(unit) : unit);
  partial slope{measure.name, job.measure.parameter, measure(p, q).value, true};
  if (job.p_gradient.data != nullptr)
    write_gradient(slope, p, q, job.p_format, factor, job.p_gradient.slice(row, 1));
  slope.by_p = false;
  if (job.q_gradient.data != nullptr)
    write_gradient(slope, q, p, job.q_format, factor, job.q_gradient.slice(row, 1));
}

}  // namespace kullback::reference
