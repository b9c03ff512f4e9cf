#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kullback/export.hpp"

namespace kullback {

struct measure_info {
  std::string_view name;
  std::string_view summary;
  bool symmetric;
  bool fits_models;  ///< Whether sweeps and fits take it.
  bool rooted;       ///< Its value is the square root of a sum over the bins.
};

KULLBACK_API std::span<const measure_info> measures();

/// The unit of a measure's results, such as "nats" or "bits"; empty where there is none.
KULLBACK_API std::string unit_of(std::string_view measure, std::optional<double> base = {});

}  // namespace kullback
