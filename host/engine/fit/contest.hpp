#pragma once

#include <functional>

#include "host/engine/models/family_handle.hpp"
#include "kullback/fit.hpp"

namespace kullback {

using family_list = std::vector<const family_definition*>;

bool has_parameter(const family_definition& family, std::string_view name);

/// What a ranking orders by: the less the better.
double score_of(const fit_result& fit, criterion by);

/// The rankings of a batch, to which families are added in turns.
struct contest {
  context& engine;
  std::span<const data_set> batch;
  fit_options options;
  std::vector<ranking> rankings = std::vector<ranking>(batch.size());

  /// Fits the families to each data set that `takes_part`, by default all, and sorts the fits in.
  /// With `rounded`, the data is whole numbers and the families are continuous.
  void enter(const family_list& families, bool rounded = false,
             const std::function<bool(std::size_t)>& takes_part = {});
};

}  // namespace kullback
