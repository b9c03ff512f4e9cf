#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "host/cli/report/report.hpp"
#include "kullback/error.hpp"
#include "kullback/sparse.hpp"

namespace kullback::cli {

/// A row's name, or "row 3" if it has none.
std::string row_title(const io::histograms& file, std::int64_t row);

/// What one bin adds to a divergence.
struct bin_share {
  std::int64_t bin;
  double p, q;  ///< Its share of each histogram.
  double contribution;
};

/// The type of the results for the rows that `histogram_job::run` gives.
template <class Rows>
struct precision_of : std::type_identity<double> {};
template <class T>
struct precision_of<row_source<T>> : std::type_identity<T> {};

/// The one or two files of histograms that a command works on.
class histogram_job {
 public:
  explicit histogram_job(session& session);

  io::histograms& p() { return files_.front(); }
  io::histograms& q() { return files_.back(); }
  bool has_one_file() const { return files_.size() == 1; }
  divergence_options options() const;

  /// Row by row, a file of one row meets every row of the other.
  std::int64_t paired_rows() { return std::max(p().rows(), q().rows()); }
  std::int64_t p_row(std::int64_t row) { return p().rows() == 1 ? 0 : row; }
  std::int64_t q_row(std::int64_t row) { return q().rows() == 1 ? 0 : row; }
  /// The file whose names those pairs go by.
  const io::histograms& named_side() {
    const bool q_names = q().rows() >= p().rows() && (q().rows() > p().rows() || p().names.empty());
    return q_names ? q() : p();
  }

  /// Calls work(p, q, blocks) with the files as sources of the precision that suits them, or as
  /// `any_rows` if either is sparse; one file is one object. If the engine refuses a histogram, the
  /// error names its file and line.
  template <class Work>
  void run(std::string activity, const Work& work) try {
    session_.meter().begin(std::move(activity));
    const block_options blocks{session_.args().block_bytes, session_.args().verify};
    const auto as = [&]<class T>(T) {
      const row_source<T> first = p().weights.source<T>(), second = q().weights.source<T>();
      return work(first, has_one_file() ? first : second, blocks);
    };
    const auto as_sparse = [&] {
      std::vector<double> scratch;
      const any_rows first = p().weights.whole(scratch), second = q().weights.whole(scratch);
      return work(first, has_one_file() ? first : second, blocks);
    };
    const bool in_float = p().weights.is_float32() && q().weights.is_float32();
    const verification checked = is_sparse() ? as_sparse() : in_float ? as(0.0F) : as(0.0);
    if (blocks.verify) session_.add_verification(checked);
  } catch (const invalid_input& error) {
    if (error.row >= 0) refuse_row(error);
    throw;
  }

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
    std::vector<std::int64_t> bins = {};  ///< If it lists only some.

    std::int64_t bin(std::int64_t place) const { return bins.empty() ? place : bins[place]; }
  };
  /// Beside logits, sparse rows are read as dense ones.
  bool is_sparse() {
    return (p().weights.is_sparse() || q().weights.is_sparse()) && !options().logits;
  }
  /// Of sparse rows it lists the bins that either holds, and this many of the others.
  pair_detail detail(std::int64_t p_row, std::int64_t q_row, std::int64_t empty_bins);
  [[noreturn]] void refuse_row(const fault& found);
  const io::histograms* binned() const;

  session& session_;
  std::vector<io::histograms> files_;
};

}  // namespace kullback::cli
