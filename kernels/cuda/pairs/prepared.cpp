#include "kernels/cuda/pairs/prepared.hpp"

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/rowwise/launch.hpp"

namespace kullback::cuda::pairs {

template <class T>
unchecked_rows<T>::unchecked_rows(workspace& kept, row_memory& memory, std::string_view argument,
                                  matrix_view<const T> values, const comparison_rules& rules,
                                  row_findings* findings)
    : kept_(kept),
      argument_(argument),
      values_(values),
      format_(rules.format_of(argument)),
      rows_{.rows = values.rows, .bins = values.columns} {
  const device& gpu = *kept.gpu;
  stored_rows<T>& rows = rows_;
  gpu.fill(findings, 0xff, 1);
  if (rows.rows == 0) return;
  check_location(argument, values.data, values.device);
  const bool keeps_logs = measure_facts::of(rules.measure).logs.any();
  T* masses = memory.masses.reserve<T>(rows.rows * rows.bins);
  rows.masses = masses;

  // Host rows come a slab at a time, each copied while the one before is normalised.
  const bool uploads = values.device == host_memory;
  const std::int64_t most_values =
      uploads ? gpu.tuned().slab_bytes / sizeof(T) : std::int64_t{1} << 32;
  const std::int64_t slab = ceil_div(std::min(most_values, gpu.terms_per_report<T>()), rows.bins);
  // Work on the caller's stream may still be writing pinned inputs.
  if (uploads) gpu.synchronize();
  for (std::int64_t first = 0; first < rows.rows; first += slab) {
    auto piece = kept.inputs.upload(0, values.slice(first, std::min(slab, rows.rows - first)));
    if (first > 0) {
      gpu.synchronize();
      gpu.report_progress(first, rows.rows);
    }
    kept.inputs.wait();
    if (lies_by_column(piece))
      piece = pack_rows(gpu, piece, masses + first * rows.bins, rows.bins).template as<const T>();
    rowwise::launch<T>::store(gpu, rules.measure, piece, rules.format_of(argument),
                              masses + first * rows.bins, kept.summaries,
                              {&findings->lowest_bad_row, first});
  }
  if (keeps_logs) {
    auto* empty_bins = memory.empty_bins.reserve<std::uint32_t>(rows.rows * rows.words());
    rows.empty_bins = empty_bins;
    row_launch<T>::mark_empty_bins(gpu, rows, empty_bins, findings);
  }
}

template <class T>
stored_rows<T> unchecked_rows<T>::checked(const row_findings& found) const {
  if (found.lowest_bad_row != row_findings::unset)
    refuse_row(*kept_.gpu, kept_.block, argument_, values_, found.lowest_bad_row, format_);
  stored_rows<T> rows = rows_;
  rows.any_empty = found.no_empty_bin != row_findings::unset;
  rows.any_huge_log = found.no_huge_log != row_findings::unset;
  return rows;
}

template <class T>
stored_rows<T> normalise(workspace& kept, row_memory& memory, std::string_view argument,
                         matrix_view<const T> values, const comparison_rules& rules) {
  auto* findings = kept.findings.reserve<row_findings>(1);
  const unchecked_rows<T> rows(kept, memory, argument, values, rules, findings);
  return rows.checked(kept.gpu->fetch(findings));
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

template class unchecked_rows<float>;
template class unchecked_rows<double>;
template decltype(normalise<float>) normalise<float>;
template decltype(normalise<double>) normalise<double>;
template class centred_groups<float>;
template class centred_groups<double>;

}  // namespace kullback::cuda::pairs
