#include "kernels/reference/formulas/turning_points.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kullback::reference {
namespace {

using formula::symbol;
using real = long double;
using values = std::vector<wide_number>;

class scan {
 public:
  scan(written_formula& density, range covered, real reach) : density_(density), covered_(covered) {
    for (const real anchor : {0., covered.lower, covered.upper}) {
      if (std::isinf(anchor)) continue;
      visit(anchor);
      for (real distance = std::max(1e-18L, 1e-15L * std::abs(anchor)); distance < reach;
           distance *= 3) {
        visit(anchor + distance);
        visit(anchor - distance);
      }
    }
    for (int i = 1; i < 64 && std::isfinite(covered.upper - covered.lower); ++i)
      visit(covered.lower + (covered.upper - covered.lower) * i / 64);
    for (const real way : {-1, 1}) {
      for (real x = way * reach; visit(x) && visit(3 * x) && std::abs(x) < 1e300 &&
                                 seen_[3 * x].back().log_size() > seen_[x].back().log_size();)
        x *= 3;
    }
  }

  void find_zeros(std::size_t index) {
    const formula::part& part = density_.parts[index];
    const bool compares = (part.what >= symbol::less && part.what <= symbol::not_equal) ||
                          part.what == symbol::min || part.what == symbol::max;
    const auto level = [&](const values& all) {
      return compares ? all[part.operands[0]].plain() - all[part.operands[1]].plain()
                      : all[index].factor;
    };
    std::vector<real> found;
    for (auto low = seen_.begin(), high = std::next(low); high != seen_.end(); low = high++) {
      const bool rises = level(low->second) < 0 && level(high->second) >= 0;
      if (!rises && !(level(low->second) > 0 && level(high->second) <= 0)) continue;
      real from = low->first, to = high->first;
      for (int step = 0; step < 70 && level(high->second) != 0; ++step) {
        const real middle = (from + to) / 2, there = level(density_.evaluate(middle, index));
        (there != 0 && (there < 0) == rises ? from : to) = middle;
      }
      found.push_back(to);
    }
    keep(found);
  }

  /// By golden sections.
  void find_peaks(std::size_t index) {
    std::vector<real> x, heights, found;
    for (const auto& [at, all] : seen_) x.push_back(at), heights.push_back(all[index].log_size());
    for (std::size_t i = 1; i + 1 < x.size(); ++i) {
      if (!(heights[i] > heights[i - 1] && heights[i] >= heights[i + 1] &&
            heights[i] > std::min(heights[i - 1], heights[i + 1]) + 1e-6))
        continue;
      real from = x[i - 1], best = x[i], to = x[i + 1], top = heights[i];
      for (int step = 0; step < 90; ++step) {
        const bool above = to - best > best - from;
        const real next = best + 0.382L * (above ? to - best : from - best);
        const real height = density_.evaluate(next, index)[index].log_size();
        if (height > top) {
          (above ? from : to) = best;
          best = next, top = height;
        } else {
          (above ? to : from) = next;
        }
      }
      found.push_back(best);
    }
    keep(found);
  }

  std::set<real> kept;

 private:
  bool visit(real x) {
    if (x < covered_.lower || x > covered_.upper) return false;
    if (!seen_.contains(x)) seen_[x] = density_.evaluate(x, density_.parts.size() - 1);
    return true;
  }
  void keep(const std::vector<real>& found) {
    for (const real x : found) {
      const auto next = kept.lower_bound(x - 1e-14L * std::abs(x));
      if (next == kept.end() || *next > x + 1e-14L * std::abs(x)) kept.insert(x);
      visit(x);
    }
  }

  written_formula& density_;
  range covered_;
  std::map<real, values> seen_;
};

}  // namespace

std::vector<real> turning_points(written_formula& density, range covered, real reach) {
  scan all(density, covered, reach);
  const formula::expression& parts = density.parts;
  std::vector<bool> is_term(parts.size());
  is_term.back() = true;
  for (const formula::part& part : parts) {
    const bool adds =
        part.what == symbol::add || part.what == symbol::subtract || part.what == symbol::max;
    for (const int operand : part.operands) is_term[operand] = is_term[operand] || adds;
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!density.varies[i]) continue;
    const symbol what = parts[i].what;
    if (what != symbol::multiply && what != symbol::divide && what != symbol::power &&
        (what < symbol::sin || what > symbol::choose))
      all.find_zeros(i);
    if (is_term[i] || what == symbol::pdf) all.find_peaks(i);
  }
  return {all.kept.begin(), all.kept.end()};
}

}  // namespace kullback::reference
