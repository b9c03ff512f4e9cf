#pragma once

#include "kernels/cuda/sparse/rows.hpp"
#include "kernels/pairs/best_list.hpp"

namespace kullback::cuda {

/// The rows of q whose sums a warp keeps in shared memory.
inline constexpr int sparse_tile_rows = 512;

/// A band of the rows of p, against all of q.
struct sparse_band {
  sparse::pair_form form;
  loaded_rows p, q;
  located_rows located;
  postings index;
  std::int64_t first = 0, count = 0;

  /// The method of levels would gain too little here, so its pairs are all merged.
  KULLBACK_HD bool is_estimated() const { return form.way != sparse::method::levels; }
  KULLBACK_HD std::int64_t tiles() const { return ceil_div(q.count, sparse_tile_rows); }
};

/// Each query has `parts` lists of k entries, and room for k results.
struct sparse_lists {
  kullback::pairs::ranked_row<double>* entries;
  double* results;
  std::int64_t k, parts;
  bool searches_itself;
};

/// The outputs hold the band's rows.
void compare_rows(const device& gpu, const sparse_band& band, any_output out);
/// With `half`, only entries from the diagonal on are written, and with `mirrors` their images too.
void compare_all(const device& gpu, const sparse_band& band, any_output out, bool half,
                 bool mirrors);
void search_all(const device& gpu, const sparse_band& band, sparse_lists lists, any_output values,
                matrix_view<std::int64_t> indices);

}  // namespace kullback::cuda
