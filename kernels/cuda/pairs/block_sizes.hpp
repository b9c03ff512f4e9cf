#pragma once

#include <cstdint>

// The sizes that bound the scratch memory of `pairwise` and `nearest`, beside their rows.

namespace kullback::cuda::pairs {

inline constexpr std::int64_t window_bytes = 8 << 20;
inline constexpr std::int64_t host_block_entries = 1 << 22;
inline constexpr std::int64_t device_block_entries = 1 << 24;
inline constexpr std::int64_t block_bytes = 64 << 20;
inline constexpr std::int64_t most_queries_at_once = 8192;
inline constexpr std::int64_t most_candidates = 1 << 21;
inline constexpr std::int64_t lists_per_multiprocessor = 32;

}  // namespace kullback::cuda::pairs
