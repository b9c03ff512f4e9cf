#include "kullback/drift.hpp"

#include <map>
#include <numeric>
#include <set>

#include "host/engine/drift/counting.hpp"
#include "host/engine/fail.hpp"
#include "host/engine/histograms/histogram_checks.hpp"
#include "kernels/cpu/threads.hpp"
#include "kullback/divergence.hpp"
#include "kullback/significance.hpp"

namespace kullback {
namespace {

using table = std::span<const data_column>;

void check_table(table columns, std::string_view role) {
  std::set<std::string_view> names;
  for (const data_column& column : columns) {
    const std::int64_t rows = sample{column.values}.size(),
                       first = sample{columns[0].values}.size();
    if (!names.insert(column.name).second)
      fail("{} has more than one column named {}", role, in_quotes(column.name));
    if (rows != first) {
      fail("in {}, the column {} has {} rows, but {} has {}", role, in_quotes(column.name), rows,
           in_quotes(columns[0].name), first);
    }
    if (rows == 0) fail("{} has no rows", role);
  }
}

/// Pairs the tables' columns by name, and sets aside those that cannot or need not be compared.
class column_matcher {
 public:
  column_matcher(table current, table reference, const drift_options& options,
                 const grouping& groups)
      : options_(options) {
    // Two lone columns are two samples, whatever they are called.
    are_samples_ = current.size() == 1 && reference.size() == 1 && options.columns.empty() &&
                   options.by.empty();
    std::vector<bool> matched(reference.size());
    for (const data_column& column : current) {
      const data_column* other = are_samples_ ? &reference[0] : find_column(reference, column.name);
      if (other != nullptr && !are_samples_ && find_column(current, other->name) != &column)
        other = nullptr;
      if (other != nullptr) matched[other - reference.data()] = true;
      if (&column != groups.source[0]) entries_.push_back({&column, other});
    }
    for (const data_column& column : reference) {
      if (!matched[&column - reference.data()]) entries_.push_back({nullptr, &column});
    }
    if (options.columns.empty()) return;
    std::set<const data_column*> named;
    for (const std::string& name : options.columns) {
      const data_column *own = find_column(current, name), *other = find_column(reference, name);
      if (own == nullptr && other == nullptr)
        fail("neither table has a column {}", in_quotes(name));
      named.insert(own != nullptr ? own : other);
    }
    std::erase_if(entries_, [&](const entry& each) { return !named.contains(&each.either()); });
  }

  std::vector<column_pair> match(const context_options& threads,
                                 std::vector<skipped_column>& skipped) {
    cpu::parallel_for(threads, std::ssize(entries_),
                      [&](std::int64_t at, int) { judge(entries_[at]); });
    std::vector<column_pair> pairs;
    for (entry& each : entries_) {
      if (each.reason.empty()) {
        pairs.push_back(std::move(*each.pair));
      } else {
        skipped.push_back({each.either().name, std::move(each.reason), each.changed});
      }
    }
    return pairs;
  }

 private:
  struct entry {
    const data_column *current, *reference;
    std::optional<column_pair> pair = {};
    std::string reason = {};
    bool changed = true;

    const data_column& either() const { return current != nullptr ? *current : *reference; }
  };

  void judge(entry& each) const {
    if (each.current == nullptr || each.reference == nullptr) {
      each.reason = fmt::format("it is missing from the {}",
                                each.current == nullptr ? "current table" : "reference");
      return;
    }
    column_pair& pair =
        each.pair.emplace(column_pair{column_side(*each.current), column_side(*each.reference)});
    const auto problem = read_dates(pair, options_.day_first);
    const bool is_ambiguous = problem && problem->is_ambiguous;
    each.changed = !is_ambiguous && !reconcile(pair);
    if (is_ambiguous) {
      each.reason = problem->words;
    } else if (each.changed) {
      each.reason = fmt::format("its type changed from {} to {}", describe_kind(pair[1]),
                                describe_kind(pair[0]));
    } else if (pair[0].kind == column_kind::other) {
      each.reason = "it holds " + describe_kind(pair[0]);
    } else if (!are_samples_ && options_.columns.empty()) {
      each.reason = reason_to_skip(pair);
    }
  }

