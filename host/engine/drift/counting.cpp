#include "host/engine/drift/counting.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "host/engine/drift/dates.hpp"
#include "host/engine/fail.hpp"
#include "host/text/edges.hpp"
#include "kernels/cpu/threads.hpp"

namespace kullback {
namespace {

std::vector<std::string> labels_between(const std::vector<double>& edges, const column_side& side) {
  std::vector<std::string> ends, labels;
  double largest = 1;
  for (const double edge : edges)
    largest = std::isinf(edge) ? largest : std::max(largest, std::abs(edge));
  // With all of its whole digits, 25,000 needs no exponent.
  const int digits =
      text::digits_apart(edges, std::min(1 + static_cast<int>(std::log10(largest)), 9));
  const auto within_days = [](double low, double high) { return high - low < 3 * 86400; };
  const bool with_time = side.kind == column_kind::date && any_has_time(edges) &&
                         std::adjacent_find(edges.begin(), edges.end(), within_days) != edges.end();
  for (const double edge : edges) {
    ends.push_back(side.kind == column_kind::date
                       ? dates::label(with_time ? edge : std::ceil(edge / 86400) * 86400, with_time)
                       : fmt::format("{:.{}g}", edge, digits));
  }
  for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
    const bool open_below = std::isinf(edges[bin]), open_above = std::isinf(edges[bin + 1]);
    labels.push_back(open_below == open_above ? fmt::format("[{}, {}{}", ends[bin], ends[bin + 1],
                                                            bin + 2 == edges.size() ? ']' : ')')
                     : open_below             ? "< " + ends[bin + 1]
                                              : ">= " + ends[bin]);
  }
  return labels;
}

/// One column's counts. Of a group's slots, the first is for values below the bins, and the last
/// two for those above them and for missing ones.
class column_counter {
 public:
  column_counter(const column_pair& pair, const grouping& groups, const bin_choice& choice)
      : pair_(pair), groups_(groups), made_{pair[0].given->name, pair[0].kind} {
    made_.kind == column_kind::category ? label_categories() : label_numbers(choice);
    slots_ = std::ssize(made_.labels) + 3;
    const double bytes = 64.0 * static_cast<double>(slots_) * static_cast<double>(groups.size());
    // Asking what is free takes longer than a small job does.
    if (bytes > 1e8 && bytes > static_cast<double>(available_memory())) {
      fail("the column {} has {} bins in each of {} groups, which would take {:.1f} GB",
           in_quotes(made_.name), made_.labels.size(), groups.size(), bytes / 1e9);
    }
    for (const int side : {0, 1})
      counts_[side].resize(slots_ * (groups.of_row[side].empty() ? 1 : groups.size() + 1));
  }

  /// So many that clearing and merging a task's own counts costs little.
  std::int64_t rows_per_task(int side) const {
    return std::max<std::int64_t>(1 << 18, 8 * std::ssize(counts_[side]));
  }

  /// Several threads may call it at once.
  void count(int side, std::int64_t first, std::int64_t end) {
    std::vector<std::int64_t> own(counts_[side].size());
    const std::vector<std::int32_t>& group_of = groups_.of_row[side];
    double scratch[sample::block_size];
    std::int32_t slots[sample::block_size];
    for (; first < end; first += sample::block_size) {
      const sample::block values = pair_[side].values.read(first, end, scratch);
      place(side, values, slots);
      if (group_of.empty()) {
        for (const std::int32_t slot : std::span(slots, values.size())) ++own[slot];
      } else {
        const std::int32_t* group = &group_of[first];
        for (const std::int32_t slot : std::span(slots, values.size()))
          ++own[*group++ * slots_ + slot];
      }
    }
    const std::lock_guard guard(merging_);
    std::transform(own.begin(), own.end(), counts_[side].begin(), counts_[side].begin(),
                   std::plus());
  }

