#pragma once

#include "host/io/layout/data_sets.hpp"
#include "host/io/layout/histograms.hpp"
#include "host/io/layout/roles.hpp"

/// Censored observations, and counts with exposure.
namespace kullback::io {

inline bool has_pairs(const table_reading& roles) {
  return roles.censored || roles.limits || roles.exposure;
}

/// Adds a data set for each group, whose rows begin at these `starts` of `made.rows`. A row of
/// `data` has its value, any amount, and any upper limit or exposure; its last category is its
/// mark.
void make_pairs(const table& table, const table_reading& roles, const table_data& data,
                std::span<const std::int64_t> starts, data_sets& made);

/// Each column is a data set, and they share the column of exposures.
data_sets exposed_columns(table& table, const table_reading& roles);
/// The same for rows.
data_sets exposed_rows(const histograms& rows, const read_options& options);

}  // namespace kullback::io
