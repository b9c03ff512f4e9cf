#include "kullback/labels.hpp"

#include <algorithm>
#include <tuple>

#include "host/engine/fail.hpp"
#include "host/text/bands.hpp"
#include "host/text/label_list.hpp"
#include "host/text/text.hpp"

namespace kullback {
namespace {

constexpr std::int64_t unmatched = -1;

[[noreturn]] void refuse_label(cause why, const labels& side, std::int64_t fault::*axis,
                               std::int64_t at) {
  const bool repeated = why == cause::repeated_label;
  fault found{.cause = why,
              .argument = std::string(side.argument),
              .problem = repeated ? "a repeated label" : "a label that the other lacks",
              .rule = "the two are matched by label"};
  found.*axis = at;
  throw invalid_input(found);
}

/// For each of the `wanted` labels, where the same text stands among the `known`.
std::vector<std::int64_t> places_of(const labels& wanted, const labels& known,
                                    std::int64_t fault::*axis) {
  const std::int64_t size = std::ssize(known.texts);
  label_index index;
  for (std::int64_t at = 0; at < size; ++at) {
    if (index.add(known.texts[at]) != at) refuse_label(cause::repeated_label, known, axis, at);
  }
  std::vector<std::int64_t> places(wanted.texts.size());
  std::vector<bool> seen(size + places.size());
  for (std::int64_t at = 0; at < std::ssize(places); ++at) {
    const std::int64_t place = index.add(wanted.texts[at]);
    if (seen[place]) refuse_label(cause::repeated_label, wanted, axis, at);
    seen[place] = true;
    places[at] = place < size ? place : unmatched;
  }
  return places;
}

/// A number under a text that its other spellings share, in float32 too.
std::optional<std::string> number_in(std::string_view label) {
  const auto number = text::parse_number(label);
  if (!number) return {};
  if (*number != std::floor(*number) && *number == static_cast<float>(*number))
    return fmt::format("{}", static_cast<float>(*number));
  // A longer one may be an identifier that a double would round.
  return label.size() < 16 ? std::optional(fmt::format("{}", *number)) : std::nullopt;
}

class bin_matcher {
 public:
  bin_matcher(const labels& p, const labels& q) : p_(p), q_(q) {
    for (int side = 0; labels * each : {&p_, &q_}) {
      auto& [texts, views] = of_edges_[side++];
      if (!each->texts.empty()) continue;
      for (std::size_t bin = 0; bin + 1 < each->edges.size(); ++bin)
        texts.push_back(fmt::format("{} to {}", each->edges[bin], each->edges[bin + 1]));
      views.assign(texts.begin(), texts.end());
      each->texts = views;
    }
  }

  bin_match match() {
    check_edges();
    found_ = {std::ssize(p_.texts), places_of(q_, p_, &fault::bin)};
    taken_.resize(p_.texts.size());
    for (const std::int64_t place : found_.places) {
      if (place != unmatched) taken_[place] = true;
    }
    match_spellings();
    match_bands();
    for (std::int64_t& place : found_.places) {
      if (place == unmatched) place = found_.size++;
    }
    return std::move(found_);
  }

 private:
  void join(std::int64_t p_bin, std::int64_t q_bin) { taken_[found_.places[q_bin] = p_bin] = true; }

  [[noreturn]] void refuse_edges(std::string_view in_p, std::string_view in_q) const {
    throw invalid_input(fault{
        .cause = cause::edges_differ,
        .problem = fmt::format("bin edges differ: {} has '{}' where {} has '{}'", p_.argument,
                               text::printable(in_p, 48), q_.argument, text::printable(in_q, 48))});
  }

  void check_edges() const {
    const std::span<const double> p = p_.edges, q = q_.edges;
    if (p.size() < 2 || q.size() < 2 || std::equal(p.begin(), p.end(), q.begin(), q.end())) return;
    const auto equal = std::mismatch(p.begin(), p.end(), q.begin(), q.end()).first - p.begin();
    const auto bin_of = [&](std::span<const double> edges) {
      const auto end = std::clamp<std::int64_t>(equal, 1, std::ssize(edges) - 1);
      return fmt::format("{} to {}", edges[end - 1], edges[end]);
    };
    refuse_edges(bin_of(p), bin_of(q));
  }

