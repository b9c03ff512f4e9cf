#include <fmt/format.h>

#include <utility>

#include "host/engine/fail.hpp"
#include "host/engine/tables/censoring.hpp"
#include "host/engine/tables/columns.hpp"
#include "host/engine/tables/patterns.hpp"
#include "kullback/reading.hpp"

namespace kullback {
namespace {

using columns::list;
using text::column_meaning;
using text::is_one_of;

/// A reading in the making, with the columns that have no part yet.
struct draft : table_reading {
  list numbers = {}, words = {};

  std::size_t take(std::size_t column) {
    std::erase(numbers, column);
    std::erase(words, column);
    return column;
  }
  void leave_out(std::size_t column, std::string_view reason) {
    unused.push_back({take(column), std::string(reason)});
  }
  draft with(std::optional<std::size_t> table_reading::*part, std::size_t column,
             std::optional<table_layout> as = {}) const {
    draft next = *this;
    next.*part = next.take(column);
    if (as) next.layout = as;
    return next;
  }
  draft observing(std::size_t column) const {
    return with(&draft::value, column, table_layout::observations);
  }
  draft counting(std::size_t column) const {
    return with(&draft::amount, column, table_layout::counts);
  }
};

/// Settles one part after another, and follows every choice that the table leaves open.
class interpreter {
 public:
  interpreter(const table_sample& table, const table_reading& given)
      : table_(table), given_(given) {}

  std::vector<table_reading> run() {
    const draft start = free_columns();
    if (given_.exposure) {
      add_exposed(without_identifiers(start));
    } else if (given_.layout >= table_layout::rows || given_.names || given_.unnamed ||
               is_wide(start)) {
      choose_names(start);
    } else if (draft next = without_identifiers(start);
               !table_.for_models || !(settles_limits(next) || settles_exposure(next))) {
      choose_amount(next);
    }
    return std::move(found_);
  }

 private:
  const table_column& at(std::size_t column) const { return table_.columns[column]; }
  bool names_a_column() const {
    return given_.value || given_.upper || given_.amount || given_.group || given_.layout;
  }
  std::optional<std::size_t> only(const list& among, column_meaning wanted) const {
    const auto means = [&](std::size_t column) {
      return columns::meaning(table_, column) == wanted;
    };
    if (std::count_if(among.begin(), among.end(), means) != 1) return {};
    return *std::find_if(among.begin(), among.end(), means);
  }
  std::optional<draft> with_named_amount(const draft& so_far) const {
    for (const auto& [name, layout] : {std::pair(column_meaning::count, table_layout::counts),
                                       std::pair(column_meaning::weight, table_layout::weights),
                                       std::pair(column_meaning::density, table_layout::density)}) {
      if (const auto column = only(so_far.numbers, name))
        return so_far.with(&draft::amount, *column, layout);
    }
    return {};
  }

  draft free_columns() const {
    draft start{given_};
    for (std::size_t column = 0; column < table_.columns.size(); ++column) {
      if (!at(column).texts.empty()) start.words.push_back(column);
      if (!at(column).numbers.empty() && !columns::is_index(table_, column))
        start.numbers.push_back(column);
    }
    for (const unused_column& each : given_.unused) start.take(each.column);
    const list all_numbers = start.numbers;
    for (const auto& part : {given_.value, given_.upper, given_.amount, given_.group, given_.names,
                             given_.censored, given_.exposure}) {
      if (part) start.take(*part);
    }
    if (given_.layout >= table_layout::rows) return start;
    for (const std::size_t column : list(start.numbers)) {
      const std::string_view reason = columns::restatement(table_, column, all_numbers);
      // The last column beside the outcomes holds their amounts, in whatever unit.
      const bool needed = start.numbers.size() < (start.words.empty() && !start.amount ? 3 : 2) &&
                          !start.amount && !start.value;
      if (!reason.empty() && !needed) start.leave_out(column, reason);
    }
    return start;
  }

  bool is_wide(const draft& start) const {
    if (table_.for_models || names_a_column() || start.numbers.size() < 2) return false;
    const auto named = with_named_amount(start);
    if (!named) return true;
    // Among many bins, one may just happen to be called "n" or "share".
    const std::string& name = at(*named->amount).name;
    return start.numbers.size() > (name.size() == 1 ? 3 : 2) &&
           (name.size() == 1 || is_one_of(name, {"share"})) &&
           !only(start.numbers, column_meaning::lower_edge);
  }

  // A histogram in each row, or in each column.

