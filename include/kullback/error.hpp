#pragma once

#include <stdexcept>

#include "kullback/export.hpp"

namespace kullback {

/// The caller's data or options are wrong. The message names the cause and the place.
struct KULLBACK_API invalid_input : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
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
