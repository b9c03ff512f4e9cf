#include <algorithm>

#include "kernels/formula/compiler/closed_form.hpp"
#include "kernels/formula/numerics/limits.hpp"
#include "kullback/error.hpp"

namespace kullback::formula {
namespace {

using op = operation;

/// Lists the steps that lead to some values, and the preparation that all such lists need.
class scheduler {
 public:
  scheduler(const graph& nodes, int parameters) : nodes_(nodes), parameters_(parameters) {}

  /// Its inputs are values until `finish` makes them slots.
  routine routine_for(const std::vector<value>& outputs) {
    const std::vector<int> uses = count_uses(outputs, true);
    std::vector<int> slots(nodes_.size());
    routine result;
    for (value at = 0; at < nodes_.size(); ++at) {
      if (uses[at] == 0 || nodes_[at].varies()) continue;
      result.inputs.push_back(at);
      slots[at] = static_cast<int>(result.inputs.size());
      need(at);
    }
    const auto fused_into = [&](value sum) -> std::optional<int> {
      for (int side = 0; nodes_[sum].what == op::add && side < 2; ++side) {
        const value product = nodes_[sum].operands[side];
        if (nodes_[product].what == op::multiply && nodes_[product].varies() &&
            uses[product] == 1 && (nodes_[product].depends & on_parameters) != 0)
          return side;
      }
      return {};
    };
    std::vector<bool> absorbed(nodes_.size());
    for (value at = 0; at < nodes_.size(); ++at) {
      if (const auto side = uses[at] > 0 ? fused_into(at) : std::nullopt)
        absorbed[nodes_[at].operands[*side]] = true;
    }
    for (value at = 0; at < nodes_.size(); ++at) {
      node next = nodes_[at];
      if (uses[at] == 0 || !next.varies() || next.what == op::outcome || absorbed[at]) continue;
      if (const auto side = fused_into(at)) {
        const node product = nodes_[next.operands[*side]];
        next.operands = {product.operands[0], product.operands[1], next.operands[1 - *side]};
        next.what = op::multiply_add;
      }
      slots[at] = result.first_result() + static_cast<int>(result.steps.size());
      result.steps.push_back(step_for(next, slots));
    }
    for (const value output : outputs) result.outputs.push_back(slots[output]);
    return result;
  }

  void need(value steady) { needed_.push_back(steady); }

  /// Fills in the preparation, and turns the program's values into its slots.
  void finish(program& made) const {
    const std::vector<int> uses = count_uses(needed_, false);
    std::vector<int> slots(nodes_.size());
    preparation& prepared = made.prepared;
    for (int i = 0; i < parameters_; ++i) prepared.depends.push_back(1U << i);
    for (const bool constants : {true, false}) {
      for (value at = 0; at < nodes_.size(); ++at) {
        const node next = nodes_[at];
        if (next.what == op::parameter) slots[at] = static_cast<int>(next.number);
        if (uses[at] == 0 || next.what == op::parameter || next.is_constant() != constants)
          continue;
        slots[at] = static_cast<int>(prepared.depends.size());
        prepared.depends.push_back(next.depends);
        if (constants) prepared.constants.push_back(next.number);
        if (!constants) prepared.steps.push_back(step_for(next, slots));
      }
    }
    const auto place = [&](std::vector<int>& values) {
      for (int& each : values) each = slots[each];
    };
    for (routine* each : {&made.log_density, &made.log_terms.functions, &made.plain_density,
                          &made.density, &made.far_density})
      place(each->inputs);
    for (routine& each : made.features) place(each.inputs);
    if (made.edges) place(made.edges->inputs);
    place(made.roots);
    place(made.log_terms.coefficients);
    made.log_terms.constant = slots[made.log_terms.constant];
    made.size_of_terms = slots[made.size_of_terms];
  }

