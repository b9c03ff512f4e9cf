#pragma once

#include <utility>

#include "kernels/cpu/simd/pairs/measure_kernels.hpp"
#include "kernels/pairs/best_list.hpp"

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

    std::int64_t left_out(std::int64_t query) const {
      return left_out_by(query, &queries == &database);
    }
  };

  /// `lists` has room for k entries for each of `count` queries.
  selection(const search& whole, std::int64_t first, std::int64_t count, ranked_row<T>* lists)
      : search_(whole),
        sum_(whole.kernels.sum_for(whole.queries, whole.database)),
        first_(first),
        count_(count),
        lists_(lists),
        limits_(round_up(count, patch<float>::width), -math::infinity) {
    for (std::int64_t query = 0; query < count; ++query) clear(query);
    std::fill_n(limits_.begin(), count, math::infinity);
  }

  const search& whole() const { return search_; }
  std::int64_t first() const { return first_; }
  std::int64_t count() const { return count_; }
  std::int64_t scored() const { return scored_; }
  /// For each query, the largest lower bound that is of interest; then padding that passes none.
  const float* limits() const { return limits_.data(); }

  /// Sets a first limit from any k of these rows, without entering them in the list.
  void guess_limit(std::int64_t query, std::span<const std::int64_t> rows) {
    if (std::ssize(rows) <= search_.k) return;
    T worst = 0;
    for (const std::int64_t row : rows.first(search_.k + 1))
      worst = std::max(worst, sum_of(query, row));
    lower_limit(query, worst);
  }

  /// Takes as limits the last entries of a search of a sample. They may prove too low.
  void adopt_limits(const selection& sample) {
    for (std::int64_t query = 0; query < count_; ++query)
      lower_limit(query, sample.list_of(query).worst().sum);
  }

  /// After a scan under those limits, starts afresh the queries for which they were too low, and
  /// closes the others. Returns whether there were any.
  bool reopen_underestimated(const selection& sample) {
    bool any = false;
    for (std::int64_t query = 0; query < count_; ++query) {
      const bool met = list_of(query).worst().sum <= sample.list_of(query).worst().sum;
      limits_[query] = met ? -math::infinity : math::infinity;
      if (!met) clear(query);
      any = any || !met;
    }
    return any;
  }

  /// Names a pair that could be among the best. It may wait for `score_nominees`.
  KULLBACK_HD void nominate(std::int64_t query, std::int64_t row) {
    if (row == search_.left_out(first_ + query) || limits_[query] < 0) return;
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
      const best_list<T> list = list_of(query);
      const T value =
          search_.kernels.result(search_.finish, sums[at], search_.queries.row(first_ + query),
                                 search_.database.row(row), search_.database.bins);
      list.offer({value, sums[at], row});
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

  best_list<T> list_of(std::int64_t query) const { return {lists_ + query * search_.k, search_.k}; }

  void clear(std::int64_t query) {
    std::fill_n(list_of(query).entries, search_.k, ranked_row<T>::none());
    if (search_.k > entries_per_step) allow_cancelling();
  }

  T sum_of(std::int64_t query, std::int64_t row) const {
    const auto& [kernels, queries, database, finish, k] = search_;
    if (is_infinite(kernels.logs, queries, first_ + query, database, row)) return math::infinity;
    return sum_(queries.row(first_ + query), database.row(row), database.bins);
  }

  void lower_limit(std::int64_t query, T sum) {
    limits_[query] = std::min(limits_[query], static_cast<float>(passing_limit(sum)));
  }

  const search& search_;
  const typename measure_kernels<T>::pair_sum& sum_;
  std::int64_t first_;
  std::int64_t count_;
  ranked_row<T>* lists_;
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
