#pragma once

#include "kernels/backend.hpp"

namespace kullback::reference {

std::unique_ptr<sparse_kernels> make_sparse_kernels(const context_options& options);
std::unique_ptr<model_kernels> make_model_kernels(const context_options& options);
std::unique_ptr<significance_kernels> make_significance_kernels(const context_options& options);

}  // namespace kullback::reference
