#pragma once

namespace kullback::testing {

/// Whether a sanitizer watches this build. Its shadow memory fits under no cap on memory.
#ifdef KULLBACK_SANITIZED
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

}  // namespace kullback::testing
