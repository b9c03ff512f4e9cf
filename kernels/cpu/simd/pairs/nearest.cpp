#include "kernels/cpu/simd/kernels.hpp"
#include "kernels/cpu/simd/pairs/selection.hpp"

namespace kullback::cpu::KULLBACK_ISA {
namespace pairs {
namespace {

/// For one search of a few queries. It borrows the rows, and normalises them a block at a time, in
/// the cache.
template <class T>
class streamed_database final : public prepared_database<T> {
 public:
  streamed_database(const context_options& options, const database_job<T>& job)
      : options_(options),
        argument_(job.argument),
        rows_(job.rows),
        rules_(job),
        kernels_(measure_kernels<T>::of(job.measure)) {}

  void search(std::optional<matrix_view<const T>> given, neighbours<T> out) override {
    const cancellation_scope cancellable(options_);
    const normalised_rows<T> queries(options_, "queries", given.value_or(rows_), rules_.p_format,
                                     kernels_.logs);
    const large_array<T> values = values_against(queries);
    const large_array<ranked_row<T>> entries(best_rows<T>::room_for(out.values.columns));
    for (std::int64_t query = 0; query < queries.rows; ++query) {
      best_rows<T> list(entries.data(), out.values.columns);
      const std::int64_t left_out = left_out_by(query, !given);
      for (std::int64_t row = 0; row < rows_.rows; ++row) {
        allow_cancelling(row);
        // Rows come in rising order, so a tie loses.
        const T value = values[row * queries.rows + query];
        if (value < list.worst().value && row != left_out) list.offer({value, value, row});
      }
      list.write(out, query, left_out);
    }
  }

 private:
  large_array<T> values_against(const normalised_rows<T>& queries) const {
    const measure::finisher finish = measure::finisher::of(rules_);
    large_array<T> values(rows_.rows * queries.rows);
    const std::int64_t block_rows =
        ceil_div(tuning::streamed_block_bytes / sizeof(T), rows_.columns + 1);
    parallel_runs(options_, rows_.rows, block_rows, [&](std::int64_t first, std::int64_t end) {
      const normalised_rows<T> block = in_tile({{argument_, first}}, [&] {
        return normalised_rows<T>(options_, argument_, rows_.slice(first, end - first),
                                  rules_.format_of(argument_), kernels_.logs);
      });
      const auto& sum = kernels_.sum_for(queries, block);
      T* target = &values[first * queries.rows];
      for (std::int64_t row = 0; row < block.rows; ++row) {
        for (std::int64_t query = 0; query < queries.rows; ++query) {
          const T *p = queries.row(query), *q = block.row(row);
          *target++ = kernels_.result(finish, sum(p, q, block.bins), p, q, block.bins);
        }
      }
    });
    return values;
  }

  const context_options& options_;
  std::string_view argument_;
  matrix_view<const T> rows_;
  comparison_rules rules_;
  measure_kernels<T> kernels_;
};

template <class T>
class filtered_database final : public prepared_database<T> {
 public:
  filtered_database(const context_options& options, const database_job<T>& job)
      : options_(options),
        rules_(job),
        kernels_(measure_kernels<T>::of(job.measure)),
        rows_(options, job.argument, job.rows, job.format_of(job.argument), kernels_.logs),
        copies_(find_copies(
            options,
            {reinterpret_cast<const char*>(rows_.masses), rows_.rows * rows_.bins * sizeof(T)},
            rows_.rows)),
        searched_(copies_ ? originals_.emplace(rows_, copies_->originals) : rows_) {
    if (kernels_.centred_features > 0 && searched_.rows >= tuning::least_filtered_rows &&
        rows_.can_be_centred()) {
      filter_ = make_integer_filter(options, kernels_, searched_);
    }
  }