 private:
  std::vector<int> count_uses(const std::vector<value>& outputs, bool only_varying) const {
    std::vector<int> uses(nodes_.size());
    for (const value output : outputs) ++uses[output];
    for (value at = nodes_.size(); at-- > 0;) {
      const node next = nodes_[at];
      if (uses[at] == 0 || (only_varying && !next.varies())) continue;
      for (int i = 0; i < facts_of(next.what).operands; ++i) ++uses[next.operands[i]];
    }
    return uses;
  }

  static step step_for(const node& next, const std::vector<int>& slots) {
    step result{next.what, {}, next.depends};
    for (int i = 0; i < facts_of(next.what).operands; ++i)
      result.operands[i] = slots[next.operands[i]];
    return result;
  }

  const graph& nodes_;
  int parameters_;
  std::vector<value> needed_;
};

/// Its terms add up to the log-density, and only the last does not vary with the outcome.
form as_logarithm(lowering& lower, const form& density) {
  graph& make = lower.make;
  form all = lower.forms.logarithmic(density), result;
  all.terms.push_back({make.constant(1), make(op::quick_log, lower.forms.mantissa_of(all))});
  std::vector<form::term> steady;
  for (const form::term& each : all.terms)
    (make[each.times].varies() ? result.terms : steady).push_back(each);
  result.terms.push_back({make.constant(1), lower.forms.exponent_of(steady)});
  return result;
}

linear_form schedule(const graph& nodes, scheduler& steps, const form& logarithm) {
  linear_form result;
  std::vector<value> functions;
  for (const auto& [coefficient, times] :
       std::span(logarithm.terms).first(logarithm.terms.size() - 1)) {
    steps.need(result.coefficients.emplace_back(coefficient));
    result.depends.push_back(nodes[functions.emplace_back(times)].depends);
  }
  steps.need(result.constant = logarithm.terms.back().times);
  result.functions = steps.routine_for(functions);
  return result;
}

/// A bump in the exponent could lie between two nodes unseen.
bool lacks_corners_and_bumps(const graph& nodes, scaled_value density) {
  std::vector<bool> is_used(nodes.size()), in_exponent(nodes.size()), has_even_part(nodes.size());
  is_used[density.mantissa] = is_used[density.exponent] = in_exponent[density.exponent] = true;
  const auto operands_of = [](const node& top) {
    return std::span(top.operands).first(facts_of(top.what).operands);
  };
  for (value at = 0; at < nodes.size(); ++at) {
    const node top = nodes[at];
    has_even_part[at] =
        top.varies() &&
        (top.what == op::square || top.degree > 1 ||
         std::ranges::any_of(operands_of(top), [&](value each) { return has_even_part[each]; }));
  }
  for (value at = nodes.size(); at-- > 0;) {
    const node top = nodes[at];
    if (!is_used[at] || !top.varies()) continue;
    const bool is_bump =
        (top.what == op::exp && has_even_part[at]) ||
        (top.what == op::divide && in_exponent[at] && has_even_part[top.operands[1]]);
    if (is_bump || top.is_condition() || top.what == op::absolute) return false;
    for (const value each : operands_of(top))
      is_used[each] = true, in_exponent[each] = in_exponent[each] || in_exponent[at];
  }
  return true;
}

parameter_hints hints_from(const lowering& lowered, const form& density, int parameters) {
  const graph& nodes = lowered.make;
  parameter_hints hints{
      .removed = {((1U << parameters) - 1) & ~lowered.forms.dependence_of(density, true)},
      .locations = {},
      .log_locations = {},
      .has_kinks = lowered.landmarks.has_kinks};
  for (const value root : lowered.landmarks.roots) {
    const node top = nodes[root], inner = nodes[top.operands[0]];
    if (top.what == op::parameter) hints.locations.bits |= top.depends;
    if (top.what == op::exp && inner.what == op::parameter) hints.log_locations.bits |= top.depends;
  }
  hints.hidden_peaks =
      static_cast<int>(std::ranges::count_if(lowered.landmarks.moving_terms, [&](value term) {
        return (nodes[term].depends & on_parameters) != 0;
      }));
  return hints;
}

std::optional<edge_values> edges_of(graph& make, const statement& stated,
                                    const std::vector<form>& parameters) {
  const bool discrete = stated.support.discrete;
  const range ends{stated.support.ends.lower, stated.support.end()};
  lowering lower(make, ends, false);
  const value edge = make.outcome(ends, discrete), zero = make.constant(0);
  const form x = lower.forms.form_of(make(op::subtract, edge, make.constant(discrete ? 1 : 0)));
  if (!stated.cdf) {
    scope names{stated.density, lower.forms.form_of(edge), parameters};
    return closed_form_of(lower, names, stated.support);
  }
  value below = lower.forms.value_of(lower.of({*stated.cdf, x, parameters}));
  if (discrete || ends.lower == -math::infinity)
    below = make(op::pick, make(op::equal, edge, make.constant(ends.lower)), zero, below);
  return edge_values{make(op::negate, below), zero, make(op::absolute, below)};
}

}  // namespace

program compile(statement stated) {
  graph make;
  const value zero = make.constant(0);
  const range support{stated.support.ends.lower, stated.support.ends.upper};
  lowering usual(make, support, false), far(make, support, true);
  const form x = usual.forms.form_of(make.outcome(support, stated.support.discrete));
  std::vector<form> parameters;
  for (const family::domain& domain : stated.domains)
    parameters.push_back(
        usual.forms.form_of(make.parameter(static_cast<int>(parameters.size()), domain)));

  scope names{stated.density, x, parameters};
  const form density = usual.of(names, names.whole());
  value plain_density = zero;
  for (const form& term : terms_of(usual, names))
    plain_density = make(op::add, plain_density, usual.forms.value_of(term));
  const form log_terms = as_logarithm(usual, density);
  const auto [mantissa, exponent] = usual.forms.scaled(density);
  const auto [far_mantissa, far_exponent] =
      far.forms.scaled(far.of({stated.density, x, parameters}));
  const value log_density =
      make(op::pick, mantissa, make(op::add, make(op::quick_log, mantissa), exponent),
           make.constant(-math::infinity));
  const std::optional<edge_values> edges = edges_of(make, stated, parameters);
  value size = zero;
  for (const value term : usual.forms.constant_terms)
    size = make(op::add, size, make(op::lesser, make(op::absolute, term), make.constant(1e300)));

  const landmark_finder& found = usual.landmarks;
  std::vector<value> features(found.summits.begin(), found.summits.end()),
      outputs{mantissa, exponent};
  outputs.insert(outputs.end(), features.begin(), features.end());
  for (const value of : found.zeros)
    features.push_back(make(op::negate, make(op::quick_log, make(op::absolute, of))));
  if (found.roots.size() + features.size() > most_landmarks)
    throw invalid_input("the formula has more than " + std::to_string(most_landmarks) +
                        " peaks, corners and steps");

  program made;
  scheduler steps(make, static_cast<int>(parameters.size()));
  made.log_density = steps.routine_for({log_density});
  made.log_terms = schedule(make, steps, log_terms);
  made.plain_density = steps.routine_for({plain_density});
  made.density = steps.routine_for(outputs);
  made.far_density = steps.routine_for({far_mantissa, far_exponent});
  if (edges) made.edges = steps.routine_for({edges->tails, edges->passed, edges->size});
  for (const value feature : features) made.features.push_back(steps.routine_for({feature}));
  made.roots.assign(found.roots.begin(), found.roots.end());
  for (const value root : made.roots) steps.need(root);
  steps.need(made.size_of_terms = size);
  made.summits = static_cast<int>(found.summits.size());
  made.only_at_whole_numbers = stated.support.discrete && usual.is_rough_between_whole_numbers;
  made.hides_nothing = found.moving_terms.empty() && found.zeros.empty() && found.is_smooth &&
                       lacks_corners_and_bumps(make, {mantissa, exponent});
  made.hints = hints_from(usual, density, static_cast<int>(parameters.size()));
  made.stated = std::move(stated);
  steps.finish(made);
  return made;
}

}  // namespace kullback::formula