  counted_column finish() {
    const std::vector<std::int64_t> totals[] = {summed(0), summed(1)};
    const std::vector<std::int64_t> kept = slots_in_use(totals[0], totals[1]);
    const auto append = [&](std::vector<double>& to, const std::int64_t* counts) {
      for (const std::int64_t slot : kept) to.push_back(static_cast<double>(counts[slot]));
    };
    if (groups_.of_row[1].empty()) append(made_.reference, totals[1].data());
    for (std::int64_t group = 0; group < groups_.size(); ++group) {
      append(made_.current, &counts_[0][group * slots_]);
      if (groups_.of_row[1].empty()) continue;
      const std::int64_t* own = &counts_[1][group * slots_];
      const bool is_there = std::any_of(own, own + slots_, [](std::int64_t n) { return n > 0; });
      append(made_.reference, is_there ? own : totals[1].data());
    }
    if (made_.kind == column_kind::category || made_.kind == column_kind::boolean ||
        (made_.kind == column_kind::number && !made_.bins.values.empty()))
      name_new_categories(totals[0], totals[1]);
    return std::move(made_);
  }

 private:
  /// In the order of their labels, so that no result depends on the order of the rows.
  void label_categories() {
    std::vector<std::pair<std::string_view, std::int32_t*>> used;
    for (const int side : {0, 1}) {
      const std::size_t codes = pair_[side].uses.size();
      slot_of_code_[side].resize(codes);
      for (std::size_t code = 0; code < codes; ++code) {
        if (pair_[side].uses[code] > 0)
          used.emplace_back(pair_[side].given->labels[code], &slot_of_code_[side][code]);
      }
    }
    std::ranges::sort(used, [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [label, slot] : used) {
      if (made_.labels.empty() || made_.labels.back() != label) made_.labels.emplace_back(label);
      *slot = static_cast<std::int32_t>(made_.labels.size());
    }
  }

  void label_numbers(const bin_choice& choice) {
    made_.bins = made_.kind == column_kind::number && !choice.edges.empty()
                     ? binning{.edges = choice.edges}
                     : choose_bins({&pair_[0].values, 1}, {&pair_[1].values, 1}, choice.count);
    const bool with_time = made_.kind == column_kind::date && any_has_time(made_.bins.values);
    for (const double value : made_.bins.values)
      made_.labels.push_back(label_of(value, pair_[0], with_time));
    points_ = made_.bins.values;
    if (made_.bins.edges.empty()) return;
    made_.labels = labels_between(made_.bins.edges, pair_[0]);
    // The last bin includes its upper edge, and nothing is above one at infinity.
    points_ = made_.bins.edges;
    points_.back() = std::nextafter(points_.back(), HUGE_VAL);
    if (std::isinf(points_.back())) points_.pop_back();
  }

  void place(int side, sample::block values, std::int32_t* slots) const {
    const auto missing = static_cast<std::int32_t>(slots_ - 1);
    if (made_.kind == column_kind::category) {
      const std::int32_t* slot_of = slot_of_code_[side].data();
      for (const double code : values)
        *slots++ = code >= 0 ? slot_of[static_cast<std::int32_t>(code)] : missing;
    } else {
      cpu::passes().rank(values, points_, slots);
      for (const double value : values) *slots++ |= missing & -static_cast<int>(std::isnan(value));
    }
  }

  /// Over the groups.
  std::vector<std::int64_t> summed(int side) const {
    std::vector<std::int64_t> totals(slots_);
    for (auto row = counts_[side].begin(); row != counts_[side].end(); row += slots_)
      std::transform(totals.begin(), totals.end(), row, totals.begin(), std::plus());
    return totals;
  }

  /// The bins' slots, and those beside them that hold anything, which become bins too.
  std::vector<std::int64_t> slots_in_use(const std::vector<std::int64_t>& current,
                                         const std::vector<std::int64_t>& reference) {
    const auto is_used = [&](std::int64_t slot) { return current[slot] + reference[slot] > 0; };
    const bool below = is_used(0), above = is_used(slots_ - 2);
    std::vector<std::int64_t> kept(made_.labels.size() + below + above);
    std::iota(kept.begin(), kept.end(), below ? 0 : 1);
    std::vector<double>& edges = made_.bins.edges;
    if (below) {
      made_.labels.insert(made_.labels.begin(), fmt::format("< {}", edges.front()));
      edges.insert(edges.begin(), -HUGE_VAL);
    }
    if (above) {
      made_.labels.push_back(fmt::format("> {}", edges.back()));
      edges.push_back(HUGE_VAL);
    }
    made_.has_missing = is_used(slots_ - 1);
    if (made_.has_missing) {
      kept.push_back(slots_ - 1);
      made_.labels.emplace_back(missing_label);
    }
    return kept;
  }

  void name_new_categories(const std::vector<std::int64_t>& current,
                           const std::vector<std::int64_t>& reference) {
    // A rare new number is only the tail of a count, where a common one may be a new code.
    const std::int64_t least = made_.kind == column_kind::number ? 5 : 1;
    std::vector<std::int64_t> unseen;
    for (std::int64_t slot = 1; slot < slots_ - 2; ++slot) {
      if (reference[slot] == 0 && current[slot] >= least) unseen.push_back(slot);
    }
    std::stable_sort(unseen.begin(), unseen.end(), [&](std::int64_t left, std::int64_t right) {
      return current[left] > current[right];
    });
    for (const std::int64_t slot : unseen) made_.new_categories.push_back(made_.labels[slot - 1]);
  }

  const column_pair& pair_;
  const grouping& groups_;
  counted_column made_;
  std::int64_t slots_ = 0;
  std::vector<double> points_;  ///< A number's slot is how many of these are at most it.
  std::array<std::vector<std::int32_t>, 2> slot_of_code_;
  std::array<std::vector<std::int64_t>, 2> counts_;
  std::mutex merging_;
};

}  // namespace

std::vector<counted_column> count_columns(const context_options& threads,
                                          std::span<const column_pair> columns,
                                          const grouping& groups, const bin_choice& bins) {
  if (!bins.edges.empty()) check_rising({.edges = bins.edges});
  std::vector<std::optional<column_counter>> counters(columns.size());
  cpu::parallel_for(threads, std::ssize(columns),
                    [&](std::int64_t at, int) { counters[at].emplace(columns[at], groups, bins); });
  struct task {
    column_counter* counter;
    int side;
    std::int64_t first, end;
  };
  std::vector<task> tasks;
  for (std::size_t at = 0; at < columns.size(); ++at) {
    for (const int side : {0, 1}) {
      const std::int64_t rows = columns[at][side].values.size();
      const std::int64_t step = counters[at]->rows_per_task(side);
      for (std::int64_t first = 0; first < rows; first += step)
        tasks.push_back({&*counters[at], side, first, std::min(first + step, rows)});
    }
  }
  cpu::parallel_for(threads, std::ssize(tasks), [&](std::int64_t at, int) {
    tasks[at].counter->count(tasks[at].side, tasks[at].first, tasks[at].end);
  });
  std::vector<counted_column> counted;
  for (std::optional<column_counter>& counter : counters) {
    counted.push_back(counter->finish());
    counter.reset();
  }
  return counted;
}

counted_column histogram(context& context, const data_column& sample, const data_column& reference,
                         const bin_choice& bins) {
  column_pair pair{column_side(sample), column_side(reference)};
  if (pair[0].values.size() == 0 || pair[1].values.size() == 0)
    fail("a sample has no observations");
  for (column_side& side : pair) {
    if (side.kind == column_kind::boolean) side.kind = column_kind::number;
  }
  if (!reconcile(pair) || pair[0].kind == column_kind::other)
    fail("{} cannot be counted with {}", describe_kind(pair[0]), describe_kind(pair[1]));
  if (!bins.edges.empty() && pair[0].kind != column_kind::number)
    fail("{} cannot be counted between edges", describe_kind(pair[0]));
  if (!bins.edges.empty()) check_rising({.edges = bins.edges});
  for (const column_side& side : pair) {
    side.values.each_block([&](std::span<const double> values) {
      const cpu::extent extent = cpu::passes().extent_of(values);
      const double ends[] = {extent.lower, extent.upper};
      for (const double value : std::isnan(extent.lower) ? values : ends) {
        if (std::isinf(value)) check_finite(value);
        if (!bins.edges.empty() && (value < bins.edges.front() || value > bins.edges.back()))
          refuse_outside({.edges = bins.edges}, value);
      }
      return true;
    });
  }
  return std::move(count_columns(context.options(), {&pair, 1}, {}, bins).front());
}

}  // namespace kullback