  void choose_names(draft next) {
    if (next.numbers.empty()) return;
    const std::size_t rows = at(next.numbers[0]).numbers.size();
    // A damaged column of numbers stays a bin, so that reading it fails.
    list texts = next.words;
    std::erase_if(texts, [&](std::size_t column) { return columns::is_damaged(table_, column); });
    if (!next.names && !next.unnamed && !texts.empty()) {
      // In a single row, text amid the bins is more likely a damaged number.
      const std::size_t text = texts[0];
      const bool leads = text < next.numbers[0] ||
                         (text == 1 && columns::meaning(table_, 0) == column_meaning::row_name);
      if (leads || rows > 1) next.names = next.take(text);
    } else if (!next.names && !next.unnamed && columns::is_index(table_, 0) &&
               !columns::counts_up(at(0))) {
      next.names = 0;
    }
    for (const std::size_t column : texts) {
      if (next.names && column != next.names && rows > 1) next.leave_out(column, "text");
    }
    if (!next.unnamed && !next.numbers.empty()) {
      leave_out_preamble(next);
      choose_keys(next);
    }
    const bool pair = next.numbers.size() == 2 && next.words.empty() && !next.names &&
                      !given_.layout && !next.unnamed;
    for (int value = 0; pair && value < 2; ++value) {
      const std::size_t outcomes = next.numbers[value], counts = next.numbers[1 - value];
      if (columns::may_tally(at(outcomes), at(counts)) || (value == 0 && !found_.empty()))
        found_.push_back(next.with(&draft::value, outcomes).counting(counts));
    }
    choose_direction(next);
  }

  /// Numbers ahead of the names, with the bins behind them, describe the row.
  void leave_out_preamble(draft& next) const {
    const auto bins = std::upper_bound(next.numbers.begin(), next.numbers.end(), next.names);
    if (bins == next.numbers.begin() || bins - next.numbers.begin() >= next.numbers.end() - bins)
      return;
    for (const std::size_t column : list(next.numbers.begin(), bins))
      next.leave_out(column, "ahead of the names");
    const auto others = static_cast<double>(next.numbers.size() - 1);
    if (patterns::all_within(at(next.numbers[0]).numbers, others, others))
      next.leave_out(next.numbers[0], "the number of bins");
  }

  /// Identifiers stand at either end of a row.
  void choose_keys(draft& next) {
    list ends = next.numbers;
    if (ends.size() > 4) ends.erase(ends.begin() + 3, ends.end() - 1);
    for (const std::size_t column : ends) {
      if (next.numbers.size() < 2) return;
      const verdict key = columns::is_key(table_, column, next.numbers, next.names.has_value());
      const bool transposed = given_.layout == table_layout::columns;
      const bool labels_bins = transposed && !next.names && column == ends[0];
      if (!labels_bins && (key == verdict::no || (key == verdict::perhaps && given_.layout)))
        continue;
      draft keyed = next.names ? next : next.with(&draft::names, column);
      if (next.names) keyed.leave_out(column, "an identifier");
      if (key == verdict::yes || labels_bins) {
        next = keyed;
      } else if (keyed.numbers.size() > 1 || next.names) {
        add_histograms(keyed, table_layout::rows);
        if (!next.names) add_histograms(keyed, table_layout::columns);
      } else {
        add_pair(next, column, keyed.numbers[0]);
      }
    }
  }

  /// One number for each key is its count or, if the key is a number too, an observation.
  void add_pair(draft next, std::size_t key, std::size_t numbers) {
    next.names = {};
    const bool serial = columns::is_identifier(at(key)) && columns::counts_up(at(key));
    if (!serial || at(key).numbers.empty())
      found_.push_back(next.with(&draft::value, key).counting(numbers));
    if (!at(key).numbers.empty()) found_.push_back(next.observing(numbers));
  }

  void choose_direction(const draft& next) {
    if (given_.layout >= table_layout::rows || !next.names || given_.names)
      return add_histograms(next, given_.layout.value_or(table_layout::rows));
    if (next.numbers.size() == 1) return add_pair(next, *next.names, next.numbers[0]);
    const auto is_whole = [](double total) {
      return std::abs(total - 1) < 0.011 || std::abs(total - 100) < 0.25;
    };
    double first_row = 0;
    bool shares_down = at(next.numbers[0]).numbers.size() > 2;
    for (const std::size_t column : next.numbers) {
      first_row += at(column).numbers[0];
      shares_down &= is_whole(patterns::sum(at(column).numbers));
    }
    const bool labels_bins = columns::holds_bands(at(*next.names)) ||
                             is_one_of(at(*next.names).name, {"bin", "outcome"});
    add_histograms(next, table_layout::rows);
    if (!is_whole(first_row) && (shares_down || labels_bins))
      add_histograms(next, table_layout::columns);
  }

