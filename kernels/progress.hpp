#pragma once

#include <cstdint>

#include "kullback/context.hpp"
#include "kullback/error.hpp"

namespace kullback {

/// Tells the caller how far a step is, and throws `cancelled` if they ask to stop.
inline void report_progress(const context_options& options, std::int64_t done, std::int64_t total) {
  if (options.progress &&
      !options.progress(static_cast<double>(done) / static_cast<double>(total))) {
    throw cancelled();
  }
}

}  // namespace kullback
