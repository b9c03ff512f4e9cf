#pragma once

#include "kernels/cuda/models/scoring.hpp"

namespace kullback::cuda {

/// Enqueues out[item] = the item's divergence, from its `parts` sums or from the shared ones.
void finish(const device& gpu, const score_tile& tile, const double* sums, std::int64_t parts,
            double* out);

/// Where a round of descents keeps its candidates and scores.
struct descent_round {
  descent* descents;
  std::int64_t count;
  int width, parameters;
  std::int64_t* sets;
  double* candidates;  ///< For each parameter, a row of count * width values.
};

/// Enqueues: each descent that is not done writes its data set and its next candidates.
void ask(const device& gpu, const descent_round& round);
/// Enqueues: each takes in its scores, and sets `running` if it has more to ask.
void tell(const device& gpu, const descent_round& round, const double* scores, int* running);

}  // namespace kullback::cuda
