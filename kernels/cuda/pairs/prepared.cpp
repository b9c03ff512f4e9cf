#include "kernels/cuda/pairs/prepared.hpp"

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/packing.hpp"

namespace kullback::cuda::pairs {

template <class T>
stored_rows<T> normalise(workspace& kept, row_memory& memory, std::string_view argument,
                         matrix_view<const T> weights, const pair_rules& rules) {
  const device& gpu = *kept.gpu;
  stored_rows<T> rows{.rows = weights.rows, .bins = weights.columns};
  if (rows.rows == 0) return rows;
  check_location(argument, weights.data, weights.device);
  const bool keeps_logs = measure_facts::of(rules.measure).logs.any();
  T* masses = memory.masses.reserve<T>(rows.rows * rows.bins);
  rows.masses = masses;
  auto* findings = kept.findings.reserve<row_findings>(1);
  gpu.fill(findings, 0xff, 1);

  // Host rows come a window at a time, each copied while the one before is normalised.
  const bool uploads = weights.device == host_memory;
  const std::int64_t values =
      uploads ? gpu.tuned().window_bytes / sizeof(T) : std::int64_t{1} << 32;
  const std::int64_t window = pieces(std::min(values, gpu.terms_per_report<T>()), rows.bins);
  // Work on the caller's stream may still be writing pinned inputs.
  if (uploads) gpu.synchronize();
  for (std::int64_t first = 0; first < rows.rows; first += window) {
    auto piece = kept.inputs.upload(0, weights.slice(first, std::min(window, rows.rows - first)));
    if (first > 0) {
      gpu.synchronize();
      gpu.report_progress(first, rows.rows);
    }
    kept.inputs.wait();
    if (lies_by_column(piece)) piece = pack_rows(gpu, piece, masses + first * rows.bins, rows.bins);
    row_launch<T>::normalise(gpu, kept.shares, piece, first, rules.pseudocount, keeps_logs, masses,
                             findings);
  }
  if (keeps_logs) {
    auto* empty_bins = memory.empty_bins.reserve<std::uint32_t>(rows.rows * rows.words());
    rows.empty_bins = empty_bins;
    row_launch<T>::mark_empty_bins(gpu, rows, empty_bins, findings);
  }

  row_findings found{};
  gpu.copy(&found, findings, 1);
  gpu.synchronize();
  if (found.lowest_bad_row != row_findings::unset) {
    refuse_row(gpu, kept.block, argument, weights, found.lowest_bad_row, {rules.pseudocount});
  }
  rows.any_empty = found.no_empty_bin != row_findings::unset;
  return rows;
}

template <class T>
centred_groups<T>::centred_groups(const device& gpu, row_memory& memory, stored_rows<T> rows,
                                  bool seeks_clusters)
    : bins_(rows.bins),
      on_host_{.groups = {{0, rows.rows}}, .row_in_slot = {}, .group_of_label = {}} {
  std::vector<sketch<T>> sketches(seeks_clusters ? cluster_sample_size(rows.rows) : 0);
  std::vector<cluster<T>> clusters;
  if (!sketches.empty()) {
    auto* made = memory.clusters.reserve<sketch<T>>(std::ssize(sketches));
    row_launch<T>::sketch_sample(gpu, rows, std::ssize(sketches), reinterpret_cast<T*>(made));
    gpu.copy(sketches.data(), made, std::ssize(sketches));
    gpu.synchronize();
    find_clusters<T>(sketches, clusters);
  }
  if (!clusters.empty()) {
    clusters_ = {memory.clusters.upload<cluster<T>>(gpu, clusters), clusters.size()};
    std::vector<int> labels(rows.rows);
    gpu.copy(labels.data(), labels_of(gpu, rows, memory.labels), rows.rows);
    gpu.synchronize();
    on_host_ = arrange<T>(rows.rows, labels, clusters, 2);
    row_in_slot_ = memory.row_in_slot.upload<std::int64_t>(gpu, on_host_.row_in_slot);
    for (const int group : on_host_.group_of_label) by_label_.push_back(on_host_.groups[group]);
    group_of_label_ = memory.group_of_label.upload<grouping::group>(gpu, by_label_);
  }
  centres_ = planar<centre_bin<T>>::in(memory.centres, size() * bins_);
  row_launch<T>::average(
      gpu, rows, row_in_slot_,
      {memory.groups.upload<grouping::group>(gpu, on_host_.groups), on_host_.groups.size()},
      centres_);
}

template <class T>
const int* centred_groups<T>::labels_of(const device& gpu, stored_rows<T> rows,
                                        buffer& labels) const {
  if (clusters_.empty()) return nullptr;
  int* found = labels.reserve<int>(rows.rows);
  row_launch<T>::label(gpu, rows, clusters_, found);
  return found;
}

template stored_rows<float> normalise(workspace&, row_memory&, std::string_view,
                                      matrix_view<const float>, const pair_rules&);
template stored_rows<double> normalise(workspace&, row_memory&, std::string_view,
                                       matrix_view<const double>, const pair_rules&);
template class centred_groups<float>;
template class centred_groups<double>;

}  // namespace kullback::cuda::pairs
