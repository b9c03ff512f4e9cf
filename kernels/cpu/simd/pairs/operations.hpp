#pragma once

#include "kernels/interface/pairs.hpp"

namespace kullback::cpu::KULLBACK_ISA::pairs {

template <class T>
void pairwise(const context_options& options, matrix_view<const T> p, matrix_view<const T> q,
              matrix_view<T> out, const pair_rules& rules);

template <class T>
std::unique_ptr<prepared_database<T>> prepare(const context_options& options,
                                              std::string_view argument, matrix_view<const T> rows,
                                              const pair_rules& rules,
                                              std::optional<std::int64_t> expected_queries);

}  // namespace kullback::cpu::KULLBACK_ISA::pairs
