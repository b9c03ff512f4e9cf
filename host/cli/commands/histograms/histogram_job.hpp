#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/cli/report/report.hpp"
#include "kullback/divergence.hpp"

namespace kullback::cli {

/// A row's name, or "row 3" if it has none.
std::string row_title(const io::histograms& file, std::int64_t row);

/// What one bin adds to a divergence.
struct bin_share {
  std::int64_t bin;
  double p, q;  ///< Its share of each histogram.
  double contribution;
};

/// The one or two files of histograms that a command works on.
class histogram_job {
 public:
  explicit histogram_job(session& session);

  io::histograms& p() { return files_.front(); }
  io::histograms& q() { return files_.back(); }
  bool has_one_file() const { return files_.size() == 1; }
  divergence_options options() const;

  /// Calls the one whose precision suits the inputs. If the engine refuses a histogram, the error
  /// names its file and line.
  void run(std::string activity, const std::function<void()>& in_float32,
           const std::function<void()>& in_float64);
  /// Looks for bad histograms before anything is written.
  void check() const;
  /// How many rows of this size to take at a time.
  std::int64_t block_rows(std::int64_t rows, std::int64_t bytes_per_row) const;

  /// The bins that contribute most to one pair's divergence, the largest first.
  std::vector<bin_share> top_bins(std::int64_t p_row, std::int64_t q_row, std::int64_t count);
  /// Names a bin that makes this pair's divergence infinite, and the remedies.
  void explain_infinite(std::int64_t p_row, std::int64_t q_row);
  void plot_pair(std::int64_t p_row, std::int64_t q_row, double divergence);

  /// Says what was compared and where.
  void print_facts();
  /// Writes the bins that observations were put in, if they were.
  void write_binning(json_writer& json);

 private:
  struct pair_detail {
    std::vector<double> p, q, contributions;
  };
  pair_detail detail(std::int64_t p_row, std::int64_t q_row);
  const io::histograms* binned() const;

  session& session_;
  std::vector<io::histograms> files_;
};

}  // namespace kullback::cli
