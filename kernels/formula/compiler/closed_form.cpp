#include "kernels/formula/compiler/closed_form.hpp"

#include <algorithm>
#include <numbers>

namespace kullback::formula {
namespace {

using op = operation;

/// Calls visit(part, weight) for each term of the sum at `index`.
template <class Visit>
void visit_terms(lowering& lower, scope& names, int index, const form& weight, const Visit& visit) {
  algebra& forms = lower.forms;
  const part& top = names.parts[index];
  if (top.operands.size() != 2 || !forms.varies(lower.of(names, index)))
    return visit(index, weight);
  const int first = top.operands[0], second = top.operands[1];
  const form left = lower.of(names, first), right = lower.of(names, second);
  // 1 + erf is one tail.
  if (top.what == symbol::add && names.parts[first].what != symbol::erf &&
      names.parts[second].what != symbol::erf) {
    visit_terms(lower, names, first, weight, visit);
    visit_terms(lower, names, second, weight, visit);
  } else if ((top.what == symbol::multiply || top.what == symbol::divide) && !forms.varies(right)) {
    visit_terms(
        lower, names, first,
        forms.product(weight, forms.whole_power(right, top.what == symbol::divide ? -1 : 1)),
        visit);
  } else if (top.what == symbol::multiply && !forms.varies(left)) {
    visit_terms(lower, names, second, forms.product(weight, left), visit);
  } else {
    visit(index, weight);
  }
}

class antiderivative {
 public:
  antiderivative(lowering& lower, value x, const family::outcomes& support)
      : lower_(lower),
        make_(lower.make),
        forms_(lower.forms),
        x_(x),
        discrete_(support.discrete),
        is_endless_(!support.ends.has_upper()) {}

  /// Adds `weight` times the scope's formula, or says that it cannot.
  bool add(scope& names, const form& weight) {
    bool is_closed = true;
    visit_terms(lower_, names, names.whole(), weight, [&](int index, const form& own_weight) {
      const part& top = names.parts[index];
      const form term = forms_.product(own_weight, lower_.of(names, index));
      is_closed =
          is_closed &&
          (!forms_.varies(term)
               ? add_constant(term)
               : (top.what == symbol::pdf && add_family(lower_.call_at(names, top), own_weight)) ||
                     (!discrete_ && add_exponential(term)) || add_power(term));
    });
    return is_closed;
  }

  edge_values values() const { return {tails_, passed_, size_}; }

 private:
  /// A negative weight leaves the masses to the quadrature, which checks the density's sign. So
  /// does one so large that it would magnify an underflow.
  value checked(const form& weight) {
    const value plain = forms_.value_of(weight), undefined = make_.constant(math::not_a_number);
    const value moderate =
        make_(op::pick, make_(op::less, plain, make_.constant(1e100)), plain, undefined);
    return make_(op::pick, make_(op::less_equal, zero_, forms_.mantissa_of(weight)), moderate,
                 undefined);
  }

  /// Weights come last, so that changing one costs three multiplications.
  void add_weighted(value& sum, value weight, value of) {
    sum = make_(op::add, sum, make_(op::multiply, weight, of));
  }

  void add_tail(const form& total, value upper, const form& share) {
    const value weight = checked(total), tail = forms_.value_of(share);
    add_weighted(tails_, weight, make_(op::pick, upper, tail, make_(op::negate, tail)));
    add_weighted(passed_, weight, upper);
    add_weighted(size_, weight, tail);
  }

  /// For a term whose antiderivative is weight * factor * `function`.
  void add_antiderivative(const form& weight, value factor, value function) {
    const value scale = make_(op::multiply, checked(weight), factor);
    add_weighted(tails_, make_(op::negate, scale), function);
    add_weighted(size_, make_(op::absolute, scale), make_(op::absolute, function));
  }

  value inverse_of(value a, value b) {
    return make_(op::divide, make_.constant(1), make_(op::multiply, a, b));
  }

  bool add_constant(const form& height) {
    add_antiderivative(height, make_.constant(1), x_);
    return true;
  }

