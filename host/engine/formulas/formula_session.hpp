#pragma once

#include <optional>

#include "host/engine/context_state.hpp"
#include "host/engine/formulas/defined_family.hpp"
#include "host/engine/models/data_group.hpp"
#include "host/engine/models/model_setup.hpp"

namespace kullback {

/// One call on a defined family. The chosen back end scores the candidates; the host makes the
/// cells and draws the conclusions, since the GPU's stages were compiled without the formula.
class formula_session {
 public:
  formula_session(backend& chosen, const context_options& options, const data_batch& data,
                  const memory_needs& needs);

  /// Lets `write` fill these columns of a table, wherever it lies, through host memory.
  template <class Write>
  void fill(matrix_view<double> table, std::int64_t first, std::int64_t count, Write write) {
    if (table.device == host_memory) return host().fill(table, first, count, write);
    std::vector<double> values(table.rows * count);
    write(matrix_view<double>{values.data(), table.rows, count});
    scoring.stages.check_own("the table", table.data);
    for (std::int64_t row = 0; row < table.rows; ++row)
      scoring.stages.copy(&table(row, first), &values[row * count], count * sizeof(double));
    scoring.stages.take_census();
  }

  stage_session& host() { return host_ ? *host_ : scoring; }
  /// In host memory.
  const batch_reader& batch() const { return *batch_; }
  /// Where a search for starting values runs, which would take the reference minutes.
  model_kernels& searching() { return is_reference_ ? host().kernels : scoring.kernels; }
  bool is_reference() const { return is_reference_; }

  stage_session scoring;

 private:
  matrix_view<const double> downloaded(matrix_view<const double> rows,
                                       std::vector<double>& storage);

  bool is_reference_;
  std::optional<context> cpu_;
  std::optional<stage_session> host_;
  std::vector<double> values_, weights_, upper_, exposure_;
  data_batch data_;
  std::optional<batch_reader> batch_;
};

/// Roughly what one CPU thread takes to score a candidate on so many cells.
double seconds_per_candidate(const model_setup& setup, data_kind kind, double cells);

/// What `auto` counts for compiling a formula for a GPU, or for loading it from the cache.
double seconds_to_compile(context& engine, const model_setup& setup);

/// Makes the call(back end), with the time to compile the formula counted against a GPU.
template <class Call>
void run_formula(context& engine, const model_setup& setup, workload work, Call call) {
  work.host_seconds += seconds_to_compile(engine, setup);
  engine.internals().run(work, [&](backend& chosen) {
    call(chosen);
    if (chosen.models->stages().location() != host_memory)
      engine.internals().compiled_formulas.emplace(&setup.family.defined->program, setup.measure);
  });
}

}  // namespace kullback
