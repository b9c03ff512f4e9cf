#include "kernels/cpu/simd/pairs/operations.hpp"

#include "kernels/cpu/simd/pairs/selection.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

template <class T>
class no_filter final : public filter<T> {
 public:
  void scan(selection<T>& best, std::int64_t part, std::int64_t parts) const override {
    const std::int64_t rows = best.whole().database.rows;
    for (std::int64_t row = rows * part / parts; row < rows * (part + 1) / parts; ++row) {
      for (std::int64_t query = 0; query < best.count(); ++query) best.score(query, row);
    }
  }
};

/// For a measure with no centred form: the tiled kernel's sums stand in for lower bounds.
template <class T>
class direct_filter final : public filter<T> {
  static constexpr int height = patch<T>::height, width = patch<T>::width;

 public:
  direct_filter(const context_options& options, const measure_kernels<T>& kernels,
                const normalised_rows<T>& database)
      : panels_(kernels.expanded(options, database)) {}

  void scan(selection<T>& best, std::int64_t part, std::int64_t parts) const override {
    const auto& [kernels, queries, database, finish, k] = best.whole();
    const std::int64_t bins = database.bins, row_size = bins * kernels.direct.vectors_per_step;
    const large_array<T> asked(rounded_up(best.count(), lanes<T>) * row_size);
    for (std::int64_t query = 0; query < best.count(); query += lanes<T>) {
      kernels.expand_panel_of(queries, best.first() + query, &asked[query * row_size]);
    }
    const std::int64_t patches = pieces(database.rows, width);
    patch<T> block;
    for (std::int64_t at = patches * part / parts; at < patches * (part + 1) / parts; ++at) {
      const std::int64_t left = at * width;
      const auto columns = static_cast<int>(std::min<std::int64_t>(width, database.rows - left));
      for (std::int64_t top = 0; top < best.count(); top += height) {
        const auto rows = static_cast<int>(std::min<std::int64_t>(height, best.count() - top));
        block.compute(kernels.direct, &asked[top * row_size], rows, &panels_[left * row_size],
                      columns, bins);
        for (int row = 0; row < rows; ++row) sift(best, top + row, left, block.sums[row], columns);
      }
    }
  }

 private:
  static void sift(selection<T>& best, std::int64_t query, std::int64_t left, const T* sums,
                   int columns) {
    for (int first = 0; first < columns; first += lanes<T>) {
      const pack<T> bounds = pack<T>::load(sums + first) * direct_sum_share;
      for (unsigned passed = bits_of_mask(bounds <= best.limits()[query]); passed != 0;
           passed &= passed - 1) {
        const int column = first + std::countr_zero(passed);
        if (column < columns) best.score(query, left + column);
      }
    }
  }

  large_array<T> panels_;
};

template <class T>
class filtered_database final : public prepared_database<T> {
 public:
  filtered_database(const context_options& options, std::string_view argument,
                    matrix_view<const T> rows, const pair_rules& rules,
                    std::optional<std::int64_t> expected_queries)
      : options_(options),
        rules_(rules),
        kernels_(measure_kernels<T>::of(rules.measure)),
        rows_(options, argument, rows, rules.pseudocount, kernels_.logs) {
    if (!repays_a_filter(expected_queries, rows.rows, rows.columns)) {
      filter_ = std::make_unique<no_filter<T>>();
    } else if (kernels_.centred_features > 0) {
      filter_ = make_integer_filter(options, kernels_, rows_);
    } else {
      filter_ = std::make_unique<direct_filter<T>>(options, kernels_, rows_);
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
      filter_->scan(best, part, parts);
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
  return std::make_unique<filtered_database<T>>(options, argument, rows, rules, expected_queries);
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
