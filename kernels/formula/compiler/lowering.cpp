#include "kernels/formula/compiler/lowering.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/formula/compiler/built_in.hpp"

namespace kullback::formula {
namespace {

using op = operation;

struct parsed_family {
  expression standardised, pdf, tail;
  bool is_mixture;
};

const parsed_family& parsed(int family) {
  static const auto& all = *[] {
    const std::string names[] = {"a", "b", "c", "d", "e", "z", "up", "w"};
    const auto read = [&](std::string_view text) {
      return parse(text, names, text, dialect::built_in);
    };
    auto* table = new std::vector<parsed_family>;
    for (const callable_family& each : callable_families()) {
      const auto* own = std::ranges::find(built_ins, each.name, &built_in_formulas::name);
      if (own == std::end(built_ins))
        throw std::logic_error("built_in.hpp lacks " + std::string(each.name));
      table->push_back({read(own->standardised), read(own->pdf), read(own->tail), own->is_mixture});
    }
    return table;
  }();
  return all[family];
}

}  // namespace

form lowering::of(scope& names, int index) {
  if (!names.lowered[index]) names.lowered[index] = translate(names, names.parts[index]);
  return *names.lowered[index];
}

/// A sum is taken apart only where both sides vary: mu - x must be formed before it is scaled.
void lowering::add_terms(scope& names, int index, bool negated, form& into) {
  const part& top = names.parts[index];
  if (top.what == symbol::negate) return add_terms(names, top.operands[0], !negated, into);
  const auto is_sum = [](const part& each) {
    return each.what == symbol::add || each.what == symbol::subtract;
  };
  const auto stands_alone = [&](int side) {
    const form own = of(names, top.operands[side]);
    const node inner = make[forms.value_of(own)];
    return inner.varies() && !as_line(make, forms.value_of(own));
  };
  if (is_sum(top) && (stands_alone(0) || stands_alone(1))) {
    add_terms(names, top.operands[0], negated, into);
    return add_terms(names, top.operands[1], negated != (top.what == symbol::subtract), into);
  }
  form::term term = forms.as_term(of(names, index));
  if (negated) term.coefficient = make(op::negate, term.coefficient);
  into.terms.push_back(term);
}

form lowering::erfc(value of) {
  landmarks.add_zero(of);
  const value beyond = make(op::square, make(op::greater, of, make.constant(0)));
  return {{{make(op::scaled_erfc, of), 1}}, {{make.constant(-1), beyond}}};
}

/// 1 + erf, 1 - erf and 1 - cdf, as the tails that they are.
std::optional<form> lowering::complement(scope& names, const part& top) {
  const auto is_one = [](const part& each) {
    return each.what == symbol::number && each.number == 1;
  };
  const part &left = names.parts[top.operands[0]], &right = names.parts[top.operands[1]];
  const bool plus = top.what == symbol::add;
  if (!is_one(left) && !(plus && is_one(right))) return {};
  const part& other = is_one(left) ? right : left;
  if (other.what == symbol::cdf && !plus) return tail_of(call_at(names, other), make.constant(1));
  if (other.what != symbol::erf) return {};
  const value inner = forms.value_of(of(names, other.operands[0]));
  return erfc(plus ? make(op::negate, inner) : inner);
}

form lowering::translate(scope& names, const part& top) {
  const auto operand = [&](int i) { return of(names, top.operands[i]); };
  const auto plain = [&](int i) { return forms.value_of(operand(i)); };
  const auto applied = [&](op what) { return forms.form_of(make(what, plain(0))); };
  const auto gamma_over = [&](value above, value below) {
    return forms.product(forms.gamma(above), forms.whole_power(forms.gamma(below), -1));
  };
  const auto compared = [&](op what) {
    landmarks.add_kink(make(op::subtract, plain(0), plain(1)));
    return make(what, plain(0), plain(1));
  };
  const auto next = [&](value of) { return make(op::add, of, make.constant(1)); };

  switch (top.what) {
    case symbol::number:
      return forms.number(top.number);
    case symbol::outcome:
      return names.x;
    case symbol::parameter:
      return names.parameters[top.index];
    case symbol::add:
    case symbol::subtract:
      if (const auto tail = complement(names, top)) return *tail;
      return forms.sum(operand(0),
                       top.what == symbol::add ? operand(1) : forms.negated(operand(1)));
    case symbol::multiply:
      return forms.product(operand(0), operand(1));
    case symbol::divide:
      return forms.product(operand(0), forms.whole_power(operand(1), -1));
    case symbol::power:
      is_rough_between_whole_numbers |=
          forms.varies(operand(1)) && !forms.varies(operand(0)) && make[plain(0)].bounds.upper <= 0;
      return forms.power(operand(0), operand(1));
    case symbol::negate:
      return forms.negated(operand(0));
    case symbol::less:
      return forms.form_of(compared(op::less));
    case symbol::less_equal:
      return forms.form_of(compared(op::less_equal));
    case symbol::equal:
      return forms.form_of(compared(op::equal));
    case symbol::not_equal:
      return forms.form_of(make(op::equal, compared(op::equal), make.constant(0)));
    case symbol::exp: {
      form result;
      add_terms(names, top.operands[0], false, result);
      return result;
    }
    case symbol::log:
      return forms.form_of(forms.log_of(operand(0)));
    case symbol::log1p:
      return operand(0).terms.empty()
                 ? applied(op::log1p)
                 : forms.where(make(op::less, plain(0), make.constant(1e100)), applied(op::log1p),
                               forms.form_of(forms.log_of(operand(0))));
    case symbol::expm1:
      return make[plain(0)].bounds.upper < 700
                 ? applied(op::expm1)
                 : forms.sum(forms.exp_of(plain(0)), forms.number(-1));
    case symbol::sqrt:
      return forms.power(operand(0), forms.number(0.5));
    case symbol::abs:
      return forms.absolute(operand(0));
    case symbol::sin:
    case symbol::cos:
    case symbol::tan:
      is_rough_between_whole_numbers |= forms.varies(operand(0));
      return applied(top.what == symbol::sin   ? op::sin
                     : top.what == symbol::cos ? op::cos
                                               : op::tan);
    case symbol::atan:
      return applied(op::atan);
    case symbol::tanh:
      return applied(op::tanh);
    case symbol::erf:
      return applied(op::erf);
    case symbol::erfc:
      return erfc(plain(0));
    case symbol::gamma:
      return forms.gamma(plain(0));
    case symbol::lgamma:
      return applied(op::log_gamma);
    case symbol::beta:
      return forms.product(forms.gamma(plain(0)),
                           gamma_over(plain(1), make(op::add, plain(0), plain(1))));
    case symbol::choose: {
      const value rest = make(op::subtract, plain(0), plain(1));
      landmarks.add_zero(rest);
      landmarks.add_zero(plain(1));
      return forms.product(gamma_over(next(plain(0)), next(plain(1))),
                           forms.whole_power(forms.gamma(next(rest)), -1));
    }
    case symbol::min:
    case symbol::max:
      return forms.extreme(top.what == symbol::max, operand(0), operand(1));
    case symbol::where:
      return forms.where(plain(0), operand(1), operand(2));
    case symbol::pdf:
      return pdf(call_at(names, top));
    case symbol::cdf:
      return tail_of(call_at(names, top), make.constant(0));
    case symbol::gamma_tail:
    case symbol::log_zeta:
      return forms.form_of(make(top.what == symbol::gamma_tail ? op::gamma_tail : op::log_zeta,
                                plain(0), plain(1), plain(2)));
    case symbol::beta_tail:
    case symbol::beta_binomial_tail:
      return forms.form_of(
          make(top.what == symbol::beta_tail ? op::beta_tail : op::beta_binomial_tail, plain(0),
               plain(1), plain(2), plain(3)));
  }
  throw std::logic_error("a formula has a part of no known kind");
}

lowering::family_call lowering::call_at(scope& names, const part& call) {
  family_call result{call.index, of(names, call.operands[0]), {}, {}};
  value validity = make.constant(1);
  for (std::size_t i = 1; i < call.operands.size(); ++i) {
    const value given = forms.value_of(result.parameters.emplace_back(of(names, call.operands[i])));
    const family::domain& domain = callable_families()[call.index].domains[i - 1];
    const auto require = [&](bool or_equal, value less, value more) {
      validity = make(op::pick, make(or_equal ? op::less_equal : op::less, less, more), validity,
                      make.constant(math::not_a_number));
    };
    if (domain.has_lower()) require(domain.includes_lower, make.constant(domain.lower), given);
    if (domain.has_upper()) require(domain.includes_upper, given, make.constant(domain.upper));
  }
  result.validity = forms.form_of(validity);
  return result;
}

scope lowering::names_for(const expression& parts, const family_call& call, const form& x,
                          value upper) {
  std::vector<form> given = call.parameters;
  given.resize(family::few_parameters);
  const form z = of({parsed(call.family).standardised, x, given});
  const value size = forms.value_of(z);
  const bool by_side = upper == make(op::less, make.constant(0), size);
  given.insert(given.end(),
               {z, forms.form_of(upper),
                forms.form_of(by_side ? make(op::absolute, size)
                                      : make(op::pick, upper, size, make(op::negate, size)))});
  return {parts, x, std::move(given)};
}

scope lowering::pdf_of(const family_call& call) {
  // What only the tails use is no landmark of the density.
  const auto roots = landmarks.roots;
  const bool has_kinks = landmarks.has_kinks;
  scope names = names_for(parsed(call.family).pdf, call, call.x, make.constant(0));
  const auto is_z = [](const part& each) {
    return each.what == symbol::parameter && each.index == family::few_parameters;
  };
  if (std::ranges::none_of(names.parts, is_z))
    landmarks.roots = roots, landmarks.has_kinks = has_kinks;
  return names;
}

bool lowering::is_mixture(const family_call& call) { return parsed(call.family).is_mixture; }

form lowering::pdf(const family_call& call) {
  const family::outcomes& support = callable_families()[call.family].support;
  const value x = forms.value_of(call.x);
  form result = forms.product(of(pdf_of(call)), call.validity);
  if (support.ends.has_lower()) {
    const value least = make.constant(support.ends.lower), inside = make(op::less_equal, least, x);
    if (!make[inside].is(1)) landmarks.add_kink(make(op::subtract, x, least));
    result = forms.product(result, forms.form_of(inside));
  }
  if (!support.discrete) return result;
  is_rough_between_whole_numbers |= !make[x].whole && make[x].varies();
  return forms.product(result, forms.form_of(make(op::equal, make(op::round_down, x), x)));
}

/// The call's x, moved to where the family's tails are stated.
form lowering::inside_support(const family_call& call) {
  const family::outcomes& support = callable_families()[call.family].support;
  if (!support.ends.has_lower()) return call.x;
  value x = forms.value_of(call.x);
  const value least = make.constant(support.ends.lower - (support.discrete ? 1 : 0));
  landmarks.add_zero(make(op::subtract, x, least));
  if (support.discrete) {
    is_rough_between_whole_numbers |= !make[x].whole && make[x].varies();
    x = make(op::round_down, x);
  }
  return forms.form_of(make(op::greater, x, least));
}

value lowering::is_upper(const family_call& call) {
  const scope names =
      names_for(parsed(call.family).tail, call, inside_support(call), make.constant(1));
  return make(op::less, make.constant(0), forms.value_of(names.parameters[family::few_parameters]));
}

form lowering::tail_of(const family_call& call, value upper) {
  return forms.product(of(names_for(parsed(call.family).tail, call, inside_support(call), upper)),
                       call.validity);
}

}  // namespace kullback::formula
