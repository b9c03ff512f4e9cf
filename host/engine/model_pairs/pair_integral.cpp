#include "host/engine/model_pairs/pair_integral.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/threads.hpp"
#include "kernels/formula/numerics/panels.hpp"

// The landmarks of both models cut the outcomes into pieces. Each half of a piece is measured from
// its own landmark, so that no digits are lost there, and goes to the panels that normalise a
// formula. Towards infinity or a singularity, their variable is the log of the distance.

namespace kullback {
namespace {

using formula::trouble;
using math::infinity;

constexpr double tolerance = 1e-10;

/// The outcomes within `reach` of the anchor on one side, and the tail beyond if it `is_open`.
struct stretch {
  double anchor, way, reach;
  bool is_open = false;
  double residual = 0;  ///< Of the anchor.
  double level = 0;     ///< Roughly the log of what it adds.
};

std::vector<stretch> stretches_of(const log_density& p, const log_density& q) {
  const bool discrete = p.law.discrete();
  std::vector<double> marks = p.landmarks();
  std::ranges::copy(q.landmarks(), std::back_inserter(marks));
  if (std::ranges::all_of(marks, [](double x) { return std::isinf(x); })) marks.push_back(0);
  for (double& x : marks) x = discrete ? std::floor(x) : x;
  std::ranges::sort(marks);
  marks.erase(std::unique(marks.begin(), marks.end()), marks.end());
  const bool open_below = marks.front() == -infinity, open_above = marks.back() == infinity;
  std::erase_if(marks, [](double x) { return std::isinf(x); });

  const auto residual_at = [&](double mark) {
    const std::optional<double> of_p = p.residual_at(mark), of_q = q.residual_at(mark);
    return of_p && of_q != 0. ? *of_p : of_q.value_or(0);
  };
  std::vector<stretch> all;
  for (std::size_t i = 1; i < marks.size(); ++i) {
    const double half = std::max(
        (marks[i] / 2 - marks[i - 1] / 2) + (residual_at(marks[i]) - residual_at(marks[i - 1])) / 2,
        1e-320);
    all.push_back({marks[i - 1], 1, discrete ? std::ceil(half) : half});
    if (!discrete || half >= 1) all.push_back({marks[i], -1, discrete ? std::floor(half) : half});
  }
  // From so far out, a sum is the integral between the midpoints.
  const double span = marks.back() - marks.front();
  const double reach = discrete ? 4e6 + 8 * span : span > 0 ? span : 1;
  if (open_below) all.push_back({marks.front(), -1, reach, true});
  if (open_above) all.push_back({marks.back(), 1, reach, true});
  for (stretch& each : all) each.residual = residual_at(each.anchor);
  return all;
}

class pair_integral {
 public:
  pair_integral(log_density& p, log_density& q, const pair_term& term)
      : p_(p), q_(q), term_(term), stretches_(stretches_of(p, q)) {
    for (stretch& each : stretches_) {
      own_ = each;
      const double level =
          p.law.discrete() ? term_at(first_term()) : sound(std::log(each.reach)).level;
      each.level = std::isnan(level) ? -infinity : level;
    }
    // The heaviest go first, so that the rest need less care.
    std::ranges::stable_sort(stretches_, std::greater(), &stretch::level);
    rough_log_ = stretches_.front().level;
  }

  /// About the share of the result that comes from the rounding of the densities.
  double noise() const {
    const double ratio = term_.order == 0 ? 1 : std::exp(std::min(rough_log_, 0.) / term_.order);
    return std::max(p_.rounding(), q_.rounding()) / ratio;
  }

  formula::integral run() {
    if (rough_log_ == infinity) return {infinity};
    panels_.tolerance = std::clamp(noise(), tolerance, 1.);
    for (const stretch& each : stretches_) {
      own_ = each;
      p_.law.discrete() ? add_terms() : add_density();
      if (own_.is_open) follow(1, own_.reach - (p_.law.discrete() ? 0.5 - first_term() : 0));
    }
    panels_.finish();
    if (panels_.trouble == trouble::diverges) return {infinity};
    return {panels_.failed() ? math::not_a_number : panels_.total.log(), panels_.trouble,
            trouble_at_};
  }

