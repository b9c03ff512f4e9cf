#include "kernels/cpu/simd/pairs/operations.hpp"

#include "kernels/cpu/memory.hpp"
#include "kernels/cpu/simd/pairs/selection.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

/// For one search of a few queries. It borrows the rows, and normalises them a block at a time, in
/// the cache.
template <class T>
class streamed_database final : public prepared_database<T> {
 public:
  streamed_database(const context_options& options, std::string_view argument,
                    matrix_view<const T> rows, const pair_rules& rules)
      : options_(options),
        argument_(argument),
        rows_(rows),
        rules_(rules),
        kernels_(measure_kernels<T>::of(rules.measure)) {}

  void search(std::optional<matrix_view<const T>> given, neighbours<T> out) override {
    const normalised_rows<T> queries(options_, "queries", given.value_or(rows_), rules_.pseudocount,
                                     kernels_.logs);
    const large_array<T> sums = sums_against(queries);
    const measure::finisher finish = measure::finisher_at(rules_.measure, rules_.units_per_nat);
    for (std::int64_t query = 0; query < queries.rows; ++query) {
      std::vector entries(out.values.columns, candidate<T>::none());
      const best_list<T> list{entries.data(), out.values.columns};
      const std::int64_t left_out = left_out_by(query, !given);
      for (std::int64_t row = 0; row < rows_.rows; ++row) {
        // Rows come in rising order, so a tie loses.
        const T sum = sums[row * queries.rows + query];
        if (sum < list.worst().sum && row != left_out) list.offer({finish(sum), sum, row});
      }
      list.write(out, query, left_out);
    }
  }

 private:
  large_array<T> sums_against(const normalised_rows<T>& queries) const {
    large_array<T> sums(rows_.rows * queries.rows);
    const std::int64_t block_rows = pieces((1 << 17) / sizeof(T), rows_.columns + 1);
    parallel_runs(options_, rows_.rows, block_rows, [&](std::int64_t first, std::int64_t end) {
      const normalised_rows<T> block = in_tile({{argument_, first}}, [&] {
        return normalised_rows<T>(options_, argument_, rows_.slice(first, end - first),
                                  rules_.pseudocount, kernels_.logs);
      });
      const auto sum = kernels_.sum_for(queries, block);
      T* target = &sums[first * queries.rows];
      for (std::int64_t row = 0; row < block.rows; ++row) {
        for (std::int64_t query = 0; query < queries.rows; ++query) {
          *target++ = sum(queries.row(query), block.row(row), block.bins);
        }
      }
    });
    return sums;
  }

  const context_options& options_;
  std::string_view argument_;
  matrix_view<const T> rows_;
  pair_rules rules_;
  measure_kernels<T> kernels_;
};

template <class T>
class filtered_database final : public prepared_database<T> {
 public:
  filtered_database(const context_options& options, std::string_view argument,
                    matrix_view<const T> rows, const pair_rules& rules)
      : options_(options),
        rules_(rules),
        kernels_(measure_kernels<T>::of(rules.measure)),
        rows_(options, argument, rows, rules.pseudocount, kernels_.logs) {
    if (kernels_.centred_features > 0 && rows.rows >= 16 && rows.columns <= most_centred_bins) {
      filter_ = make_integer_filter(options, kernels_, rows_);
    }
  }

  void search(std::optional<matrix_view<const T>> given, neighbours<T> out) override {
    std::optional<normalised_rows<T>> own_queries;
    if (given) own_queries.emplace(options_, "queries", *given, rules_.pseudocount, kernels_.logs);
    const normalised_rows<T>& queries = given ? *own_queries : rows_;
    if (queries.rows == 0) return;
    const std::int64_t k = out.values.columns;
    const typename selection<T>::search whole{
        kernels_, queries, rows_, measure::finisher_at(rules_.measure, rules_.units_per_nat), k};

    const std::int64_t block_size = queries_per_task(queries.rows, k);
    const std::int64_t blocks = pieces(queries.rows, block_size);
    const std::int64_t parts = parts_for(queries.rows, blocks, k);
    // A query whose search is split has a list for each part, and those are merged at the end.
    const large_array<candidate<T>> split_lists(parts > 1 ? parts * queries.rows * k : 0);
    parallel_for(options_, blocks * parts, [&](std::int64_t task, int) {
      const std::int64_t first = task / parts * block_size, part = task % parts;
      const std::int64_t count = std::min(block_size, queries.rows - first);
      const large_array<candidate<T>> own_lists(parts > 1 ? 0 : count * k);
      selection<T> best(
          whole, first, count,
          parts > 1 ? &split_lists[(part * queries.rows + first) * k] : own_lists.data());
      select(best, part, parts);
      for (std::int64_t query = first; parts == 1 && query < first + count; ++query) {
        best_list<T>{&own_lists[(query - first) * k], k}.write(out, query, whole.left_out(query));
      }
    });
    for (std::int64_t query = 0; parts > 1 && query < queries.rows; ++query) {
      const best_list<T> list{&split_lists[query * k], k};
      for (std::int64_t at = k; at < parts * k; ++at) {
        list.offer(split_lists[(at / k * queries.rows + query) * k + at % k]);
      }
      list.write(out, query, whole.left_out(query));
    }
  }