  bool add_family(lowering::family_call call, const form& weight) {
    const auto varies = [&](const form& each) { return forms_.varies(each); };
    const auto straight = as_line(make_, forms_.value_of(call.x));
    if (!straight || callable_families()[call.family].support.discrete != discrete_ ||
        std::ranges::any_of(call.parameters, varies))
      return false;
    if (discrete_ ? !make_[straight->slope].is(1) || !make_[straight->offset].whole
                  : !(make_[straight->slope].bounds.lower >= 0))
      return false;
    if (lowering::is_mixture(call)) {
      scope components = lower_.pdf_of(call);
      return add(components, forms_.product(weight, call.validity));
    }
    if (discrete_)
      call.x = forms_.form_of(make_(op::subtract, forms_.value_of(call.x), make_.constant(1)));
    const value upper = lower_.is_upper(call);
    add_tail(forms_.product(weight, forms_.whole_power(forms_.form_of(straight->slope), -1)), upper,
             lower_.tail_of(call, upper));
    return true;
  }

  /// The exponential of a straight line, or of a multiple of its square.
  bool add_exponential(const form& density) {
    form steady{density.factors};
    std::vector<form::term> varying;
    for (const form::term& each : density.terms)
      (make_[each.times].varies() ? varying : steady.terms).push_back(each);
    if (forms_.varies(steady) || varying.size() != 1) return false;
    const auto [coefficient, times] = varying[0];
    if (const auto straight = as_line(make_, times)) {
      add_antiderivative(steady, inverse_of(coefficient, straight->slope),
                         forms_.value_of({{}, varying}));
      return true;
    }
    const value inner = make_[times].operands[0];
    const auto straight = make_[times].what == op::square ? as_line(make_, inner) : std::nullopt;
    if (!straight) return false;
    const value rate = make_(op::root, make_(op::negate, coefficient));
    const value z =
        make_(op::multiply, inner,
              make_(op::multiply, rate, make_(op::power_sign, straight->slope, make_.constant(1))));
    const value width = make_(op::divide, make_.constant(1 / std::numbers::inv_sqrtpi),
                              make_(op::multiply, rate, make_(op::absolute, straight->slope)));
    const form share{
        {{make_(op::scaled_erfc, make_(op::absolute, z)), 1}, {make_.constant(0.5), 1}},
        {{make_.constant(-1), make_(op::square, z)}}};
    add_tail(forms_.product(steady, forms_.form_of(width)), make_(op::less, zero_, z), share);
    return true;
  }

  /// A power of a straight line.
  bool add_power(const form& density) {
    const form logarithmic = forms_.logarithmic(density);
    form steady{logarithmic.factors};
    std::vector<form::term> varying;
    for (const form::term& each : logarithmic.terms)
      (make_[each.times].varies() ? varying : steady.terms).push_back(each);
    if (forms_.varies(steady) || varying.size() != 1 || (discrete_ && !is_endless_)) return false;
    const auto [power, logarithm] = varying[0];
    const node top = make_[logarithm];
    const value one = make_.constant(1), base = top.what == op::log1p
                                                    ? make_(op::add, top.operands[0], one)
                                                    : top.operands[0];
    const bool is_logarithm =
        top.what == op::log || top.what == op::quick_log || top.what == op::log1p;
    const auto straight = is_logarithm ? as_line(make_, base) : std::nullopt;
    // A polynomial's coefficients may well be negative.
    if (!straight || make_[forms_.mantissa_of(steady)].may_be_negative()) return false;
    if (discrete_) {
      steady.terms.push_back({power, make_(op::log, straight->slope)});
      const value rest =
          make_(op::log_zeta, make_(op::negate, power), make_(op::divide, base, straight->slope),
                make_.constant(math::infinity));
      add_antiderivative(steady, make_.constant(-1), make_(op::exp, rest));
    } else {
      const value raised = make_(op::add, power, one);
      add_antiderivative(steady, inverse_of(raised, straight->slope),
                         make_(op::exp, make_(op::multiply, raised, logarithm)));
    }
    return true;
  }

  lowering& lower_;
  graph& make_;
  algebra& forms_;
  value x_;
  bool discrete_, is_endless_;
  value zero_ = make_.constant(0), tails_ = zero_, passed_ = zero_, size_ = zero_;
};

}  // namespace

std::optional<edge_values> closed_form_of(lowering& lower, scope& names,
                                          const family::outcomes& support) {
  antiderivative sum(lower, lower.forms.value_of(names.x), support);
  return sum.add(names, {}) ? std::optional(sum.values()) : std::nullopt;
}

std::vector<form> terms_of(lowering& lower, scope& names) {
  std::vector<form> terms;
  visit_terms(lower, names, names.whole(), {}, [&](int index, const form& weight) {
    terms.push_back(lower.forms.product(weight, lower.of(names, index)));
  });
  return terms;
}

}  // namespace kullback::formula
