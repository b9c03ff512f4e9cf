#include "host/text/bands.hpp"

#include "host/engine/fail.hpp"
#include "host/engine/tables/patterns.hpp"
#include "host/text/words.hpp"
#include "kullback/labels.hpp"

namespace kullback {
namespace {

struct placed_band : text::band {
  std::int64_t bin;
};

/// The labels that are bands or numbers, in rising order; none unless most are, in one unit.
std::vector<placed_band> sorted_bands(const labels& side) {
  std::vector<placed_band> all;
  std::string unit;
  bool any_band = false;
  for (std::int64_t bin = 0; bin < std::ssize(side.texts); ++bin) {
    auto range = text::parse_band(side.texts[bin]);
    any_band |= range.has_value();
    // A long list of other labels shows itself at once.
    if (!any_band && bin > 1000) return {};
    if (!range) range = text::parse_quantity(side.texts[bin]);
    if (!range) continue;
    if (unit.empty()) unit = range->unit;
    if (!range->unit.empty() && range->unit != unit) return {};
    all.push_back({*range, bin});
  }
  if (!any_band || 2 * all.size() <= side.texts.size()) return {};
  std::stable_sort(all.begin(), all.end(), [](const text::band& left, const text::band& right) {
    return std::pair(left.lower, left.upper) < std::pair(right.lower, right.upper);
  });
  return all;
}

[[noreturn]] void refuse(const labels& side, const placed_band& low, const placed_band& high,
                         std::string_view problem) {
  fail("{}: the bands '{}' and '{}' {}", side.argument, text::printable(side.texts[low.bin], 48),
       text::printable(side.texts[high.bin], 48), problem);
}

void refuse_overlap(const labels& side, const std::vector<placed_band>& all) {
  for (std::size_t next = 1; next < all.size(); ++next) {
    if (all[next].lower < all[next - 1].upper) refuse(side, all[next - 1], all[next], "overlap");
  }
}

}  // namespace

bool are_bands(const labels& side) { return !sorted_bands(side).empty(); }

void check_bands(const labels& side) {
  const auto is_score = [](std::string_view label) { return label.size() == 3 && label[1] == '-'; };
  const std::vector<placed_band> all = sorted_bands(side);
  const auto is_range = [&](const placed_band& each) {
    return each.lower < each.upper && !is_score(side.texts[each.bin]);
  };
  if (2 * std::count_if(all.begin(), all.end(), is_range) > std::ssize(all))
    refuse_overlap(side, all);
}

band_edges edges_of(const labels& side) {
  std::vector<placed_band> all = sorted_bands(side);
  for (const std::string_view label : side.texts) {
    if (!text::parse_band(label) && !text::parse_quantity(label))
      fail("{}: '{}' is not a number or a band", side.argument, text::printable(label, 48));
  }
  if (all.empty()) fail("{}: the labels are not bands in one unit", side.argument);
  refuse_overlap(side, all);

  std::vector<double> ends;
  band_edges made;
  for (const placed_band& each : all) {
    made.inclusive |= !ends.empty() && each.lower > ends.back();
    ends.insert(ends.end(), {each.lower, each.upper});
  }
  // Limits such as 10-19 and 20-29 are of rounded values; an age is rounded down.
  const double digit = patterns::last_digit(ends), step = made.inclusive ? digit : 0;
  const bool ages = text::has_word(side.argument, {"age"}) || all.back().unit.starts_with("year");
  const double below = ages ? 0 : step / 2;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const double lower = all[at].lower + (all[at].opening == '(' ? step : 0) - below;
    const double upper = all[at].upper + (all[at].closing == ')' ? 0 : step) - below;
    if (at == 0) made.edges.push_back(lower);
    if (at > 0 && !(std::abs(lower - made.edges.back()) <= digit / 4 && lower < upper)) {
      refuse(side, all[at - 1], all[at],
             lower > made.edges.back() ? "leave a gap: list empty bins too"
                                       : "meet, unlike others: list empty bins too");
    }
    made.edges.push_back(upper);
    made.order.push_back(all[at].bin);
  }
  // A bin holds its lower edge, so (40, 50] starts and ends just above those whole numbers.
  if (!made.inclusive && digit == 1 && all.back().opening == '(' && all.front().closing == ']') {
    for (double& edge : made.edges)
      edge += std::isinf(edge) ? 0 : std::max(1.0, std::abs(edge)) * 1e-15;
  }
  return made;
}

}  // namespace kullback
