#pragma once

#include "kullback/sweep.hpp"

namespace kullback {

/// Every divergence of a grid, and no conclusion. Unlike `sweep`, it lets all of them be infinite.
std::vector<double> divergences_of(context& engine, const data_set& data, std::string_view family,
                                   const grid& grid, sweep_options options);

}  // namespace kullback
