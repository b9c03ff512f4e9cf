#pragma once

#include "kernels/cpu/simd/rowwise/input_block.hpp"
#include "kernels/measures/chain_rule.hpp"

namespace kullback::cpu::KULLBACK_ISA::rowwise {

/// The summary under `kl` of a chunk of logits: the first row of each view, of any type. Each is
/// read once, while the chunks that come next are fetched. A bad value makes its side's total NaN.
measure::chunk_summary kl_of_logits(const any_input& p, const any_input& q,
                                    double inverse_temperature, upcoming next_p, upcoming next_q);

}  // namespace kullback::cpu::KULLBACK_ISA::rowwise
