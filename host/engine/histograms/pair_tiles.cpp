#include "host/engine/histograms/pair_tiles.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kernels/pairs/best_list.hpp"
#include "kernels/pairs/mirror.hpp"
#include "kullback/measure.hpp"

namespace kullback {
namespace {

template <class T>
matrix_view<T> transposed(matrix_view<T> all) {
  return {all.data, all.columns, all.rows, all.column_stride, all.row_stride, all.device};
}

/// Results in host memory: the caller's, or a stand-in for theirs on a device.
template <class T>
class host_results {
 public:
  explicit host_results(matrix_view<T> out)
      : out_(out), own_(out.device == host_memory ? 0 : out.rows * out.columns) {}

  matrix_view<T> view() {
    return own_.empty() ? out_ : matrix_view<T>{own_.data(), out_.rows, out_.columns};
  }

  void deliver(memory_planner* memory) const {
    const std::int64_t size = std::ssize(own_), columns = out_.columns;
    const std::int64_t run = out_.column_stride != 1      ? 1
                             : out_.row_stride == columns ? size
                                                          : columns;
    for (std::int64_t at = 0; at < size; at += run)
      memory->write(&out_(at / columns, at % columns), &own_[at], run * sizeof(T));
  }

 private:
  matrix_view<T> out_;
  std::vector<T> own_;
};

/// Merges the nearest rows of a part of the database, from row `start` on, into a query's list.
/// `own_row` is the query's own place in the database, or -1.
template <class T>
void merge(neighbours<T> best, std::int64_t query, neighbours<T> found, std::int64_t line,
           std::int64_t start, std::int64_t own_row,
           std::vector<std::pair<T, std::int64_t>>& merged) {
  const std::int64_t k = best.values.columns;
  const std::int64_t held = std::min<std::int64_t>(k, start - (own_row >= 0 && own_row < start));
  merged.clear();
  for (std::int64_t rank = 0; rank < held; ++rank)
    merged.emplace_back(best.values(query, rank), best.indices(query, rank));
  for (std::int64_t rank = 0; rank < found.values.columns; ++rank) {
    const std::int64_t row = start + found.indices(line, rank);
    if (row != own_row) merged.emplace_back(found.values(line, rank), row);
  }
  std::inplace_merge(merged.begin(), merged.begin() + held, merged.end());
  for (std::int64_t rank = 0; rank < std::min(k, std::ssize(merged)); ++rank)
    std::tie(best.values(query, rank), best.indices(query, rank)) = merged[rank];
}

}  // namespace

template <class T>
pair_shape pair_tiles<T>::shape_of(rows p, std::int64_t q_rows, std::int64_t k) const {
  return {rules_.measure, sizeof(T), p.columns, p.rows, q_rows, k};
}

/// Square, as far as the two sides reach, since each tile prepares its rows anew.
template <class T>
pair_shape pair_tiles<T>::largest_tile(pair_shape whole) const {
  if (memory_ == nullptr) return whole;
  const double wanted = memory_->needed(whole), room = memory_->claim(wanted);
  if (room >= wanted) return whole;
  const auto tile = [&](std::int64_t side) {
    pair_shape part = whole;
    part.p_rows = std::min(side, whole.p_rows);
    if (!whole.q_is_prepared) part.q_rows = std::min(side, whole.q_rows);
    // A search of the queries themselves finds one more.
    if (whole.k > 0 && !whole.q_is_prepared) part.k = std::min(whole.k + 1, side);
    return part;
  };
  std::int64_t side = 0;
  for (std::int64_t too_large = std::max(whole.p_rows, whole.q_rows) + 1; side + 1 < too_large;) {
    const std::int64_t middle = std::midpoint(side, too_large);
    (memory_->needed(tile(middle)) <= room ? side : too_large) = middle;
  }
  if (side == 0) {
    throw device_error(fmt::format(
        "the smallest tile of rows of {} bins needs {:.0f} bytes, but only {:.0f} can be had: {}",
        whole.bins, memory_->needed(tile(1)), room,
        options_.memory_limit > 0 ? "raise the memory limit" : "free some memory"));
  }
  return tile(side);
}

template <class T>
void pair_tiles<T>::check(std::string_view argument, const row_parts<T>& all,
                          std::int64_t step) const {
  all.each(argument, step, [&](std::int64_t, rows part) {
    if (part.device == host_memory) return check_rows(argument, part, rules_.format_of(argument));
    kernels_.prepare({rules_, argument, part, 0});
  });
}

template <class T>
void pair_tiles<T>::pairwise(rows p, const row_parts<T>& q, matrix_view<T> out) const {
  const pair_shape tile = largest_tile(shape_of(p, q.most, 0));
  if (tile.p_rows == p.rows && tile.q_rows == q.rows)
    return kernels_.pairwise({rules_, p, q.read(0, q.rows), out});
  const auto check_p = [&] { check("p", p, tile.p_rows); };
  if (q.rows == 0) return check_p();
  if (p.rows == 0) return check("q", q, tile.q_rows);

  const bool symmetric =
      q.is(p) && rules_.p_format == rules_.q_format && describe_measure(rules_.measure).symmetric;
  const bool mirrors = symmetric && out.device == host_memory;
  tiled_progress progress(options_, p.rows * q.rows);
  const auto fill_band = [&](std::int64_t top, rows band) {
    const matrix_view<T> columns = transposed(out.slice(top, band.rows));
    q.each("q", tile.q_rows, [&](std::int64_t left, rows other) {
      const matrix_view<T> turned = columns.slice(left, other.rows);
      if (!symmetric || left >= top) {
        kernels_.pairwise({rules_, band, other, transposed(turned)});
      } else if (!mirrors) {
        // The call that made the tile above the diagonal gives the same bits again.
        kernels_.pairwise({rules_, other, band, turned});
      }
      progress.advance(band.rows * other.rows);
    });
  };
  first_argument_first(
      "q", [&] { row_parts(p).each("p", tile.p_rows, fill_band); }, check_p);
  for (std::int64_t band = 0; mirrors && band * pairs::mirror_band_rows < out.rows; ++band) {
    pairs::mirror_band(out, band);
    progress.advance(0);
  }
}

template <class T>
void pair_tiles<T>::nearest(rows queries, const row_parts<T>& database,
                            std::optional<std::int64_t> own_start, neighbours<T> out) const {
  // Queries that are only a part of the database find themselves too.
  const bool own_part = own_start && !database.is(queries);
  const pair_shape tile = largest_tile(
      shape_of(queries, database.most, std::min(out.values.columns + own_part, database.most)));
  const bool whole = !own_part && tile.p_rows == queries.rows && tile.q_rows == database.rows;
  if (whole && own_start)
    return kernels_.prepare({rules_, "queries", queries, queries.rows})->search({}, out);
  const auto search_all = [&] {
    if (!whole) return search_tiles(queries, database, own_start, tile, out);
    kernels_.prepare({rules_, "database", database.read(0, database.rows), queries.rows})
        ->search(queries, out);
  };
  first_argument_first("database", search_all, [&] { check("queries", queries, tile.p_rows); });
}

/// Each part of the database is read and prepared once, and all the queries pass by it.
template <class T>
void pair_tiles<T>::search_tiles(rows queries, const row_parts<T>& database,
                                 std::optional<std::int64_t> own_start, pair_shape tile,
                                 neighbours<T> out) const {
  host_results values(out.values);
  host_results indices(out.indices);
  const neighbours<T> best{values.view(), indices.view()};
  std::vector<T> found_values(tile.p_rows * tile.k);
  std::vector<std::int64_t> found_indices(found_values.size());
  std::vector<std::pair<T, std::int64_t>> merged;
  tiled_progress progress(options_, queries.rows * database.rows);
  database.each("database", tile.q_rows, [&](std::int64_t start, rows part) {
    const auto prepared = kernels_.prepare({rules_, "database", part, queries.rows});
    const std::int64_t k = std::min(out.values.columns + own_start.has_value(), part.rows);
    row_parts(queries).each("queries", tile.p_rows, [&](std::int64_t top, rows asked) {
      const neighbours<T> found{{found_values.data(), asked.rows, k},
                                {found_indices.data(), asked.rows, k}};
      prepared->search(asked, found);
      for (std::int64_t line = 0; line < asked.rows; ++line) {
        if (out.values.columns > pairs::entries_per_step) progress.advance(0);
        merge(best, top + line, found, line, start, own_start ? *own_start + top + line : -1,
              merged);
      }
      progress.advance(asked.rows * part.rows);
    });
  });
  values.deliver(memory_);
  indices.deliver(memory_);
}

template <class T>
std::unique_ptr<prepared_database<T>> pair_tiles<T>::make_index(rows database) const {
  if (memory_ != nullptr) {
    constexpr std::int64_t queries = 16, k = 16;
    const double wanted =
        memory_->needed(shape_of(row_parts(database).read(0, queries), database.rows, k));
    // Rows on a device are prepared there or not at all.
    if (memory_->claim(wanted) < wanted && database.device == host_memory) return nullptr;
  }
  return kernels_.prepare({rules_, "database", database, std::nullopt});
}

template <class T>
void pair_tiles<T>::search(prepared_database<T>& index, std::int64_t size, rows queries,
                           neighbours<T> out) const {
  pair_shape whole = shape_of(queries, size, out.values.columns);
  whole.q_is_prepared = true;
  const std::int64_t step = largest_tile(whole).p_rows;
  if (step == queries.rows) return index.search(queries, out);
  tiled_progress progress(options_, queries.rows);
  row_parts(queries).each("queries", step, [&](std::int64_t top, rows asked) {
    index.search(asked, {out.values.slice(top, asked.rows), out.indices.slice(top, asked.rows)});
    progress.advance(asked.rows);
  });
}

template class pair_tiles<float>;
template class pair_tiles<double>;

}  // namespace kullback
