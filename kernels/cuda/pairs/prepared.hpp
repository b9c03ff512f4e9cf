#pragma once

#include "kernels/cuda/workspace.hpp"
#include "kernels/interface/histograms.hpp"

namespace kullback::cuda::pairs {

/// An argument's rows, normalised in `memory` by work that is enqueued and not waited for.
template <class T>
class unchecked_rows {
 public:
  unchecked_rows(workspace& kept, row_memory& memory, std::string_view argument,
                 matrix_view<const T> values, const comparison_rules& rules,
                 row_findings* findings);

  /// Kernels may read these, though a bad row's masses can be anything.
  stored_rows<T> rows() const { return rows_; }
  /// Throws for a bad row, given a copy of the findings.
  stored_rows<T> checked(const row_findings& found) const;

 private:
  workspace& kept_;
  std::string_view argument_;
  matrix_view<const T> values_;
  row_format format_;
  stored_rows<T> rows_;
};

/// The same, waited for and checked.
template <class T>
stored_rows<T> normalise(workspace& kept, row_memory& memory, std::string_view argument,
                         matrix_view<const T> values, const comparison_rules& rules);

/// Rows in groups, each with its centre, in `memory`. Groups begin at even slots.
/// It uploads from its own members, so it must last until the stream has been waited for.
template <class T>
class centred_groups {
 public:
  centred_groups(const device& gpu, row_memory& memory, stored_rows<T> rows, bool seeks_clusters);

  std::int64_t size() const { return std::ssize(on_host_.groups); }
  std::int64_t slots() const {
    return on_host_.groups.back().first_slot + on_host_.groups.back().size;
  }
  planar<centre_bin<T>> centre(std::int64_t group) const { return centres_ + group * bins_; }
  row_range all() const { return {0, slots(), row_in_slot_}; }
  row_range members(std::int64_t group) const {
    return {on_host_.groups[group].first_slot, on_host_.groups[group].size, row_in_slot_};
  }
  /// The same range, to be read on the host.
  row_range on_host(row_range range) const {
    return {range.first, range.count,
            row_in_slot_ != nullptr ? on_host_.row_in_slot.data() : nullptr};
  }

  /// The cluster that each of any rows falls in, or null if there are no clusters.
  const int* labels_of(const device& gpu, stored_rows<T> rows, buffer& labels) const;
  const grouping::group* group_of_label() const { return group_of_label_; }

 private:
  std::int64_t bins_;
  grouping on_host_;
  std::vector<grouping::group> by_label_;
  std::span<const cluster<T>> clusters_;
  const std::int64_t* row_in_slot_ = nullptr;  // Null while rows keep their order.
  const grouping::group* group_of_label_ = nullptr;
  planar<centre_bin<T>> centres_{};
};

}  // namespace kullback::cuda::pairs