  const drift_options& options_;
  bool are_samples_;
  std::vector<entry> entries_;
};

/// Of equal contributions, such as infinite ones, that of the share which moved furthest.
std::int64_t top_bin(std::span<const double> p, std::span<const double> q,
                     const divergence_options& measured) {
  const std::int64_t bins = std::ssize(p);
  std::vector<double> parts(bins);
  contributions({p.data(), bins}, {q.data(), bins}, {parts.data(), bins}, measured);
  const double p_total = std::accumulate(p.begin(), p.end(), 0.0);
  const double q_total = std::accumulate(q.begin(), q.end(), 0.0);
  const auto rank = [&](std::int64_t bin) {
    return std::pair(parts[bin], std::abs(p[bin] / p_total - q[bin] / q_total));
  };
  std::int64_t top = 0;
  for (std::int64_t bin = 1; bin < bins; ++bin) top = rank(bin) > rank(top) ? bin : top;
  return top;
}

std::vector<drift_row> test_columns(context& context, std::span<const counted_column> columns,
                                    std::int64_t groups, const drift_options& options) {
  const std::int64_t size = std::ssize(columns) * groups;
  std::vector<double> memory(5 * size);
  const matrix_view<double> fields{memory.data(), 5, size};
  for (std::int64_t at = 0; at < std::ssize(columns); ++at) {
    const counted_column& column = columns[at];
    const std::int64_t bins = std::ssize(column.labels);
    const auto field = [&](int which) {
      return vector_view<double>{&fields(which, at * groups), groups};
    };
    significance(context, {column.current.data(), groups, bins},
                 {column.reference.data(), std::ssize(column.reference) / bins, bins},
                 {field(0), field(1), field(2), field(3)},
                 {options.measure, options.base, options.pseudocount, false, options.seed});
  }
  q_values(context, fields.row(3), fields.row(4));

  std::vector<drift_row> rows(size);
  const divergence_options measured{.measure = options.measure, .pseudocount = options.pseudocount};
  cpu::parallel_runs(context.options(), size, 64, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t at = first; at < end; ++at) {
      const counted_column& column = columns[at / groups];
      const std::int64_t group = at % groups;
      rows[at] = {at / groups,
                  group,
                  fields(0, at),
                  fields(1, at),
                  fields(2, at),
                  fields(3, at),
                  fields(4, at),
                  fields(4, at) <= false_discovery_rate && fields(2, at) >= options.tolerance,
                  top_bin(column.current_counts(group), column.reference_counts(group), measured)};
    }
  });
  const auto severity = [](const drift_row& row) {
    return std::tuple(row.drifted, row.lower, -row.p_value, row.divergence);
  };
  std::stable_sort(rows.begin(), rows.end(), [&](const drift_row& left, const drift_row& right) {
    return severity(left) > severity(right);
  });
  return rows;
}

/// Names the new categories, and one that may be an old one typed in another way.
std::string about_new_categories(const counted_column& column) {
  std::string sentence = fmt::format("{} has {}, which the reference never saw.",
                                     in_quotes(column.name), listed(column.new_categories));
  const auto key_of = [](std::string_view label) {
    return text::folded(label.substr(0, label.size() - label.ends_with('.')));
  };
  const std::set<std::string_view> fresh(column.new_categories.begin(),
                                         column.new_categories.end());
  std::map<std::string, std::string_view> known;
  for (const std::string& label : column.labels) {
    if (!fresh.contains(label)) known.emplace(key_of(label), label);
  }
  for (const std::string& label : column.new_categories) {
    if (const auto alike = known.find(key_of(label)); alike != known.end())
      return fmt::format("{} {} may be a spelling of {}.", sentence, in_quotes(label),
                         in_quotes(alike->second));
  }
  return sentence;
}

std::string summary_of(const drift_result& result, const grouping& groups) {
  std::set<std::int64_t> columns, in_groups;
  std::vector<std::string> names;
  for (const drift_row& row : result.rows) {
    if (!row.drifted) break;
    in_groups.insert(row.group);
    if (columns.insert(row.column).second) names.push_back(result.columns[row.column].name);
  }
  const auto out_of = [](std::size_t part, std::size_t whole, std::string_view noun) {
    return fmt::format("{} of {} {}{}", part, whole, noun, whole == 1 ? "" : "s");
  };
  std::string line = out_of(names.size(), result.columns.size(), "column") + " drifted";
  if (names.empty()) return line + ".";
  if (!groups.labels.empty())
    line += ", in " + out_of(in_groups.size(), groups.labels.size(), groups.noun);
  return line + ": " + listed(names) + ".";
}

}  // namespace

drift_result drift(context& context, table current, table reference, const drift_options& options) {
  // Bad options should not wait for the counting.
  rules_of(divergence_options{
      .measure = options.measure, .base = options.base, .pseudocount = options.pseudocount});
  if (!(options.tolerance >= 0)) fail("tolerance must be 0 or more, not {}", options.tolerance);
  if (context.options().threads < 0)
    fail("threads must be 0 or more, not {}", context.options().threads);
  check_table(current, "the current table");
  check_table(reference, "the reference");

  grouping groups = group_rows(current, reference, options);
  drift_result result;
  const std::vector<column_pair> pairs =
      column_matcher(current, reference, options, groups).match(context.options(), result.skipped);
  std::vector<std::string> skips;
  for (const skipped_column& each : result.skipped)
    skips.push_back(fmt::format("{} is skipped: {}.", in_quotes(each.name), each.reason));
  if (pairs.empty()) {
    std::string reasons;
    for (std::size_t at = 0; at < std::min<std::size_t>(skips.size(), 6); ++at)
      reasons += " " + skips[at];
    fail("the tables have no column to compare.{}", reasons);
  }

  result.columns = count_columns(context.options(), pairs, groups, options.bins);
  result.rows = test_columns(context, result.columns, groups.size(), options);
  result.summary = summary_of(result, groups);
  result.groups = std::move(groups.labels);
  for (const counted_column& column : result.columns) {
    if (!column.new_categories.empty()) result.notes.push_back(about_new_categories(column));
  }
  result.notes.insert(result.notes.end(), skips.begin(), skips.end());
  result.notes.insert(result.notes.end(), groups.notes.begin(), groups.notes.end());
  return result;
}

}  // namespace kullback