  void add_histograms(draft next, table_layout layout) {
    next.layout = layout;
    std::merge(next.numbers.begin(), next.numbers.end(), next.words.begin(), next.words.end(),
               std::back_inserter(next.bins));
    found_.push_back(next);
  }

  // Limits, or counts of events with their exposure.

  /// With the column that is named as counts, if there is one and none was chosen.
  draft perhaps_counted(const draft& start) const {
    const auto counts = only(start.numbers, column_meaning::count);
    if (counts && !start.amount && !given_.layout) return start.counting(*counts);
    draft next = start;
    if (!next.amount) next.layout = table_layout::observations;
    return next;
  }

  /// Adds any reading as limits, and returns whether it rules out the others.
  bool settles_limits(const draft& start) {
    draft next = perhaps_counted(start);
    verdict found = verdict::yes;
    if (start.binned && start.value && start.upper && !start.amount && start.numbers.empty()) {
      next.binned = false;
    } else if (!start.limits) {
      const auto lower = only(next.numbers, column_meaning::lower_edge);
      const auto upper = only(next.numbers, column_meaning::upper_edge);
      if (!lower || !upper || start.value || start.upper || start.censored || start.uncensored)
        return false;
      next = next.with(&draft::value, *lower).with(&draft::upper, *upper);
      // The bins of several groups overlap too, and any other numbers may be their counts.
      const bool counted = next.amount || !next.numbers.empty();
      if (next.amount && (next.group || !next.words.empty() || !next.numbers.empty())) return false;
      found = columns::are_limits(at(*lower), at(*upper), counted);
      if (!next.amount && !next.numbers.empty()) found = std::min(found, verdict::perhaps);
    }
    next.limits = true;
    if (found != verdict::no) found_.push_back(next);
    return found == verdict::yes;
  }

  /// The same for a column that is named as an exposure.
  bool settles_exposure(draft& start) {
    const auto named = std::ranges::find_if(
        start.numbers, [&](std::size_t column) { return columns::is_exposure(at(column)); });
    if (named == start.numbers.end() || start.amount || start.binned || start.censored)
      return false;
    const std::size_t exposure = *named;
    if (start.value) {
      start.leave_out(exposure, "an exposure that was not asked for");
      return false;
    }
    draft next = start.with(&draft::exposure, exposure);
    std::erase_if(next.numbers, [&](std::size_t column) {
      return !patterns::are_whole(patterns::levels(at(column).numbers));
    });
    add_exposed(next);
    return !next.numbers.empty() && !with_named_amount(next);
  }

  void add_exposed(draft next) {
    next.words.clear();
    if (next.layout == table_layout::columns) return add_histograms(next, table_layout::columns);
    // The events are counts too, and may have been given as such.
    if (!next.value && next.numbers.empty()) std::swap(next.value, next.amount);
    if (next.value) return found_.push_back(perhaps_counted(next));
    if (next.numbers.size() > 1 && !names_a_column()) add_histograms(next, table_layout::columns);
    for (const std::size_t column : next.numbers)
      found_.push_back(perhaps_counted(next.with(&draft::value, column)));
  }

  // A value in each row, perhaps with its amount.

  /// An identifier is a category only if nothing else labels the counts.
  draft without_identifiers(draft next) const {
    const bool counted = next.amount || with_named_amount(next);
    const bool labelled =
        std::any_of(next.words.begin(), next.words.end(),
                    [&](std::size_t column) { return patterns::are_distinct(at(column).texts); });
    for (const std::size_t column : list(next.numbers)) {
      const bool spare =
          counted ? labelled && !next.group
                  : next.numbers.size() > 1 || (!table_.for_models && !next.words.empty() &&
                                                columns::counts_up(at(column)));
      if (spare && !next.value && columns::is_identifier(at(column)))
        next.leave_out(column, "an identifier");
    }
    return next;
  }

