#pragma once

#include "host/engine/sparse/sparse_call.hpp"

namespace kullback {

/// `rows` is the size of the database, if there is one.
inline void check_k(std::int64_t k, std::int64_t queries, std::optional<std::int64_t> rows) {
  if (k < 1) fail("k must be 1 or more, not {}", k);
  if (rows && k > *rows) fail("k is {}, but the database has only {} rows", k, *rows);
  if (!rows && queries > 0 && k >= queries)
    fail("k is {}, but each query has only {} other rows", k, queries - 1);
}

template <class T>
void check_outputs(neighbours<T> out, std::string_view argument, const any_rows& rows) {
  check_apart(out.values, "values", rows, argument);
  check_apart(out.indices, "indices", rows, argument);
}

template <class T>
void check_search(const any_rows& queries, std::optional<std::int64_t> rows, neighbours<T> out) {
  const std::int64_t k = out.values.columns;
  check_k(k, queries.rows, rows);
  check_result_shape("values", out.values, queries.rows, k);
  check_result_shape("indices", out.indices, queries.rows, k);
  check_apart({"values", out.values}, {"indices", out.indices});
  check_outputs(out, "queries", queries);
}

/// Returns the device that holds any of a search's arguments, which must be that of the index.
inline int check_reaches(const backend& index, std::initializer_list<int> devices) {
  const int device = device_holding(devices);
  if (device != host_memory && index.name != fmt::format("cuda:{}", device))
    fail("the arguments are on cuda:{}, but the index is on {}", device, index.name);
  return device;
}

}  // namespace kullback
