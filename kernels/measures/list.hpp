#pragma once

#include "kernels/comparison.hpp"
#include "kernels/measures/cross_entropy.hpp"
#include "kernels/measures/hellinger.hpp"
#include "kernels/measures/jeffreys.hpp"
#include "kernels/measures/js.hpp"
#include "kernels/measures/js_distance.hpp"
#include "kernels/measures/kl.hpp"
#include "kernels/measures/renyi.hpp"
#include "kernels/measures/reverse_kl.hpp"
#include "kernels/measures/skewed_js.hpp"
#include "kernels/measures/symmetric_chi2.hpp"
#include "kernels/measures/total_variation.hpp"
#include "kernels/type_list.hpp"

namespace kullback::measure {

/// Every measure. Jobs name one by its position here. Those with a parameter come last.
using list = type_list<kl, reverse_kl, jeffreys, js, js_distance, cross_entropy, hellinger,
                       total_variation, symmetric_chi2, skewed_js, renyi>;

template <class Measure>
KULLBACK_HD Measure with_parameter([[maybe_unused]] double parameter) {
  if constexpr (std::is_empty_v<Measure>) {
    return {};
  } else {
    return {{}, parameter};
  }
}

template <class Measure, class = void>
struct summed_by : std::type_identity<Measure> {};
template <class Measure>
struct summed_by<Measure, std::void_t<typename Measure::summed>>
    : std::type_identity<typename Measure::summed> {};

/// Calls the visitor with the measure whose terms the chosen one sums, so that kernels are compiled
/// once for each sum.
KULLBACK_EITHER_SIDE
template <class Visitor>
KULLBACK_HD void visit_sum(measure_choice chosen, const Visitor& visitor) {
  list::visit(chosen.index, [&](auto listed) {
    visitor(with_parameter<typename summed_by<decltype(listed)>::type>(chosen.parameter));
  });
}

/// What the choice of a method depends on.
struct measure_facts {
  bool symmetric;
  bool chains;
  log_sides logs;
  int centred_features;  ///< For each bin, or 0 where there is no centred form.
  bool centred_exactly;
  bool defers;
  double finish_gain;

  static measure_facts of(measure_choice chosen) {
    measure_facts facts{};
    visit_sum(chosen, [&]<class Measure>([[maybe_unused]] Measure summed) {
      facts = {Measure::symmetric,        has_chain_rule<Measure>,  log_sides_of<Measure>(),
               Measure::centred_features, Measure::centred_exactly, Measure::defers,
               Measure::finish_gain};
      if constexpr (Measure::reads_stored_logs) facts.logs = summed.logs();
    });
    return facts;
  }
};

template <class Measure>
inline constexpr bool restates_finish =
    !std::is_same_v<decltype(&Measure::template finish<float>), decltype(&defaults::finish<float>)>;

/// Turns a sum of terms into a result, in a kernel that is not compiled for the measure. As first
/// made, it leaves a sum as it is.
struct finisher {
  double largest_sum = math::infinity;
  double unit = 1;
  measure_choice restated{-1};  ///< The measure, unless it has the default `finish`.

  static finisher of(const comparison_rules& rules) {
    finisher made;
    list::visit(rules.measure.index, [&]<class Measure>(Measure) {
      made = {Measure::largest_sum, Measure::has_unit ? rules.units_per_nat : 1};
      if (restates_finish<Measure>) made.restated = rules.measure;
    });
    return made;
  }

  template <class V>
  KULLBACK_HD V operator()(V sum) const {
    using namespace math;
    sum = select(sum > V(0), min(sum, V(largest_sum)), V(0));
    return restated.index < 0 ? defaults{}.finish(sum, V(unit)) : finish_among(list{}, sum);
  }

 private:
  // Not `list::visit`, whose visitor a hot loop would have to call.
  template <class V, class Measure, class... Rest>
  KULLBACK_HD V finish_among(type_list<Measure, Rest...>, V sum) const {
    if (restates_finish<Measure> && restated.index == list::size - 1 - int{sizeof...(Rest)})
      return with_parameter<Measure>(restated.parameter).finish(sum, V(unit));
    return finish_among(type_list<Rest...>{}, sum);
  }
  template <class V>
  KULLBACK_HD V finish_among(type_list<>, V sum) const {
    return sum;
  }
};

}  // namespace kullback::measure
