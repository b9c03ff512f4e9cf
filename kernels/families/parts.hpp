#pragma once

#include "kernels/families/family.hpp"

// What a family must state, and the parts that it may add. docs/contributing.md explains each.

namespace kullback::family {

// The ways to a cell's mass. A family has one of the first three; the others are quicker.

template <class Family>
concept has_tails = requires(candidate_of<Family, double> c) {
  Family::tails(outcome{}, c);
};
template <class Family>
concept has_log_survival = requires(candidate_of<Family, double> c) {
  Family::log_survival(outcome{}, c);
};
/// The log of the upper tail is -exp(shape (log_x - log_scale)), with those members of a candidate.
/// A vector of candidates with one shape can then share exponentials.
template <class Family>
concept has_power_hazard = requires {
  requires Family::power_hazard;
};
template <class Family>
concept has_own_walk = requires {
  typename Family::template walk<double>;
};
/// It must take an infinite edge.
template <class Family>
concept has_survival = requires(candidate_of<Family, double> c) {
  Family::survival(outcome{}, c);
};
template <class Family>
concept has_central_mass = requires(candidate_of<Family, double> c) {
  Family::central_mass(outcome{}, outcome{}, c);
};

/// The part of the `support` that one candidate covers, where that moves with its parameters.
template <class Family>
concept has_own_ends = requires(values theta) {
  Family::ends(theta);
};

// `log_change`: by how much the log-density changes over a step away from the mode, far out in a
// tail, where subtracting two values of `log_pdf` would cancel.

template <class Family>
concept has_log_change = requires(candidate_of<Family, double> c) {
  Family::log_change(step<double>{}, c, origin{});
};

// `recurrence`: ratio(k) is k + 1 times the mass at k + 1, over the mass at k.

template <class Family>
concept has_recurrence = requires(candidate_of<Family, double> c) {
  Family::recurrence::ratio(0., c);
};
template <class Family>
concept has_log_ratio = requires(candidate_of<Family, double> c) {
  Family::recurrence::log_ratio(0., c);
};
/// The ratio is (k + shift) factor, so a vector of candidates with one shift can share logarithms.
template <class Family>
concept has_shifted_ratio = requires(candidate_of<Family, double> c) {
  Family::recurrence::shift(c);
  Family::recurrence::factor(c);
};

// `likelihood`: `kl` on untruncated points, without visiting them for each candidate. A sum that is
// shared is given no parameter but the first, so it cannot depend on another.

/// The cross-entropy follows from the moments alone.
template <class Family>
concept from_moments = requires(moments data, values theta) {
  Family::likelihood::cross_entropy(data, theta);
};
/// It follows from the moments and the sum of one term over the points.
template <class Family>
concept has_shared_term = requires(moments data, values theta) {
  Family::likelihood::cross_entropy(data, theta,
                                    Family::likelihood::shared_term(data, outcome{}, 1.));
};
/// KL(data || candidate) = KL(data || anchor) + excess, where the anchor is the best candidate, or
/// the best with the same first parameter. Neither term is negative, so nothing cancels.
template <class Family>
concept has_one_anchor = requires(moments data, values theta) {
  Family::likelihood::excess(data, Family::likelihood::template anchor<double>(data));
};
template <class Family>
concept anchored = has_one_anchor<Family> || requires(moments data) {
  Family::likelihood::excess(data, Family::likelihood::anchor(data, 1.));
};
/// The excess, or the cross-entropy, is also a sum of `linear_terms`, which a grid can tabulate
/// along its axes. That form is no use near the minimum or at large counts, where it cancels.
template <class Family>
concept has_linear_terms = requires(moments data) {
  Family::likelihood::first_terms(data, 1.);
  Family::likelihood::second_terms(data, 1.);
};
/// The same for the alternative parameter, where `coupled` takes the place of the factors' product.
template <class Family>
concept has_alternative_terms = requires(moments data) {
  Family::likelihood::alternative_terms::coupled(data, 1., 1.);
};

// `alternative`: a parameter that may be given in the place of the one at `position`.

template <class Family>
concept has_alternative = requires(values theta) {
  Family::alternative::parameter;
  Family::alternative::position;
  Family::alternative::to_usual(theta);
  Family::alternative::of(theta);
};

// `exposure`: `scaled` multiplies the mean, which is the parameter at `position` or its
// alternative. The log-mass at an exposure is the sum of two terms, one of which equal counts
// share.

template <class Family>
concept has_exposure = requires(values theta, candidate_of<Family, double> c) {
  Family::exposure::position;
  Family::exposure::scaled(theta, 1.);
  Family::exposure::shared_term(1., c);
  Family::exposure::own_term(1., 1., c);
};

// `limit`: a simpler family with the same support, which this one tends to at a boundary. There may
// be an `other_limit` too.

template <class Limit, class Family>
concept limit_of = requires {
  typename Limit::family;
  Limit::meaning;
  requires Limit::parameters.size() == Family::parameters.size() + has_alternative<Family>;
  requires Limit::family::support.ends.lower == Family::support.ends.lower;
  requires Limit::family::support.end() == Family::support.end();
};
template <class Family>
concept has_limit = limit_of<typename Family::limit, Family>;
template <class Family>
concept has_other_limit = has_limit<Family> && limit_of<typename Family::other_limit, Family>;

// `search`: what a fit must know beyond the start. See `usual_search`.

template <class Family>
concept has_search = std::derived_from<typename Family::search, usual_search>;

template <class Family>
struct search_of : usual_search {};
template <has_search Family>
struct search_of<Family> : Family::search {};

/// A part that is there must be whole, or its code would silently go unused.
template <class Family>
concept distribution = requires(values theta, candidate_of<Family, double> c, data_part data) {
  { Family::name } -> std::convertible_to<std::string_view>;
  { Family::summary } -> std::convertible_to<std::string_view>;
  { Family::support } -> std::convertible_to<outcomes>;
  { Family::example } -> std::convertible_to<values>;
  { Family::optimum } -> std::convertible_to<optimum_kind>;
  { Family::prepare(theta, origin{}) } -> std::same_as<candidate_of<Family, double>>;
  { Family::log_pdf(outcome{}, c) } -> std::same_as<double>;
  { Family::start(data) } -> std::same_as<values>;
  requires Family::parameters.size() <= few_parameters;
  requires has_tails<Family> || has_log_survival<Family> || has_own_walk<Family>;
  requires has_recurrence<Family>
  == requires { typename Family::recurrence; };
  requires has_alternative<Family>
  == requires { typename Family::alternative; };
  requires has_exposure<Family>
  == requires { typename Family::exposure; };
  requires has_limit<Family>
  == requires { typename Family::limit; };
  requires has_other_limit<Family>
  == requires { typename Family::other_limit; };
  requires from_moments<Family>
  +has_shared_term<Family> + anchored<Family> == requires {
    typename Family::likelihood;
  };
  requires has_search<Family>
  == requires { typename Family::search; };
};

}  // namespace kullback::family
