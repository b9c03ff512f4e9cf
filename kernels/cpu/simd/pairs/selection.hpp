#pragma once

#include <utility>

#include "kernels/cpu/best_rows.hpp"
#include "kernels/cpu/copies.hpp"
#include "kernels/cpu/simd/pairs/measure_kernels.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {

/// The best rows so far for a block of queries. A filter names the pairs that could be among
/// them, and those are scored exactly. Queries are counted from the block's first.
template <class T>
class selection {
 public:
  struct search {
    const measure_kernels<T>& kernels;
    const normalised_rows<T>& queries;
    const normalised_rows<T>& database;
    measure::finisher finish;
    std::int64_t k;
    bool searches_itself;
    /// If not null, `database` holds only its originals.
    const row_copies* copies = nullptr;

    std::int64_t left_out(std::int64_t query) const { return left_out_by(query, searches_itself); }
  };

  selection(const search& whole, std::int64_t first, std::int64_t count)
      : search_(whole),
        sum_(whole.kernels.sum_for(whole.queries, whole.database)),
        first_(first),
        count_(count),
        entries_(count * best_rows<T>::room_for(whole.k)),
        limits_(round_up(count, patch<float>::width), -math::infinity) {
    lists_.reserve(count);
    for (std::int64_t query = 0; query < count; ++query)
      lists_.emplace_back(entries_of(query), whole.k);
    std::fill_n(limits_.begin(), count, math::infinity);
  }

  const search& whole() const { return search_; }
  std::int64_t first() const { return first_; }
  std::int64_t count() const { return count_; }
  std::int64_t scored() const { return scored_; }
  best_rows<T>& list_of(std::int64_t query) { return lists_[query]; }
  /// The first k are the query's best, after its list is `cut`.
  ranked_row<T>* entries_of(std::int64_t query) const {
    return &entries_[query * best_rows<T>::room_for(search_.k)];
  }
  /// For each query, the largest lower bound that is of interest; then padding that passes none.
  const float* limits() const { return limits_.data(); }

  /// Sets a first limit from any k of these rows, without entering them in the list.
  void guess_limit(std::int64_t query, std::span<const std::int64_t> rows) {
    if (std::ssize(rows) <= search_.k || limits_[query] < math::infinity) return;
    T worst = 0;
    for (const std::int64_t row : rows.first(search_.k + 1))
      worst = std::max(worst, sum_of(query, row));
    lower_limit(query, worst);
  }

  /// Takes as limits the last entries of a search of a sample. They may prove too low.
  void adopt_limits(selection& sample) {
    for (std::int64_t query = 0; query < count_; ++query)
      lower_limit(query, sample.last_sum(query));
  }

  /// After a scan under those limits, starts afresh the queries for which they were too low, and
  /// closes the others. Returns whether there were any.
  bool reopen_underestimated(selection& sample) {
    bool any = false;
    for (std::int64_t query = 0; query < count_; ++query) {
      const bool met = last_sum(query) <= sample.last_sum(query);
      limits_[query] = met ? -math::infinity : math::infinity;
      if (!met) lists_[query].clear();
      any = any || !met;
    }
    return any;
  }

  /// Names a pair that could be among the best. It may wait for `score_nominees`.
  KULLBACK_HD void nominate(std::int64_t query, std::int64_t row) {
    if (limits_[query] < 0) return;
    nominees_[waiting_++] = {query, row};
    if (waiting_ == most_waiting) score_nominees();
  }
  int waiting() const { return waiting_; }

  __attribute__((noinline)) void score_nominees() {
    // All the sums come first, since the lists' unpredictable branches would serialise them.
    T sums[most_waiting];
    for (int at = 0; at < waiting_; ++at) sums[at] = sum_of(nominees_[at].query, nominees_[at].row);
    for (int at = 0; at < waiting_; ++at) {
      const auto [query, row] = nominees_[at];
      best_rows<T>& list = lists_[query];
      const T value =
          search_.kernels.result(search_.finish, sums[at], search_.queries.row(first_ + query),
                                 search_.database.row(row), search_.database.bins);
      const row_copies* copies = search_.copies;
      // Copies come in rising order, so once one loses the rest would.
      for (std::int64_t copy = copies != nullptr ? copies->originals[row] : row; copy >= 0;
           copy = copies != nullptr ? copies->next[copy] : -1) {
        if (copy != search_.left_out(first_ + query) && !list.offer({value, sums[at], copy})) break;
      }
      lower_limit(query, list.worst().sum);
    }
    scored_ += waiting_;
    if (scored_ % entries_per_step < std::exchange(waiting_, 0)) allow_cancelling();
  }

 private:
  static constexpr int most_waiting = 64;
  struct nominee {
    std::int64_t query, row;
  };

  T last_sum(std::int64_t query) {
    lists_[query].cut();
    return lists_[query].worst().sum;
  }

  T sum_of(std::int64_t query, std::int64_t row) const {
    const normalised_rows<T>&queries = search_.queries, &database = search_.database;
    if (is_infinite(search_.kernels.logs, queries, first_ + query, database, row))
      return math::infinity;
    return sum_(queries.row(first_ + query), database.row(row), database.bins);
  }

  void lower_limit(std::int64_t query, T sum) {
    limits_[query] = std::min(limits_[query], static_cast<float>(passing_limit(sum)));
  }

  const search& search_;
  const typename measure_kernels<T>::pair_sum& sum_;
  std::int64_t first_;
  std::int64_t count_;
  large_array<ranked_row<T>> entries_;
  std::vector<best_rows<T>> lists_;
  std::vector<float> limits_;
  nominee nominees_[most_waiting];
  int waiting_ = 0;
  std::int64_t scored_ = 0;
};

/// A database as prepared for ruling rows out.
template <class T>
class filter {
 public:
  virtual ~filter() = default;
  /// Scores every pair that could matter, in the `part`th of `parts` of the database. Returns how
  /// many pairs it could not rule out.
  virtual std::int64_t scan(selection<T>& best, std::int64_t part, std::int64_t parts) const = 0;
};

/// Scores every pair that could matter among the rows from `first` to `end`, or among those that
/// `chosen` lists there. The tiled kernel's sums stand in for lower bounds.
template <class T>
void scan_directly(selection<T>& best, std::int64_t first, std::int64_t end,
                   const std::int64_t* chosen = nullptr);

/// Rules rows out by an integer product of the features of the measure's centred form.
template <class T>
std::unique_ptr<filter<T>> make_integer_filter(const context_options& options,
                                               const measure_kernels<T>& kernels,
                                               const normalised_rows<T>& database);

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
