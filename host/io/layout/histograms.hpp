#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/io/number_matrix.hpp"
#include "host/io/text/table.hpp"

namespace kullback::io {

/// Histograms from one file, one in each row.
struct histograms {
  std::string source;
  number_matrix weights;
  label_list names;           ///< One for each row, or none.
  label_list labels;          ///< One for each bin, or none.
  std::vector<double> edges;  ///< If the bins have them.
  bool labels_from_header = false;
  line_map lines;       ///< If each row was a line.
  std::string reading;  ///< How the file was read, in a line.
  std::string header;   ///< Of a list of labels, which may be in doubt as one of them.
  bool header_in_doubt = false, cumulative = false;
  std::string binning;  ///< How observations were put in bins, if they were.

  std::int64_t rows() const { return weights.rows(); }
  std::int64_t bins() const { return weights.columns(); }
  /// Rows and bins without names are numbered from 0.
  std::string row_name(std::int64_t row) const {
    return names.empty() ? std::to_string(row) : std::string(names[row]);
  }
  std::string bin_name(std::int64_t bin) const {
    return labels.empty() ? std::to_string(bin) : std::string(labels[bin]);
  }
};

struct histogram_options {
  sides logits = false;                   ///< Of the first file and the second.
  bool by_position = false;               ///< Ignore labels when matching two files.
  std::optional<std::int64_t> bins = {};  ///< Put observations in at most this many bins.
  bool equal_bins = false;  ///< For entropy, which bins of equal count would make a constant.
};

/// Reads one or two files, and gives them the same bins in the same order.
std::vector<histograms> read_histograms(const std::vector<std::string>& paths,
                                        const read_options& options,
                                        const histogram_options& wanted);

}  // namespace kullback::io
