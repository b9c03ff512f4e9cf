#pragma once

#include "host/engine/histograms/tiling.hpp"
#include "host/engine/sparse/sparse_call.hpp"

// Dense rows that are nearly all zeros.

namespace kullback {

/// Whether the CPU would compare `p_rows` rows like those of p with all of q faster as sparse rows,
/// and has the memory. It reads a sample of each side.
template <class T>
bool is_faster_sparse(context& context, const comparison_rules& rules, const row_parts<T>& p,
                      const row_parts<T>& q, std::int64_t bins, std::int64_t p_rows);

/// Returns use(p, q) for sparse copies of two sources. One source gives one object.
template <class T, class Use>
verification with_compressed(std::string_view p_name, const row_source<T>& p,
                             std::string_view q_name, const row_source<T>& q, double pseudocount,
                             const block_options& blocks, const Use& use) {
  const auto compressed = [&](std::string_view argument, const row_source<T>& source) {
    canonical_rows made;
    const row_parts all(source, block_rows(blocks, source.rows, 8 * source.bins * sizeof(T)));
    all.each(argument, all.most, [&](std::int64_t, matrix_view<const T> part) {
      made.append(argument, any_rows(part), 0, part.rows, pseudocount);
    });
    return made;
  };
  const canonical_rows first = compressed(p_name, p);
  const any_rows left = first.view(p.bins);
  return &p == &q ? use(left, left) : use(left, compressed(q_name, q).view(q.bins));
}

}  // namespace kullback
