#include "kullback/sparse.hpp"

#include "host/engine/histograms/rowwise_checks.hpp"
#include "host/engine/histograms/search_checks.hpp"
#include "host/engine/histograms/tiling.hpp"
#include "host/engine/verifying.hpp"
#include "kernels/reference/sparse.hpp"
#include "support/large_array.hpp"

namespace kullback {
namespace {

template <class T>
void search(context& context, const any_rows& queries, const std::optional<any_rows>& database,
            neighbours<T> out, const nearest_options& options) {
  const sparse_call call(rules_of(options), "queries", queries, "database",
                         database.value_or(queries));
  if (database) check_outputs(out, "database", *database);
  check_search(queries, database ? std::optional(database->rows) : std::nullopt, out);
  call.nearest(context, !database, out.values, out.indices);
}

/// Holds the results of a call to the reference.
class sparse_verifier {
 public:
  explicit sparse_verifier(const sparse_call& call)
      : units_(call.rules.units_per_nat),
        measure_(reference::textbook_measure::of(call.rules.measure)),
        p_(call.p_name, call.p, call.rules.p_format.pseudocount),
        q_(call.q_name, call.q, call.rules.q_format.pseudocount),
        affordable_(affordable_pairs(mean_length(call.p) + mean_length(call.q))) {}

  template <class T>
  verification rowwise(vector_view<const T> results) const {
    verification report{.total = results.size};
    for (const std::int64_t row : sample_indices(results.size, affordable_)) {
      const auto [value, bound] =
          exact(row % p_.size(), row % q_.size(), reference::rowwise_tolerance<T>);
      record(report, row, results[row], value, bound);
    }
    return report;
  }

  template <class T>
  verification pairwise(std::int64_t first_row, matrix_view<const T> results) const {
    verification report{.total = results.rows * results.columns};
    const std::int64_t share = 1 + affordable_ * results.rows / p_.size();
    for (const std::int64_t entry : sample_indices(report.total, share)) {
      const std::int64_t i = entry / results.columns, j = entry % results.columns;
      const auto [value, bound] = exact(first_row + i, j, reference::pairwise_tolerance<T>);
      record(report, first_row * results.columns + entry, results(i, j), value, bound);
    }
    return report;
  }

  /// A value must be right both for its place in the ranking and for the row that it names.
  template <class T>
  verification nearest(neighbours<T> results, bool searches_itself) const {
    const std::int64_t k = results.values.columns;
    verification report{.total = p_.size() * k};
    for (const std::int64_t query : sample_indices(p_.size(), 1 + affordable_ / q_.size())) {
      std::vector<reference::bounded> all;
      for (std::int64_t row = 0; row < q_.size(); ++row)
        all.push_back(exact(query, row, reference::rowwise_tolerance<T>));
      std::vector<reference::bounded> ranked = all;
      if (searches_itself) ranked.erase(ranked.begin() + query);
      std::ranges::partial_sort(ranked, ranked.begin() + k, {}, &reference::bounded::value);
      for (std::int64_t place = 0; place < k; ++place, --report.checked) {
        for (const auto& [value, bound] : {ranked[place], all.at(results.indices(query, place))})
          record(report, query * k + place, results.values(query, place), value, bound);
      }
    }
    return report;
  }

 private:
  reference::bounded exact(std::int64_t i, std::int64_t j, reference::tolerance allowed) const {
    return p_.compare(measure_, i, q_, j, units_, allowed);
  }

  double units_;
  reference::textbook_measure measure_;
  reference::sparse_histograms p_, q_;
  std::int64_t affordable_;
};

template <class Options>
sparse_call call_in_blocks(const Options& options, std::string_view p_name, const any_rows& p,
                           std::string_view q_name, const any_rows& q) {
  check_on_host("a call in blocks", {p.device(), q.device()});
  const sparse_call call(rules_of(options), p_name, p, q_name, q);
  if (p.rows == 0 || q.rows == 0) fail("a call in blocks needs rows on both sides");
  return call;
}

}  // namespace

void divergence(context& context, const any_rows& p, const any_rows& q, vector_view<float> out,
                const divergence_options& options) {
  sparse_call(rules_of(options), "p", p, "q", q).rowwise(context, out);
}

void divergence(context& context, const any_rows& p, const any_rows& q, vector_view<double> out,
                const divergence_options& options) {
  sparse_call(rules_of(options), "p", p, "q", q).rowwise(context, out);
}

void entropy(context& context, const any_rows& p, vector_view<float> out,
             const entropy_options& options) {
  divergence(context, p, p, out, as_divergence(options));
}

void entropy(context& context, const any_rows& p, vector_view<double> out,
             const entropy_options& options) {
  divergence(context, p, p, out, as_divergence(options));
}

void pairwise(context& context, const any_rows& p, const any_rows& q, matrix_view<float> out,
              const pairwise_options& options) {
  sparse_call(rules_of(options), "p", p, "q", q).pairwise(context, out);
}

void pairwise(context& context, const any_rows& p, const any_rows& q, matrix_view<double> out,
              const pairwise_options& options) {
  sparse_call(rules_of(options), "p", p, "q", q).pairwise(context, out);
}

void nearest(context& context, const any_rows& queries, const std::optional<any_rows>& database,
             neighbours<float> out, const nearest_options& options) {
  search(context, queries, database, out, options);
}

void nearest(context& context, const any_rows& queries, const std::optional<any_rows>& database,
             neighbours<double> out, const nearest_options& options) {
  search(context, queries, database, out, options);
}

struct sparse_index::state {
  context::state& owner;
  backend& chosen;
  std::int64_t rows, bins;
  std::unique_ptr<sparse_database> prepared;

