#pragma once

#include "host/plot/empirical.hpp"

namespace kullback::plot {

/// The distribution under which censored data is likeliest (Turnbull, 1976). Where observations are
/// censored only on the right, that is Kaplan and Meier's.
empirical turnbull(const censored& data, const family_info& family);

}  // namespace kullback::plot
