#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "kullback/export.hpp"

namespace kullback {

/// What is wrong with an input, where a caller may want to act on it.
enum class cause {
  other,
  unknown_name,  ///< Of a measure, a family or a parameter.
  not_a_number,
  infinite_value,
  negative_weight,
  zero_total,
  bad_outcome,    ///< Entry `bin` of a data set is not one that the model can take.
  bad_candidate,  ///< Candidate `row` has the parameter `argument` outside its domain.
  repeated_label,
  unmatched_row,
  edges_differ,
  outside_bins,
  bad_formula,  ///< Its text cannot be read at the column `value`, counted from 1.
};

/// An error as data. The words hold no place, so that a caller can move it or name it its own way.
struct KULLBACK_API fault {
  kullback::cause cause = kullback::cause::other;
  std::string argument = {};
  std::int64_t row = -1, bin = -1;  ///< -1 where there is none.
  double value = 0;
  std::string problem = {};  ///< What was found, such as "a NaN".
  std::string rule = {};     ///< What is asked, such as "logits must be finite or -inf".

  std::string message() const {
    const std::string at_row = std::to_string(row), at_bin = std::to_string(bin);
    if (row < 0 && bin < 0) return problem;
    if (cause == kullback::cause::bad_outcome)
      return (rule.empty() ? "" : rule + ": ") + argument + " " + at_bin + " " + problem;
    if (cause == kullback::cause::bad_candidate)
      return rule + ", but candidate " + at_row + " has " + problem;
    const std::string place = row < 0   ? "bin " + at_bin
                              : bin < 0 ? "row " + at_row
                                        : "row " + at_row + ", bin " + at_bin;
    return argument + " has " + problem + " at " + place + ": " + rule;
  }
};

/// The caller's data or options are wrong.
struct KULLBACK_API invalid_input : std::invalid_argument, fault {
  explicit invalid_input(const fault& found) : invalid_argument(found.message()), fault(found) {}
  explicit invalid_input(const std::string& text) : invalid_input(fault{.problem = text}) {}
};

/// The device that was asked for is not there. The message says why.
struct KULLBACK_API device_unavailable : invalid_input {
  using invalid_input::invalid_input;
};

/// A device failed, or ran out of memory, during a call.
struct KULLBACK_API device_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The progress callback returned false. Outputs are unspecified; the context stays usable.
struct KULLBACK_API cancelled : std::runtime_error {
  cancelled() : std::runtime_error("cancelled") {}
};

}  // namespace kullback