  // What the panels ask of an integrand.

  bool discrete() const { return p_.law.discrete() && !in_logs_; }
  bool only_at_whole_numbers() const { return discrete() && is_rough(); }
  void at(const double* variables, int count, double* mantissas, double* exponents) {
    cpu::allow_cancelling();
    for (int i = 0; i < count; ++i) {
      exponents[i] = i > 0 && variables[i] == variables[i - 1] ? exponents[i - 1]
                     : in_logs_                                ? sound(variables[i]).level
                                                               : term_at(variables[i]);
      mantissas[i] = exponents[i] == -infinity ? 0 : 1;
    }
  }

 private:
  bool is_rough() const { return p_.only_at_whole_numbers() || q_.only_at_whole_numbers(); }
  /// A landmark itself belongs to the stretch above it.
  double first_term() const { return own_.way > 0 ? 0 : 1; }
  fine_outcome place(double distance) const {
    return {own_.anchor, own_.way * distance, std::log(distance), own_.residual};
  }

  log_terms::levels levels_at(fine_outcome at) {
    const auto both = [&](bool crowded) -> log_terms::levels {
      const fine_log of_p = p_(at, crowded);
      return {of_p, &p_ == &q_ ? of_p : q_(at, crowded)};
    };
    const log_terms::levels found = both(false);
    // With so much mass between one double and the next, the rounding of x would show.
    const double spread = std::abs(at.anchor + at.offset) * std::exp(double(found.greater()));
    return !p_.is_refined() && spread > 1e5 && at.anchor != 0 ? both(true) : found;
  }
  /// `unknown` stands for a term that overflow hides, where both densities are negligible.
  double term_of(const log_terms::levels& found, double log_width, double unknown) const {
    if (std::isnan(found.p.high) || std::isnan(found.q.high)) return math::not_a_number;
    const long double level = term_.log(found) + log_width;
    return std::isnan(level) ? unknown : static_cast<double>(level);
  }
  double term_at(double distance) { return term_of(levels_at(place(distance)), 0, -infinity); }

  /// The logs of the term and of each density, all times the distance, at the log u of that.
  struct sounding {
    double u, level, p, q;
  };
  sounding sound(double u, double unknown = -infinity) {
    const double distance = is_rough() ? std::round(std::exp(u)) : std::exp(u);
    const log_terms::levels found = levels_at({own_.anchor, own_.way * distance, u, own_.residual});
    return {u, term_of(found, u, unknown), static_cast<double>(found.p.high + u),
            static_cast<double>(found.q.high + u)};
  }

  void add(bool in_logs, double from, double to) {
    if (panels_.failed()) return;
    in_logs_ = in_logs;
    panels_.add({}, std::min(from, to), std::max(from, to));
    trouble_at_ = own_.anchor + own_.way * (in_logs ? std::exp(panels_.where) : panels_.where);
  }

  void add_terms() {
    for (double done = 0, next = formula::panel_size; done < own_.reach; next *= 8) {
      const double end = std::min(next, own_.reach);
      add(false, first_term() + done, first_term() + end - 1);
      done = end;
    }
  }

  void add_density() {
    const double nearest =
        std::min(own_.anchor == 0 ? 1e-250 : 0x1p-43 * std::abs(own_.anchor), own_.reach / 256);
    const log_terms::levels inner = levels_at(place(nearest));
    const auto is_level_to = [&](double distance, double change) {
      const auto is_close = [=](const fine_log& a, const fine_log& b) {
        return a.high == b.high || std::abs(a.high - b.high) < change;
      };
      const log_terms::levels outer = levels_at(place(distance));
      return is_close(inner.p, outer.p) && is_close(inner.q, outer.q);
    };
    if (!is_level_to(16 * nearest, 1e-4)) return follow(-1, own_.reach);

    double width = own_.reach;
    while (width > 256 * nearest && !is_level_to(width, 4)) width /= 16;
    add(false, 0, width);
    if (width < own_.reach) add(true, std::log(width), std::log(own_.reach));
  }