  void search(std::optional<matrix_view<const T>> given, neighbours<T> out) override {
    const cancellation_scope cancellable(options_);
    std::optional<normalised_rows<T>> own_queries;
    if (given) own_queries.emplace(options_, "queries", *given, rules_.p_format, kernels_.logs);
    const normalised_rows<T>& queries = given ? *own_queries : rows_;
    if (queries.rows == 0) return;
    const std::int64_t k = out.values.columns;
    const typename selection<T>::search whole{kernels_,
                                              queries,
                                              searched_,
                                              measure::finisher::of(rules_),
                                              k,
                                              !given,
                                              copies_ ? &*copies_ : nullptr};

    const std::int64_t block_size = queries_per_task(queries.rows, k);
    const std::int64_t blocks = ceil_div(queries.rows, block_size);
    const std::int64_t parts = parts_for(queries.rows, blocks, k);
    // A query whose search is split has a list for each part, and those are merged at the end.
    const large_array<ranked_row<T>> split_lists(parts > 1 ? parts * queries.rows * k : 0);
    parallel_for(options_, blocks * parts, [&](std::int64_t task, int) {
      const std::int64_t first = task / parts * block_size, part = task % parts;
      const std::int64_t count = std::min(block_size, queries.rows - first);
      selection<T> best(whole, first, count);
      select(best, part, parts);
      for (std::int64_t query = first; query < first + count; ++query) {
        best_rows<T>& list = best.list_of(query - first);
        if (parts == 1) {
          list.write(out, query, whole.left_out(query));
        } else {
          list.cut();
          std::copy_n(best.entries_of(query - first), k,
                      &split_lists[(part * queries.rows + query) * k]);
        }
      }
    });
    const large_array<ranked_row<T>> merged(parts > 1 ? best_rows<T>::room_for(k) : 0);
    for (std::int64_t query = 0; parts > 1 && query < queries.rows; ++query) {
      best_rows<T> list(merged.data(), k);
      for (std::int64_t at = 0; at < parts * k; ++at) {
        allow_cancelling(at);
        list.offer(split_lists[(at / k * queries.rows + query) * k + at % k]);
      }
      list.write(out, query, whole.left_out(query));
    }
  }

 private:
  void scan(selection<T>& best, std::int64_t part, std::int64_t parts) const {
    if (filter_ && best.whole().queries.can_be_centred()) {
      filter_->scan(best, part, parts);
    } else {
      scan_directly(best, searched_.rows * part / parts, searched_.rows * (part + 1) / parts);
    }
  }

  /// From no limit, a scan enters k log(rows / k) rows only to drop them. For a large k, a sample
  /// gives a limit that about k rows meet.
  void select(selection<T>& best, std::int64_t part, std::int64_t parts) const {
    constexpr std::int64_t share = tuning::search_sample_parts;
    auto smaller = best.whole();
    if (smaller.k < 2 * share || 2 * searched_.rows < 3 * smaller.k * parts)
      return scan(best, part, parts);
    const double expected = 1.0 * smaller.k / share;
    smaller.k = static_cast<std::int64_t>(expected + 4 * std::sqrt(expected) + 2);
    selection<T> sample(smaller, best.first(), best.count());
    scan(sample, part * share, parts * share);
    best.adopt_limits(sample);
    scan(best, part, parts);
    if (best.reopen_underestimated(sample)) scan(best, part, parts);
  }

  /// In blocks that divide evenly among the threads.
  std::int64_t queries_per_task(std::int64_t queries, std::int64_t k) const {
    constexpr std::int64_t unit = patch<float>::width;
    const std::int64_t query_bytes =
        rows_.bins * (sizeof(T) + 2) + best_rows<T>::room_for(k) * sizeof(ranked_row<T>);
    const std::int64_t most =
        std::max(unit, std::min(tuning::search_task_bytes / query_bytes,
                                tuning::search_task_terms / (rows_.rows * rows_.bins)));
    const std::int64_t tasks = round_up(ceil_div(queries, most), thread_count(options_));
    return round_up(ceil_div(queries, tasks), unit);
  }

  /// Splits the database only if there are too few queries to busy the threads.
  std::int64_t parts_for(std::int64_t queries, std::int64_t blocks, std::int64_t k) const {
    const std::int64_t worth = searched_.rows * rows_.bins * std::min<std::int64_t>(queries, 8) /
                               tuning::search_part_terms;
    return std::max<std::int64_t>(
        1, std::min({thread_count(options_) / blocks, worth, searched_.rows / (16 * k)}));
  }

  const context_options& options_;
  comparison_rules rules_;
  measure_kernels<T> kernels_;
  normalised_rows<T> rows_;
  std::optional<row_copies> copies_;
  std::optional<normalised_rows<T>> originals_;
  const normalised_rows<T>& searched_;
  std::unique_ptr<filter<T>> filter_;
};

}  // namespace
}  // namespace pairs

template <class T>
std::unique_ptr<prepared_database<T>> cpu_histograms<T>::prepare(const database_job<T>& job) {
  if (job.expected_queries > 0 && job.expected_queries < tuning::least_tiled_rows)
    return std::make_unique<pairs::streamed_database<T>>(options_, job);
  return std::make_unique<pairs::filtered_database<T>>(options_, job);
}

template std::unique_ptr<prepared_database<float>> cpu_histograms<float>::prepare(
    const database_job<float>&);
template std::unique_ptr<prepared_database<double>> cpu_histograms<double>::prepare(
    const database_job<double>&);

}  // namespace kullback::cpu::KULLBACK_ISA
