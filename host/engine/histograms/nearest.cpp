#include "kullback/nearest.hpp"

#include <algorithm>
#include <map>

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/pair_tiles.hpp"
#include "host/engine/histograms/search_checks.hpp"
#include "host/engine/sparse/nearly_empty.hpp"
#include "host/engine/verifying.hpp"
#include "kernels/reference/measures.hpp"

namespace kullback {
namespace {

// About what filtering one bin of one pair takes on one core.
constexpr double seconds_per_term = 1e-11;
// Of a small search on a GPU. Further ones overlap its arithmetic.
constexpr double launches = 16;
// What `auto` supposes an index will be asked.
constexpr std::int64_t queries_of_an_index = 10'000;

template <class T>
using optional_rows = std::optional<matrix_view<const T>>;

/// Returns the device that holds any of the arguments.
template <class T>
int check_arguments(matrix_view<const T> queries, optional_rows<T> database, neighbours<T> out) {
  check_histograms("queries", queries);
  if (database) {
    check_histograms("database", *database);
    check_same_bins("queries", queries.columns, "database", database->columns);
    check_outputs(out, "database", any_rows(*database));
  }
  check_search(any_rows(queries), database ? std::optional(database->rows) : std::nullopt, out);
  return device_holding(
      {queries.device, database.value_or(queries).device, out.values.device, out.indices.device});
}

template <class T>
workload search_of(std::int64_t queries, std::int64_t rows, double bins, int resides_on) {
  return {.cpu_seconds = bins * rows * queries * seconds_per_term,
          .bytes_moved = bins * (rows + queries) * sizeof(T),
          .resides_on = resides_on,
          .launches = launches,
          .float64 = std::is_same_v<T, double>};
}

/// The queries, and what they are looked for in.
template <class T>
struct search_job {
  matrix_view<const T> queries;
  const row_parts<T>& database;
  std::optional<std::int64_t> own_start;  ///< Where the queries stand in it, if they do.
  comparison_rules rules;

  void run(context& context, neighbours<T> out, int resides_on) const {
    const workload work = search_of<T>(queries.rows, database.rows, queries.columns, resides_on);
    context.internals().run(work, [&](backend& chosen) {
      pair_tiles<T>(context.options(), chosen, rules).nearest(queries, database, own_start, out);
    });
  }

