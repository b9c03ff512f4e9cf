#include "host/io/layout/align.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "host/io/layout/binning.hpp"
#include "host/io/layout/entries.hpp"
#include "host/io/refuse.hpp"
#include "kullback/labels.hpp"

namespace kullback::io {
namespace {

/// Calls `match` with both files' labels, and words its errors with the options that help.
template <class Match>
auto matched(const histograms& p, const histograms& q, label_list histograms::*axis,
             const read_options& options, const Match& match) try {
  const auto labels_of = [&](const histograms& file, const std::vector<std::string_view>& texts) {
    // The labels that were made from edges are rounded.
    if (axis == &histograms::labels && !file.edges.empty())
      return labels{file.source, {}, file.edges};
    return labels{file.source, texts, {}, file.labels_from_header};
  };
  return match(labels_of(p, (p.*axis).strings<std::string_view>()),
               labels_of(q, (q.*axis).strings<std::string_view>()));
} catch (const invalid_input& error) {
  if (error.cause == cause::edges_differ)
    refuse("{}; bin both alike, or give the raw observations", error.problem);
  const bool in_p = error.argument == p.source, is_row = error.row >= 0;
  const std::string label = quote(((in_p ? p : q).*axis)[is_row ? error.row : error.bin]);
  if (error.cause == cause::repeated_label) {
    refuse("{}: two {} are named {}, so they cannot be matched by name; pass {}", error.argument,
           is_row ? "rows" : "bins", label, options.spell(option::by_position));
  }
  refuse(
      "the row {} is in {} but not in {}: pass {} to compare the rows that both have, if any, or "
      "{}",
      label, error.argument, (in_p ? q : p).source, options.spell(option::common_rows),
      options.spell(option::by_position));
}

void spread(histograms& rows, const std::vector<std::int64_t>& places, const label_list& labels,
            bool logits) {
  const std::int64_t bins = labels.size(), count = rows.rows();
  if (rows.weights.is_sparse() || (!logits && stays_sparse(count, bins, count * rows.bins()))) {
    std::vector<matrix_entry> entries = rows.weights.entries(0, count);
    for (matrix_entry& entry : entries) entry.bin = places[entry.bin];
    rows.weights = {entries, count, bins};
  } else if (rows.bins() != bins || !std::is_sorted(places.begin(), places.end())) {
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
  std::vector<matrix_entry> entries;
  label_list names;
  line_map lines;
  for (const std::int64_t row : chosen) {
    if (rows.weights.is_sparse()) {
      for (const matrix_entry& entry : rows.weights.entries(row, 1))
        entries.push_back({names.size(), entry.bin, entry.value});
    } else {
      const std::vector<double> values = rows.weights.row(row);
      std::copy(values.begin(), values.end(), weights.append(values.size()));
    }
    if (!rows.lines.empty()) lines.add(names.size(), rows.lines[row]);
    names.push_back(rows.names[row]);
  }
  rows.weights = rows.weights.is_sparse()
                     ? number_matrix(entries, names.size(), rows.bins())
                     : number_matrix(std::move(weights), names.size(), rows.bins());
  rows.names = std::move(names);
  rows.lines = std::move(lines);
}

}  // namespace

void align_bins(histograms& p, histograms& q, const histogram_options& wanted,
                const read_options& options) {
  if (!p.edges.empty() && p.edges == q.edges) return;
  const bool have_edges = !p.edges.empty() && !q.edges.empty();
  if ((wanted.by_position && !have_edges) || p.labels.empty() || q.labels.empty()) {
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
  if (!have_edges && p.labels == q.labels) return;

  const bin_match match = matched(p, q, &histograms::labels, options, match_bins);
  if (match.look_alike) {
    const auto [p_bin, q_bin] = *match.look_alike;
    options.note(fmt::format("{} in {} and {} in {} are taken as {}", quote(p.labels[p_bin]),
                             p.source, quote(q.labels[q_bin]), q.source,
                             match.places[q_bin] == p_bin ? "one bin" : "different bins"));
  }
  label_list labels = p.labels;
  for (std::int64_t bin = 0; bin < q.bins(); ++bin) {
    if (match.places[bin] >= p.bins()) labels.push_back(q.labels[bin]);
  }
  const std::int64_t shared = p.bins() + q.bins() - labels.size();
  if (shared == 0) {
    options.note(fmt::format("the files have no label in common; {} matches bins in order",
                             options.spell(option::by_position)));
  } else if (shared < labels.size()) {
    options.note(
        fmt::format("{} of {} bins are in both files; the others count 0 where they are missing",
                    shared, labels.size()));
  }
  std::vector<std::int64_t> p_places(p.bins());
  std::iota(p_places.begin(), p_places.end(), 0);
  spread(p, p_places, labels, wanted.logits.p);
  spread(q, match.places, labels, wanted.logits.q);
  p.edges = q.edges = {};
}

void align_rows(histograms& p, histograms& q, row_matching matching, const read_options& options) {
  if (p.rows() == 1 || q.rows() == 1) return;
  const bool named = matching != row_matching::by_position && !p.names.empty() && !q.names.empty();
  if (!named && p.rows() != q.rows()) {
    refuse(
        "{} has {} rows but {} has {}: compare takes as many in each, or one on either side; "
        "pairwise takes any",
        p.source, p.rows(), q.source, q.rows());
  }
  const auto &p_axes = p.weights.row_axes, &q_axes = q.weights.row_axes;
  if (!p_axes.empty() && !q_axes.empty() && p_axes != q_axes) {
    refuse("{} has {} rows but {} has {}: their axes must be alike", p.source,
           fmt::join(p_axes, " × "), q.source, fmt::join(q_axes, " × "));
  }
  if (!named || p.names == q.names) return;
  std::vector<std::int64_t> p_rows,
      q_rows =
          matched(p, q, &histograms::names, options, [&](const labels&left, const labels&right) {
            return match_rows(left, right, matching == row_matching::common_names);
          });
  for (std::int64_t row = 0; row < p.rows(); ++row) {
    if (q_rows[row] >= 0) p_rows.push_back(row);
  }
  std::erase(q_rows, -1);
  if (const std::int64_t lone = p.rows() + q.rows() - 2 * std::ssize(p_rows); lone > 0)
    options.note(fmt::format("left out {} that only one file has", counted(lone, "row")));
  select_rows(p, p_rows);
  select_rows(q, q_rows);
}

}  // namespace kullback::io