  void choose_amount(const draft& start) {
    if (start.amount) return choose_value(start);
    const auto named = start.layout ? std::nullopt : with_named_amount(start);
    if (start.binned) {
      if (named) return choose_value(*named);
      for (const std::size_t column : start.numbers) choose_value(start.counting(column));
      return;
    }
    if (start.value) {
      // "weight" and "density" are as often things that were measured.
      if (named && named->layout == table_layout::counts) add_observations(*named);
      return add_observations(start.observing(*start.value));
    }
    if (!named) return choose_unnamed(start);

    const std::size_t amount = *named->amount;
    const bool measured = is_one_of(at(amount).name, {"weight", "density"});
    if (!named->numbers.empty()) {
      choose_value(*named);
      if (!table_.for_models || !is_one_of(at(amount).name, {"weight", "share"})) return;
      if (std::none_of(found_.begin(), found_.end(), std::mem_fn(&table_reading::binned)))
        for (const std::size_t column : start.numbers) add_observations(start.observing(column));
    } else if (!start.words.empty()) {
      table_.for_models ? choose_unnamed(start) : choose_value(*named);
    } else if (columns::is_index(table_, 0) && !columns::counts_up(at(0))) {
      found_.push_back(named->with(&draft::value, 0));
      add_observations(start.observing(amount));
    } else {
      if (!table_.for_models && !measured) choose_value(*named);
      if (table_.for_models || named->layout == table_layout::counts || measured)
        add_observations(start.observing(amount));
    }
  }

  /// No name says that a column counts.
  void choose_unnamed(const draft& start) {
    const list& numbers = start.numbers;
    const auto is_label = [&](std::size_t column) {
      const std::vector<std::string>& texts = at(column).texts;
      if (table_.for_models)
        return columns::holds_bands(at(column)) && patterns::are_distinct(texts);
      return 2 * std::count(texts.begin(), texts.end(), "") < std::ssize(texts);
    };
    const auto label = std::find_if(start.words.begin(), start.words.end(), is_label);
    if (numbers.size() == 1 && label != start.words.end() && !start.layout) {
      const draft tally = with_named_amount(start).value_or(start.counting(numbers[0]));
      return choose_value(table_.for_models ? tally.with(&draft::value, *label) : tally);
    }
    for (const std::size_t column : numbers.empty() ? start.words : numbers)
      add_observations(start.observing(column));
    if (numbers.size() == 2 && !start.layout && patterns::are_whole(at(numbers[1]).numbers))
      found_.push_back(start.with(&draft::value, numbers[0]).counting(numbers[1]));
  }

  /// Exact ones, unless another column may mark some as censored.
  void add_observations(draft next) {
    list others = next.words;
    others.insert(others.end(), next.numbers.begin(), next.numbers.end());
    const bool open = table_.for_models && !next.binned && next.layout != table_layout::density &&
                      !at(*next.value).numbers.empty();
    for (const std::size_t flags : others) {
      if (!open || next.censored || next.uncensored) break;
      const verdict marks = columns::marks_censoring(at(flags), at(*next.value));
      if (marks == verdict::no) continue;
      found_.push_back(next.with(&draft::censored, flags));
      if (marks == verdict::yes) return;
      next.uncensored = true;
    }
    found_.push_back(next);
  }

  void choose_value(draft next) {
    if (!next.value && !next.upper) choose_edges(next);
    if (!next.value && !next.upper) {
      auto named = only(next.numbers, column_meaning::outcome);
      if (!named) named = only(next.words, column_meaning::outcome);
      if (named) next.value = next.take(*named);
    }
    if (!table_.for_models) return choose_labels(next);
    if (next.value || next.upper) return add_outcomes(next);
    for (const std::size_t column : next.numbers.empty() ? next.words : next.numbers)
      add_outcomes(next.with(&draft::value, column));
  }

  void choose_edges(draft& next) const {
    auto lower = only(next.numbers, column_meaning::lower_edge);
    auto upper = only(next.numbers, column_meaning::upper_edge);
    if (!lower != !upper) {
      // Alone, "min" or "high" is more often a thing that was measured.
      const table_column& side = at(lower ? *lower : *upper);
      next.equal_widths = !is_one_of(side.name, {"min", "max", "low", "high"}) &&
                          (table_.for_models || patterns::even_step(side.numbers) > 0);
      if (!next.equal_widths) lower = upper = {};
    }
    if (!lower && !upper) lower = only(next.numbers, column_meaning::edge);
    if (lower) next.value = next.take(*lower);
    if (upper) next.upper = next.take(*upper);
    next.binned = lower || upper;
  }

  /// Outcomes in even steps other than 1 may be the edges of bins.
  void add_outcomes(draft next) {
    if (next.censored && !next.binned) return found_.push_back(next);
    if (!next.binned && !at(*next.value).numbers.empty() &&
        at(*next.value).numbers.back() == HUGE_VAL) {
      std::swap(next.value, next.upper);
      next.binned = next.equal_widths = true;
    }
    add_observations(next);
    if (next.binned || given_.value || next.layout == table_layout::density) return;
    const table_column& values = at(*next.value);
    const double step = patterns::even_step(values.numbers);
    if (step == 0 || step == 1 || values.numbers.size() < 4 ||
        text::has_word(values.name,
                       {"value", "values", "outcome", "x", "mid", "midpoint", "centre", "center"}))
      return;
    if (values.numbers[0] != 0 && !text::has_word(values.name, {"bin", "bins", "bucket", "edge"}))
      return;
    draft edges = next;
    edges.binned = edges.equal_widths = true;
    found_.push_back(edges);
    std::swap(edges.value, edges.upper);
    found_.push_back(edges);
  }

