#pragma once

#include "kernels/backend.hpp"

namespace kullback::reference {

std::unique_ptr<rowwise_kernels> make_rowwise_kernels(const context_options& options);
std::unique_ptr<pair_kernels> make_pair_kernels(const context_options& options);
std::unique_ptr<model_kernels> make_model_kernels(const context_options& options);

}  // namespace kullback::reference
