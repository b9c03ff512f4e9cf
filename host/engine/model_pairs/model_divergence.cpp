#include "kullback/model_divergence.hpp"

#include "host/engine/context_state.hpp"
#include "host/engine/fail.hpp"
#include "host/engine/measure_lookup.hpp"
#include "host/engine/model_pairs/pair_integral.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

using log_terms::levels;

struct model_pair {
  log_density &p, &q;

  double log_integral(const pair_term& term) const {
    const formula::integral found = integrate(p, q, term);
    if (found.trouble == formula::trouble::none) return found.log;
    fail(
        "the {} cannot be found to 1e-9: {} x = {:g} its terms fall too slowly, oscillate or lose "
        "their digits",
        &p == &q ? "entropy" : "divergence", std::isinf(found.where) ? "towards" : "at",
        found.where);
  }

  double operator()(measure::cross_entropy, double unit) const {
    const auto part = [&](int sign) {
      const auto term = [=](const levels& at) { return log_terms::of_cross_entropy(sign, at); };
      return unit * std::exp(log_integral({term, sign == 0 ? 1 : 0}));
    };
    if (p.law.discrete()) return part(0);
    const double gain = part(1);
    return std::isinf(gain) ? gain : gain - part(-1);
  }

  template <class Measure>
  double operator()(Measure chosen, double unit) const {
    if (p.is_same_as(q)) return 0;
    const auto term = [=](const levels& at) {
      if constexpr (requires { typename Measure::summed; }) {
        return log_terms::of(typename Measure::summed{}, at);
      } else {
        return log_terms::of(chosen, at);
      }
    };
    const double log_sum =
        log_integral({term, std::is_same_v<Measure, measure::total_variation> ? 1 : 2});
    if (log_sum == math::infinity && Measure::largest_sum == math::infinity) return log_sum;
    const double result = chosen.finish(std::min(std::exp(log_sum), Measure::largest_sum),
                                        Measure::has_unit ? unit : 1);
    if constexpr (Measure::defers) {
      const auto affinity = [=](const levels& at) { return log_terms::affinity(chosen.order, at); };
      if (std::isnan(result)) return unit * log_integral({affinity, 0}) / (chosen.order - 1);
    }
    return result;
  }
};

/// The reference takes extended precision throughout.
void suit_device(context& engine, std::initializer_list<log_density*> densities) {
  if (engine.internals().choose({}).name != "reference") return;
  for (log_density* each : densities) refine(*each);
}

}  // namespace

double divergence(context& context, const model& p, const model& q,
                  const divergence_options& options) {
  const measure_choice chosen = choose_measure(options.measure);
  const double unit = units_per_nat(options.base);
  if (options.pseudocount != 0 || options.logits || options.temperature != 1)
    fail("models take no pseudocount, logits or temperature: those are for histograms");
  const cpu::cancellation_scope cancellable(context.options());
  log_density first(p), second(q);
  if (first.law.discrete() != second.law.discrete()) {
    fail("{} and {} cannot be compared: one is discrete and the other continuous",
         first.law.family.name, second.law.family.name);
  }
  first.share_ends_with(second);
  second.share_ends_with(first);
  suit_device(context, {&first, &second});
  double result = 0;
  measure::list::visit(chosen.index, [&]<class Measure>(Measure) {
    result = model_pair{first, second}(measure::with_parameter<Measure>(chosen.parameter), unit);
  });
  return result;
}

double entropy(context& context, const model& p, const entropy_options& options) {
  const double unit = units_per_nat(options.base);
  if (options.logits || options.temperature != 1)
    fail("a model takes no logits or temperature: those are for histograms");
  const cpu::cancellation_scope cancellable(context.options());
  log_density only(p);
  suit_device(context, {&only});
  return model_pair{only, only}(measure::cross_entropy{}, unit);
}

}  // namespace kullback
