#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "kullback/kullback.hpp"

// The jobs on which launch parameters are timed.

namespace kullback::tune {

/// A job with its arrays in place.
struct call {
  std::function<void(context&)> run;
  /// Returns results from all over the output, and spoils it for the next run.
  std::function<std::vector<double>()> take_answer;
};

struct job {
  std::string name;
  /// How the names begin of the parameters that it depends on.
  std::vector<std::string_view> prefixes;
  /// Relative, between two results that are both within their bound.
  double tolerance;
  /// Puts the same data, every time, on the context's device.
  std::function<call(context&)> prepare;

  bool depends_on(std::string_view parameter) const {
    return std::ranges::any_of(prefixes, [&](auto each) { return parameter.starts_with(each); });
  }
};

std::vector<job> make_jobs(bool tiny);

}  // namespace kullback::tune
