#pragma once

#include "kullback/divergence.hpp"

namespace kullback {

/// Where a backward call writes. Each has a row for each result, and any floating type. One that is
/// left empty is not computed.
struct gradients {
  any_output p = {};
  any_output q = {};
};

/// out.p[i] = upstream[i] times the gradient of D(p[i] || q[i]) by p[i], and likewise for q.
///
/// `saved` was filled by `divergence`, with the same rows and options. A row that was masked, or
/// whose `upstream` is 0, gets zeros and is not read. One that was bad gets NaN. On device memory
/// the call only enqueues.
KULLBACK_API void divergence_backward(context& context, any_input p, any_input q,
                                      const saved_rows& saved, any_input upstream,
                                      const gradients& out, const divergence_options& options = {});
KULLBACK_API void entropy_backward(context& context, any_input p, const saved_rows& saved,
                                   any_input upstream, any_output out,
                                   const entropy_options& options = {});

}  // namespace kullback
