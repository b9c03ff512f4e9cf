#include "kernels/cpu/extent.hpp"

#include <algorithm>
#include <cstring>

namespace kullback::cpu {

range extent_of(std::span<const double> values) {
  // Every processor has vectors of two, and four chains of them keep it busy.
  using two = double __attribute__((vector_size(16)));
  constexpr std::size_t chains = 4;
  two low[chains], high[chains], taint[chains] = {};
  std::fill_n(low, chains, two{values[0], values[0]});
  std::copy_n(low, chains, high);
  const auto take = [&](std::size_t chain, two next) {
    low[chain] = low[chain] < next ? low[chain] : next;
    high[chain] = high[chain] > next ? high[chain] : next;
    taint[chain] += next * 0;
  };

  std::size_t at = 0;
  for (; at + 2 * chains <= values.size(); at += 2 * chains) {
#pragma GCC unroll 4
    for (std::size_t chain = 0; chain < chains; ++chain) {
      two next;
      std::memcpy(&next, &values[at + 2 * chain], sizeof next);
      take(chain, next);
    }
  }
  for (; at < values.size(); ++at) take(0, two{values[at], values[at]});
#pragma GCC unroll 4
  for (std::size_t chain = 1; chain < chains; ++chain) {
    take(0, low[chain] + taint[chain]);
    take(0, high[chain]);
  }
  const double tainted = taint[0][0] + taint[0][1];
  return {std::min(low[0][0], low[0][1]) + tainted, std::max(high[0][0], high[0][1]) + tainted};
}

}  // namespace kullback::cpu
