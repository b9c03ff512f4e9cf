#include "host/io/layout/align.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/io/layout/binning.hpp"
#include "host/io/refuse.hpp"

namespace kullback::io {
namespace {

constexpr std::int64_t unmatched = -1;

label_index index_distinct(const histograms& rows, const label_list& labels,
                           std::string_view what) {
  label_index index;
  for (std::int64_t at = 0; at < labels.size(); ++at) {
    if (index.add(labels[at]) == at) continue;
    refuse("{}: two {} are named {}, so they cannot be matched by name; pass --by-position",
           rows.source, what, quote(labels[at]));
  }
  return index;
}

/// For each label of `q`, the same label's position in `p`.
std::vector<std::int64_t> match(const histograms& p, const histograms& q,
                                label_list histograms::*labels, std::string_view what) {
  const label_index known = index_distinct(p, p.*labels, what);
  index_distinct(q, q.*labels, what);
  std::vector<std::int64_t> places((q.*labels).size());
  for (std::int64_t at = 0; at < std::ssize(places); ++at) {
    places[at] = known.find((q.*labels)[at]).value_or(unmatched);
  }
  return places;
}

/// Matches what is left over where only the spelling differs: 1 and 1.0, or a header's letter case.
/// In a column of labels, "Apple" and "apple" may well be two categories.
void match_spellings(const histograms& p, const histograms& q, std::vector<std::int64_t>& places,
                     const read_options& options) {
  const auto key = [](std::string_view label) {
    const auto number = label.size() < 16 ? parse_number(label) : std::nullopt;
    return number ? fmt::format("{}", *number) : folded(label);
  };
  std::vector<bool> taken(p.bins());
  for (const std::int64_t place : places) {
    if (place != unmatched) taken[place] = true;
  }
  std::unordered_map<std::string, std::int64_t> spare;
  for (std::int64_t bin = 0; bin < p.bins(); ++bin) {
    if (!taken[bin]) spare.emplace(key(p.labels[bin]), bin);
  }
  bool noted = false;
  for (std::int64_t bin = 0; bin < q.bins(); ++bin) {
    const auto found = places[bin] == unmatched ? spare.find(key(q.labels[bin])) : spare.end();
    if (found == spare.end()) continue;
    const bool same = p.labels_from_header || q.labels_from_header || looks_numeric(q.labels[bin]);
    if (!std::exchange(noted, true)) {
      options.note(fmt::format("{} in {} and {} in {} are taken as {}",
                               quote(p.labels[found->second]), p.source, quote(q.labels[bin]),
                               q.source, same ? "one bin" : "different bins"));
    }
    if (!same) continue;
    places[bin] = found->second;
    spare.erase(found);
  }
}

[[noreturn]] void refuse_edges(const histograms& p, std::int64_t p_bin, const histograms& q,
                               std::int64_t q_bin) {
  refuse(
      "bin edges differ: {} has {} where {} has {}; bin both alike, or give the raw observations",
      p.source, quote(p.labels[p_bin]), q.source, quote(q.labels[q_bin]));
}

void check_edges(const histograms& p, const histograms& q) {
  if (p.edges == q.edges) return;
  const auto differ = std::mismatch(p.edges.begin(), p.edges.end(), q.edges.begin(), q.edges.end());
  const std::int64_t bin = std::max<std::int64_t>(0, differ.first - p.edges.begin() - 1);
  refuse_edges(p, std::min(bin, p.bins() - 1), q, std::min(bin, q.bins() - 1));
}

/// Labels such as "0-10" are edges too. Either file may leave out its empty bins, but the files
/// must share a bin, and no two of their bins may overlap in part.
void check_intervals(const histograms& p, const histograms& q, std::vector<std::int64_t>& places) {
  struct interval {
    range ends;
    bool in_q;
    std::int64_t bin;
  };
  std::vector<interval> all;
  for (const histograms* side : {&p, &q}) {
    const std::size_t before = all.size();
    for (std::int64_t bin = 0; bin < side->bins(); ++bin) {
      if (const auto ends = parse_interval(side->labels[bin]))
        all.push_back({*ends, side == &q, bin});
    }
    if (2 * static_cast<std::int64_t>(all.size() - before) <= side->bins()) return;
  }
  std::stable_sort(all.begin(), all.end(), [](const interval& left, const interval& right) {
    return left.ends.lower < right.ends.lower;
  });
  bool shared = false;
  for (std::size_t next = 1; next < all.size(); ++next) {
    const interval &low = all[next - 1], &high = all[next];
    if (low.in_q == high.in_q || high.ends.lower >= low.ends.upper) continue;
    const std::int64_t p_bin = (low.in_q ? high : low).bin, q_bin = (low.in_q ? low : high).bin;
    if (low.ends.lower != high.ends.lower || low.ends.upper != high.ends.upper) {
      refuse_edges(p, p_bin, q, q_bin);
    }
    shared = true;
    if (places[q_bin] == unmatched) places[q_bin] = p_bin;
  }
  if (!shared) refuse_edges(p, 0, q, 0);
}

void spread(histograms& rows, const std::vector<std::int64_t>& places, const label_list& labels,
            bool logits) {
  if (rows.bins() != labels.size() || !std::is_sorted(places.begin(), places.end())) {
    const std::int64_t bins = labels.size();
    number_buffer weights = dense_histograms(rows.source, rows.rows(), bins, logits);
    std::vector<double> scratch;
    const auto stored = rows.weights.view(0, rows.rows(), scratch);
    for (std::int64_t row = 0; row < stored.rows; ++row) {
      for (std::int64_t bin = 0; bin < stored.columns; ++bin) {
        weights[row * bins + places[bin]] = stored(row, bin);
      }
    }
    rows.weights = {std::move(weights), stored.rows, bins};
  }
  rows.labels = labels;
}

void select_rows(histograms& rows, const std::vector<std::int64_t>& chosen) {
  if (std::ssize(chosen) == rows.rows() && std::is_sorted(chosen.begin(), chosen.end())) return;
  number_buffer weights;
  label_list names;
  line_map lines;
  for (const std::int64_t row : chosen) {
    const std::vector<double> values = rows.weights.row(row);
    std::copy(values.begin(), values.end(), weights.append(values.size()));
    if (!rows.lines.empty()) lines.add(names.size(), rows.lines[row]);
    names.push_back(rows.names[row]);
  }
  rows.weights = {std::move(weights), names.size(), rows.bins()};
  rows.names = std::move(names);
  rows.lines = std::move(lines);
}

/// Returns false if the files have no name in common.
bool match_rows(histograms& p, histograms& q, row_matching matching, const read_options& options) {
  const std::vector<std::int64_t> places = match(q, p, &histograms::names, "rows");
  std::vector<std::int64_t> p_rows, q_rows;
  std::vector<bool> q_matched(q.rows());
  for (std::int64_t row = 0; row < p.rows(); ++row) {
    if (places[row] == unmatched) continue;
    p_rows.push_back(row);
    q_matched[q_rows.emplace_back(places[row])] = true;
  }
  if (p_rows.empty()) return false;
  if (const std::int64_t lone = p.rows() + q.rows() - 2 * std::ssize(p_rows); lone > 0) {
    if (matching != row_matching::common_names) {
      const bool in_p = std::ssize(p_rows) < p.rows();
      const std::int64_t row =
          in_p ? std::find(places.begin(), places.end(), unmatched) - places.begin()
               : std::find(q_matched.begin(), q_matched.end(), false) - q_matched.begin();
      refuse(
          "the row {} is in {} but not in {}: pass --common-rows to compare the rows that both "
          "have, or --by-position",
          quote((in_p ? p : q).names[row]), (in_p ? p : q).source, (in_p ? q : p).source);
    }
    options.note(fmt::format("left out {} that only one file has", counted(lone, "row")));
  }
  select_rows(p, p_rows);
  select_rows(q, q_rows);
  return true;
}

}  // namespace

void align_bins(histograms& p, histograms& q, const histogram_options& wanted,
                const read_options& options) {
  if (!p.edges.empty() && !q.edges.empty()) return check_edges(p, q);
  if (wanted.by_position || p.labels.empty() || q.labels.empty()) {
    if (p.bins() != q.bins()) {
      refuse("{} has {} but {} has {}, and they are matched by position", p.source,
             counted(p.bins(), "bin"), q.source, q.bins());
    }
    if (!wanted.by_position && p.labels.empty() != q.labels.empty()) {
      options.note(fmt::format("{} has no labels, so bins are matched by position",
                               (p.labels.empty() ? p : q).source));
    }
    if (p.labels.empty()) p.labels = q.labels;
    q.labels = p.labels;
    return;
  }
  if (p.labels == q.labels) return;

  std::vector<std::int64_t> q_places = match(p, q, &histograms::labels, "bins");
  match_spellings(p, q, q_places, options);
  check_intervals(p, q, q_places);
  label_list labels = p.labels;
  for (std::int64_t bin = 0; bin < q.bins(); ++bin) {
    if (q_places[bin] != unmatched) continue;
    q_places[bin] = labels.size();
    labels.push_back(q.labels[bin]);
  }
  const std::int64_t shared = p.bins() + q.bins() - labels.size();
  if (shared == 0) {
    options.note("the files have no label in common; --by-position matches bins in order");
  } else if (shared < labels.size()) {
    options.note(
        fmt::format("{} of {} bins are in both files; the others count 0 where they are missing",
                    shared, labels.size()));
  }
  std::vector<std::int64_t> p_places(p.bins());
  std::iota(p_places.begin(), p_places.end(), 0);
  spread(p, p_places, labels, wanted.logits);
  spread(q, q_places, labels, wanted.logits);
  p.edges = q.edges = {};
}

void align_rows(histograms& p, histograms& q, row_matching matching, const read_options& options) {
  if (p.rows() == 1 || q.rows() == 1) return;
  const bool named = matching != row_matching::by_position && !p.names.empty() && !q.names.empty();
  if (named && (p.names == q.names || match_rows(p, q, matching, options))) return;
  if (p.rows() != q.rows()) {
    refuse(
        "{} has {} rows but {} has {}: compare takes as many in each, or one on either side; "
        "pairwise takes any",
        p.source, p.rows(), q.source, q.rows());
  }
  if (named) options.note("the files have no row name in common, so rows are matched in order");
}

}  // namespace kullback::io
