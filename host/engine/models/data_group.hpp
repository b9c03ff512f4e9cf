#pragma once

#include "host/engine/models/batch_reader.hpp"
#include "kernels/interface/models.hpp"

namespace kullback {

/// One call's use of a back end's stages.
class stage_session {
 public:
  stage_session(model_kernels& chosen, const memory_needs& needs)
      : kernels(chosen), stages(chosen.stages()), group_bytes(stages.begin_call(needs)) {}
  stage_session(const stage_session&) = delete;
  stage_session& operator=(const stage_session&) = delete;
  ~stage_session() { stages.end_call(); }

  /// Lets `write` fill these columns of a table, in place or through a copy.
  template <class Write>
  void fill(matrix_view<double> table, std::int64_t first, std::int64_t count, Write write) {
    table.data += first;
    table.columns = count;
    if (table.device == stages.location()) {
      stages.check_own("the table", table.data);
      write(table);
    } else {
      const matrix_view<double> own{stages.reserve<double>(scratch::table, table.rows * count),
                                    table.rows, count};
      write(own);
      const std::int64_t together = table.row_stride == count ? table.rows : 1;
      for (std::int64_t row = 0; row < table.rows; row += together)
        stages.copy(&table(row, 0), &own(row, 0), together * count * sizeof(double));
    }
    stages.take_census();
  }

  model_kernels& kernels;
  stage_runner& stages;
  double group_bytes;
};

/// Data sets that are worked on together: in the back end's memory, checked and tabulated.
class data_group {
 public:
  /// An upper bound on what a data set of so many values takes, beside a fit's descents.
  static double bytes_for(std::int64_t values, bool paired = false) {
    return 1024 + (paired ? 320 : 224) * static_cast<double>(values);
  }

  /// Takes as many of the batch's data sets as fit, from `first` and before `end`. With
  /// `unordered`, cells may only be made by rules that are `blind_to_order`.
  data_group(stage_session& session, const batch_reader& batch, std::int64_t first,
             std::int64_t end, double more_bytes_each = 0, bool unordered = false);

  std::int64_t size() const { return data_.size; }
  data_kind kind() const { return data_.kind; }
  const tally* tallies() const { return tallies_; }

  /// A job for a stage that needs no cells.
  cell_job tabulated(const cell_rules& rules) const {
    cell_job job{rules, data_, tallies_};
    job.host = session_.stages.services();
    return job;
  }
  /// Makes the cells, which replace any earlier ones. A fit's have room for thinned copies.
  cell_job make_cells(cell_rules rules, bool for_fit);
  /// Whether a family's `likelihood` applies to all the cells that were last made.
  bool only_likelihood() const { return only_likelihood_; }

 private:
  void upload(std::vector<double>& values, std::vector<double>& weights,
              std::vector<double>& partners);

  stage_session& session_;
  std::vector<data_view> listed_;
  batch_view data_;
  tally* tallies_;
  std::int64_t most_distinct_;
  bool only_likelihood_ = false;
};

/// Throws `invalid_input` unless the table has that shape, and its rows their own adjacent
/// elements.
void check_table(matrix_view<const double> table, std::size_t fields, std::int64_t sets);

/// The GPU that holds any of the arguments, or `host_memory`. Throws `invalid_input` if two do.
int common_device(std::initializer_list<int> devices);

}  // namespace kullback