  template <class T>
  void search(const any_rows& queries, neighbours<T> out) {
    check_any_rows("queries", queries);
    check_same_bins("queries", queries.columns, "database", bins);
    check_search(queries, rows, out);
    check_reaches(chosen, {queries.device(), out.values.device, out.indices.device});
    owner.run_on(chosen, false,
                 [&](backend&) { prepared->search(queries, out.values, out.indices); });
  }
};

sparse_index::sparse_index(context& context, const any_rows& database,
                           const nearest_options& options) {
  const sparse_call call(rules_of(options), "database", database, "database", database);
  // `auto` keeps rows from the host on the CPU, since a search could not fall back from a GPU.
  backend& chosen = context.internals().choose({.resides_on = device_holding({database.device()})});
  state_ = std::make_unique<state>(
      state{context.internals(), chosen, database.rows, database.columns, call.prepare(chosen, 0)});
}

sparse_index::sparse_index(sparse_index&&) noexcept = default;
sparse_index& sparse_index::operator=(sparse_index&&) noexcept = default;
sparse_index::~sparse_index() = default;

std::int64_t sparse_index::rows() const { return state_->rows; }
std::int64_t sparse_index::bins() const { return state_->bins; }

void sparse_index::search(const any_rows& queries, neighbours<float> out) {
  state_->search(queries, out);
}

void sparse_index::search(const any_rows& queries, neighbours<double> out) {
  state_->search(queries, out);
}

template <class T>
verification divergence(context& context, const any_rows& p, const any_rows& q,
                        const result_sink<T>& sink, const divergence_options& options,
                        const block_options& blocks) {
  const sparse_call call = call_in_blocks(options, "p", p, "q", q);
  const large_array<T> values(common_rows(p.rows, p.columns, q.rows, q.columns));
  const vector_view<T> out{values.data(), values.size()};
  call.rowwise(context, out);
  sink({0, {out.data, out.size, 1}});
  return blocks.verify ? sparse_verifier(call).rowwise<T>(out) : verification{};
}

template <class T>
verification entropy(context& context, const any_rows& p, const result_sink<T>& sink,
                     const entropy_options& options, const block_options& blocks) {
  return divergence<T>(context, p, p, sink, as_divergence(options), blocks);
}

template <class T>
verification pairwise(context& context, const any_rows& p, const any_rows& q,
                      const result_sink<T>& sink, const pairwise_options& options,
                      const block_options& blocks) {
  const sparse_call call = call_in_blocks(options, "p", p, "q", q);
  const std::int64_t height = block_rows(blocks, p.rows, q.rows * sizeof(T));
  // A bad row should stop the call before any result is given out.
  canonical_rows checked;
  for (std::int64_t row = 0; height < p.rows && row < p.rows; ++row, checked.clear())
    checked.append("p", p, row, row + 1, call.rules.p_format.pseudocount);

  workload cost = call.work(static_cast<double>(p.rows) * q.rows);
  cost.bytes_moved += static_cast<double>(p.rows) * q.rows * sizeof(T);
  const large_array<T> values(height * q.rows);
  std::optional<sparse_verifier> verifier;
  verification whole;
  tiled_progress progress(context.options(), p.rows);
  backend* prepared_on = &context.internals().choose(cost);
  std::unique_ptr<sparse_database> prepared;
  for (std::int64_t first = 0; first < p.rows; first += height) {
    const any_rows band = p.slice(first, std::min(height, p.rows - first));
    const matrix_view<T> out{values.data(), band.rows, q.rows};
    context.internals().run_on(*prepared_on, true, [&](backend& chosen) {
      if (std::exchange(prepared_on, &chosen) != &chosen || !prepared)
        prepared = call.prepare(chosen, reference::pairwise_tolerance<T>.r);
      progress.follow(band.rows);
      prepared->pairwise(same_rows(band, q) ? std::nullopt : std::optional(band), out);
    });
    sink({first, out});
    if (blocks.verify && !verifier) verifier.emplace(call);
    if (verifier) whole = combined(whole, verifier->pairwise<T>(first, out));
    progress.advance(band.rows);
  }
  return whole;
}

template <class T>
verification nearest(context& context, const any_rows& queries, const any_rows& database,
                     std::int64_t k, const result_sink<T>& sink, const nearest_options& options,
                     const block_options& blocks) {
  const sparse_call call = call_in_blocks(options, "queries", queries, "database", database);
  const bool own = &queries == &database;
  check_k(k, queries.rows, own ? std::nullopt : std::optional(database.rows));
  const large_array<T> values(queries.rows * k);
  const large_array<std::int64_t> indices(values.size());
  const neighbours<T> out{{values.data(), queries.rows, k}, {indices.data(), queries.rows, k}};
  call.nearest(context, own, out.values, out.indices);
  sink({0, out.values, out.indices});
  return blocks.verify ? sparse_verifier(call).nearest(out, own) : verification{};
}

#define KULLBACK_IN_BLOCKS(T)                                                                \
  template verification divergence<T>(context&, const any_rows&, const any_rows&,            \
                                      const result_sink<T>&, const divergence_options&,      \
                                      const block_options&);                                 \
  template verification entropy<T>(context&, const any_rows&, const result_sink<T>&,         \
                                   const entropy_options&, const block_options&);            \
  template verification pairwise<T>(context&, const any_rows&, const any_rows&,              \
                                    const result_sink<T>&, const pairwise_options&,          \
                                    const block_options&);                                   \
  template verification nearest<T>(context&, const any_rows&, const any_rows&, std::int64_t, \
                                   const result_sink<T>&, const nearest_options&,            \
                                   const block_options&);
KULLBACK_IN_BLOCKS(float)
KULLBACK_IN_BLOCKS(double)

}  // namespace kullback
