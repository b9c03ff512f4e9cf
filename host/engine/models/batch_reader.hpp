#pragma once

#include <algorithm>
#include <vector>

#include "host/engine/overlap.hpp"
#include "kernels/models/jobs.hpp"
#include "kullback/data.hpp"

namespace kullback {

/// The data sets of a batch, in whichever form the caller gave them.
class batch_reader {
 public:
  /// Throws `invalid_input` for arrays whose shapes do not agree.
  explicit batch_reader(const data_batch& batch);

  std::int64_t size() const { return size_; }
  int device() const { return arrays_ != nullptr ? arrays_->values.device : host_memory; }
  data_kind kind(std::int64_t set) const;
  data_view operator[](std::int64_t set) const;

  /// The data sets from `first` on that are of one kind and, at `bytes_each(most values)`, fit in
  /// `bytes`; at least one, and none from `end` on. `listed` holds their views if need be.
  template <class BytesEach>
  batch_view group(std::int64_t first, std::int64_t end, double bytes, BytesEach bytes_each,
                   std::vector<data_view>& listed) const {
    batch_view view{
        .kind = kind(first), .most_values = (*this)[first].size, .first = (*this)[first]};
    if (evenly_spaced()) {
      view.size = static_cast<std::int64_t>(
          std::clamp<double>(bytes / bytes_each(view.most_values), 1, end - first));
      set_strides(view);
      return view;
    }
    listed.clear();
    for (std::int64_t set = first; set < end && kind(set) == view.kind; ++set) {
      const data_view next = (*this)[set];
      const std::int64_t most = std::max(view.most_values, next.size);
      if (set > first && static_cast<double>(view.size + 1) * bytes_each(most) > bytes) break;
      listed.push_back(next);
      view.most_values = most;
      ++view.size;
    }
    if (view.size > 1) view.listed = listed.data();
    return view;
  }

  /// The mean size of the data sets, from a few of them.
  double usual_size() const;
  /// Roughly how many cells the first data set has. It must be in host memory.
  double usual_cells(const cell_rules& rules) const;
  /// Roughly the bytes of all the data.
  double bytes() const;

  /// Throws `invalid_input` if an output overlaps the data.
  void check_apart_from(const footprint& output) const;

 private:
  bool evenly_spaced() const { return arrays_ != nullptr && arrays_->starts.empty(); }
  void set_strides(batch_view& view) const;

  std::span<const data_set> sets_;
  const data_arrays* arrays_;
  std::int64_t size_;
};

}  // namespace kullback
