#pragma once

#include "host/engine/context_state.hpp"
#include "host/engine/histograms/histogram_checks.hpp"
#include "kernels/sparse_input.hpp"
#include "kullback/sparse.hpp"

namespace kullback {

/// Checks all that can be checked without reading an array.
void check_any_rows(std::string_view argument, const any_rows& rows);
/// Refuses results that lie in the memory of these rows.
void check_apart(const any_output& out, std::string_view out_name, const any_rows& rows,
                 std::string_view name);

/// Two checked arguments. For one set of rows against itself, both are that set.
struct sparse_call {
  sparse_call(const comparison_rules& chosen, std::string_view first_name, const any_rows& first,
              std::string_view second_name, const any_rows& second);

  void rowwise(context& context, const any_output& out) const;
  void pairwise(context& context, const any_output& out) const;
  void nearest(context& context, bool searches_itself, const any_output& values,
               matrix_view<std::int64_t> indices) const;

  /// Of comparing so many pairs.
  workload work(double pairs, int other_device = host_memory) const;
  /// Prepares q, to keep the r of the bound or, if that is 0, for searches.
  std::unique_ptr<sparse_database> prepare(backend& chosen, double tolerance) const;

  comparison_rules rules;
  std::string_view p_name, q_name;
  any_rows p, q;
};

/// Roughly what one CPU thread takes for a pair of sparse rows with so many entries.
double sparse_pair_seconds(const comparison_rules& rules, double p_length, double q_length);

}  // namespace kullback