  verification verify(neighbours<T> results) const;
};

template <class T>
void search_once(context& context, matrix_view<const T> queries, optional_rows<T> database,
                 neighbours<T> out, const nearest_options& options) {
  const comparison_rules rules = rules_of(options);
  if (!database) check_one_format(rules);
  const int device = check_arguments(queries, database, out);
  const matrix_view<const T> rows = database.value_or(queries);
  if (device == host_memory &&
      is_faster_sparse<T>(context, rules, queries, rows, queries.columns, queries.rows)) {
    return sparse_call(rules, "queries", any_rows(queries), "database", any_rows(rows))
        .nearest(context, !database, out.values, out.indices);
  }
  search_job<T>{queries, rows, database ? std::nullopt : std::optional(0L), rules}.run(context, out,
                                                                                       device);
}

template <class T>
double bytes_of(matrix_view<const T> database) {
  return 1.0 * database.rows * database.columns * sizeof(T);
}

template <class T>
std::vector<T> copy_of(matrix_view<const T> database) {
  const double bytes = bytes_of(database);
  if (const double available = available_memory(); bytes > available) {
    fail(
        "an index would keep {:.3g} GB of rows, but only {:.3g} GB of memory are available: use "
        "nearest, which reads them in place",
        bytes / 1e9, available / 1e9);
  }
  std::vector<T> copy;
  copy.reserve(database.rows * database.columns);
  for (std::int64_t row = 0; row < database.rows; ++row) {
    for (std::int64_t bin = 0; bin < database.columns; ++bin) copy.push_back(database(row, bin));
  }
  return copy;
}

template <class T>
verification search_job<T>::verify(neighbours<T> results) const {
  const auto asked = reference::histograms_of("queries", queries, rules.p_format);
  const reference::textbook_measure& measure = reference::textbook_measure::of(rules.measure);
  const std::int64_t k = results.values.columns;
  const auto sample =
      sample_indices(queries.rows, 1 + affordable_pairs(queries.columns) / (database.rows + 1));

  // For each query, the k least exact values, and those of the rows that its results name.
  std::vector<std::vector<reference::bounded>> least(sample.size());
  std::vector<std::map<std::int64_t, reference::bounded>> named(sample.size());
  database.each("database", database.most, [&](std::int64_t first, matrix_view<const T> part) {
    const auto rows = reference::histograms_of("database", part, rules.q_format);
    for (std::size_t at = 0; const std::int64_t query : sample) {
      const std::int64_t own_row = own_start ? *own_start + query - first : -1;
      const auto exact = [&](std::int64_t row) {
        return measure(asked[query], rows[row], rules.units_per_nat);
      };
      for (std::int64_t place = 0; place < k; ++place) {
        const std::int64_t row = results.indices(query, place);
        if (row >= first && row - first < part.rows && row - first != own_row)
          named[at].emplace(row, exact(row - first));
      }
      std::vector<reference::bounded> ranked = std::move(least[at]);
      for (std::int64_t row = 0; row < part.rows; ++row) {
        if (row != own_row) ranked.push_back(exact(row));
      }
      const auto end = ranked.begin() + std::min(k, std::ssize(ranked));
      std::ranges::partial_sort(ranked, end, {}, &reference::bounded::value);
      least[at++] = {ranked.begin(), end};
    }
  });

  // A value must be right both for its place in the ranking and for the row that it names, once.
  verification report{.total = queries.rows * k};
  for (std::size_t at = 0; at < sample.size(); ++at) {
    for (std::int64_t place = 0; place < k; ++place) {
      const std::int64_t entry = sample[at] * k + place;
      const auto row = named[at].extract(results.indices(sample[at], place));
      const double found = row ? results.values(sample[at], place) : std::nan("");
      record(report, entry, found, least[at][place].value, least[at][place].bound);
      if (!row) continue;
      record(report, entry, found, row.mapped().value, row.mapped().bound);
      --report.checked;
    }
  }
  return report;
}

template <class T>
verification verify(matrix_view<const T> queries, optional_rows<T> database, neighbours<T> results,
                    const nearest_options& options) {
  const comparison_rules rules = rules_of(options);
  check_on_host("verify_nearest", {check_arguments(queries, database, results)});
  return search_job<T>{queries, database.value_or(queries),
                       database ? std::nullopt : std::optional(0L), rules}
      .verify(results);
}

}  // namespace

template <class T>
struct nearest_index<T>::state {
  context::state& owner;
  backend& chosen;
  comparison_rules rules;
  std::int64_t rows;
  std::int64_t bins;
  std::unique_ptr<prepared_database<T>> prepared;
  // The rows, if the prepared form does not fit, or a search may have to fall back on the CPU.
  std::vector<T> unprepared;
  std::optional<sparse_index> sparse = {};  // In place of both, for rows that are nearly empty.
};

template <class T>
nearest_index<T>::nearest_index(context& context, matrix_view<const T> database,
                                const nearest_options& options) {
  const comparison_rules rules = rules_of(options);
  check_histograms("database", database);
  context::state& owner = context.internals();
  const int device = device_holding({database.device});
  if (is_faster_sparse<T>(context, rules, database, database, database.columns,
                          queries_of_an_index)) {
    state_ = std::make_unique<state>(state{owner,
                                           owner.choose({}),
                                           rules,
                                           database.rows,
                                           database.columns,
                                           {},
                                           {},
                                           sparse_index(context, any_rows(database), options)});
    return;
  }
  state_ = owner.run(
      search_of<T>(queries_of_an_index, database.rows, database.columns, device),
      [&](backend& chosen) {
        auto prepared = pair_tiles<T>(owner.options, chosen, rules).make_index(database);
        const bool keeps_rows =
            !prepared || (device == host_memory && owner.can_fall_back(chosen) &&
                          bytes_of(database) <= available_memory());
        auto unprepared = keeps_rows ? copy_of(database) : std::vector<T>();
        if (!prepared) check_rows("database", database, rules.q_format);
        return std::make_unique<state>(state{owner, chosen, rules, database.rows, database.columns,
                                             std::move(prepared), std::move(unprepared)});
      });
}

template <class T>
nearest_index<T>::nearest_index(nearest_index&&) noexcept = default;
template <class T>
nearest_index<T>& nearest_index<T>::operator=(nearest_index&&) noexcept = default;
template <class T>
nearest_index<T>::~nearest_index() = default;

template <class T>
std::int64_t nearest_index<T>::rows() const {
  return state_->rows;
}

template <class T>
std::int64_t nearest_index<T>::bins() const {
  return state_->bins;
}

template <class T>
void nearest_index<T>::search(matrix_view<const T> queries, neighbours<T> out) {
  if (state_->sparse) return state_->sparse->search(any_rows(queries), out);
  check_histograms("queries", queries);
  check_same_bins("queries", queries.columns, "database", bins());
  check_search(any_rows(queries), rows(), out);
  const int device =
      check_reaches(state_->chosen, {queries.device, out.values.device, out.indices.device});
  const bool on_host = device == host_memory && !state_->unprepared.empty();
  state_->owner.run_on(state_->chosen, on_host, [&](backend& chosen) {
    const pair_tiles<T> tiles(state_->owner.options, chosen, state_->rules);
    if (state_->prepared && &chosen == &state_->chosen)
      return tiles.search(*state_->prepared, rows(), queries, out);
    tiles.nearest(queries, matrix_view<const T>{state_->unprepared.data(), rows(), bins()}, {},
                  out);
  });
}

template class nearest_index<float>;
template class nearest_index<double>;

template <class T>
verification nearest(context& context, const row_source<T>& queries, const row_source<T>& database,
                     std::int64_t k, const result_sink<T>& sink, const nearest_options& options,
                     const block_options& blocks) {
  // One large part of a database is searched faster than several small ones.
  constexpr std::int64_t blocks_per_part = 8;
  const comparison_rules rules = rules_of(options);
  const bool own = &queries == &database;
  if (own) check_one_format(rules);
  check_source("queries", queries);
  check_source("database", database);
  check_same_bins("queries", queries.bins, "database", database.bins);
  check_k(k, queries.rows, own ? std::nullopt : std::optional(database.rows));
  if (is_faster_sparse<T>(context, rules, {queries, 1}, {database, 1}, queries.bins,
                          queries.rows)) {
    return with_compressed("queries", queries, "database", database, options.pseudocount, blocks,
                           [&](const any_rows& asked, const any_rows& rows) {
                             return nearest<T>(context, asked, rows, k, sink, options, blocks);
                           });
  }
  const std::int64_t row_bytes = queries.bins * sizeof(T);
  const row_parts asked(queries,
                        block_rows(blocks, queries.rows, row_bytes + 2 * k * (sizeof(T) + 8)));
  const row_parts parts(
      database,
      std::min(database.rows, blocks_per_part * block_rows(blocks, database.rows, row_bytes)));
  check_before_blocks("queries", asked, rules.p_format);
  std::vector<T> values(asked.most * k);
  std::vector<std::int64_t> indices(values.size());
  return each_block(
      context, "queries", asked, k, [&](std::int64_t first, matrix_view<const T> block) {
        const row_parts itself(block);
        const search_job<T> job{block, own && block.rows == queries.rows ? itself : parts,
                                own ? std::optional(first) : std::nullopt, rules};
        const neighbours<T> out{{values.data(), block.rows, k}, {indices.data(), block.rows, k}};
        job.run(context, out, host_memory);
        sink({first, out.values, out.indices});
        return blocks.verify ? job.verify(out) : verification{};
      });
}

template verification nearest(context&, const row_source<float>&, const row_source<float>&,
                              std::int64_t, const result_sink<float>&, const nearest_options&,
                              const block_options&);
template verification nearest(context&, const row_source<double>&, const row_source<double>&,
                              std::int64_t, const result_sink<double>&, const nearest_options&,
                              const block_options&);

void nearest(context& context, matrix_view<const float> queries, optional_rows<float> database,
             neighbours<float> out, const nearest_options& options) {
  search_once(context, queries, database, out, options);
}

void nearest(context& context, matrix_view<const double> queries, optional_rows<double> database,
             neighbours<double> out, const nearest_options& options) {
  search_once(context, queries, database, out, options);
}

verification verify_nearest(matrix_view<const float> queries, optional_rows<float> database,
                            neighbours<float> results, const nearest_options& options) {
  return verify(queries, database, results, options);
}

verification verify_nearest(matrix_view<const double> queries, optional_rows<double> database,
                            neighbours<double> results, const nearest_options& options) {
  return verify(queries, database, results, options);
}

}  // namespace kullback
