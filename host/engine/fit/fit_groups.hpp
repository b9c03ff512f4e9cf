#pragma once

#include "host/engine/context_state.hpp"
#include "host/engine/fit/fit_setup.hpp"
#include "host/engine/models/data_group.hpp"

namespace kullback {

/// One family's fits, and where they go.
struct fit_target {
  const fit_setup* setup;
  matrix_view<double> table;
};

/// Fits each target's family to every data set, which is tabulated once for them all.
void fit_batch(context& engine, const data_batch& data, std::span<const fit_target> targets);

/// Fits a built-in family to a group, into a table in the back end's memory.
void fit_group(stage_session& session, data_group& group, const fit_setup& setup,
               matrix_view<double> table);
/// What the search takes for one data set.
double search_bytes(std::span<const fit_target> targets, data_kind kind);
workload work_of(const batch_reader& batch, std::span<const fit_target> targets, int device);

/// A table of fits in host memory.
class host_fit_table {
 public:
  host_fit_table(const fit_setup& setup, std::size_t sets)
      : values_(setup.fields * sets),
        target{&setup,
               {values_.data(), static_cast<std::int64_t>(setup.fields),
                static_cast<std::int64_t>(sets)}} {}
  host_fit_table(const host_fit_table&) = delete;
  host_fit_table& operator=(const host_fit_table&) = delete;

 private:
  std::vector<double> values_;

 public:
  const fit_target target;
};

}  // namespace kullback
