#include "kernels/cpu/simd/pairs/groups.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {
namespace {

template <class T>
void sketch_panel(const T* panel, std::int64_t bins, pack<T> (&entries)[sketch_size]) {
  for (int entry = 0; entry < sketch_size; ++entry) {
    entries[entry] = sketch_entry<pack<T>>(
        entry, bins, [&](std::int64_t bin) { return pack<T>::load(panel + bin * lanes<T>); });
  }
}

template <class T>
std::vector<cluster<T>> clusters_among(const normalised_rows<T>& rows) {
  const std::int64_t count = cluster_sample_size(rows.rows);
  std::vector<sketch<T>> sketches(count);
  std::vector<std::int64_t> sample(round_up(count, lanes<T>), no_row);
  for (std::int64_t index = 0; index < count; ++index)
    sample[index] = spread_position(index, count, rows.rows);
  const large_array<T> panel(sample.empty() ? 0 : rows.bins * lanes<T>);
  for (std::size_t first = 0; first < sketches.size(); first += lanes<T>) {
    pack<T> entries[sketch_size];
    rows.fill_panel(panel.data(), &sample[first]);
    sketch_panel(panel.data(), rows.bins, entries);
    for (int entry = 0; entry < sketch_size; ++entry) {
      T values[lanes<T>];
      entries[entry].store(values);
      for (std::size_t lane = 0; lane < lanes<T> && first + lane < sketches.size(); ++lane) {
        sketches[first + lane][entry] = values[lane];
      }
    }
  }
  std::vector<cluster<T>> found;
  find_clusters<T>(sketches, found);
  return found;
}

template <class T>
void average(const normalised_rows<T>& rows, std::span<const std::int64_t> members,
             centre_bin<T>* centre) {
  const std::int64_t count = std::min(std::ssize(members), most_averaged_rows);
  const std::int64_t bins = rows.bins;
  const T* first = rows.row(members[0]);
  std::vector<T> excess(round_up(bins, lanes<T>));
  for (std::int64_t index = 0; index < count; ++index) {
    const T* row = rows.row(members[spread_position(index, count, std::ssize(members))]);
    for (std::int64_t bin = 0; bin < bins; bin += lanes<T>) {
      const pack<T> gap = mass_of(pack<T>::load(row + bin)) - mass_of(pack<T>::load(first + bin));
      (pack<T>::load(&excess[bin]) + gap).store(&excess[bin]);
    }
  }
  for (std::int64_t bin = 0; bin < bins; ++bin) {
    centre[bin] = centre_bin_at(first[bin], excess[bin], count, bins);
  }
}

}  // namespace

template <class T>
centred_groups<T>::centred_groups(const context_options& options, const normalised_rows<T>& rows,
                                  bool seeks_clusters)
    : bins_(rows.bins) {
  if (seeks_clusters) clusters_ = clusters_among(rows);
  static_cast<grouping&>(*this) =
      arrange<T>(rows.rows, label_all(options, rows), clusters_, lanes<float>);
  centres_.resize(groups.size() * bins_);
  parallel_for(options, std::ssize(groups), [&](std::int64_t index, int) {
    const auto [first_slot, size] = groups[index];
    average(rows, std::span(row_in_slot).subspan(first_slot, size), &centres_[index * bins_]);
  });
}

template <class T>
pack<T> centred_groups<T>::labels_of(const T* panel) const {
  pack<T> entries[sketch_size];
  sketch_panel(panel, bins_, entries);
  return label_of(entries, clusters_.data(), static_cast<int>(clusters_.size()));
}

template <class T>
std::vector<int> centred_groups<T>::label_all(const context_options& options,
                                              const normalised_rows<T>& rows) const {
  if (clusters_.empty()) return {};
  std::vector<int> labels(round_up(rows.rows, lanes<T>));
  const std::int64_t size = bins_ * lanes<T>;
  for_each_run(options, std::ssize(labels) / lanes<T>, size,
               [&](std::int64_t first, std::int64_t count, int) {
                 const large_array<T> panel(size);
                 for (std::int64_t row = first * lanes<T>; count-- > 0; row += lanes<T>) {
                   rows.fill_panel(panel.data(), nullptr, row);
                   T found[lanes<T>];
                   labels_of(panel.data()).store(found);
                   std::copy_n(found, lanes<T>, &labels[row]);
                 }
               });
  return labels;
}

template class centred_groups<float>;
template class centred_groups<double>;

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
