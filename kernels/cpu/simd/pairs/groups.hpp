#pragma once

#include "kernels/cpu/simd/pairs/rows.hpp"
#include "kernels/pairs/grouping.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {

/// Rows in groups, each with its centre. Groups begin at whole vectors of float.
template <class T>
class centred_groups : public grouping {
 public:
  centred_groups(const context_options& options, const normalised_rows<T>& rows,
                 bool seeks_clusters);

  std::span<const centre_bin<T>> centre(std::int64_t index) const {
    return {centres_.data() + index * bins_, static_cast<std::size_t>(bins_)};
  }

  /// Calls visit(group, first slot, panel of masses, worker) for each panel of each group.
  template <class Visit>
  void for_each_panel(const context_options& options, const normalised_rows<T>& rows,
                      const Visit& visit) const {
    const std::int64_t size = bins_ * lanes<T>;
    for_each_run(
        options, slots() / lanes<T>, size, [&](std::int64_t first, std::int64_t count, int worker) {
          const large_array<T> panel(size);
          for (std::int64_t slot = first * lanes<T>; count-- > 0; slot += lanes<T>) {
            rows.fill_panel(panel.data(), &row_in_slot[slot]);
            const auto after = std::ranges::upper_bound(groups, slot, {}, &group::first_slot);
            visit(after - groups.begin() - 1, slot, panel.data(), worker);
          }
        });
  }

  /// The label of the cluster that each row of a panel falls in.
  pack<T> labels_of(const T* panel) const;

 private:
  std::vector<int> label_all(const context_options& options, const normalised_rows<T>& rows) const;

  std::int64_t bins_;
  std::vector<cluster<T>> clusters_;
  std::vector<centre_bin<T>> centres_;
};

extern template class centred_groups<float>;
extern template class centred_groups<double>;

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
