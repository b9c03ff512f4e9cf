#pragma once

#include "kernels/cpu/simd/strips.hpp"
#include "kernels/cpu/sparse_rows.hpp"
#include "kernels/cpu/sparse_tuning.hpp"

namespace kullback::cpu::KULLBACK_ISA {

/// Estimates the sums of queries with a block of rows. Each thread has its own.
class estimator {
 public:
  using V = pack<double>;
  using queries = std::span<const sparse_query>;

  explicit estimator(const sparse::pair_form& form) : form_(form) {}

  /// Calls use(place among the queries) for each query, during which `each` gives its estimates.
  template <class Use>
  void meet(queries all, const posting_block& block, const Use& use) {
    // A group shares the reading of the dense bins.
    const std::size_t group =
        block.dense_bins > 0 ? std::max(1, tuning::group_sums / block.width) : 1;
    for (std::size_t first = 0; first < all.size(); first += group) {
      const queries some = all.subspan(first, std::min(group, all.size() - first));
      add_up(some, block);
      for (std::size_t member = 0; member < some.size(); ++member) {
        start_ = static_cast<std::int64_t>(member) * block.width;
        use(static_cast<std::int64_t>(first + member));
      }
    }
  }

  /// Calls visit(row in the block, estimate) for each vector of rows. The last may reach beyond it.
  template <class Visit>
  KULLBACK_HD void each(const sparse_query& query, const posting_block& block, Visit visit) {
    const sparse::pair_form form = form_;
    const sparse::error_model model = errors_of(query, block);
    const double *const first = &first_[start_], *const second = &second_[start_];
    const int rows = block.rows;
    if (form.way == sparse::method::overlap) {
      for (int at = 0; at < rows; at += lanes<double>)
        visit(at, form.by_overlap(model, V::load(first + at)));
      return;
    }
    const sparse::row_figures own = query.figures;
    const double* const figures = block.figures(0);
    const std::int64_t width = block.width;
    for (int at = 0; at < rows; at += lanes<double>) {
      const auto figure = [&](int which)
                              KULLBACK_INLINE { return V::load(figures + which * width + at); };
      const auto other = [&]() KULLBACK_INLINE { return V::load(second + at); };
      visit(at, form.way == sparse::method::levels
                    ? sparse::estimate<V>{V::load(first + at), other()}
                    : form.by_centring(model, own, figure, V::load(first + at),
                                       form.infinite.any() ? other() : V(0)));
    }
  }

 private:
  /// An entry of a query, and where the block has its bin.
  struct hit {
    std::int64_t first;
    int count;
    double features[2];
  };
  struct hits {
    std::vector<hit> room;
    std::span<const hit> dense, listed;
  };

  sparse::error_model errors_of(const sparse_query& query, const posting_block& block) const {
    const std::int64_t shared = std::min(query.row.size, block.longest_row);
    return form_.errors(static_cast<double>(shared), tuning::sparse_run);
  }
  /// Leaves each query's interactions in `first_` and any counts of shared bins in `second_`. The
  /// method of levels leaves its sums and their errors.
  void add_up(queries group, const posting_block& block);
  void look_up(const sparse_query& query, const posting_block& block, hits& found) const;
  void add_levels(const sparse_query& query, const posting_block& block, double* sums,
                  double* errors);
  template <class T, int Features, class Interaction>
  void accumulate(const posting_block& block, Interaction interact, double* totals);
  template <sparse::interaction Kind, int Features>
  void accumulate(const posting_block& block);

  const sparse::pair_form& form_;
  std::vector<hits> hits_;  ///< Of each query of the group.
  std::int64_t start_ = 0;
  std::vector<double> first_, second_, level_terms_;
  large_array<double> waiting_values_;
  large_array<std::uint16_t> waiting_rows_;
};

}  // namespace kullback::cpu::KULLBACK_ISA
