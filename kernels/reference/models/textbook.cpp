#include "kernels/reference/models/textbook.hpp"

#include <algorithm>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>

#include "kernels/reference/models/families.hpp"
#include "kullback/family.hpp"

namespace kullback::reference {
namespace {

using textbook::outcomes;

// Fifty digits, and an exponent wide enough for any tail that a divergence can tell from 0.
using wide =
    boost::multiprecision::number<boost::multiprecision::cpp_bin_float<
                                      50, boost::multiprecision::digit_base_10, void, std::int64_t>,
                                  boost::multiprecision::et_off>;

constexpr long double never = -std::numeric_limits<long double>::infinity();

/// A model in the precision T.
template <class T>
class distribution {
 public:
  explicit distribution(const textbook_model& model)
      : formulas(find(model.family)), model_(model) {}

  textbook::query<T> at(double x) const {
    double theta[max_parameters] = {};
    std::copy(model_.parameters.begin(), model_.parameters.end(), theta);
    return {x, theta[0], theta[1], theta[2], theta[3], theta[4], model_.alternative};
  }
  bool discrete() const {
    return formulas.support == outcomes::counts || formulas.support == outcomes::counts_from_one;
  }
  double first_outcome() const {
    if (formulas.support == outcomes::real) return -HUGE_VAL;
    return formulas.support == outcomes::counts_from_one ? 1 : 0;
  }

  /// The mass between two edges, and the tail that it was subtracted from.
  std::pair<T, T> subtracted_mass(double lower, double upper) const {
    const textbook::tails<T> start = tails_at(lower), end = tails_at(upper);
    if (start.above < end.below) return {start.above - end.above, start.above};
    return {end.below - start.below, end.below};
  }

  const textbook::family<T>& formulas;

 private:
  static const textbook::family<T>& find(std::string_view name) {
    for (const textbook::family<T>& family : textbook::all_families<T>()) {
      if (family.name == name) return family;
    }
    throw std::logic_error("the reference has no formula for " + std::string(name));
  }

  textbook::tails<T> tails_at(double x) const {
    if (x <= first_outcome()) return {0, 1};
    if (std::isinf(x)) return {1, 0};
    return formulas.tails_at != nullptr ? formulas.tails_at(at(x))
                                        : textbook::survival_tails(formulas.log_survival(at(x)));
  }

