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
/// The others, under names such as "renyi:A". A call writes a number in place of the letter.
KULLBACK_API std::span<const measure_info> measures_with_parameter();
/// The entry for any name that a call takes, such as "psi" or "renyi:2".
KULLBACK_API const measure_info& describe_measure(std::string_view name);

/// The unit of a measure's results, such as "nats" or "bits"; empty where there is none.
KULLBACK_API std::string unit_of(std::string_view measure, std::optional<double> base = {});

}  // namespace kullback