  /// Matches what is left over where only the spelling differs, as in 1 and 1.0. Letter case may
  /// tell two categories apart, unless it is a header's, or no label would match without it.
  void match_spellings() {
    const auto exact = std::count(taken_.begin(), taken_.end(), true);
    if (exact == std::ssize(p_.texts) || exact == std::ssize(q_.texts)) return;
    struct spelling {
      std::int64_t p_bin = unmatched, labels = 0;
    };
    label_index spellings;
    std::vector<spelling> spare(p_.texts.size() + q_.texts.size() - 2 * exact);
    const auto add = [&](std::string_view label) {
      const auto number = number_in(label);
      spelling& entry = spare[spellings.add(number ? *number : text::folded(label))];
      ++entry.labels;
      return &entry;
    };
    for (std::int64_t bin = 0; bin < std::ssize(p_.texts); ++bin) {
      if (!taken_[bin]) add(p_.texts[bin])->p_bin = bin;
    }
    std::vector<std::pair<std::int64_t, const spelling*>> alike;
    for (std::int64_t bin = 0; bin < std::ssize(q_.texts); ++bin) {
      const spelling* entry = found_.places[bin] == unmatched ? add(q_.texts[bin]) : nullptr;
      if (entry != nullptr && entry->p_bin != unmatched) alike.emplace_back(bin, entry);
    }
    const bool ignores_case = p_.from_header || q_.from_header || exact == 0;
    for (bool any_apart = false; const auto& [bin, entry] : alike) {
      const bool same = entry->labels == 2 && (ignores_case || number_in(q_.texts[bin]));
      if (same) join(entry->p_bin, bin);
      // A pair that stays apart is the one to hear of.
      if (!found_.look_alike || (!same && !any_apart)) found_.look_alike = {entry->p_bin, bin};
      any_apart |= !same;
    }
  }

  /// Labels that are mostly bands and numbers are edges too. Either side may leave out its empty
  /// bins, but they must share a bin, and no two of their bins may overlap in part.
  void match_bands() {
    const auto has_band = [](const labels& side) {
      return std::any_of(side.texts.begin(), side.texts.end(), [](std::string_view label) {
        return text::parse_band(label).has_value();
      });
    };
    if (p_.texts.empty() || q_.texts.empty() || !(has_band(p_) || has_band(q_))) return;
    struct band : text::band {
      bool in_q;
      std::int64_t bin;
    };
    std::vector<band> all;
    for (const labels* side : {&p_, &q_}) {
      const std::size_t before = all.size();
      if (has_band(*side) && !are_bands(*side) && p_.edges.empty() == q_.edges.empty()) return;
      for (std::int64_t bin = 0; bin < std::ssize(side->texts); ++bin) {
        auto ends = text::parse_band(side->texts[bin]);
        if (!ends) ends = text::parse_quantity(side->texts[bin]);
        if (ends) all.push_back({*ends, side == &q_, bin});
      }
      if (2 * (all.size() - before) > side->texts.size()) continue;
      if (p_.edges.empty() == q_.edges.empty()) return;
      refuse_edges(p_.texts[0], q_.texts[0]);
    }
    std::stable_sort(all.begin(), all.end(), [](const band& left, const band& right) {
      return std::tie(left.lower, left.upper) < std::tie(right.lower, right.upper);
    });
    bool shared = false;
    for (std::size_t next = 1; next < all.size(); ++next) {
      const band &low = all[next - 1], &high = all[next];
      if (low.in_q == high.in_q || (high.lower >= low.upper && high.lower > low.lower)) continue;
      const std::int64_t p_bin = (low.in_q ? high : low).bin, q_bin = (low.in_q ? low : high).bin;
      const bool p_is_free = !taken_[p_bin], q_is_free = found_.places[q_bin] == unmatched;
      shared = true;
      if (!p_is_free && !q_is_free) continue;
      const bool closed_alike = low.opening == high.opening || low.opening == 0 ||
                                high.opening == 0 || std::isinf(low.lower);
      if (p_is_free != q_is_free || low.lower != high.lower || low.upper != high.upper ||
          !closed_alike)
        refuse_edges(p_.texts[p_bin], q_.texts[q_bin]);
      join(p_bin, q_bin);
    }
    if (!shared) refuse_edges(p_.texts[0], q_.texts[0]);
  }

  labels p_, q_;
  std::pair<std::vector<std::string>, std::vector<std::string_view>> of_edges_[2];
  bin_match found_;
  std::vector<bool> taken_;  ///< For each bin of p, whether one of q has matched it.
};

}  // namespace

bin_match match_bins(const labels& p, const labels& q) { return bin_matcher(p, q).match(); }

std::vector<std::int64_t> match_rows(const labels& p, const labels& q, bool common_only) {
  std::vector<std::int64_t> places = places_of(p, q, &fault::row);
  const auto lone = std::count(places.begin(), places.end(), unmatched);
  if (common_only && lone < std::ssize(places)) return places;
  if (lone > 0) {
    refuse_label(cause::unmatched_row, p, &fault::row,
                 std::find(places.begin(), places.end(), unmatched) - places.begin());
  }
  // Only q has rows left over, so the other way round names the first of them.
  return places.size() < q.texts.size() ? match_rows(q, p) : places;
}

}  // namespace kullback
