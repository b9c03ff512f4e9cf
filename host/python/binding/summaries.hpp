#pragma once

#include <algorithm>
#include <cmath>

#include "host/python/binding/arrays.hpp"
#include "kullback/sweep.hpp"

namespace kullback::python {

/// How many of the best to keep, and the parameters to profile.
using summary_argument = std::tuple<std::int64_t, std::vector<std::string>>;

/// Adds "top" and "_profiles", as flat arrays, if the options ask for them. Anything with the
/// fields of a `sweep_summary` serves. A data set without a result gets NaN, and the index -1.
template <class Summary>
void add_summaries(nb::dict& fields, std::span<const Summary> summaries, const grid& axes,
                   const sweep_options& options) {
  if (options.top > 0) {
    const std::size_t each = std::min(options.top, count_candidates(axes, options.paired));
    std::vector<std::int64_t> indices(summaries.size() * each, -1);
    std::vector<double> divergences(indices.size(), NAN);
    for (std::size_t set = 0; set < summaries.size(); ++set) {
      for (std::size_t at = set * each; const scored_candidate& own : summaries[set].top) {
        indices[at] = own.index;
        divergences[at++] = own.divergence;
      }
    }
    nb::dict top;
    top["indices"] = to_numpy(std::move(indices));
    top["divergences"] = to_numpy(std::move(divergences));
    fields["top"] = top;
  }
  if (options.profiles.empty()) return;
  nb::dict profiles;
  for (const axis& values : axes) {
    if (std::ranges::count(options.profiles, values.name()) == 0) continue;
    std::vector<double> least(summaries.size() * values.size(), NAN);
    for (std::size_t set = 0; set < summaries.size(); ++set) {
      const profiles_by_name& own = summaries[set].profiles;
      if (!own.empty()) std::ranges::copy(own.at(values.name()), &least[set * values.size()]);
    }
    profiles[values.name().c_str()] = to_numpy(std::move(least));
  }
  fields["_profiles"] = profiles;
}

}  // namespace kullback::python