  /// Adds all that lies farther than `distance` if `onward` is 1, or nearer if it is -1. A term can
  /// die away and then grow without bound, so this looks far beyond the range of a double.
  void follow(double onward, double distance) {
    constexpr double far_enough = 1000, longest_stride = 1e13;
    constexpr std::size_t most_turns = 120;
    if (panels_.failed()) return;
    std::vector<sounding> found{sound(std::log(distance))};
    double peak = std::max({panels_.total.log(), rough_log_, found[0].level});
    const auto counts = [&](std::size_t i) {
      return found[i].level + std::log(2 + std::abs(found[i].u - found[0].u)) > peak - 28;
    };
    bool falls = true, is_settled = false;
    const auto is_spent = [&] { return is_settled || (falls && !counts(found.size() - 1)); };

    double stride = 2;
    for (std::size_t turn = 0; turn < most_turns && stride > 0.1 && stride < longest_stride;
         ++turn) {
      const sounding last = found.back(),
                     next = sound(last.u + onward * stride, math::not_a_number);
      const double u = next.u, level = next.level;
      if (level == infinity) return panels_.fail(trouble::diverges, 0);
      if (std::isnan(level) && is_spent()) break;
      stride *= std::isnan(level) ? 0.25 : 2;
      if (std::isnan(level)) continue;
      falls = level == -infinity || level < last.level - 1e-9 - 1e-16 * std::abs(u);
      found.push_back(next);
      peak = std::max(peak, level);
      // So large a logarithm swallows that of the distance, and shows no fall towards the anchor.
      is_settled = onward < 0 && std::abs(level - last.level) < 1e-12 * std::abs(level) &&
                   std::abs(level) > 1e13;
      if (is_settled) break;
      const bool has_mass_ahead = next.p > last.p || next.q > last.q;
      if (is_spent() && !has_mass_ahead && std::abs(u - found[0].u) > far_enough) break;
    }
    if (!is_spent()) {
      trouble_at_ = onward > 0 ? own_.way * infinity : own_.anchor;
      return panels_.fail(falls ? trouble::inaccurate : trouble::diverges, 0);
    }

    // A peak may lie between two soundings that are both far below it.
    const auto may_count = [&](std::size_t i) {
      const auto peaks = [&](double sounding::*height) {
        return i + 1 < found.size() && found[i].*height > found[i + 1].*height &&
               (i == 0 || found[i].*height > found[i - 1].*height);
      };
      return counts(i) || peaks(&sounding::level) || peaks(&sounding::p) || peaks(&sounding::q);
    };
    for (std::size_t i = 1; i < found.size(); ++i) {
      if (may_count(i - 1) || may_count(i)) add(true, found[i - 1].u, found[i].u);
    }
  }

  log_density &p_, &q_;
  const pair_term& term_;
  std::vector<stretch> stretches_;
  double rough_log_ = 0, trouble_at_ = 0;
  stretch own_{};
  bool in_logs_ = false;
  formula::panel_sum<double, pair_integral> panels_{*this, formula::most_panels};
};

}  // namespace

void refine(log_density& density) {
  density.refine();
  if (density.law.family.defined == nullptr) return;
  const pair_term itself{[](const log_terms::levels& at) { return at.p.high; }, 0};
  const formula::integral total = pair_integral(density, density, itself).run();
  if (std::isfinite(total.log)) density.divide_by(total.log);
}

formula::integral integrate(log_density& p, log_density& q, const pair_term& term) {
  if (!p.is_refined()) {
    pair_integral quick(p, q, term);
    if (quick.noise() <= tolerance) {
      if (const formula::integral found = quick.run(); found.trouble == trouble::none) return found;
    }
    refine(p);
    if (&q != &p) refine(q);
  }
  return pair_integral(p, q, term).run();
}

}  // namespace kullback