 private:
  void scan(selection<T>& best, std::int64_t part, std::int64_t parts) const {
    if (filter_) {
      filter_->scan(best, part, parts);
    } else {
      scan_directly(best, rows_.rows * part / parts, rows_.rows * (part + 1) / parts);
    }
  }

  /// From no limit, a scan enters k log(rows / k) rows only to drop them. For a large k, a sample
  /// gives a limit that about k rows meet.
  void select(selection<T>& best, std::int64_t part, std::int64_t parts) const {
    constexpr std::int64_t share = 16;
    auto smaller = best.whole();
    if (smaller.k < 2 * share || rows_.rows < 4 * smaller.k * parts) return scan(best, part, parts);
    const double expected = 1.0 * smaller.k / share;
    smaller.k = static_cast<std::int64_t>(expected + 4 * std::sqrt(expected) + 2);
    const large_array<candidate<T>> lists(best.count() * smaller.k);
    selection<T> sample(smaller, best.first(), best.count(), lists.data());
    scan(sample, part * share, parts * share);
    best.hope_for(sample);
    scan(best, part, parts);
    if (best.reopen_disappointed(sample)) scan(best, part, parts);
  }

  /// As many as share a second-level cache and a tenth of a second, in blocks that divide evenly
  /// among the threads.
  std::int64_t queries_per_task(std::int64_t queries, std::int64_t k) const {
    constexpr std::int64_t unit = patch<float>::width;
    const std::int64_t query_bytes = rows_.bins * (sizeof(T) + 2) + k * sizeof(candidate<T>);
    const std::int64_t most =
        std::max(unit, std::min((std::int64_t{1} << 19) / query_bytes,
                                (std::int64_t{1} << 33) / (rows_.rows * rows_.bins)));
    const std::int64_t tasks = rounded_up(pieces(queries, most), thread_count(options_));
    return rounded_up(pieces(queries, tasks), unit);
  }

  /// Splits the database only if there are too few queries to busy the threads.
  std::int64_t parts_for(std::int64_t queries, std::int64_t blocks, std::int64_t k) const {
    const std::int64_t worth = rows_.rows * rows_.bins * std::min<std::int64_t>(queries, 8) >> 20;
    return std::max<std::int64_t>(
        1, std::min({thread_count(options_) / blocks, worth, rows_.rows / (16 * k)}));
  }

  const context_options& options_;
  pair_rules rules_;
  measure_kernels<T> kernels_;
  normalised_rows<T> rows_;
  std::unique_ptr<filter<T>> filter_;
};

}  // namespace

template <class T>
std::unique_ptr<prepared_database<T>> prepare(const context_options& options,
                                              std::string_view argument, matrix_view<const T> rows,
                                              const pair_rules& rules,
                                              std::optional<std::int64_t> expected_queries) {
  if (expected_queries > 0 && expected_queries < least_tiled_rows) {
    return std::make_unique<streamed_database<T>>(options, argument, rows, rules);
  }
  return std::make_unique<filtered_database<T>>(options, argument, rows, rules);
}

template std::unique_ptr<prepared_database<float>> prepare(const context_options&, std::string_view,
                                                           matrix_view<const float>,
                                                           const pair_rules&,
                                                           std::optional<std::int64_t>);
template std::unique_ptr<prepared_database<double>> prepare(const context_options&,
                                                            std::string_view,
                                                            matrix_view<const double>,
                                                            const pair_rules&,
                                                            std::optional<std::int64_t>);

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
