#pragma once

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/tiling.hpp"

// `pairwise` and `nearest` on checked arguments, cut into tiles where their back end's memory is
// too small for the whole, or the second argument comes in parts.

namespace kullback {

template <class T>
class pair_tiles {
 public:
  using rows = matrix_view<const T>;

  pair_tiles(context_options& options, backend& chosen, const comparison_rules& rules)
      : options_(options),
        memory_(chosen.memory.get()),
        kernels_(chosen.histograms<T>()),
        rules_(rules) {}
  pair_tiles(const pair_tiles&) = delete;
  pair_tiles& operator=(const pair_tiles&) = delete;
  ~pair_tiles() {
    if (memory_ != nullptr) memory_->end_call();
  }

  void pairwise(rows p, const row_parts<T>& q, matrix_view<T> out) const;
  /// If the queries are the database's rows from `own_start` on, each leaves itself out.
  void nearest(rows queries, const row_parts<T>& database, std::optional<std::int64_t> own_start,
               neighbours<T> out) const;

  /// Null if it would leave no room for a search.
  std::unique_ptr<prepared_database<T>> make_index(rows database) const;
  void search(prepared_database<T>& index, std::int64_t size, rows queries,
              neighbours<T> out) const;

 private:
  pair_shape shape_of(rows p, std::int64_t q_rows, std::int64_t k) const;
  pair_shape largest_tile(pair_shape whole) const;
  void check(std::string_view argument, const row_parts<T>& all, std::int64_t step) const;
  void search_tiles(rows queries, const row_parts<T>& database,
                    std::optional<std::int64_t> own_start, pair_shape tile,
                    neighbours<T> out) const;

  context_options& options_;
  memory_planner* memory_;
  histogram_kernels<T>& kernels_;
  comparison_rules rules_;
};

}  // namespace kullback