  const textbook_model& model_;
};

// Each of these gives its result in the precision R.

template <class R>
R log_pdf(const textbook_model& model, double x);
template <class R>
R log_mass(const textbook_model& model, double lower, double upper);

template <class R>
R summed_mass(const textbook_model& model, double lower, double upper) {
  R total = never;
  for (double k = lower; k < upper; ++k) total = textbook::log_sum(total, log_pdf<R>(model, k));
  return total;
}

/// Between distant modes a mixture's own tails would cancel in any precision.
template <class R>
R mixed_mass(const textbook_model& model, std::string_view component, double lower, double upper) {
  using std::log;
  const R weight = model.parameters[0];
  const std::size_t each = model.parameters.size() / 2;
  return textbook::log_sum<R>(
      log(weight) +
          log_mass<R>({component, model.parameters.subspan(1, each), false}, lower, upper),
      log(1 - weight) + log_mass<R>({component, model.parameters.last(each), false}, lower, upper));
}

template <class R>
R inflated_mass(const textbook_model& model, std::string_view plain, double lower, double upper) {
  const R extra = model.parameters.back();
  const textbook_model rest{plain, model.parameters.first(model.parameters.size() - 1), false};
  return textbook::log_sum<R>(textbook::x_log_y<R>(1, lower <= 0 ? extra : R(0)),
                              textbook::x_log_y<R>(1, 1 - extra) + log_mass<R>(rest, lower, upper));
}

template <class R>
R log_pdf(const textbook_model& model, double x) {
  const distribution<long double> law(model);
  if (x < law.first_outcome()) return never;
  long double size = 0;
  if (law.discrete())
    size = std::max(x, *std::max_element(model.parameters.begin(), model.parameters.end()));
  if (law.formulas.size_of_terms != nullptr) size = law.formulas.size_of_terms(law.at(x));
  // A long double would lose 1e-14 in larger terms.
  if (size <= 2e4 && !std::is_same_v<R, wide>) return law.formulas.log_pdf(law.at(x));
  const distribution<wide> exact(model);
  return static_cast<R>(exact.formulas.log_pdf(exact.at(x)));
}

template <class R>
R log_mass(const textbook_model& model, double lower, double upper) {
  const distribution<long double> law(model);
  const auto& formulas = law.formulas;
  lower = std::max(lower, law.first_outcome());
  if (upper <= lower) return never;
  if (!formulas.mixture_of.empty()) return mixed_mass<R>(model, formulas.mixture_of, lower, upper);
  if (!formulas.inflates.empty()) return inflated_mass<R>(model, formulas.inflates, lower, upper);
  if (law.discrete() && upper - lower <= 64) return summed_mass<R>(model, lower, upper);
  if (formulas.tails_at == nullptr && formulas.log_survival == nullptr)
    return summed_mass<R>(model, lower, std::min(upper, model.parameters[0] + 1));

  try {
    const auto [mass, tail] = law.subtracted_mass(lower, upper);
    if (!std::is_same_v<R, wide> && mass > 1e-4000L && mass > 1e-5L * tail) return std::log(mass);
  } catch (const std::overflow_error&) {
    // Boost gives up where an intermediate leaves a long double's range; the wide type has room.
  }
  const auto [mass, tail] = distribution<wide>(model).subtracted_mass(lower, upper);
  // Where even those digits cancel, the cell is so narrow that the density is flat across it.
  if (mass < 1e-30 * tail && !law.discrete()) {
    const long double width = static_cast<long double>(upper) - lower;
    const R middle = log_pdf<R>(model, std::midpoint(lower, upper));
    if (textbook::abs(static_cast<long double>(middle - log_pdf<R>(model, upper))) < 1e-13)
      return middle + std::log(width);
  }
  if (mass > 0) return static_cast<R>(log(mass));
  // Beyond even that exponent, the mass is the density at the nearer edge over the rate of its
  // fall.
  R nearer = never;
  for (const double edge : {lower, law.discrete() ? upper - 1 : upper}) {
    if (!std::isfinite(edge) || edge <= law.first_outcome()) continue;
    R mass_there = log_pdf<R>(model, edge);
    if (!law.discrete() && mass_there > never) {
      const double beside = edge + 1e-8 * (edge == 0 ? 1 : edge);
      const wide rate =
          abs((log_pdf<wide>(model, beside) - log_pdf<wide>(model, edge)) / (beside - edge));
      if (rate > 0) mass_there -= static_cast<R>(log(rate));
    }
    nearer = std::max(nearer, mass_there);
  }
  return nearer < -1e15 ? nearer : R(never);
}

fine_log in_parts(const wide& value) {
  if (abs(value) < 1e4000L) {
    const auto high = static_cast<long double>(value);
    return {high, static_cast<long double>(value - high)};
  }
  if (!isfinite(value)) return {static_cast<long double>(value)};
  return {never, 0, static_cast<long double>(log(abs(value)))};
}

}  // namespace

fine_log fine_log_pdf(const textbook_model& model, fine_outcome at, bool from_moving_end) {
  const distribution<wide> exact(model);
  textbook::query<wide> asked = exact.at(at.anchor);
  asked.x = from_moving_end ? exact.formulas.moving_end(asked) : asked.x + at.residual;
  asked.x += std::abs(at.log_distance) < 700 || at.log_distance == -HUGE_VAL
                 ? wide(at.offset)
                 : std::copysign(1., at.offset) * exp(wide(at.log_distance));
  return in_parts(exact.formulas.log_pdf(asked));
}

fine_log fine_log_mass(const textbook_model& model, double lower, double upper) {
  return in_parts(log_mass<wide>(model, lower, upper));
}

struct truncated_model::total {
  long double log_mass;
  /// Where a long double's logs would cancel.
  std::optional<wide> exact;
};

truncated_model::truncated_model(const textbook_model& model, double lower, double upper)
    : model_(model) {
  const bool whole = lower == -HUGE_VAL && upper == HUGE_VAL;
  total own{whole ? 0 : reference::log_mass<long double>(model, lower, upper), {}};
  if (own.log_mass < -1e4 && own.log_mass > never)
    own.exact = reference::log_mass<wide>(model, lower, upper);
  total_ = std::make_unique<total>(std::move(own));
}
truncated_model::~truncated_model() = default;

bool truncated_model::has_mass() const { return total_->log_mass > never; }

long double truncated_model::log_pdf(double x) const {
  return total_->exact
             ? static_cast<long double>(reference::log_pdf<wide>(model_, x) - *total_->exact)
             : reference::log_pdf<long double>(model_, x) - total_->log_mass;
}

long double truncated_model::log_mass(double lower, double upper) const {
  return total_->exact ? static_cast<long double>(reference::log_mass<wide>(model_, lower, upper) -
                                                  *total_->exact)
                       : reference::log_mass<long double>(model_, lower, upper) - total_->log_mass;
}

}  // namespace kullback::reference
