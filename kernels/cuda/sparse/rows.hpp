#pragma once

#include "kernels/cuda/device.hpp"
#include "kernels/sparse/forms.hpp"
#include "kullback/any_rows.hpp"

// Sparse rows as a GPU holds them. The device must be current.

namespace kullback::cuda {

/// Normalised rows, which may leave gaps in the arrays of entries.
struct loaded_rows {
  const sparse::row* rows = nullptr;
  std::int64_t count = 0;
  const std::int64_t* bins = nullptr;  ///< Where the entries start.
  std::int64_t entries = 0;
  std::int64_t longest = 0;

  KULLBACK_HD std::int64_t start_of(const sparse::row& row) const { return row.bins - bins; }
};

/// Two features of an entry.
struct alignas(16) feature_pair {
  double first, second;
};

/// Every entry of some rows, by bin and then by row.
struct postings {
  const std::uint64_t* bins = nullptr;  ///< Gaps come last.
  const int* rows = nullptr;
  const feature_pair* features = nullptr;
  const sparse::row_figures* figures = nullptr;  ///< Of each row.
};

/// Rows as the side p: for each entry its features, and the postings of its bin.
struct located_rows {
  struct alignas(16) range {
    std::int64_t first, end;
  };
  const range* postings = nullptr;
  const feature_pair* features = nullptr;
  const sparse::row_figures* figures = nullptr;
};

/// The memory of one argument. What each call returns lasts until it is made again.
class sparse_memory {
 public:
  explicit sparse_memory(buffer::lifetime kind = buffer::scratch) : kind_(kind) {}

  /// Checks the rows, and waits for that.
  loaded_rows load(const device& gpu, std::string_view argument, const any_rows& source,
                   sparse::smoothing rule);
  postings invert(const device& gpu, const sparse::pair_form& form, const loaded_rows& rows);
  located_rows locate(const device& gpu, const sparse::pair_form& form, const loaded_rows& rows,
                      const postings& index, std::int64_t index_size);

 private:
  struct findings;
  void upload(const device& gpu, std::string_view argument, const any_rows& source,
              double pseudocount, loaded_rows& made);
  void gather(const device& gpu, std::string_view argument, const any_rows& source,
              double pseudocount, findings* found, loaded_rows& made);

  buffer::lifetime kind_;
  buffer rows_{kind_}, bins_{kind_}, masses_{kind_}, findings_{kind_};
  buffer sorted_bins_{kind_}, posted_rows_{kind_}, posted_features_{kind_}, q_figures_{kind_};
  buffer ranges_{kind_}, features_{kind_}, p_figures_{kind_};
};

}  // namespace kullback::cuda