  /// The category stands next to its counts, and any group beyond it.
  void choose_labels(draft next) {
    list others;
    std::merge(next.numbers.begin(), next.numbers.end(), next.words.begin(), next.words.end(),
               std::back_inserter(others));
    const bool placed = next.value || next.upper;
    const std::size_t parts = !placed + (!next.group && !given_.value && !given_.upper);
    if (parts == 0) return found_.push_back(next);
    const bool counts_first = next.value.value_or(others.empty() ? 0 : others[0]) > next.amount;
    if (counts_first) std::reverse(others.begin(), others.end());
    while (!counts_first && !others.empty() && others.back() > next.amount &&
           at(others.back()).numbers.empty()) {
      next.leave_out(others.back(), "text");
      others.pop_back();
    }
    const bool measured =
        placed && !others.empty() && !at(others[0]).numbers.empty() && others[0] > next.value;
    if (others.size() > parts || measured || (others.empty() && !placed && next.group)) return;
    if (!placed && !others.empty()) {
      next.value = next.take(others.back());
      others.pop_back();
    }
    if (!others.empty()) next.group = next.take(others.back());
    found_.push_back(next);
  }

  const table_sample& table_;
  const table_reading& given_;
  std::vector<table_reading> found_;
};

std::string title(const table_sample& table, std::size_t column) {
  const std::string& name = table.columns[column].name;
  return name.empty() ? fmt::format("column {}", column + 1)
                      : "'" + text::printable(name, 32) + "'";
}

}  // namespace

std::vector<table_reading> readings_of(const table_sample& table, const table_reading& given) {
  std::size_t rows = 0;
  for (const table_column& column : table.columns) {
    const std::size_t size = column.numbers.size() + column.texts.size();
    if (size != 0 && rows != 0 && size != rows) fail("the columns of a table differ in length");
    rows = std::max(rows, size);
  }
  std::vector<table_reading> found = interpreter(table, given).run();
  // Two lines of evidence may lead to one reading.
  for (auto at = found.begin(); at != found.end() && found.size() < 20; ++at) {
    const std::string words = describe(table, *at);
    const auto same = [&](const table_reading& other) { return describe(table, other) == words; };
    found.erase(std::remove_if(at + 1, found.end(), same), found.end());
  }
  return found;
}

std::string describe(const table_sample& table, const table_reading& reading) {
  std::string words;
  const auto add = [&](std::string_view part, std::optional<std::size_t> column) {
    if (column)
      words += fmt::format("{}{} {}", words.empty() ? "" : ", ", part, title(table, *column));
  };
  if (reading.layout >= table_layout::rows) {
    const bool in_rows = reading.layout == table_layout::rows;
    words = fmt::format("a {} in each {}", reading.exposure ? "data set" : "histogram",
                        in_rows ? "row" : "column");
    add(in_rows ? "named by" : "over the bins in", reading.names);
    for (std::size_t bin = 0; bin < std::min<std::size_t>(4, reading.bins.size()); ++bin) {
      words += bin > 0 ? ", " : in_rows ? ", with the bins " : ": ";
      words += bin == 3 && reading.bins.size() > 4 ? "…" : title(table, reading.bins[bin]);
    }
  }
  const bool both_edges = reading.binned && !reading.upper && !reading.equal_widths;
  add(both_edges       ? "edges in"
      : reading.limits ? "lower limits in"
      : reading.binned ? "lower edges in"
      : reading.amount ? "outcomes in"
                       : "observations in",
      reading.value);
  add(reading.limits ? "upper limits in" : "upper edges in", reading.upper);
  add(reading.layout == table_layout::density   ? "a density in"
      : reading.layout == table_layout::weights ? "weights in"
                                                : "counts in",
      reading.amount);
  add("exposure in", reading.exposure);
  add("grouped by", reading.group);
  add("censored by", reading.censored);
  if (reading.uncensored) words += ", none censored";
  for (std::size_t at = 0; at < std::min<std::size_t>(4, reading.unused.size()); ++at) {
    add("without", reading.unused[at].column);
    words += " (" + reading.unused[at].reason + ")";
  }
  return words;
}

}  // namespace kullback
